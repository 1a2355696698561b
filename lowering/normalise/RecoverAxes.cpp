#include "dialects/stencil/Levels.h"
#include "lowering/analysis/Aliases.h"
#include "lowering/analysis/ArrayGroups.h"
#include "lowering/analysis/PointLists.h"
#include "lowering/analysis/Slices.h"
#include "lowering/normalise/AxisStrides.h"
#include "lowering/normalise/Bounds.h"
#include "lowering/normalise/NormalisePasses.h"
#include "lowering/normalise/Rewrites.h"
#include "lowering/normalise/Sizes.h"

#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "llvm/ADT/MapVector.h"

namespace stencil {
#define GEN_PASS_DEF_RECOVERAXES
#include "lowering/normalise/NormalisePasses.h.inc"
} // namespace stencil

using namespace mlir;
using namespace stencil;

/// An axis keeps its unused ends, and so the source's indices, up to this many.
constexpr int64_t kMostUnused = 16;

namespace {
/// Gives one group of arrays its shape. Axes through row pointers come first.
class Shaping {
public:
  Shaping(const ArrayGroup &group, const LoopRoles &roles, RangeCache &ranges)
      : group(group), roles(roles), ranges(ranges),
        tables(group.type().getRank() - 1) {}

  /// Returns the loops to split first, if there are any.
  ArrayRef<AxisStrides::Split> plan();
  LogicalResult run();

private:
  using Placement = AxisStrides::Placement;

  std::optional<int64_t> overlappingStride(ArrayRef<Interval> box) const;
  SmallVector<Interval> usedBox();
  FailureOr<Interval> boundOpenAxis(MutableArrayRef<LinearForm *> indices,
                                    ArrayRef<Access> accesses, bool isTable);
  LogicalResult boundOpenAxes();
  LogicalResult findPositions();
  void chooseBox();
  LogicalResult placeAtRunTime(Placement &placement);
  void rewrite();
  Interval outerLimit(int64_t size) const;
  bool hasRunTimePlacement() const {
    return llvm::any_of(layout.placements, [](const Placement &placement) {
      return placement.indices.empty();
    });
  }

  const ArrayGroup &group;
  const LoopRoles &roles;
  RangeCache &ranges;
  unsigned tables;
  AxisStrides layout;
  /// For each access, its indices into the tables of row pointers.
  SmallVector<SmallVector<LinearForm, 2>, 0> rows;
  SmallVector<int64_t> rowCounts, firstRows;
  /// The indices of each axis that the shape covers.
  SmallVector<Interval> box;
  /// The positions that may be touched in each argument or allocation.
  DenseMap<Value, Interval> touched;
};
} // namespace

SmallVector<Interval> Shaping::usedBox() {
  SmallVector<Interval> used(layout.axes.size(), Interval::empty());
  for (const Placement &placement : layout.placements)
    for (auto [hull, index] : llvm::zip(used, placement.indices))
      hull = hull.hull(ranges(index, placement.access));
  return used;
}

/// A stride whose steps would share elements, were the shape to cover `box`.
std::optional<int64_t>
Shaping::overlappingStride(ArrayRef<Interval> box) const {
  int64_t span = 0;
  for (size_t axis = box.size() - 1; axis > 0; --axis) {
    span +=
        std::max<int64_t>(box[axis].size() - 1, 0) * layout.axes[axis].stride;
    if (span < layout.axes[axis - 1].stride)
      continue;
    // Slabs at the two ends of a row may have passed for planes.
    bool isGuess =
        axis + 1 < box.size() && !layout.axes[axis].declared &&
        llvm::all_of(layout.placements, [&](const Placement &own) {
          return own.indices.empty() || own.indices[axis].isConstant();
        });
    return layout.axes[isGuess ? axis : axis - 1].stride;
  }
  return std::nullopt;
}

ArrayRef<AxisStrides::Split> Shaping::plan() {
  if (group.isTable()) {
    layout.axes.push_back({1});
    for (Access access : group.accesses) {
      LinearForm address =
          linearFormOf(access.indices()[0], access.operation());
      layout.placements.push_back({access, address, {address}});
    }
    return {};
  }
  std::set<int64_t> banned;
  while (true) {
    layout = findLayout(group.accesses, banned, roles, ranges);
    std::optional<int64_t> stride =
        layout.splits.empty() ? overlappingStride(usedBox()) : std::nullopt;
    if (!stride)
      return layout.splits;
    banned.insert(*stride);
  }
}

Interval Shaping::outerLimit(int64_t size) const {
  auto [stride, origin, declared] = layout.axes.front();
  return {llvm::divideFloorSigned(-origin, stride),
          llvm::divideFloorSigned(size - 1 - origin, stride)};
}

