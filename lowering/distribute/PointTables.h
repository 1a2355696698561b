// Leaves to the host all that is the same for a point at each step.
#ifndef STENCIL_LOWERING_DISTRIBUTE_POINTTABLES_H
#define STENCIL_LOWERING_DISTRIBUTE_POINTTABLES_H

#include "mlir/Dialect/SCF/IR/SCF.h"

namespace stencil {

/// Rewrites `table` to hold the weights, guards and offsets that `loops` would
/// otherwise compute from it, and from arrays that never change. Unless
/// `strict`, the factors of a product may be reordered to that end.
void tabulatePoints(mlir::BlockArgument table,
                    llvm::ArrayRef<mlir::scf::ForOp> loops, bool strict);

} // namespace stencil

#endif // STENCIL_LOWERING_DISTRIBUTE_POINTTABLES_H
