// What a double's arithmetic takes when it is done on pairs of floats.
#ifndef STENCIL_LOWERING_MODEL_PAIRCOSTS_H
#define STENCIL_LOWERING_MODEL_PAIRCOSTS_H

#include "mlir/IR/Operation.h"

namespace stencil::model {

/// The float operations that `op` usually becomes. 0 if it is no op on doubles,
/// or is always a call.
int64_t floatOpsForPair(mlir::Operation *op);

} // namespace stencil::model

#endif // STENCIL_LOWERING_MODEL_PAIRCOSTS_H
