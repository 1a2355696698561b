// Sums over the arms of a star, formed as the columns arrive.
#include "dialects/stencil/SourceNames.h"
#include "lowering/analysis/BufferNames.h"
#include "lowering/analysis/BufferUses.h"
#include "lowering/analysis/VectorOps.h"
#include "lowering/distribute/Tiling.h"
#include "lowering/distribute/WeightedSum.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/SCF/IR/SCF.h"

using namespace mlir;
using namespace stencil;
using csl_stencil::Neighbour;

/// The memory that buffers may take beyond the sums that they replace.
constexpr int64_t kSpareElements = 1024;

namespace {
/// A load that walks along one column of an array.
struct Column {
  Value array;
  SmallVector<LinearForm> start;
  std::optional<unsigned> axis;
  scf::ForOp loop;
  /// Whether the loop walks it backwards. The sum keeps the order of memory.
  bool isReversed = false;

  bool operator==(const Column &) const = default;
};

struct ColumnTerm {
  Column column;
  Neighbour neighbour;
  Weight weight;
  Value load;
};
using Group = SmallVector<ColumnTerm>;
} // namespace

static std::optional<Interval> unitRangeOf(scf::ForOp loop) {
  std::optional<int64_t> lower = getConstantIntValue(loop.getLowerBound());
  std::optional<int64_t> upper = getConstantIntValue(loop.getUpperBound());
  if (!lower || !upper || *upper <= *lower || !isOneInteger(loop.getStep()))
    return std::nullopt;
  return Interval{*lower, *upper - 1};
}

static std::optional<Column> columnOf(const Footprint &footprint) {
  Column column{footprint.access.buffer()};
  ArrayRef<int64_t> shape = footprint.access.type().getShape();
  int64_t stride = 1;
  for (auto [axis, index] : llvm::enumerate(footprint.access.indices())) {
    LinearForm &start = column.start.emplace_back();
    if (!footprint.isLocal(axis))
      continue;
    start = linearFormOf(index);
    if (llvm::none_of(start.terms, [&](LinearForm::Term term) {
          return isDefinedIn(term.atom, footprint.anchor);
        })) {
      stride *= column.axis ? shape[axis] : 1;
      continue;
    }
    if (column.axis || start.terms.size() != 1 ||
        std::abs(start.terms[0].coefficient) != 1)
      return std::nullopt;
    column.axis = axis;
    column.loop = loopOfCounter(start.terms[0].atom);
    if (!column.loop || !unitRangeOf(column.loop))
      return std::nullopt;
    Interval range = *unitRangeOf(column.loop);
    column.isReversed = start.terms[0].coefficient < 0;
    start = start.constant + (column.isReversed ? -range.max : range.min);
    if (start.constant < 0 || start.constant + range.size() > shape[axis])
      return std::nullopt;
  }
  // The library takes descriptors of one dimension, whose stride has 8 bits.
  if (!llvm::isInt<8>(stride))
    return std::nullopt;
  return column;
}

static std::optional<ColumnTerm> columnTermOf(const WeightedTerm &term,
                                              SweepOp sweep) {
  auto load = term.value ? term.value.getDefiningOp<memref::LoadOp>() : nullptr;
  if (!load || !sweep->isAncestor(load) ||
      !load.getMemRefType().getMemorySpace() ||
      isDefinedIn(load.getMemRef(), sweep))
    return std::nullopt;
  FailureOr<Footprint> footprint = Footprint::of(Access(load));
  if (failed(footprint) || !footprint->offset())
    return std::nullopt;
  Neighbour neighbour = *footprint->offset();
  bool own = neighbour == Neighbour{};
  // A column that is also wanted for itself has to be buffered. The PE's own
  // is read ahead of the sweep, so the sweep must not change it.
  if (own ? mayWrite(sweep, load.getMemRef())
          : !load->hasOneUse() || (neighbour[0] && neighbour[1]) ||
                std::abs(neighbour[0] + neighbour[1]) >
                    csl_stencil::kLongestArm)
    return std::nullopt;
  std::optional<Column> column = columnOf(*footprint);
  if (!column)
    return std::nullopt;
  return ColumnTerm{*column, neighbour, term.weight, load};
}

/// Takes the weight out of a scaled difference, and gives it. Scaling the terms
/// would round away most of a small difference between large values.
static Weight factorDifference(MutableArrayRef<ColumnTerm> group) {
  Weight scale = group[0].weight;
  auto isOpposite = [&](const ColumnTerm &term) {
    return term.weight.factor * scale.factor < 0;
  };
  if (llvm::none_of(group, isOpposite) ||
      llvm::any_of(group, [&](const ColumnTerm &term) {
        return !scale.isLike(term.weight);
      }))
    return {};
  for (ColumnTerm &term : group)
    term.weight = {isOpposite(term) ? -1.0 : 1.0};
  return scale;
}

