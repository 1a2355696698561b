// Sums over the arms of a star, on a tile of several columns.
#ifndef STENCIL_LOWERING_DISTRIBUTE_BUNDLESUMS_H
#define STENCIL_LOWERING_DISTRIBUTE_BUNDLESUMS_H

#include "lowering/distribute/Tiling.h"

namespace stencil {

/// On a load: its sum must be streamed, since there is no room for its column.
constexpr llvm::StringLiteral kStreamedAttr = "csl.streamed";
/// On a loop of step 1 around a sweep: each turn does one strip of its columns.
constexpr llvm::StringLiteral kStripsAttr = "csl.strips";

/// The tile of the raised kernel around `op`.
Extents tileAround(mlir::Operation *op);

/// Whether `sweep` may stream the columns of `array` that run along `axis`.
bool canStreamBundle(SweepOp sweep, mlir::Value array, unsigned axis);

/// Whether a halo of `arms` around `array` would leave most of the room free.
bool isHaloSmall(mlir::Value array, const Depths &arms, Chip chip);

/// A temporary grid with `length` sums for each point of `sweep`.
mlir::Value allocateBundleSum(SweepOp sweep, mlir::Value array, unsigned axis,
                              int64_t length, mlir::Location loc);

/// Computes `sum` ahead of its sweep, once the arrays are tiles.
void buildBundleSum(const NeighbourSum &sum);

/// Marks the loads that are best streamed if `sweeps` run in strips. Gives the
/// number of sums in each.
llvm::DenseMap<mlir::Operation *, int64_t>
markStreamedLoads(llvm::ArrayRef<SweepOp> sweeps, Chip chip);

} // namespace stencil

#endif // STENCIL_LOWERING_DISTRIBUTE_BUNDLESUMS_H
