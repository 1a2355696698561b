#include "lowering/normalise/TileScratch.h"

#include "lowering/analysis/Aliases.h"
#include "lowering/analysis/HostStatements.h"
#include "lowering/analysis/Slices.h"
#include "lowering/normalise/AxisStrides.h"
#include "lowering/normalise/LoopEdits.h"
#include "lowering/normalise/Rewrites.h"

#include <map>

using namespace mlir;
using namespace stencil;

/// Attributes that identify an `alloca` while the kernel is simplified. The
/// first is the number of a grown array's record. The second numbers an array
/// of the source for which a grown one stands.
constexpr StringLiteral kGrown = "stencil.grown", kHome = "stencil.home";

static int64_t numberOf(Operation *op, StringRef name) {
  auto number = op ? op->getAttrOfType<IntegerAttr>(name) : nullptr;
  return number ? number.getInt() : -1;
}

bool GrownArrays::hasGrown(Value root) {
  return numberOf(root.getDefiningOp(), kGrown) >= 0;
}

GrownArrays::Grown &GrownArrays::recordOf(Operation *array) {
  return records[numberOf(array, kGrown)];
}

std::optional<ScratchUse> stencil::scratchUseOf(ArrayRef<Access> accesses) {
  Access first = accesses.front();
  ScratchUse use{rootsOf(first.buffer()).front()};
  if (GrownArrays::hasGrown(use.root)) {
    llvm::append_range(use.elements, accesses);
    return use;
  }
  // One row of a table of pointers, as for one thread, is an array too.
  for (Access access : accesses) {
    if (rootsOf(access.buffer()).size() != 1 || access.indices().empty())
      return std::nullopt;
    for (auto [row, same] :
         llvm::zip(access.indices().drop_back(), first.indices()))
      if (!constantOf(row) || constantOf(row) != constantOf(same))
        return std::nullopt;
  }
  RangeCache ranges;
  AxisStrides layout = findLayout(
      accesses, {}, LoopRoles(first->getParentOfType<func::FuncOp>()), ranges);
  for (const AxisStrides::Placement &placement : layout.placements) {
    if (!layout.splits.empty() || placement.indices.empty())
      return std::nullopt;
    use.elements.emplace_back(placement.access, placement.indices);
  }
  for (const AxisStrides::Axis &axis : layout.axes)
    use.strides.push_back(axis.stride);
  return use;
}

bool stencil::findDrift(ScratchUse &use, TileLoops &loops) {
  for (const IndexedAccess &element : use.elements)
    if (const TileSpan *span = loops.spanAround(element.access.operation()))
      for (auto [axis, index] : llvm::enumerate(element.indices))
        if (int64_t drift = loops.driftOf(index, *span)) {
          use.axis = axis;
          use.drift = drift;
        }
  if (use.drift == 0)
    return false;
  for (const IndexedAccess &element : use.elements)
    loops.findSpan(element.access.operation(), element.indices[use.axis],
                   use.drift);
  return true;
}

/// Whether `index` follows only counters, and drifts by `drift`.
static bool driftsBy(int64_t drift, const LinearForm &index,
                     const TileSpan &span, const TileLoops &loops) {
  return loops.driftOf(index, span) == drift && intervalOf(index).isBounded() &&
         llvm::all_of(atomsOf(index), [&](Value atom) {
           return loopOfCounter(atom) || !isDefinedIn(atom, loops.tiles());
         });
}

static bool mayPrecede(const IndexedAccess &store, const IndexedAccess &load,
                       scf::ForOp tiles) {
  for (auto [mine, theirs] : llvm::zip(store.indices, load.indices))
    if (mine.isConstant() && theirs.isConstant() && mine != theirs)
      return false;
  Block *body = tiles.getBody();
  return !body->findAncestorOpInBlock(*load.access.operation())
              ->isBeforeInBlock(
                  body->findAncestorOpInBlock(*store.access.operation()));
}

bool stencil::isSelfContained(const ScratchUse &use, const TileLoops &loops) {
  scf::ForOp tiles = loops.tiles();
  for (const IndexedAccess &element : use.elements) {
    const TileSpan *span = loops.spanAround(element.access.operation());
    if (!span || isDefinedIn(use.root, span->loop))
      return false;
    for (auto [axis, index] : llvm::enumerate(element.indices))
      if (!driftsBy(axis == use.axis ? use.drift : 0, index, *span, loops))
        return false;
  }

  // A tile must hold every store that gives a value to what it loads.
  for (const IndexedAccess &store : use.elements) {
    if (!store.access.isStore())
      continue;
    const TileSpan &writer = *loops.spanAround(store.access.operation());
    const LinearForm &place = store.indices[use.axis];
    if (loops.merged(place, writer).terms.size() != 1)
      return false;
    size_t count = writer.ranges.size();
    Interval all = loops.windowOf(place, writer, 0)
                       .hull(loops.windowOf(place, writer, count - 1));
    for (const IndexedAccess &load : use.elements) {
      if (load.access.isStore() || !mayPrecede(store, load, tiles))
        continue;
      const TileSpan &reader = *loops.spanAround(load.access.operation());
      for (size_t tile = 0; tile < count; ++tile)
        if (!loops.windowOf(place, writer, tile)
                 .contains(loops.windowOf(load.indices[use.axis], reader, tile)
                               .intersect(all)))
          return false;
    }
  }
  return isDefinedIn(use.root, tiles) ||
         isFilledBeforeRead(use.elements, tiles);
}

