// Finds the sums over the arms of a star that are best formed as the columns
// arrive.
#include "dialects/stencil/SourceNames.h"
#include "dialects/stencil/SweepOrder.h"
#include "lowering/analysis/BufferNames.h"
#include "lowering/analysis/BufferUses.h"
#include "lowering/analysis/Trips.h"
#include "lowering/distribute/BundleSums.h"
#include "lowering/distribute/ProductScales.h"
#include "lowering/distribute/WeightedSum.h"
#include "lowering/model/BundleCosts.h"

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

static bool isBundle(SweepOp sweep) {
  return tileAround(sweep) != Extents{1, 1};
}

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
    auto moving =
        llvm::filter_to_vector(start.terms, [&](LinearForm::Term term) {
          return isDefinedIn(term.atom, footprint.anchor);
        });
    if (moving.empty()) {
      stride *= column.axis ? shape[axis] : 1;
      continue;
    }
    if (column.axis || moving.size() != 1 ||
        std::abs(moving[0].coefficient) != 1)
      return std::nullopt;
    column.axis = axis;
    column.loop = loopOfCounter(moving[0].atom);
    if (!column.loop || !unitRangeOf(column.loop))
      return std::nullopt;
    Interval range = *unitRangeOf(column.loop);
    column.isReversed = moving[0].coefficient < 0;
    start = start.substitute(moving[0].atom,
                             column.isReversed ? range.max : range.min);
    if (!Interval{0, shape[axis] - range.size()}.contains(intervalOf(start)))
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
  if (!column ||
      (isBundle(sweep) &&
       !(column->axis && canStreamBundle(sweep, column->array, *column->axis))))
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
  NeighbourSum sum{sweep, column.array, nullptr, column.start, column.axis};
  SmallVector<Value> indices;
  if (isBundle(sweep)) {
    sum.bundleLength = range.size();
    sum.sum =
        allocateBundleSum(sweep, column.array, *column.axis, range.size(), loc);
    for (auto [dim, axis] :
         llvm::enumerate(gridOf(cast<MemRefType>(sum.sum.getType())).getAxes()))
      if (axis != kReplicated)
        indices.push_back(sweep.getCoordinate(dim));
  } else {
    sum.sum = memref::AllocOp::create(
        ahead, loc, MemRefType::get({range.size()}, ahead.getF32Type()));
  }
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
  indices.push_back(index.build(here, loc));
  terms.insert(terms.begin(),
               {memref::LoadOp::create(here, loc, sum.sum, indices), scale});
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
  bool isMarked = false;
};
} // namespace

