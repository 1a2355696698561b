// What the parts of the distribute pass share.
#ifndef STENCIL_LOWERING_DISTRIBUTE_TILING_H
#define STENCIL_LOWERING_DISTRIBUTE_TILING_H

#include "dialects/Target.h"
#include "lowering/analysis/ReadPlan.h"
#include "lowering/analysis/View.h"
#include "lowering/distribute/Crossings.h"

#include "mlir/Dialect/Func/IR/FuncOps.h"

namespace stencil {

/// `index` kept inside an axis, since the condition that guards its use does
/// not guard a fetch ahead of the sweep.
LinearForm clampedTo(int64_t extent, const LinearForm &index,
                     mlir::OpBuilder &builder, mlir::Location loc);

/// A weighted sum of neighbours' columns that a sweep now reads from `sum`.
struct NeighbourSum {
  SweepOp sweep;
  mlir::Value array, sum;
  /// The first element of the column, with 0 on the distributed axes.
  llvm::SmallVector<LinearForm> start;
  /// The axis that the column runs along, unless it is one element.
  std::optional<unsigned> axis;
  llvm::SmallVector<csl_stencil::Neighbour> neighbours;
  llvm::SmallVector<mlir::Value> weights;
  /// The weight of the PE's own column, or null.
  mlir::Value centre;
  /// On a tile of several columns, the sums in each. Otherwise 0.
  int64_t bundleLength = 0;

  /// Computes the sum ahead of the sweep, once `array` is a tile. With chunks,
  /// gives the block in which the sweep may then run.
  mlir::Block *build(int64_t chunks) const;
};

/// Takes such sums out of sweeps, where the model finds that better than
/// fetching the columns. On tiles of one column it may be told to do so
/// `always`.
llvm::SmallVector<NeighbourSum>
extractNeighbourSums(llvm::ArrayRef<SweepOp> sweeps, bool always, Chip chip);

/// Gives each array the type of its tile, with the halo that `reads` need.
void retypeAsTiles(mlir::func::FuncOp function, const Tiling &tiling,
                   llvm::ArrayRef<Footprint> reads);

/// Fetches what each access needs ahead of its anchor, and points the access
/// at the tile or the fetched copy. A sweep's coordinates are then those within
/// the tile, as far as accesses are concerned; `localOf` gives them.
void localiseAccesses(
    llvm::ArrayRef<Footprint> accesses, const Tiling &tiling,
    const Meetings &meetings,
    llvm::function_ref<mlir::Value(SweepOp, unsigned dim)> localOf);

} // namespace stencil

#endif // STENCIL_LOWERING_DISTRIBUTE_TILING_H
