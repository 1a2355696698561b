#include "lowering/analysis/ReadPlan.h"

#include "lowering/analysis/BufferUses.h"

using namespace mlir;
using namespace stencil;
using csl_stencil::Neighbour;

Extents stencil::gridExtentsOf(func::FuncOp kernel) {
  Extents extents{1, 1};
  kernel.walk([&](SweepOp sweep) {
    for (auto [extent, upper] : llvm::zip_equal(extents, sweep.getUpper()))
      extent = std::max(extent, upper);
  });
  for (Value buffer : buffersOf(kernel)) {
    auto type = cast<MemRefType>(buffer.getType());
    GridAttr grid = gridOf(type);
    for (auto [extent, axis, origin] :
         llvm::zip(extents, grid.getAxes(), grid.getOrigin()))
      if (axis != kReplicated)
        extent = std::max(extent, origin + type.getDimSize(axis));
  }
  return extents;
}

Tiling Tiling::of(Extents grid, Extents tile, bool allowsColumns) {
  return {tile,
          {llvm::divideCeilSigned(grid[0], tile[0]),
           llvm::divideCeilSigned(grid[1], tile[1])},
          allowsColumns && tile == Extents{1, 1}};
}

Depths stencil::depthsOf(const Footprint &read, const Tiling &tiling) {
  Depths depths{};
  auto sweep = dyn_cast<SweepOp>(read.anchor);
  if (!sweep || (tiling.columns && read.offset()))
    return depths;
  for (unsigned dim = 0; dim < kGridRank; ++dim) {
    const Span *span = read.along(dim);
    if (!span || span->uniform || span->range == Interval{0, 0})
      continue;
    // A sweep within one PE, such as a face, may not reach the tile's edge.
    int64_t tile = tiling.tile[dim];
    int64_t first = sweep.getLower()[dim], last = sweep.getUpper()[dim] - 1;
    bool onePe = first / tile == last / tile;
    depths[2 * dim] =
        std::max<int64_t>(0, -span->range.min - (onePe ? first % tile : 0));
    depths[2 * dim + 1] = std::max<int64_t>(
        0, span->range.max - (onePe ? tile - 1 - last % tile : 0));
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
  return deepest;
}

bool ReadPlan::needsCorners(const Tiling &tiling) const {
  return llvm::any_of(reads, [&](const Footprint *read) {
    Depths own = depthsOf(*read, tiling);
    return own[0] + own[1] > 0 && own[2] + own[3] > 0;
  });
}

Interval ReadPlan::receivers(unsigned dim, const Tiling &tiling) const {
  auto sweep = dyn_cast<SweepOp>(first().anchor);
  if (!sweep || sweep.isEverywhere(dim))
    return {0, tiling.fabric[dim] - 1};
  return {sweep.getLower()[dim] / tiling.tile[dim],
          (sweep.getUpper()[dim] - 1) / tiling.tile[dim]};
}

SmallVector<ReadPlan, 0> stencil::planReads(ArrayRef<Footprint> accesses,
                                            bool columns) {
  SmallVector<ReadPlan, 0> plans;
  for (const Footprint &access : accesses) {
    if (access.isOwned())
      continue;
    bool intoColumns = columns && access.offset();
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