static MemRefType unsized(Value array, size_t rank) {
  return MemRefType::get(SmallVector<int64_t>(rank, 2),
                         cast<MemRefType>(array.getType()).getElementType());
}

static void setAddress(Access access, Value buffer, ValueRange indices) {
  access.bufferOperand().set(buffer);
  access->setOperands(access.indices().getBeginOperandIndex(),
                      access.indices().size(), indices);
}

memref::AllocaOp GrownArrays::declare(const ScratchUse &use,
                                      const TileLoops &loops) {
  Value root = use.root;
  if (hasGrown(root))
    return root.getDefiningOp<memref::AllocaOp>();
  OpBuilder builder(loops.tiles());
  auto array = memref::AllocaOp::create(builder, root.getLoc(),
                                        unsized(root, use.strides.size()));
  array->setAttr(attr::kName,
                 builder.getStringAttr(StringRef(nameOf(root)).trim('\'')));
  array->setAttr(kGrown, builder.getIndexAttr(records.size()));

  Grown &record = records.emplace_back(Grown{dyn_cast<BlockArgument>(root)});
  if (Operation *local = root.getDefiningOp()) {
    if (numberOf(local, kHome) < 0)
      local->setAttr(kHome, builder.getIndexAttr(locals++));
    record.local = numberOf(local, kHome);
  }
  for (Value row : use.elements.front().access.indices().drop_back())
    record.rows.push_back(*constantOf(row));
  record.strides = use.strides;
  record.tiles.resize(use.strides.size());
  return array;
}

void GrownArrays::grow(ArrayRef<ScratchUse> uses, const TileLoops &loops) {
  // An array that was grown for inner tiles has yet to be copied back to the
  // source's scratch array, so the test for merging these tiles did not see
  // that copy. It stays valid only if nothing else here uses the source's
  // array, whether directly or through another grown array.
  SmallVector<Access> accesses = accessesIn(loops.tiles());
  SmallVector<Grown *> earlier;
  loops.tiles().walk([&](memref::AllocaOp array) {
    if (!hasGrown(array))
      return;
    Grown &record = recordOf(array);
    auto isSameHome = [&](const Grown *other) {
      return other->argument == record.argument && other->local == record.local;
    };
    auto touchesHome = [&](Access access) {
      return llvm::any_of(rootsOf(access.buffer()), [&](Value root) {
        return record.argument
                   ? root == record.argument
                   : numberOf(root.getDefiningOp(), kHome) == record.local;
      });
    };
    record.canCopy &= llvm::is_contained(
                          llvm::map_range(uses, std::mem_fn(&ScratchUse::root)),
                          array.getResult()) &&
                      llvm::none_of(earlier, isSameHome) &&
                      llvm::none_of(accesses, touchesHome);
    earlier.push_back(&record);
  });

  for (const ScratchUse &use : uses) {
    memref::AllocaOp array = declare(use, loops);
    array->moveBefore(loops.tiles());
    Grown &record = recordOf(array);
    std::vector<Written> &kept = record.tiles[use.axis];
    record.canCopy &= kept.empty();
    for (const IndexedAccess &element : use.elements) {
      const TileSpan &span = *loops.spanAround(element.access.operation());
      if (element.access.isStore()) {
        std::vector<Written> tiles;
        tiles.reserve(span.ranges.size());
        for (int64_t tile = 0; tile < std::ssize(span.ranges); ++tile)
          tiles.push_back(
              {loops.windowOf(element.indices[use.axis], span, tile),
               use.drift * tile});
        record.canCopy &= kept.empty() || kept == tiles;
        kept = std::move(tiles);
      }
      IndexBuilder builder(element.access.operation());
      setAddress(element.access, array,
                 llvm::map_to_vector(element.indices, [&](const auto &index) {
                   return builder.build(loops.merged(index, span));
                 }));
    }
  }
}

