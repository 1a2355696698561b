// The levels of a kernel's grid, and how a tile lays them on the PEs.
#ifndef STENCIL_LOWERING_ANALYSIS_GRIDSHAPE_H
#define STENCIL_LOWERING_ANALYSIS_GRIDSHAPE_H

#include "dialects/stencil/Levels.h"

#include "mlir/Dialect/Func/IR/FuncOps.h"

#include <map>

namespace stencil {

/// What the arrays and sweeps of a raised kernel reach.
struct GridShape {
  struct Level {
    /// Its points, and those of its sweeps that read another level.
    int64_t points = 0, pairedPoints = 0;
  };
  /// For x and for y, by scale.
  std::array<std::map<int64_t, Level>, kGridRank> levels;
  /// Whether nothing lies along y, so that x may be folded.
  bool isLine = true;

  static GridShape of(mlir::func::FuncOp kernel);
  /// In points of the finest level.
  Extents extents() const;
};

struct Tiling {
  /// The points on a PE, and the PEs, along x and y.
  Extents tile, fabric;
  /// Whether neighbours' columns go to buffers of their own, not to a halo.
  bool columns;
  /// The tiles lie on the PEs at multiples of this, and on the last PE.
  Extents pitch = {1, 1};
  /// Unless it is 0, x winds through rows of this many PEs.
  int64_t fold = 0;

  /// Only a tile of one column can do without a halo.
  static Tiling of(const GridShape &grid, Extents tile, bool allowsColumns);
  /// The same line in rows of `row` PEs.
  Tiling foldedInto(int64_t row) const;
  /// The tiling of a coarser level, from that of the finest.
  Tiling at(Extents scale) const;

  /// The width and height that the kernel takes of the wafer.
  Extents rectangle() const;
  /// How many PEs hold a tile.
  int64_t stations(unsigned dim) const;
  int64_t peOf(unsigned dim, int64_t coordinate) const;
};

} // namespace stencil

#endif // STENCIL_LOWERING_ANALYSIS_GRIDSHAPE_H