/// Replaces the terms of one column by a read of their sum.
static NeighbourSum extract(MutableArrayRef<ColumnTerm> group, Operation *root,
                            SmallVectorImpl<WeightedTerm> &terms,
                            WeightedSums &sums, SweepOp sweep) {
  Column column = group[0].column;
  Location loc = withName(root->getLoc(), bufferNameOf(column.array) + "_star");
  Interval range = column.loop ? *unitRangeOf(column.loop) : Interval{0, 0};
  OpBuilder ahead(sweep), here(root);
  NeighbourSum sum{
      sweep, column.array,
      memref::AllocOp::create(
          ahead, loc, MemRefType::get({range.size()}, ahead.getF32Type())),
      column.start, column.axis};
  Weight scale = factorDifference(group);
  for (const ColumnTerm &term : group) {
    llvm::erase_if(terms, [&](const WeightedTerm &other) {
      return other.value == term.load;
    });
    Value weight = sums.valueOf(
        term.weight, withName(loc, "weight" + suffixOf(term.neighbour)));
    if (term.neighbour == Neighbour{}) {
      sum.centre = weight;
      continue;
    }
    sum.neighbours.push_back(term.neighbour);
    sum.weights.push_back(weight);
  }
  LinearForm index;
  if (column.loop) {
    LinearForm counter = LinearForm::atom(column.loop.getInductionVar());
    index = column.isReversed ? LinearForm(range.max) - counter
                              : counter - range.min;
  }
  terms.insert(terms.begin(), {memref::LoadOp::create(here, loc, sum.sum,
                                                      index.build(here, loc)),
                               scale});
  return sum;
}

/// The terms that could be streamed, by the column that they sum.
static SmallVector<Group> groupsOf(ArrayRef<WeightedTerm> terms,
                                   SweepOp sweep) {
  SmallVector<Group> groups;
  for (const WeightedTerm &term : terms) {
    std::optional<ColumnTerm> entry = columnTermOf(term, sweep);
    if (!entry)
      continue;
    auto *group = llvm::find_if(groups, [&](const Group &others) {
      return others[0].column == entry->column;
    });
    if (group == groups.end())
      groups.push_back({*entry});
    else if (llvm::none_of(*group, [&](const ColumnTerm &other) {
               return other.neighbour == entry->neighbour;
             }))
      group->push_back(*entry);
  }
  llvm::erase_if(groups, [](const Group &group) {
    return group.size() == 1 && group[0].neighbour == Neighbour{};
  });
  return groups;
}

static void collectRoots(Block &block, const WeightedSums &sums,
                         SmallVectorImpl<Operation *> &roots) {
  roots.append(sums.rootsIn(block));
  // Under a condition a neighbour need not exist, so only loops are entered.
  for (auto loop : block.getOps<scf::ForOp>())
    collectRoots(*loop.getBody(), sums, roots);
}

/// The cycles for each element: an arm of radius r takes r + 1 operations.
static double cyclesToStream(const Group &group) {
  std::array<int64_t, 2 * kGridRank> arms{};
  for (const ColumnTerm &term : group)
    for (auto [dim, offset] : llvm::enumerate(term.neighbour))
      if (int64_t &arm = arms[2 * dim + (offset > 0)]; offset)
        arm = std::max(arm, std::abs(offset) + 1);
  return double(llvm::sum_of(arms));
}

/// Whether one fetch of every neighbour's column of `array` beats streaming
/// `groups`, as it does when many sums or other reads share the columns.
static bool isBetterBuffered(Value array, ArrayRef<Group> groups,
                             SweepOp sweep) {
  DenseSet<Operation *> streamed;
  double streaming = 0, adding = 0;
  int64_t length = 1;
  for (const Group &group : groups) {
    streaming += cyclesToStream(group);
    adding += 0.75 * double(group.size() - 1);
    if (scf::ForOp loop = group[0].column.loop)
      length = std::max(length, unitRangeOf(loop)->size());
    for (const ColumnTerm &term : group)
      streamed.insert(term.load.getDefiningOp());
  }
  SmallVector<Neighbour> all, others;
  for (Access access : accessesIn(sweep)) {
    if (access.buffer() != array)
      continue;
    FailureOr<Footprint> read = Footprint::of(access);
    if (failed(read) || !read->offset())
      continue;
    all.push_back(*read->offset());
    if (!streamed.contains(access.operation()))
      others.push_back(all.back());
  }
  // Each further column is sent once and received once.
  int64_t columns = std::ssize(csl_stencil::withRelays(all)) -
                    std::ssize(csl_stencil::withRelays(others));
  return 2 * double(columns) + adding < streaming &&
         (columns - std::ssize(groups)) * length <= kSpareElements;
}

SmallVector<NeighbourSum> stencil::extractNeighbourSums(SweepOp sweep,
                                                        bool always) {
  WeightedSums sums(sweep);
  SmallVector<Operation *> roots;
  collectRoots(*sweep.getBody(), sums, roots);
  llvm::MapVector<Value, SmallVector<Group>> streams;
  for (Operation *root : roots)
    for (const Group &group : groupsOf(sums.termsOf(root), sweep))
      streams[group[0].column.array].push_back(group);
  streams.remove_if([&](const auto &entry) {
    return !always && isBetterBuffered(entry.first, entry.second, sweep);
  });

  SmallVector<NeighbourSum> found;
  for (Operation *root : roots) {
    SmallVector<WeightedTerm> terms = sums.termsOf(root);
    size_t before = found.size();
    for (Group &group : groupsOf(terms, sweep))
      if (streams.contains(group[0].column.array))
        found.push_back(extract(group, root, terms, sums, sweep));
    if (found.size() > before)
      sums.replace(root, terms);
  }
  return found;
}

