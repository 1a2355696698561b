#include "lowering/raise/Directions.h"

#include "dialects/stencil/Levels.h"
#include "lowering/analysis/PointLists.h"
#include "lowering/analysis/Quotient.h"
#include "lowering/raise/GridLoops.h"

#include "mlir/Dialect/MemRef/IR/MemRef.h"

using namespace mlir;
using namespace stencil;

/// How one counter indexes one axis.
struct Directions::Use {
  unsigned axis;
  /// Zero if the counter goes through a clamp, a remainder or the like.
  int64_t stride;
  Interval offsets;
  bool isStore;
  double elements;
  /// The indices passed in one step of the counter; zero if that is not known.
  double rate = 0;
};

/// Two axes that one counter indexes.
struct Directions::Link {
  unsigned first, second;
  int64_t shift;
  bool isInStep;
  /// The first axis's rate over the second's, or zero.
  double ratio;
};

static double rateOf(const LinearForm &index, Value counter) {
  auto rate = double(index.coefficientOf(counter));
  for (auto [atom, coefficient] : index.terms)
    if (std::optional<Quotient> quotient = Quotient::of(atom);
        quotient && !quotient->isRemainder)
      rate += double(coefficient) * rateOf(quotient->dividend, counter) /
              double(quotient->divisor);
  return rate;
}

/// The counters that `value` is computed from, without going through memory.
static void collectCounters(Value value, DenseSet<Value> &seen,
                            LinearForm &counters) {
  if (!seen.insert(value).second)
    return;
  if (loopOfCounter(value))
    counters += LinearForm::atom(value);
  Operation *op = value.getDefiningOp();
  if (!op || isa<memref::LoadOp, scf::ForOp, scf::WhileOp>(op))
    return;
  op->walk([&](Operation *part) {
    if (!isa<memref::LoadOp>(part))
      for (Value operand : part->getOperands())
        collectCounters(operand, seen, counters);
  });
}

void Directions::collectUses(
    size_t group, Access access,
    llvm::MapVector<Operation *, std::vector<Use>> &uses) {
  SmallVector<std::pair<scf::ForOp, Use>> found;
  double elements = 1;
  for (auto [number, index] : llvm::enumerate(access.indices())) {
    unsigned position = firstAxis[group] + number;
    LinearForm form = linearFormOf(index, access.operation());
    scf::ForOp loop = widestCounterOf(form);
    int64_t stride = loop ? form.coefficientOf(loop.getInductionVar()) : 0;
    if (!loop) {
      DenseSet<Value> seen;
      LinearForm counters;
      collectCounters(index, seen, counters);
      loop = widestCounterOf(counters);
    }
    if (!loop) {
      axes[position].isIrregular |= roles.varies(index);
      continue;
    }
    if (stride != 0 && roles.stepsAlongSeries(loop))
      axes[position].isSeries = true;
    else if (stride != 0)
      axes[position].isSwept = true;
    axes[position].isIrregular |= stride != 1 || form.terms.size() > 1;
    elements *=
        std::min(intervalOf(form).size(), access.type().getDimSize(number));
    // Loops further in, as over a window, only widen the offsets.
    Interval offsets = intervalOf(form.substitute(loop.getInductionVar(), 0));
    bool isInStep =
        offsets.isBounded() && llvm::all_of(form.terms, [&](const auto &term) {
          return loopOfCounter(term.atom) &&
                 loop->isAncestor(loopOfCounter(term.atom));
        });
    found.push_back(
        {loop,
         {position, isInStep ? stride : 0,
          isInStep ? offsets : Interval{form.constant, form.constant},
          access.isStore(), 0, rateOf(form, loop.getInductionVar())}});
  }
  for (auto &[loop, use] : found) {
    std::vector<Use> &all = uses[loop];
    auto same = llvm::find_if(all, [&](const Use &other) {
      return other.axis == use.axis && other.stride == use.stride &&
             other.rate == use.rate && other.isStore == use.isStore;
    });
    Use &merged = same == all.end() ? all.emplace_back(use) : *same;
    merged.offsets = merged.offsets.hull(use.offsets);
    merged.elements = std::max(merged.elements, elements);
  }
}

void Directions::merge(unsigned first, unsigned second, int64_t shift) {
  unsigned kept = axes[first].direction, lost = axes[second].direction;
  if (kept == lost)
    return;
  for (const ArrayGroup &group : groups)
    if (llvm::count_if(axesOf(group), [&](const Axis &axis) {
          return axis.direction == kept || axis.direction == lost;
        }) > 1)
      return;
  int64_t move = axes[first].shift + shift - axes[second].shift;
  for (Axis &axis : axes)
    if (axis.direction == lost) {
      axis.direction = kept;
      axis.shift += move;
    }
}

