#include "lowering/distribute/Crossings.h"

#include "dialects/stencil/SweepOrder.h"

#include "mlir/Dialect/Arith/IR/Arith.h"

using namespace mlir;
using namespace stencil;

/// Across fewer PEs, the wait is no longer than a second broadcast takes.
constexpr int64_t kFewestPes = 16;

namespace {
/// Consecutive sweeps, none of which stores what another needs from across the
/// mesh.
struct CrossingGroup {
  unsigned dim;
  SmallVector<Operation *> sweeps;
  SmallVector<Access> loads;
  /// Whether some line goes forwards, and whether some goes back.
  std::array<bool, 2> ways{};
};
} // namespace

/// If `plan` brings a fixed line over the middle along `dim`: 0 if it goes
/// forwards, and 1 if it goes back.
static std::optional<unsigned> wayOf(const ReadPlan &plan, unsigned dim,
                                     const Tiling &tiling) {
  const Footprint &read = plan.first();
  const Span *span = read.along(dim), *other = read.along(1 - dim);
  if (!span || !span->uniform || !span->uniform->isConstant() ||
      (other && (other->uniform || other->movesTile() ||
                 !read.ratio(1 - dim).isSameLevel())))
    return std::nullopt;
  int64_t owner =
      tiling.at(read.scale)
          .peOf(dim, span->uniform->constant + read.grid.getOrigin()[dim]);
  Interval receivers = plan.receivers(dim, tiling);
  int64_t middle = tiling.fabric[dim] / 2, reach = kFewestPes / 2;
  if (owner + reach <= middle && middle + reach <= receivers.min)
    return 0;
  if (receivers.max + reach <= middle && middle + reach <= owner)
    return 1;
  return std::nullopt;
}

/// Whether a store of `sweep` may touch what one of `accesses` does.
static bool mayChange(Operation *sweep, ArrayRef<Access> accesses) {
  return llvm::any_of(accessesIn(sweep), [&](Access store) {
    return store.isStore() && llvm::any_of(accesses, [&](Access other) {
             return mayOverlap(store, other, sweep->getParentOp(),
                               Iteration::Same);
           });
  });
}

static bool mayPass(Operation *sweep, Operation *earlier) {
  if (llvm::any_of(earlier->getUsers(),
                   [&](Operation *user) { return sweep->isAncestor(user); }))
    return false;
  if (!isa<SweepOp>(earlier))
    return isPure(earlier);
  return !mayChange(sweep, accessesIn(earlier)) &&
         !mayChange(earlier, accessesIn(sweep));
}

/// Moves the one sweep of `next` to the end of an earlier group, if it may.
static bool join(MutableArrayRef<CrossingGroup> groups,
                 const CrossingGroup &next) {
  Operation *sweep = next.sweeps.front();
  for (Operation *op = sweep->getPrevNode(); op; op = op->getPrevNode()) {
    CrossingGroup *group = llvm::find_if(groups, [&](const CrossingGroup &one) {
      return one.dim == next.dim && one.sweeps.back() == op;
    });
    if (group != groups.end() &&
        llvm::none_of(group->sweeps, [&](Operation *member) {
          return mayChange(member, next.loads);
        })) {
      sweep->moveAfter(op);
      group->sweeps.push_back(sweep);
      llvm::append_range(group->loads, next.loads);
      for (auto [way, goes] : llvm::zip_equal(group->ways, next.ways))
        way |= goes;
      return true;
    }
    // Otherwise nothing is left that it could join.
    if (llvm::none_of(groups,
                      [&](const CrossingGroup &one) {
                        return one.dim == next.dim &&
                               one.sweeps.back()->getBlock() ==
                                   op->getBlock() &&
                               one.sweeps.back()->isBeforeInBlock(op);
                      }) ||
        !mayPass(sweep, op))
      return false;
  }
  return false;
}

Meetings stencil::groupCrossings(ArrayRef<Footprint> accesses,
                                 const Tiling &tiling) {
  if (tiling.fold)
    return Meetings();
  llvm::MapVector<Operation *, CrossingGroup> singles;
  for (const ReadPlan &plan : planReads(accesses, tiling.columns)) {
    auto sweep = dyn_cast<SweepOp>(plan.first().anchor);
    if (!sweep || sweep.getNumResults() > 0 || SweepOrder::of(sweep))
      continue;
    for (unsigned dim = 0; dim < kGridRank; ++dim) {
      std::optional<unsigned> way = wayOf(plan, dim, tiling);
      if (!way)
        continue;
      CrossingGroup &single =
          singles.try_emplace(sweep, CrossingGroup{dim, {sweep}}).first->second;
      if (single.dim != dim)
        continue;
      single.ways[*way] = true;
      for (const Footprint *read : plan.reads)
        single.loads.push_back(read->access);
    }
  }

  SmallVector<CrossingGroup, 0> groups;
  for (const CrossingGroup &single : llvm::make_second_range(singles))
    if (!join(groups, single))
      groups.push_back(single);

  Meetings meetings;
  for (const CrossingGroup &group : groups) {
    if (!group.ways[0] || !group.ways[1])
      continue;
    // It only marks a place, and is left to be cleaned away.
    OpBuilder builder(group.sweeps.front());
    Operation *place = arith::ConstantIndexOp::create(
        builder, group.sweeps.front()->getLoc(), 0);
    for (Access load : group.loads)
      meetings[load.operation()] = place;
  }
  return meetings;
}