static Choice choiceOf(ArrayRef<Group> groups, SweepOp sweep, Chip chip) {
  Choice choice{sweep, groups[0][0].column};
  choice.sums = std::ssize(groups);
  DenseSet<Operation *> streamed;
  Extents tile = tileAround(sweep);
  for (const Group &group : groups) {
    scf::ForOp loop = group[0].column.loop;
    int64_t length = loop ? unitRangeOf(loop)->size() : 1;
    choice.length = std::max(choice.length, length);
    auto columns = llvm::map_to_vector(
        group, [](const ColumnTerm &term) { return term.neighbour; });
    auto lanes = double(length * tile[0] * tile[1]);
    choice.streaming +=
        (isBundle(sweep)
             ? model::cyclesToStreamBundle(columns, tile, double(length), chip)
             : model::cyclesToStreamColumns(columns, lanes, chip)) +
        model::cyclesToAddColumn(lanes, chip);
    for (auto [i, term] : llvm::enumerate(group)) {
      // Terms of like weights are added before they are scaled.
      const Weight &weight = term.weight;
      bool isScaled = !weight.isUnit() &&
                      llvm::none_of(ArrayRef(group).take_front(i),
                                    [&](const ColumnTerm &earlier) {
                                      return weight.isLike(earlier.weight);
                                    });
      choice.adding += model::cyclesToAddColumn(lanes, chip, isScaled);
      choice.isMarked |= term.load.getDefiningOp()->hasAttr(kStreamedAttr);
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

/// The same for a tile of several columns, where a fetch fills a halo. Unless
/// that `mayFit`, streaming may be a good deal slower and still be better.
static bool isBetterInHalo(ArrayRef<Choice> sharers, bool mayFit, Chip chip) {
  constexpr double kWorthTheRoom = 1.5;
  const Choice &first = sharers[0];
  Value array = first.column.array;
  // A halo that never changes is filled once.
  double fetching =
      mayWrite(first.sweep->getParentOfType<func::FuncOp>(), array)
          ? model::cyclesToFillHalo(first.all, tileAround(first.sweep),
                                    double(first.length), chip)
          : 0;
  double streaming = 0;
  for (const Choice &choice : sharers) {
    if (!choice.others.empty())
      return true;
    fetching += choice.adding;
    streaming += choice.streaming;
  }
  bool isSmall = mayFit && isHaloSmall(array, model::armsOf(first.all), chip);
  return fetching * (isSmall ? 1 : kWorthTheRoom) < streaming;
}

/// Calls `use` with the terms of each sum in `sweep` that could be streamed.
static void forEachGroup(SweepOp sweep, function_ref<void(const Group &)> use) {
  WeightedSums sums(sweep);
  SmallVector<Operation *> roots;
  collectRoots(*sweep.getBody(), sums, roots);
  for (Operation *root : roots)
    llvm::for_each(groupsOf(sums.termsOf(root), sweep), use);
}

/// Each sweep with each array whose sums it should not stream.
static DenseSet<std::pair<Operation *, Value>>
chooseFetches(ArrayRef<SweepOp> sweeps, bool isInStrips, Chip chip) {
  std::vector<std::vector<Choice>> fetches;
  for (SweepOp sweep : sweeps) {
    llvm::MapVector<Value, SmallVector<Group>> streams;
    forEachGroup(sweep, [&](const Group &group) {
      streams[group[0].column.array].push_back(group);
    });
    for (ArrayRef<Group> groups : llvm::make_second_range(streams)) {
      Choice choice = choiceOf(groups, sweep, chip);
      if (choice.isMarked)
        continue;
      auto shared = llvm::find_if(fetches, [&](ArrayRef<Choice> sharers) {
        return !isInStrips && canShareFetch(sharers.back(), choice);
      });
      (shared == fetches.end() ? fetches.emplace_back() : *shared)
          .push_back(choice);
    }
  }
  DenseSet<std::pair<Operation *, Value>> fetched;
  for (ArrayRef<Choice> sharers : fetches)
    if (isBundle(sharers[0].sweep) ? isBetterInHalo(sharers, !isInStrips, chip)
                                   : isBetterFetched(sharers, chip))
      for (const Choice &choice : sharers)
        fetched.insert({choice.sweep, choice.column.array});
  return fetched;
}

static bool hasOrderedSweep(func::FuncOp kernel) {
  return kernel
      .walk([](SweepOp sweep) {
        return WalkResult(success(!SweepOrder::of(sweep)));
      })
      .wasInterrupted();
}

DenseMap<Operation *, int64_t>
stencil::markStreamedLoads(ArrayRef<SweepOp> sweeps, Chip chip) {
  DenseMap<Operation *, int64_t> counts;
  if (sweeps.empty() ||
      hasOrderedSweep(sweeps[0]->getParentOfType<func::FuncOp>()))
    return counts;
  auto fetched = chooseFetches(sweeps, /*isInStrips=*/true, chip);
  for (SweepOp sweep : sweeps)
    forEachGroup(sweep, [&](const Group &group) {
      if (fetched.contains({sweep, group[0].column.array}))
        return;
      ++counts[sweep];
      for (const ColumnTerm &term : group)
        if (term.neighbour != Neighbour{})
          term.load.getDefiningOp()->setAttr(kStreamedAttr,
                                             UnitAttr::get(sweep.getContext()));
    });
  return counts;
}

SmallVector<NeighbourSum>
stencil::extractNeighbourSums(ArrayRef<SweepOp> sweeps, bool always,
                              Chip chip) {
  bool areBundles = !sweeps.empty() && isBundle(sweeps[0]);
  // The partial sums of a bundle would hold up a pipeline.
  if (areBundles && hasOrderedSweep(sweeps[0]->getParentOfType<func::FuncOp>()))
    return {};
  llvm::for_each(sweeps, moveWeightsToFactors);
  auto fetched =
      chooseFetches(always && !areBundles ? ArrayRef<SweepOp>() : sweeps,
                    /*isInStrips=*/false, chip);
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