/// Whether all the loops in the nest of `loop` are short enough for a window.
static bool isInSmallNest(scf::ForOp loop, const LoopRoles &roles) {
  Operation *nest = roles.nestAround(loop);
  return !(nest ? nest : loop.getOperation())
              ->walk([](scf::ForOp each) {
                return constantTripCount(each).value_or(INT64_MAX) >
                               kWidestLoneWindow
                           ? WalkResult::interrupt()
                           : WalkResult::advance();
              })
              .wasInterrupted();
}

/// Whether `loop` goes over the few cells round a place that the run gives, on
/// an axis that is known to hold `sure`. The window of a single point may have
/// passed for a small sweep.
static bool isWindow(scf::ForOp loop, const LinearForm &index, Interval sure,
                     const LoopRoles &roles) {
  std::optional<int64_t> trips = constantTripCount(loop);
  return trips &&
         (!roles.isGrid(loop) ||
          (isInSmallNest(loop, roles) && *trips < sure.size())) &&
         (readsData(atomsOf(index)) ||
          (loop->getParentOfType<LoopLikeOpInterface>() &&
           !argumentsOf(atomsOf(index), Through::Sums).empty()));
}

/// Whether `loop` moves a coordinate that is rounded to give `index`, as for a
/// towed source. No bound on the loop would tell how far that goes.
static bool movesCoordinate(scf::ForOp loop, const LinearForm &index) {
  return llvm::any_of(sliceOf(atomsOf(index), Through::Sums), [&](Value part) {
    return isa<FloatType>(part.getType()) &&
           llvm::is_contained(countersOf(part, Through::Sums), loop);
  });
}

/// C's remainder may be negative, but `table[key % n]` does not promise that
/// anything lies before the table. Nor does a point's window round it; in a
/// nest, a remainder beside a counter may well be an offset to either side.
static Interval meantPartOf(Interval range, LinearForm index, bool isInNest) {
  if (isInNest && index.terms.size() > 1)
    return range;
  size_t all = index.terms.size();
  llvm::erase_if(index.terms, [](LinearForm::Term term) {
    return term.coefficient > 0 && term.atom.getDefiningOp<arith::RemSIOp>();
  });
  if (index.terms.size() < all)
    range.min = std::max(range.min, intervalOf(index).min);
  return range;
}

/// Whether only the type of a narrow element, as of a list of `short`, keeps
/// `index` within `range`. That says nothing of the array that it indexes.
static bool isBoundedByType(const LinearForm &index, Interval range) {
  return llvm::any_of(sliceOf(atomsOf(index), Through::Sums), [&](Value part) {
    auto type = dyn_cast<IntegerType>(part.getType());
    return part.getDefiningOp<memref::LoadOp>() && type &&
           type.getWidth() >= 8 && type.getWidth() <= 16 &&
           range.size() >= int64_t(1) << (type.getWidth() - 1);
  });
}

/// The launch will copy all that the type of a narrow index allows, which may
/// be more than a table has.
static void warnIfSizedByType(Access access, const LinearForm &index,
                              Interval range) {
  constexpr int64_t kValuesOfByte = 256;
  if (!isBoundedByType(index, range) ||
      llvm::none_of(atomsOf(index), [&](Value atom) {
        return rangeOf(atom, access.operation()).size() == kValuesOfByte;
      }))
    return;
  InFlightDiagnostic warning = emitWarning(access->getLoc());
  warning << "the launch copies " << nameOf(access.buffer()) << " from index "
          << range.min << " to " << range.max
          << ", since only the type of this index shows how far it reaches";
  warning.attachNote() << "if the array is shorter, clamp the index to its "
                          "bounds; or declare the array with its size";
}

