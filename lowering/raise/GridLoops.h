// Which loops run along the distributed axes.
#ifndef STENCIL_LOWERING_RAISE_GRIDLOOPS_H
#define STENCIL_LOWERING_RAISE_GRIDLOOPS_H

#include "lowering/analysis/Trips.h"
#include "lowering/raise/Arrays.h"

#include "mlir/Dialect/SCF/IR/SCF.h"

namespace stencil {

/// Of the loops whose counters are terms of `form`, the innermost, and the one
/// that moves it furthest.
mlir::scf::ForOp innermostCounterOf(const LinearForm &form);
mlir::scf::ForOp widestCounterOf(const LinearForm &form);

/// Where `access` lies along `dim`; nothing if its array is replicated there.
std::optional<LinearForm> coordinateOf(Access access, unsigned dim);

/// If `loop` runs along `dim`, the coordinate of an iteration, as a function
/// of the counter alone. A loop does not run along a dimension if it holds
/// whole sweeps along it, as a time loop with a moving source does.
std::optional<LinearForm> coordinateOf(mlir::scf::ForOp loop, unsigned dim);

/// The scale of the arrays that the accesses in `root` reach at `coordinate`,
/// or a constant away from it.
int64_t scaleAlong(mlir::Operation *root, const LinearForm &coordinate,
                   unsigned dim);

/// Whether `op` is a loop that runs along x or y.
bool isGridLoop(mlir::Operation *op);

/// Whether `loop` steps along a local axis of an array on the grid, so that it
/// is best run inside sweeps.
bool runsAlongLocalAxis(mlir::scf::ForOp loop);

/// The loops around `op`, outermost first, from `root` inwards.
llvm::SmallVector<mlir::scf::ForOp> loopsAround(mlir::Operation *op,
                                                mlir::Operation *root);

/// Loops that tell the points of the grid apart, and the axes that an array
/// needs to hold an element for each point.
struct PointAxes {
  llvm::SmallVector<mlir::scf::ForOp, 2> loops;
  llvm::SmallVector<unsigned, 2> dims;
  llvm::SmallVector<LinearForm, 2> indices;
  llvm::SmallVector<int64_t, 2> extents, origins;

  /// Picks from `candidates`, which are nested, the innermost loop along each
  /// dimension along which `type` is replicated.
  PointAxes(llvm::ArrayRef<mlir::scf::ForOp> candidates, mlir::MemRefType type);

  /// `type` with the new axes in front.
  mlir::MemRefType expand(mlir::MemRefType type) const;
  /// The new indices, at the current iteration or at the given counters.
  llvm::SmallVector<mlir::Value>
  build(mlir::OpBuilder &builder, mlir::Location loc,
        llvm::ArrayRef<LinearForm> counters = {}) const;
};

} // namespace stencil

#endif // STENCIL_LOWERING_RAISE_GRIDLOOPS_H