/// Sets one chunk of the sum to the PE's own term plus all that was received.
static void buildReceiveChunk(csl_stencil::ApplyOp apply,
                              const NeighbourSum &sum, const View &field) {
  OpBuilder builder(apply.getContext());
  Location loc = apply.getLoc();
  int64_t chunk = apply.getChunkSize();
  auto rows = MemRefType::get({std::ssize(apply.getSwaps()), chunk},
                              builder.getF32Type());
  Block *block = builder.createBlock(
      &apply.getReceiveChunk(), {},
      {rows, builder.getIndexType(), sum.sum.getType()}, {loc, loc, loc});
  LinearForm offset = LinearForm::atom(block->getArgument(1));
  Value part = View::of(block->getArgument(2))
                   .slice(0, offset, chunk)
                   .build(builder, loc);
  if (sum.centre)
    VectorOp{VectorKind::Multiply,
             part,
             {field.slice(0, offset, chunk).build(builder, loc), sum.centre}}
        .build(builder, loc);
  else
    VectorOp{VectorKind::Move,
             part,
             {arith::ConstantOp::create(builder, loc,
                                        builder.getF32FloatAttr(-0.0f))}}
        .build(builder, loc);
  for (Neighbour neighbour : csl_stencil::neighboursOf(apply.getSwaps())) {
    if (!llvm::is_contained(sum.neighbours, neighbour))
      continue;
    Value received = csl_stencil::AccessOp::create(
        builder, withName(loc, nameIn(loc) + suffixOf(neighbour)),
        MemRefType::get({chunk}, builder.getF32Type()), block->getArgument(0),
        IndexAttr::get(builder.getContext(), neighbour), IndexAttr());
    VectorOp{VectorKind::Add, part, {part, received}}.build(builder, loc);
  }
  csl_stencil::YieldOp::create(builder, loc, ValueRange());
}

Block *NeighbourSum::build(int64_t chunks) const {
  OpBuilder builder(sweep);
  Location loc = withName(sum.getLoc(), bufferNameOf(array));
  csl_stencil::TileAttr tile = csl_stencil::tileOf(array.getType());
  int64_t size = View::of(sum).size(0);

  View field = View::of(array);
  for (unsigned at = 0; at < field.rank(); ++at) {
    const int64_t *dim = llvm::find(tile.getGrid().getAxes(), int64_t(at));
    LinearForm index =
        dim == tile.getGrid().getAxes().end()
            ? clampedTo(field.size(at), start[at], builder, loc)
            : tile.getBefore()[dim - tile.getGrid().getAxes().begin()];
    field = field.slice(at, index, axis == at ? size : 1);
  }
  field = field.collapsed();

  MLIRContext *context = builder.getContext();
  if (chunks == 0) {
    csl_stencil::StreamOp::create(builder, loc, field.build(builder, loc), sum,
                                  weights, centre,
                                  csl_stencil::swapsOf(context, neighbours));
    return nullptr;
  }

  // The multicast brings the adjacent PEs first. A shift is quickest when it
  // sends the row before its own, so the rest go arm by arm.
  SmallVector<Neighbour> swaps = csl_stencil::withRelays(neighbours);
  auto isAdjacent = [](Neighbour n) { return std::abs(n[0] + n[1]) == 1; };
  auto armOf = [](Neighbour n) {
    return std::pair(n[1] != 0, n[0] + n[1] > 0);
  };
  llvm::stable_sort(
      llvm::drop_begin(swaps, llvm::count_if(swaps, isAdjacent) == 4 ? 4 : 0),
      [&](Neighbour a, Neighbour b) { return armOf(a) < armOf(b); });
  Value one =
      arith::ConstantOp::create(builder, loc, builder.getF32FloatAttr(1));
  auto scales = llvm::map_to_vector(swaps, [&](Neighbour swap) {
    const Neighbour *term = llvm::find(neighbours, swap);
    return term == neighbours.end() ? one : weights[term - neighbours.begin()];
  });
  Value column = field.build(builder, loc);
  auto apply = csl_stencil::ApplyOp::create(
      builder, loc, TypeRange(), column, sum, ValueRange(), ValueRange(),
      ValueRange(), scales, csl_stencil::swapsOf(context, swaps), Attribute(),
      builder.getI64IntegerAttr(std::min(chunks, size)), BoundsAttr(),
      ArrayAttr());
  buildReceiveChunk(apply, *this, field);
  Block *done =
      builder.createBlock(&apply.getDoneExchange(), {},
                          {column.getType(), sum.getType()}, {loc, loc});
  csl_stencil::YieldOp::create(builder, loc, ValueRange());
  return done;
}