/// Bounds an axis that no stride encloses: by the declared size, or else by the
/// accesses that are sure to stay inside the user's memory.
FailureOr<Interval>
Shaping::boundOpenAxis(MutableArrayRef<LinearForm *> indices,
                       ArrayRef<Access> accesses, bool isTable) {
  auto sizeOf = [&](Access access) {
    return isTable ? std::nullopt : declaredSizeOf(access.buffer());
  };
  Interval sure = Interval::empty(), possible = Interval::empty();
  for (auto [index, access] : llvm::zip(indices, accesses)) {
    Interval range = ranges(*index, access);
    SmallVector<Value> atoms = atomsOf(*index);
    llvm::erase_if(atoms,
                   [](Value atom) { return atom.getType().isInteger(1); });
    if (sizeOf(access) || !range.isBounded() ||
        !limitingArguments(access, atoms).empty())
      continue;
    bool isInNest = roles.nestAround(access.operation());
    Interval meant = meantPartOf(range, *index, isInNest);
    possible = possible.hull(meant);
    if (isInNest || !isBoundedByType(*index, range))
      sure = sure.hull(meant);
  }
  if (sure.isEmpty() || layout.axes.size() + tables == 1)
    sure = possible;
  if (isTable && !sure.isEmpty())
    sure.min = std::min<int64_t>(sure.min, 0);

  Interval used = Interval::empty();
  for (auto [index, access] : llvm::zip(indices, accesses)) {
    std::optional<int64_t> size = sizeOf(access);
    Interval allowed = size ? outerLimit(*size) : sure;
    if (Interval range = ranges(*index, access);
        !size && range == sure && !used.contains(range))
      warnIfSizedByType(access, *index, range);
    if (!allowed.contains(ranges(*index, access))) {
      bool isPoint =
          layout.axes.size() > 1 && !roles.nestAround(access.operation());
      bool moves = llvm::any_of(
          countersOf(atomsOf(*index), Through::Sums), [&](scf::ForOp loop) {
            return !readsData(loop.getInductionVar()) &&
                   !isWindow(loop, *index, sure, roles) &&
                   !(isPoint && movesCoordinate(loop, *index));
          });
      bool isBelowTable = isTable && ranges(*index, access).max <= sure.max;
      if (!size && !isBelowTable && (moves || sure.isEmpty()))
        return refuseUnbounded(access, *index, roles);
      FailureOr<LinearForm> confined =
          confine(access, *index, allowed,
                  "an index of " + nameOf(access.buffer()), roles,
                  size ? ""
                       : " (as far as the other loops reach; if the array is "
                         "larger, bind the sizes in this index, or name the "
                         "array in place of a pointer)");
      if (failed(confined))
        return failure();
      *index = *confined;
    }
    used = used.hull(ranges(*index, access).intersect(allowed));
  }
  return used;
}

LogicalResult Shaping::boundOpenAxes() {
  for (Access access : group.accesses)
    rows.push_back(
        llvm::map_to_vector<2>(access.indices().drop_back(), [&](Value index) {
          return linearFormOf(index, access.operation());
        }));
  for (unsigned level : llvm::seq(tables)) {
    SmallVector<LinearForm *> indices;
    for (auto &row : rows)
      indices.push_back(&row[level]);
    FailureOr<Interval> used = boundOpenAxis(indices, group.accesses, true);
    if (failed(used))
      return failure();
    // A matrix that counts from 1 has no row 0 to read.
    firstRows.push_back(used->isEmpty() ? 0 : used->min);
    rowCounts.push_back(std::max<int64_t>(used->size(), 1));
    for (LinearForm *index : indices)
      *index = *index - firstRows.back();
  }

  SmallVector<LinearForm *> indices;
  SmallVector<Access> accesses;
  for (Placement &placement : layout.placements)
    if (!placement.indices.empty()) {
      indices.push_back(&placement.indices.front());
      accesses.push_back(placement.access);
    }
  FailureOr<Interval> used = boundOpenAxis(indices, accesses, false);
  if (failed(used))
    return failure();
  box = usedBox();
  box.front() = *used;
  return success();
}

LogicalResult Shaping::findPositions() {
  for (const Placement &placement : layout.placements) {
    if (placement.indices.empty())
      continue;
    LinearForm address;
    Interval corners{0, 0};
    for (auto [index, axis, hull] :
         llvm::zip(placement.indices, layout.axes, box)) {
      address += index * axis.stride;
      Interval range = ranges(index, placement.access).intersect(hull);
      if (range.isEmpty() || corners.isEmpty())
        corners = Interval::empty();
      else
        corners = {corners.min + range.min * axis.stride,
                   corners.max + range.max * axis.stride};
    }
    Interval positions = corners.intersect(ranges(address, placement.access));
    if (positions.isEmpty())
      continue;
    // The last row of a declared array may be incomplete.
    if (std::optional<int64_t> size =
            declaredSizeOf(placement.access.buffer())) {
      Interval whole{0, *size - 1};
      if (!whole.contains(positions) &&
          failed(confine(placement.access, address, whole,
                         "an index of " + nameOf(placement.access.buffer()),
                         roles)))
        return failure();
      positions = positions.intersect(whole);
    }
    for (Value root : rootsOf(placement.access.buffer())) {
      auto [entry, isNew] = touched.try_emplace(root, positions);
      entry->second = entry->second.hull(positions);
    }
  }
  return success();
}

