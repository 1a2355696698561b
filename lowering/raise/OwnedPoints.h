// Has each PE serve only the sources and receivers that touch its own cells.
#ifndef STENCIL_LOWERING_RAISE_OWNEDPOINTS_H
#define STENCIL_LOWERING_RAISE_OWNEDPOINTS_H

#include "mlir/Dialect/Func/IR/FuncOps.h"

namespace stencil {

/// Rewrites each loop with `stencil.list` as one over a PE's slots, once the
/// arrays lie on the grid. The host deals out the points before the launch, by
/// formulas for their cells. A list for which that cannot be done stays control
/// code, and its loops say why in `stencil.list`.
void giveListsToOwners(mlir::func::FuncOp function);

} // namespace stencil

#endif // STENCIL_LOWERING_RAISE_OWNEDPOINTS_H
