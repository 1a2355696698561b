#include "lowering/analysis/ReadPlan.h"

#include "lowering/analysis/PipelinePlan.h"

using namespace mlir;
using namespace stencil;
using csl_stencil::Neighbour;

Depths stencil::depthsOf(const Footprint &read, const Tiling &tiling) {
  Depths depths{};
  auto sweep = dyn_cast<SweepOp>(read.anchor);
  if (!sweep || (tiling.columns && read.offset() && !arrivesByPipeline(read)))
    return depths;
  Extents own = tiling.at(read.anchorScale).tile;
  Extents theirs = tiling.at(read.scale).tile;
  for (unsigned dim = 0; dim < kGridRank; ++dim) {
    const Span *span = read.along(dim);
    if (!span || span->uniform)
      continue;
    // A sweep within one PE, such as a face, may not reach the tile's edge.
    int64_t first = sweep.getLower()[dim], last = sweep.getUpper()[dim] - 1;
    Interval points{0, own[dim] - 1};
    if (first / own[dim] == last / own[dim])
      points = {first % own[dim], last % own[dim]};
    Ratio ratio = read.ratio(dim);
    points = ratio.coarser > 1
                 ? Interval{0, theirs[dim] - 1}
                 : Interval{points.min * ratio.finer, points.max * ratio.finer};
    depths[2 * dim] = std::max<int64_t>(0, -points.min - span->range.min);
    depths[2 * dim + 1] =
        std::max<int64_t>(0, points.max + span->range.max - (theirs[dim] - 1));
  }
  return depths;
}

void stencil::widen(Depths &depths, const Depths &more) {
  for (unsigned side = 0; side < depths.size(); ++side)
    depths[side] = std::max(depths[side], more[side]);
}

Interval ReadPlan::windowOn(unsigned axis) const {
  Interval range = Interval::empty();
  for (const Footprint *read : reads)
    range = range.hull(read->axes[axis].range);
  return range;
}

int64_t ReadPlan::windowSize() const {
  int64_t size = 1;
  for (auto [axis, span] : llvm::enumerate(first().axes))
    if (first().isLocal(axis) && !span.uniform)
      size *= windowOn(axis).size();
  return size;
}

SmallVector<Neighbour> ReadPlan::neighbours() const {
  return csl_stencil::withRelays(llvm::map_to_vector(
      reads, [](const Footprint *read) { return *read->offset(); }));
}

Depths ReadPlan::depths(const Tiling &tiling) const {
  Depths deepest{};
  for (const Footprint *read : reads)
    widen(deepest, depthsOf(*read, tiling));
  for (unsigned dim = 0; dim < kGridRank; ++dim)
    if (flanks(dim, tiling))
      deepest[2 * dim + 1] = 0;
  return deepest;
}

bool ReadPlan::needsCorners(const Tiling &tiling) const {
  if (flanks(0, tiling) || flanks(1, tiling))
    return false;
  return llvm::any_of(reads, [&](const Footprint *read) {
    Depths own = depthsOf(*read, tiling);
    return own[0] + own[1] > 0 && own[2] + own[3] > 0;
  });
}

bool ReadPlan::spreads(unsigned dim, const Tiling &tiling) const {
  return first().ratio(dim).coarser > 1 &&
         tiling.at(first().scale).pitch[dim] >
             tiling.at(first().anchorScale).pitch[dim];
}

std::optional<Interval> ReadPlan::flanks(unsigned dim,
                                         const Tiling &tiling) const {
  if (!spreads(dim, tiling) || tiling.at(first().anchorScale).tile[dim] > 1)
    return std::nullopt;
  Interval sides = Interval::empty();
  for (const Footprint *read : reads) {
    if (!read->along(dim)->rounding)
      return std::nullopt;
    sides = sides.hull(*read->along(dim)->rounding);
  }
  return sides;
}

bool ReadPlan::hasEvenReceivers() const {
  return intoColumns && llvm::all_of(neighbours(), [&](Neighbour neighbour) {
           return llvm::all_of(llvm::seq(kGridRank), [&](unsigned dim) {
             return neighbour[dim] == 0 || (std::abs(neighbour[dim]) == 1 &&
                                            first().ratio(dim).finer % 2 == 0);
           });
         });
}

Interval ReadPlan::receivers(unsigned dim, const Tiling &tiling) const {
  auto sweep = dyn_cast<SweepOp>(first().anchor);
  if (!sweep || sweep.isEverywhere(dim))
    return {0, tiling.fabric[dim] - 1};
  Tiling level = tiling.at(first().anchorScale);
  return {level.peOf(dim, sweep.getLower()[dim]),
          level.peOf(dim, sweep.getUpper()[dim] - 1)};
}

Interval ReadPlan::slidingStations(unsigned dim, int64_t offset,
                                   const Tiling &tiling) const {
  auto sweep = cast<SweepOp>(first().anchor);
  Tiling level = tiling.at(first().scale);
  return Interval{sweep.getLower()[dim] / level.tile[dim],
                  (sweep.getUpper()[dim] - 1) / level.tile[dim]}
      .intersect({-offset, level.stations(dim) - 1 - offset});
}

Interval ReadPlan::transposedPoints() const {
  auto sweep = cast<SweepOp>(first().anchor);
  return {*llvm::min_element(sweep.getLower()),
          *llvm::max_element(sweep.getUpper()) - 1};
}

SmallVector<ReadPlan, 0> stencil::planReads(ArrayRef<Footprint> accesses,
                                            bool columns) {
  SmallVector<ReadPlan, 0> plans;
  for (const Footprint &access : accesses) {
    if (access.isOwned() || arrivesByPipeline(access))
      continue;
    bool intoColumns =
        columns && access.offset().value_or(Neighbour{}) != Neighbour{};
    auto *plan = llvm::find_if(plans, [&](const ReadPlan &other) {
      return other.intoColumns == intoColumns &&
             other.first().sharesWindowWith(access);
    });
    if (plan == plans.end())
      plans.push_back({{&access}, intoColumns});
    else
      plan->reads.push_back(&access);
  }
  return plans;
}
