// Gives a place on the grid to what a grid loop carries from point to point.
#ifndef STENCIL_LOWERING_RAISE_CARRIEDSTATE_H
#define STENCIL_LOWERING_RAISE_CARRIEDSTATE_H

#include "mlir/Dialect/SCF/IR/SCF.h"

namespace stencil {

/// Rewrites the scalars and the scratch arrays that the grid loops of `nest`
/// carry, such as a running sum or the previous row. Each gets a copy for every
/// iteration, which starts from that of the iteration before: an ordinary
/// dependence between neighbours. Reductions must have been taken out. Gives
/// whether anything changed.
bool placeCarriedState(mlir::scf::ForOp nest);

} // namespace stencil

#endif // STENCIL_LOWERING_RAISE_CARRIEDSTATE_H