static SmallVector<Access> accessesOf(memref::AllocaOp array) {
  return llvm::filter_to_vector(
      accessesIn(array->getParentOp()),
      [&](Access access) { return access.buffer() == array.getResult(); });
}

static bool isUsedIn(Value buffer, Operation *scope) {
  return llvm::any_of(buffer.getUsers(), [&](Operation *user) {
    return isa<memref::CastOp>(user)
               ? isUsedIn(user->getResult(0), scope)
               : scope->isAncestor(user) || (!Access(user) && isPure(user));
  });
}

/// Gives `array` an axis for each grid loop around it. If all iterations shared
/// one plane of scratch, they would have to run one after another.
void GrownArrays::growAlongGrid(memref::AllocaOp array, Value home) {
  LoopRoles roles(array->getParentOfType<func::FuncOp>());
  Grown &record = recordOf(array);
  while (auto loop = dyn_cast<scf::ForOp>(array->getParentOp())) {
    std::optional<int64_t> last = lastCounterOf(loop);
    if (!last || !roles.isGrid(loop) || constantOf(loop.getStep()) != 1 ||
        roles.stepsAlongSeries(loop) || (home && isUsedIn(home, loop)))
      return;
    array->moveBefore(loop);
    array.getResult().setType(unsized(array, array.getType().getRank() + 1));
    for (Access access : accessesOf(array))
      access->insertOperands(access.indices().getBeginOperandIndex(),
                             loop.getInductionVar());
    record.strides.insert(record.strides.begin(), 0);
    record.tiles.insert(record.tiles.begin(), {{{*last, *last}, -*last}});
  }
}

/// The indices that `store` writes, if it writes all that lie between them.
static std::optional<SmallVector<Interval>> boxOf(Access store, Block *block) {
  for (Operation *op = store.operation(); op->getBlock() != block;) {
    op = op->getParentOp();
    auto loop = dyn_cast<scf::ForOp>(op);
    if (!loop || !lastCounterOf(loop) || constantOf(loop.getStep()) != 1)
      return std::nullopt;
  }
  SmallVector<Interval> box;
  DenseSet<Value> counters;
  for (const LinearForm &index : IndexedAccess(store).indices) {
    for (auto [atom, coefficient] : index.terms)
      if (index.terms.size() > 1 || std::abs(coefficient) != 1 ||
          !loopOfCounter(atom) || !counters.insert(atom).second ||
          !block->findAncestorOpInBlock(*loopOfCounter(atom)))
        return std::nullopt;
    box.push_back(intervalOf(index));
  }
  return box;
}

/// For each axis, the runs of the grown array that the source's must hold.
struct GrownArrays::Copy {
  memref::AllocaOp array;
  Value home;
  /// The last op that uses the grown array.
  Operation *after;
  SmallVector<int64_t> rows, strides;
  std::vector<std::vector<Written>> runs;

  void build(IndexBuilder &builder, SmallVector<Value> indices = {},
             const LinearForm &address = 0) const;
};

void GrownArrays::Copy::build(IndexBuilder &builder, SmallVector<Value> indices,
                              const LinearForm &address) const {
  size_t axis = indices.size();
  if (axis == runs.size()) {
    Value element =
        memref::LoadOp::create(builder, Value(array->getResult(0)), indices);
    SmallVector<Value> place = llvm::map_to_vector(
        rows, [&](int64_t row) { return builder.number(row); });
    place.push_back(builder.build(address));
    memref::StoreOp::create(builder, element, home, place);
    return;
  }
  indices.emplace_back();
  for (auto [window, offset] : runs[axis]) {
    OpBuilder::InsertionGuard restore(builder);
    Value lower = builder.number(window.min + offset);
    Value upper = builder.number(window.max + offset + 1);
    auto loop = scf::ForOp::create(builder, lower, upper, builder.number(1));
    builder.setInsertionPointToStart(loop.getBody());
    LinearForm counter = LinearForm::atom(loop.getInductionVar());
    indices.back() = builder.build(counter - offset);
    build(builder, indices, address + counter * strides[axis]);
  }
}

