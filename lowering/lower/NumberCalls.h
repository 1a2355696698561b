// The arithmetic that binary64.csl and floats.csl do.
#ifndef STENCIL_LOWERING_LOWER_NUMBERCALLS_H
#define STENCIL_LOWERING_LOWER_NUMBERCALLS_H

#include "mlir/IR/Operation.h"

namespace stencil {

/// Computes `op` by calls of the CSL library, before it; null if it needs none.
/// A `math.fma` is rounded once.
mlir::Value buildNumberCalls(mlir::Operation *op);

} // namespace stencil

#endif // STENCIL_LOWERING_LOWER_NUMBERCALLS_H
