#include "lowering/raise/Distances.h"

using namespace mlir;
using namespace stencil;

Distance Distance::between(StatementAccess first, StatementAccess second,
                           ArrayRef<Ordering> orderings, Operation *root) {
  std::array<LinearForm, kGridRank> from, to;
  for (unsigned dim = 0; dim < kGridRank; ++dim) {
    bool isPlaced = first.statement.owners[dim].coordinate.has_value();
    if (isPlaced != second.statement.owners[dim].coordinate.has_value())
      return {{Interval(), Interval()}};
    if (!isPlaced)
      continue;
    auto start = first.statement.pointOf(first.access, dim, root);
    auto end = second.statement.pointOf(second.access, dim, root);
    if (!start || !end)
      return {{Interval(), Interval()}};
    from[dim] = *start;
    to[dim] = *end;
  }

  Distance all;
  for (auto [scope, when] : orderings) {
    std::optional<IntegerSystem> system =
        overlapOf(first.access, second.access, scope, when);
    if (!system)
      continue;
    std::array<IntegerSystem::Sum, kGridRank> gaps;
    for (unsigned dim = 0; dim < kGridRank; ++dim) {
      IntegerSystem::Sum start = system->sumOf(from[dim], 0);
      gaps[dim] = system->sumOf(to[dim], 1) - start;
    }
    Distance own;
    for (unsigned dim = 0; dim < kGridRank; ++dim)
      own.along[dim] = system->rangeOf(gaps[dim], {});
    for (unsigned dim = 0; dim < kGridRank; ++dim) {
      Interval across = own.along[1 - dim];
      if (across == Interval{0, 0}) {
        own.level[dim] = own.along[dim];
      } else if (across.contains({0, 0})) {
        IntegerSystem level = *system;
        level.assumeWithin(gaps[1 - dim], {0, 0});
        own.level[dim] = level.rangeOf(gaps[dim], own.along[dim]);
      }
    }
    all.include(own);
  }
  return all;
}

void Distance::include(const Distance &other) {
  for (unsigned dim = 0; dim < kGridRank; ++dim) {
    along[dim] = along[dim].hull(other.along[dim]);
    level[dim] = level[dim].hull(other.level[dim]);
  }
}

int64_t Distance::length() const {
  return std::max<int64_t>(
      {0, -along[0].min, along[0].max, -along[1].min, along[1].max});
}

/// The step of a loop that keeps all of `distances`, if one does.
static std::optional<int64_t> stepFor(Interval distances) {
  if (distances.min < 0 && distances.max > 0)
    return std::nullopt;
  return (distances.max > 0) - (distances.min < 0);
}

std::optional<SweepOrder> Distance::order() const {
  std::optional<SweepOrder> best;
  for (unsigned outer = 0; outer < kGridRank; ++outer) {
    std::optional<int64_t> step = stepFor(along[outer]);
    std::optional<int64_t> within = stepFor(level[1 - outer]);
    // Independent points in a row can be a vector.
    if (step.value_or(0) == 0 || !within || (best && *within != 0))
      continue;
    best = {outer};
    best->steps[outer] = *step;
    best->steps[1 - outer] = *within;
  }
  return best;
}

std::string Distance::describe(unsigned rank) const {
  auto spell = [](Interval range) -> std::string {
    if (range.isConstant())
      return std::to_string(range.min);
    return llvm::formatv("{0} to {1}", range.min, range.max);
  };
  if (rank < kGridRank)
    return spell(along[0]);
  return llvm::formatv("({0}, {1})", spell(along[0]), spell(along[1]));
}