std::optional<GrownArrays::Copy> GrownArrays::planCopy(memref::AllocaOp array,
                                                       Value home) {
  const Grown &record = recordOf(array);
  Block *block = array->getBlock();
  SmallVector<Access> accesses = accessesOf(array);
  std::optional<SmallVector<Interval>> box;
  for (Access store : accesses) {
    if (!store.isStore())
      continue;
    std::optional<SmallVector<Interval>> own = boxOf(store, block);
    if (!own || (box && box != own))
      return std::nullopt;
    box = own;
  }
  if (!box || !record.canCopy)
    return std::nullopt;

  Copy copy{array, home,
            block->findAncestorOpInBlock(*accesses.back().operation()),
            record.rows, record.strides};
  for (auto [range, tiles] : llvm::zip(*box, record.tiles)) {
    std::map<int64_t, int64_t> lastOffsets;
    for (auto [window, offset] :
         tiles.empty() ? std::vector<Written>{{range, 0}} : tiles)
      for (int64_t index = std::max(window.min, range.min);
           index <= std::min(window.max, range.max); ++index)
        lastOffsets[index + offset] = offset;
    std::vector<Written> &runs = copy.runs.emplace_back();
    for (auto [own, offset] : lastOffsets) {
      int64_t index = own - offset;
      if (runs.empty() || runs.back().offset != offset ||
          runs.back().window.max + 1 != index)
        runs.push_back({{index, index}, offset});
      runs.back().window.max = index;
    }
  }
  return copy;
}

/// Gives the array its true extents, as subscripts of a flat one.
static void flatten(memref::AllocaOp array) {
  SmallVector<Access> accesses = accessesOf(array);
  SmallVector<Interval> box(array.getType().getRank(), Interval::empty());
  RangeCache ranges;
  for (Access access : accesses)
    for (auto [hull, index] : llvm::zip(box, access.indices()))
      hull = hull.hull(ranges(linearFormOf(index), access));
  int64_t size = 1;
  for (Interval &hull : box) {
    if (hull.isEmpty())
      hull = {0, 0};
    size *= hull.size();
  }
  for (Access access : accesses) {
    IndexBuilder builder(access.operation());
    LinearForm address;
    for (auto [hull, index] : llvm::zip(box, access.indices())) {
      Value own = builder.build(linearFormOf(index) - hull.min);
      address = address * hull.size() +
                LinearForm::atom(SubscriptOp::create(
                    builder, own.getType(), own, builder.number(hull.size())));
    }
    setAddress(access, array, builder.build(address));
  }
  array.getResult().setType(
      MemRefType::get({size}, array.getType().getElementType()));
  array->removeAttr(kGrown);
}

/// Moves the builder to the end of the kernel, under the condition that `op`
/// has run.
static void deferPast(Operation *op, IndexBuilder &builder) {
  Block &body = op->getParentOfType<func::FuncOp>().front();
  builder.setInsertionPointToStart(&body);
  Value hasRun = memref::AllocaOp::create(
      builder, MemRefType::get({}, builder.getI1Type()));
  memref::StoreOp::create(builder, builder.truth(false), hasRun);
  builder.setInsertionPoint(op);
  memref::StoreOp::create(builder, builder.truth(true), hasRun);
  builder.setInsertionPoint(body.getTerminator());
  builder.setInsertionPoint(
      scf::IfOp::create(builder, memref::LoadOp::create(builder, hasRun))
          .thenYield());
}

LogicalResult GrownArrays::finish(func::FuncOp kernel) {
  SmallVector<memref::AllocaOp> arrays;
  DenseMap<int64_t, Value> localHomes;
  kernel.walk([&](memref::AllocaOp array) {
    if (hasGrown(array))
      arrays.push_back(array);
    else if (numberOf(array, kHome) >= 0)
      localHomes[numberOf(array, kHome)] = array;
    array->removeAttr(kHome);
  });
  if (arrays.empty())
    return success();

  llvm::MapVector<Value, std::vector<Copy>> copies;
  for (memref::AllocaOp array : arrays) {
    const Grown &record = recordOf(array);
    Value home = record.argument ? Value(record.argument)
                                 : localHomes.lookup(record.local);
    if (home && !record.argument && !isUsedIn(home, kernel))
      home = nullptr;
    growAlongGrid(array, home);
    if (!home)
      continue;
    std::optional<Copy> copy = planCopy(array, home);
    if (!copy)
      return failure();
    copies[home].push_back(*copy);
  }

  for (auto &[home, all] : copies) {
    // If nothing else uses the source's array, one copy at the end will do.
    const Copy &last = all.back();
    bool isDeferred =
        !isUsedIn(home, kernel) && !stopsIn(kernel) &&
        llvm::all_of(all, [&](const Copy &copy) {
          return copy.after->getBlock() == last.after->getBlock() &&
                 std::tie(copy.runs, copy.rows, copy.strides) ==
                     std::tie(last.runs, last.rows, last.strides);
        });
    for (const Copy &copy :
         ArrayRef(all).take_back(isDeferred ? 1 : all.size())) {
      IndexBuilder builder(copy.after);
      builder.setInsertionPointAfter(copy.after);
      if (isDeferred) {
        copy.array->moveBefore(&kernel.front().front());
        deferPast(copy.after, builder);
      }
      copy.build(builder);
    }
  }
  llvm::for_each(arrays, flatten);
  promoteSlots(kernel);
  simplify(kernel);
  return success();
}