/// An axis that a counter crosses at half the rate of another, and that is
/// about half as long, has twice the scale. The first link to join two axes
/// decides.
void Directions::findScales(ArrayRef<Link> links) {
  auto families = llvm::to_vector(llvm::seq<unsigned>(axes.size()));
  auto extentOf = [&](unsigned axis) {
    return groups[axes[axis].group].type().getDimSize(axes[axis].number);
  };
  auto join = [&](unsigned fine, unsigned coarse, double ratio) {
    unsigned kept = families[fine], lost = families[coarse];
    if (kept == lost || axes[fine].direction != axes[coarse].direction)
      return;
    // The coarse axis may have a few ghost lines at each end.
    constexpr int64_t kSpareLines = 5;
    int64_t factor = std::llround(ratio);
    if (std::abs(ratio - double(factor)) > 1e-9 ||
        4 * factor * (extentOf(coarse) - kSpareLines) > 5 * extentOf(fine))
      factor = 1;
    Ratio mismatch = Ratio::of(axes[fine].scale * factor, axes[coarse].scale);
    if (std::max(axes[fine].scale * factor * mismatch.coarser, mismatch.finer) >
        INT32_MAX)
      return;
    for (auto [axis, family] : llvm::zip_equal(axes, families)) {
      if (family == kept || family == lost)
        axis.scale *= family == kept ? mismatch.coarser : mismatch.finer;
      family = family == lost ? kept : family;
    }
  };
  for (const Link &link : links)
    if (link.ratio >= 1)
      join(link.first, link.second, link.ratio);
    else if (link.ratio > 0)
      join(link.second, link.first, 1 / link.ratio);
  for (const Link &link : links)
    join(link.first, link.second, 1);
}

void Directions::relateByCounters() {
  llvm::MapVector<Operation *, std::vector<Use>> uses;
  for (auto [number, group] : llvm::enumerate(groups))
    for (Access access : group.accesses)
      if (!group.isTable() && !listAround(access.operation()))
        collectUses(number, access, uses);

  auto fromEnd = [&](const Use &use) {
    return groups[axes[use.axis].group].type().getRank() -
           axes[use.axis].number;
  };
  // The strongest first, and equals in the order of the text.
  std::multimap<std::tuple<double, bool, bool, bool>, Link, std::greater<>>
      links;
  for (auto &[loop, all] : uses)
    for (auto [number, first] : llvm::enumerate(all))
      for (const Use &second : llvm::drop_begin(all, number + 1)) {
        bool inStep = first.stride != 0 && first.stride == second.stride;
        // Centre the two, so that their halos are as shallow as can be.
        int64_t shift = (first.offsets.min + first.offsets.max -
                         second.offsets.min - second.offsets.max) /
                        2;
        links.insert({{std::min(first.elements, second.elements), inStep,
                       fromEnd(first) == fromEnd(second),
                       first.isStore || second.isStore},
                      {first.axis, second.axis, inStep ? shift : 0, inStep,
                       second.rate ? std::abs(first.rate / second.rate) : 0}});
      }
  for (const Link &link : llvm::make_second_range(links))
    merge(link.first, link.second, link.shift);
  findScales(llvm::to_vector(llvm::make_second_range(links)));

  // Keep the shifts only if they help overall: one lopsided stencil must not
  // misalign arrays that other sweeps want lined up.
  DenseMap<unsigned, int64_t> gains;
  for (const Link &link : llvm::make_second_range(links))
    if (const Axis &first = axes[link.first], &second = axes[link.second];
        first.direction == second.direction && link.isInStep)
      gains[first.direction] +=
          std::abs(link.shift) -
          std::abs(first.shift + link.shift - second.shift);
  for (Axis &axis : axes)
    if (gains.lookup(axis.direction) <= 0)
      axis.shift = 0;
}

/// Lays fields that share no loop with the principal one on top of it.
void Directions::relateByPosition() {
  MemRefType model = principalGroup->type();
  unsigned first = firstAxis[principalGroup - groups.data()];
  for (auto [number, group] : llvm::enumerate(groups))
    if (group.type().getRank() == model.getRank() &&
        group.type().getNumElements() * 8 >= model.getNumElements())
      for (const Axis &axis : axesOf(group))
        if (axis.isSwept && !axis.isSeries && axes[first + axis.number].isSwept)
          merge(first + axis.number, firstAxis[number] + axis.number, 0);
}

std::pair<int64_t, int64_t>
Directions::sweptSizeOf(const ArrayGroup &group) const {
  int64_t rank = 0, elements = 1;
  for (const Axis &axis : axesOf(group))
    if (axis.isSwept && !axis.isSeries) {
      ++rank;
      elements *= group.type().getDimSize(axis.number);
    }
  return {rank, elements};
}