void Shaping::chooseBox() {
  std::optional<int64_t> size;
  for (Value root : group.roots)
    if (!size)
      size = declaredSizeOf(root);
  if (group.isTable()) {
    box = {{0, *size - 1}};
    return;
  }
  bool needsAll = hasRunTimePlacement();
  SmallVector<Interval> wide = box;
  for (auto [number, axis] : llvm::enumerate(layout.axes)) {
    Interval whole{0, axis.declared - 1};
    if (number == 0 && size)
      whole = outerLimit(*size);
    else if (number > 0 && needsAll)
      whole.max = layout.axes[number - 1].stride / axis.stride - 1;
    Interval &range = wide[number];
    if (range.isEmpty())
      range = box[number] = {0, 0};
    if (range.isConstant() && !axis.declared && !needsAll)
      continue;
    if (needsAll || range.min - whole.min <= kMostUnused)
      range.min = std::min(range.min, whole.min);
    if (needsAll || whole.max - range.max <= kMostUnused)
      range.max = std::max(range.max, whole.max);
  }
  if (!overlappingStride(wide))
    box = wide;
}

/// Finds the indices of a single point from its flat position, by division.
LogicalResult Shaping::placeAtRunTime(Placement &placement) {
  Access access = placement.access;
  Interval allowed{0, 0};
  for (auto [range, axis] : llvm::zip(box, layout.axes))
    allowed = {allowed.min + range.min * axis.stride,
               allowed.max + range.max * axis.stride};
  int64_t offset = allowed.min;
  std::optional<int64_t> size = declaredSizeOf(access.buffer());
  for (Value root : rootsOf(access.buffer()))
    allowed =
        allowed.intersect(size ? Interval{0, *size - 1}
                               : touched.lookup_or(root, Interval::empty()));
  if (allowed.isEmpty() ||
      llvm::any_of(atomsOf(placement.address),
                   [&](Value atom) { return roles.varies(atom); }))
    return refuseUnbounded(access, placement.address, roles);

  std::string what = "an index of " + nameOf(access.buffer());
  FailureOr<LinearForm> position =
      confine(access, placement.address, allowed, what, roles);
  if (failed(position))
    return failure();
  CheckBuilder control(access.operation(), roles);
  Value rest = control.compute(*position - offset);
  for (auto [range, axis] : llvm::zip(box, layout.axes)) {
    // A needless remainder would hide how far apart a window's cells lie.
    if (allowed.max - offset < axis.stride) {
      placement.indices.push_back(range.min);
      continue;
    }
    Value stride = control.number(axis.stride);
    Value index = control.createOrFold<arith::DivSIOp>(rest, stride);
    rest = control.createOrFold<arith::RemSIOp>(rest, stride);
    FailureOr<LinearForm> confined =
        confine(access, linearFormOf(index) + range.min, range, what, roles);
    if (failed(confined))
      return failure();
    placement.indices.push_back(*confined);
  }
  for (Value root : rootsOf(access.buffer()))
    touched[root] = touched.lookup_or(root, allowed).hull(allowed);
  return success();
}

void Shaping::rewrite() {
  SmallVector<int64_t> shape = rowCounts, strides(tables, 0);
  SmallVector<unsigned> kept;
  int64_t offset = 0;
  for (auto [number, axis] : llvm::enumerate(layout.axes)) {
    offset += box[number].min * axis.stride;
    bool isLastChance = kept.empty() && number + 1 == box.size();
    if (box[number].isConstant() && !axis.declared && !isLastChance)
      continue;
    kept.push_back(number);
    shape.push_back(box[number].size());
    strides.push_back(axis.stride);
  }

  for (auto [placement, row] : llvm::zip(layout.placements, rows)) {
    Access access = placement.access;
    IndexBuilder builder(access.operation());
    SmallVector<LinearForm> forms(row.begin(), row.end());
    for (unsigned number : kept)
      forms.push_back(placement.indices[number] - box[number].min);
    // An access that never runs need not make sense.
    if (llvm::any_of(placement.indices, [&](const LinearForm &index) {
          return ranges(index, access).isEmpty();
        }))
      llvm::fill(forms, 0);
    access->setOperands(access.indices().getBeginOperandIndex(),
                        access.indices().size(),
                        llvm::map_to_vector(forms, [&](const LinearForm &form) {
                          return builder.build(form);
                        }));
  }

  auto type = MemRefType::get(shape, group.type().getElementType());
  Builder builder(type.getContext());
  for (Value value : group.values) {
    value.setType(type);
    auto argument = dyn_cast<BlockArgument>(value);
    if (!argument || !sourcesOf(value).empty())
      continue;
    Interval positions = touched.lookup_or(value, {0, -1});
    auto number = [&](StringRef name, int64_t number) {
      return builder.getNamedAttr(name, builder.getI64IntegerAttr(number));
    };
    auto kernel = cast<func::FuncOp>(argument.getOwner()->getParentOp());
    auto part = kernel.getArgAttrOfType<DenseI64ArrayAttr>(
        argument.getArgNumber(), attr::kPart);
    int64_t start = part ? part[1] : 0;
    NamedAttrList host({number("offset", start + offset),
                        number("first", start + positions.min),
                        number("end", start + positions.max + 1)});
    host.set("strides", builder.getDenseI64ArrayAttr(strides));
    if (llvm::any_of(firstRows, [](int64_t row) { return row != 0; }))
      host.set("rows", builder.getDenseI64ArrayAttr(firstRows));
    kernel.setArgAttr(argument.getArgNumber(), attr::kHost,
                      host.getDictionary(builder.getContext()));
  }
}

