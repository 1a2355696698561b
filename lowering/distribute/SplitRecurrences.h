// The loops that stencil-split-recurrences works on.
#ifndef STENCIL_LOWERING_DISTRIBUTE_SPLITRECURRENCES_H
#define STENCIL_LOWERING_DISTRIBUTE_SPLITRECURRENCES_H

#include "mlir/Dialect/SCF/IR/SCF.h"

namespace stencil {

/// Whether `loop` stores along a tile, holds no loop, and will be no part of a
/// vector.
bool isScalarRecurrence(mlir::scf::ForOp loop);

} // namespace stencil

#endif // STENCIL_LOWERING_DISTRIBUTE_SPLITRECURRENCES_H