void Directions::choosePrincipal() {
  auto rankOf = [&](const ArrayGroup &group) {
    // An array declared in a loop is scratch space, whatever its rank.
    bool isField = isa<func::FuncOp>(group.scope());
    return std::tuple(isField && group.isWritten(), isField,
                      sweptSizeOf(group));
  };
  for (const ArrayGroup &group : groups) {
    if (sweptSizeOf(group).first == 0)
      continue;
    if (!principalGroup || rankOf(group) > rankOf(*principalGroup))
      principalGroup = &group;
    if (!largestGroup ||
        sweptSizeOf(group).second > sweptSizeOf(*largestGroup).second)
      largestGroup = &group;
  }
}

Directions::Directions(func::FuncOp function)
    : roles(function), groups(arrayGroupsOf(function)) {
  for (auto [number, group] : llvm::enumerate(groups)) {
    firstAxis.push_back(axes.size());
    for (unsigned axis = 0; axis < group.type().getRank(); ++axis)
      axes.push_back({number, axis, unsigned(axes.size())});
  }
  relateByCounters();
  choosePrincipal();
  if (principalGroup)
    relateByPosition();
}

ArrayRef<Directions::Axis> Directions::axesOf(const ArrayGroup &group) const {
  return ArrayRef(axes).slice(firstAxis[&group - groups.data()],
                              group.type().getRank());
}

SmallVector<unsigned> Directions::numbering(ArrayRef<int64_t> wanted) const {
  SmallVector<unsigned> all, swept;
  bool namesUnswept = false;
  for (const Axis &axis : axesOf(*principalGroup)) {
    all.push_back(axis.direction);
    if (axis.isSwept && !axis.isSeries)
      swept.push_back(axis.direction);
    else
      namesUnswept |= llvm::is_contained(wanted, axis.number);
  }
  return namesUnswept && *llvm::max_element(wanted) < std::ssize(swept) ? swept
                                                                        : all;
}

SmallVector<unsigned> Directions::candidates() const {
  constexpr size_t kMostCandidates = 4;
  SmallVector<const Axis *> found;
  auto collect = [&](const ArrayGroup &group) {
    for (const Axis &axis : axesOf(group))
      if (axis.isSwept && !axis.isSeries &&
          llvm::none_of(found, [&](const Axis *other) {
            return other->direction == axis.direction;
          }))
        found.push_back(&axis);
  };
  if (!principalGroup)
    return {};
  // A reduction may write far less than it reads, so consider the largest array
  // too.
  auto [largestRank, largestSize] = sweptSizeOf(*largestGroup);
  auto [writtenRank, writtenSize] = sweptSizeOf(*principalGroup);
  if (largestRank > writtenRank || largestSize > 4 * writtenSize)
    collect(*largestGroup);
  collect(*principalGroup);

  auto extentOf = [&](const Axis *axis) {
    return groups[axis->group].type().getDimSize(axis->number);
  };
  while (found.size() > kMostCandidates)
    found.erase(std::ranges::min_element(found, {}, extentOf));
  return llvm::map_to_vector(found,
                             [](const Axis *axis) { return axis->direction; });
}

std::string Directions::describe(unsigned direction) const {
  for (const ArrayGroup *group : {principalGroup, largestGroup})
    for (const Axis &axis : axesOf(*group))
      if (axis.direction == direction)
        return llvm::formatv("axis {0} of '{1}'", axis.number,
                             arrayNameOf(group->roots.front()));
  llvm_unreachable("only these two arrays give directions");
}

void Directions::apply(func::FuncOp clone, ArrayRef<unsigned> chosen) const {
  // A small table that is read out of step is best kept whole on every PE.
  constexpr int64_t kTableElements = 1024;
  auto staysWhole = [&](const Axis &axis) {
    const ArrayGroup &group = groups[axis.group];
    return axis.isIrregular && !group.isWritten() &&
           group.type().getRank() < largestGroup->type().getRank() &&
           group.type().getNumElements() <= kTableElements;
  };

  std::vector<std::array<int64_t, kGridRank>> along(groups.size(),
                                                    {kReplicated, kReplicated}),
      origins(groups.size(), {0, 0}), scales(groups.size(), kFinest);
  for (auto [dim, direction] : llvm::enumerate(chosen)) {
    auto members = llvm::make_filter_range(axes, [&](const Axis &axis) {
      return axis.direction == direction && !staysWhole(axis);
    });
    DenseMap<int64_t, int64_t> leastShifts;
    int64_t finest = 0;
    for (const Axis &axis : members) {
      auto least = leastShifts.try_emplace(axis.scale, axis.shift).first;
      least->second = std::min(least->second, axis.shift);
      finest = std::gcd(finest, axis.scale);
    }
    for (const Axis &axis : members) {
      along[axis.group][dim] = axis.number;
      origins[axis.group][dim] = axis.shift - leastShifts[axis.scale];
      scales[axis.group][dim] = axis.scale / finest;
    }
  }
  for (auto [group, axes, origin, scale] :
       llvm::zip_equal(arrayGroupsOf(clone), along, origins, scales))
    group.setType(withScale(typeOnGrid(group.type().getElementType(),
                                       group.type().getShape(), axes, origin),
                            scale));
}
