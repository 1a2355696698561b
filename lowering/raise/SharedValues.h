// Chooses between computing a value again and storing it.
#ifndef STENCIL_LOWERING_RAISE_SHAREDVALUES_H
#define STENCIL_LOWERING_RAISE_SHAREDVALUES_H

#include "mlir/Dialect/Func/IR/FuncOps.h"

namespace stencil {

/// Stores with different owners each compute their value in a sweep of their
/// own. Where that would repeat much shared work, as when a lattice Boltzmann
/// collision pushes to its neighbours, the values pass through temporary grids.
/// So do the terms that a recurrence adds to its neighbours.
void stageSharedValues(mlir::func::FuncOp function);

} // namespace stencil

#endif // STENCIL_LOWERING_RAISE_SHAREDVALUES_H