LogicalResult Shaping::run() {
  if (failed(boundOpenAxes()) || failed(findPositions()))
    return failure();
  chooseBox();
  for (Placement &placement : layout.placements)
    if (placement.indices.empty() && failed(placeAtRunTime(placement)))
      return failure();
  rewrite();
  return success();
}

/// Refuses a group that cannot be given a static shape at all.
static LogicalResult checkKind(const ArrayGroup &group) {
  auto refuse = [](Value value, StringRef problem, StringRef remedy) {
    InFlightDiagnostic error = emitError(value.getLoc())
                               << nameOf(value) << problem;
    error.attachNote() << remedy;
    return LogicalResult(error);
  };
  for (Value value : group.values) {
    auto type = cast<MemRefType>(value.getType());
    if (isa<MemRefType>(type.getElementType()) || type.getRank() == 0)
      return refuse(value, " holds pointers that cannot be followed",
                    "fill the table of pointers before the region");
    if (value.getDefiningOp<memref::AllocaOp>() && !type.hasStaticShape())
      return refuse(value, " has a size that changes as the region runs",
                    "declare the array with its largest size");
    if (group.isTable() && isa<BlockArgument>(value) &&
        sourcesOf(value).empty())
      return refuse(value, " shares a pointer with a constant table",
                    "copy the table into an array before the region");
  }
  return success();
}

/// Splits the flat loops that the first group to need it asks for.
static bool splitFlatLoops(func::FuncOp kernel) {
  LoopRoles roles(kernel);
  RangeCache ranges;
  llvm::MapVector<Operation *, AxisStrides::Split> splits;
  for (const ArrayGroup &group : arrayGroupsOf(kernel)) {
    Shaping shaping(group, roles, ranges);
    for (AxisStrides::Split split : shaping.plan())
      splits.try_emplace(split.loop, split);
  }
  for (auto [loop, length, phase] : llvm::make_second_range(splits))
    splitIntoRows(loop, length, phase);
  return !splits.empty();
}

static LogicalResult recoverAxes(func::FuncOp kernel) {
  for (const ArrayGroup &group : arrayGroupsOf(kernel))
    if (failed(checkKind(group)))
      return failure();
  exposeRows(kernel);
  SmallVector<scf::ForOp> lists = pointListsOf(kernel);
  for (scf::ForOp list : lists)
    for (Access access : accessesIn(list))
      boundListedPlace(access, list);
  // A load and a store of one cell must have one address again.
  if (!lists.empty())
    simplify(kernel);
  LoopRoles roles(kernel);
  hoistQuotients(kernel, roles);
  boundColouredStarts(kernel, roles);
  for (Access access : accessesIn(kernel))
    if (failed(boundAddress(access, roles)))
      return failure();
  while (splitFlatLoops(kernel)) {
    simplify(kernel);
    exposeRows(kernel);
  }

  roles = LoopRoles(kernel);
  RangeCache ranges;
  for (const ArrayGroup &group : arrayGroupsOf(kernel)) {
    Shaping shaping(group, roles, ranges);
    (void)shaping.plan();
    if (failed(shaping.run()))
      return failure();
  }
  kernel.walk([](Operation *op) {
    if (!isa<memref::CastOp, SubscriptOp>(op))
      return;
    op->getResult(0).replaceAllUsesWith(op->getOperand(0));
    op->erase();
  });
  updateSignature(kernel);
  simplify(kernel);
  return success();
}

namespace {
struct RecoverAxesPass : stencil::impl::RecoverAxesBase<RecoverAxesPass> {
  void runOnOperation() override {
    if (failed(recoverAxes(getOperation())))
      signalPassFailure();
  }
};
} // namespace
