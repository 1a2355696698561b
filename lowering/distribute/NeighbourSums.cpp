// Finds the sums over the arms of a star that are best formed as the columns
// arrive.
#include "dialects/stencil/SourceNames.h"
#include "dialects/stencil/SweepOrder.h"
#include "lowering/analysis/BufferNames.h"
#include "lowering/analysis/BufferUses.h"
#include "lowering/analysis/Trips.h"
#include "lowering/distribute/ProductScales.h"
#include "lowering/distribute/Tiling.h"
#include "lowering/distribute/WeightedSum.h"
#include "lowering/model/ColumnCosts.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/SCF/IR/SCF.h"

#include <set>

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
  Interval range = intervalOf(LinearForm::atom(loop.getInductionVar()));
  if (!range.isBounded() || !isOneInteger(loop.getStep()) ||
      constantTripCount(loop) == 0)
    return std::nullopt;
  return range;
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
  if (!load || !sweep->isAncestor(load) || isFresh(load) ||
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

namespace {
/// The two ways for a sweep to get the columns of one array.
struct Choice {
  SweepOp sweep;
  Column column;
  /// The columns to fetch if no sum is streamed, and if all are.
  SmallVector<Neighbour> all, others;
  /// The cycles that each way takes beside that fetch.
  double adding = 0, streaming = 0;
  int64_t length = 1, sums = 0;
};
} // namespace

static Choice choiceOf(ArrayRef<Group> groups, SweepOp sweep, Chip chip) {
  Choice choice{sweep, groups[0][0].column};
  choice.sums = std::ssize(groups);
  DenseSet<Operation *> streamed;
  for (const Group &group : groups) {
    scf::ForOp loop = group[0].column.loop;
    int64_t length = loop ? unitRangeOf(loop)->size() : 1;
    choice.length = std::max(choice.length, length);
    auto columns = llvm::map_to_vector(
        group, [](const ColumnTerm &term) { return term.neighbour; });
    choice.streaming +=
        model::cyclesToStreamColumns(columns, double(length), chip) +
        model::cyclesToAddColumn(double(length), chip);
    for (auto [i, term] : llvm::enumerate(group)) {
      // Terms of like weights are added before they are scaled.
      const Weight &weight = term.weight;
      bool isScaled = !weight.isUnit() &&
                      llvm::none_of(ArrayRef(group).take_front(i),
                                    [&](const ColumnTerm &earlier) {
                                      return weight.isLike(earlier.weight);
                                    });
      choice.adding += model::cyclesToAddColumn(double(length), chip, isScaled);
      streamed.insert(term.load.getDefiningOp());
    }
  }
  for (Access access : accessesIn(sweep)) {
    if (access.buffer() != choice.column.array || isFresh(access.operation()))
      continue;
    FailureOr<Footprint> read = Footprint::of(access);
    if (failed(read) || !read->offset())
      continue;
    choice.all.push_back(*read->offset());
    if (!streamed.contains(access.operation()))
      choice.others.push_back(*read->offset());
  }
  choice.all = csl_stencil::withRelays(choice.all);
  choice.others = csl_stencil::withRelays(choice.others);
  return choice;
}

/// Whether the fetch for one sweep would still serve a later one.
static bool canShareFetch(const Choice &earlier, const Choice &later) {
  if (earlier.sweep->getBlock() != later.sweep->getBlock() ||
      earlier.column.array != later.column.array ||
      earlier.column.start != later.column.start ||
      earlier.length != later.length || earlier.all != later.all)
    return false;
  for (Operation *op = earlier.sweep; op != later.sweep; op = op->getNextNode())
    if (mayWrite(op, later.column.array))
      return false;
  return true;
}

/// Whether one fetch of every column beats streaming for all of `sharers`, as
/// it does when many sums or other reads want the same columns.
static bool isBetterFetched(ArrayRef<Choice> sharers, Chip chip) {
  const Choice &first = sharers[0];
  auto fetch = [&](ArrayRef<Neighbour> columns) {
    return model::cyclesToFetchColumns(columns, double(first.length), chip);
  };
  double fetching = fetch(first.all), streaming = 0;
  int64_t extraColumns = std::ssize(first.all);
  std::set<SmallVector<Neighbour>> fetchedAnyway;
  for (const Choice &choice : sharers) {
    fetching += choice.adding;
    streaming += choice.streaming;
    if (fetchedAnyway.insert(choice.others).second)
      streaming += fetch(choice.others);
    extraColumns =
        std::min(extraColumns, std::ssize(choice.all) -
                                   std::ssize(choice.others) - choice.sums);
  }
  return fetching < streaming && extraColumns * first.length <= kSpareElements;
}

/// Each sweep with each array whose sums it should not stream.
static DenseSet<std::pair<Operation *, Value>>
chooseFetches(ArrayRef<SweepOp> sweeps, Chip chip) {
  std::vector<std::vector<Choice>> fetches;
  for (SweepOp sweep : sweeps) {
    WeightedSums sums(sweep);
    SmallVector<Operation *> roots;
    collectRoots(*sweep.getBody(), sums, roots);
    llvm::MapVector<Value, SmallVector<Group>> streams;
    for (Operation *root : roots)
      for (const Group &group : groupsOf(sums.termsOf(root), sweep))
        streams[group[0].column.array].push_back(group);
    for (ArrayRef<Group> groups : llvm::make_second_range(streams)) {
      Choice choice = choiceOf(groups, sweep, chip);
      auto shared = llvm::find_if(fetches, [&](ArrayRef<Choice> sharers) {
        return canShareFetch(sharers.back(), choice);
      });
      (shared == fetches.end() ? fetches.emplace_back() : *shared)
          .push_back(choice);
    }
  }
  DenseSet<std::pair<Operation *, Value>> fetched;
  for (ArrayRef<Choice> sharers : fetches)
    if (isBetterFetched(sharers, chip))
      for (const Choice &choice : sharers)
        fetched.insert({choice.sweep, choice.column.array});
  return fetched;
}

SmallVector<NeighbourSum>
stencil::extractNeighbourSums(ArrayRef<SweepOp> sweeps, bool always,
                              Chip chip) {
  llvm::for_each(sweeps, moveWeightsToFactors);
  auto fetched = chooseFetches(always ? ArrayRef<SweepOp>() : sweeps, chip);
  SmallVector<NeighbourSum> found;
  for (SweepOp sweep : sweeps) {
    WeightedSums sums(sweep);
    SmallVector<Operation *> roots;
    collectRoots(*sweep.getBody(), sums, roots);
    for (Operation *root : roots) {
      SmallVector<WeightedTerm> terms = sums.termsOf(root);
      size_t before = found.size();
      for (Group &group : groupsOf(terms, sweep))
        if (!fetched.contains({sweep, group[0].column.array}))
          found.push_back(extract(group, root, terms, sums, sweep));
      if (found.size() > before)
        sums.replace(root, terms);
    }
  }
  return found;
}
