// An all-reduce waits for the whole wafer, so the turns of a loop such as
// `profile[k] += u[i][j][k]` should share one.
#ifndef STENCIL_LOWERING_DISTRIBUTE_BATCHREDUCTIONS_H
#define STENCIL_LOWERING_DISTRIBUTE_BATCHREDUCTIONS_H

#include "dialects/Target.h"

#include "mlir/Dialect/Func/IR/FuncOps.h"

namespace stencil {

/// Splits each such loop of a distributed `kernel` in three: the PE's parts of
/// all turns, a loop that only reduces those in place, and the rest. The second
/// is later lowered to one call.
void batchReductions(mlir::func::FuncOp kernel, Chip chip);

} // namespace stencil

#endif // STENCIL_LOWERING_DISTRIBUTE_BATCHREDUCTIONS_H
