#include "lowering/analysis/GridShape.h"

#include "lowering/analysis/BufferUses.h"
#include "lowering/analysis/Footprint.h"

using namespace mlir;
using namespace stencil;
using llvm::divideCeilSigned;

static void raiseTo(int64_t &number, int64_t least) {
  number = std::max(number, least);
}

static void addSweep(SweepOp sweep, GridShape &grid) {
  Extents scale = scaleOf(sweep);
  ArrayRef<int64_t> upper = sweep.getUpper();
  SmallVector<Access> accesses = accessesIn(sweep);
  bool isTransposed = llvm::any_of(accesses, readsTransposed);
  grid.isLine &= upper[1] <= 1;
  for (unsigned dim = 0; dim < kGridRank; ++dim) {
    GridShape::Level &level = grid.levels[dim][scale[dim]];
    raiseTo(level.points,
            isTransposed ? *llvm::max_element(upper) : upper[dim]);
    for (Access access : accesses)
      if (gridOf(access.type()).getAxes()[dim] != kReplicated &&
          scaleOf(access.type())[dim] != scale[dim])
        raiseTo(level.pairedPoints, upper[dim]);
  }
}

GridShape GridShape::of(func::FuncOp kernel) {
  GridShape shape;
  kernel.walk([&](SweepOp sweep) { addSweep(sweep, shape); });
  for (Value buffer : buffersOf(kernel)) {
    auto type = cast<MemRefType>(buffer.getType());
    GridAttr grid = gridOf(type);
    shape.isLine &= grid.getAxes()[1] == kReplicated;
    for (auto [levels, axis, origin, scale] : llvm::zip(
             shape.levels, grid.getAxes(), grid.getOrigin(), scaleOf(type)))
      if (axis != kReplicated)
        raiseTo(levels[scale].points, origin + type.getDimSize(axis));
  }
  return shape;
}

Extents GridShape::extents() const {
  return Tiling::of(*this, {1, 1}, false).fabric;
}

Tiling Tiling::of(const GridShape &grid, Extents tile, bool allowsColumns) {
  Tiling tiling{tile, {1, 1}, allowsColumns && tile == Extents{1, 1}};
  for (unsigned dim = 0; dim < kGridRank; ++dim)
    for (auto [scale, level] : grid.levels[dim]) {
      Tiling coarse = tiling.at({scale, scale});
      int64_t size = coarse.tile[dim], pitch = coarse.pitch[dim];
      // The last tile often holds only a boundary, and may lie on an earlier PE
      // than the pitch would give it. It may not if it must line up with the
      // tiles of another level.
      raiseTo(tiling.fabric[dim],
              (divideCeilSigned(level.points, size) - 2) * pitch + 2);
      raiseTo(tiling.fabric[dim],
              (divideCeilSigned(level.pairedPoints, size) - 1) * pitch + 1);
    }
  return tiling;
}

Tiling Tiling::foldedInto(int64_t row) const {
  Tiling folded = *this;
  folded.fabric[0] = divideCeilSigned(fabric[0], row) * row;
  folded.columns = false;
  folded.fold = row;
  return folded;
}

Tiling Tiling::at(Extents scale) const {
  Tiling level = *this;
  for (unsigned dim = 0; dim < kGridRank; ++dim) {
    Ratio points = Ratio::of(tile[dim], scale[dim]);
    level.tile[dim] = points.finer;
    level.pitch[dim] = points.coarser;
  }
  return level;
}

Extents Tiling::rectangle() const {
  return fold ? Extents{fold, fabric[0] / fold} : fabric;
}

int64_t Tiling::stations(unsigned dim) const {
  return divideCeilSigned(fabric[dim] - 1, pitch[dim]) + 1;
}

int64_t Tiling::peOf(unsigned dim, int64_t coordinate) const {
  return std::min(coordinate / tile[dim] * pitch[dim], fabric[dim] - 1);
}
