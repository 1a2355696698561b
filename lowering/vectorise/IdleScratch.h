// The scratch memory that other parts of a kernel need, but one op does not.
#ifndef STENCIL_LOWERING_VECTORISE_IDLESCRATCH_H
#define STENCIL_LOWERING_VECTORISE_IDLESCRATCH_H

#include "mlir/IR/Operation.h"

namespace stencil {

/// The bytes of floats that the temporaries of `op` can count on finding there.
int64_t idleScratchAt(mlir::Operation *op);

} // namespace stencil

#endif // STENCIL_LOWERING_VECTORISE_IDLESCRATCH_H
