// Short messages are all latency. In a round, a PE sends to all its neighbours
// in a row and receives from them in a row, so that their waits overlap.
#ifndef STENCIL_LOWERING_LOWER_ROUNDWRITER_H
#define STENCIL_LOWERING_LOWER_ROUNDWRITER_H

#include "dialects/Target.h"
#include "dialects/csl_stencil/CslStencil.h"

#include "mlir/Dialect/Func/IR/FuncOps.h"

namespace stencil {

/// Writes a sum of short columns of adjacent PEs as one round, ahead of `op`.
/// False if it is any other sum.
bool writeAsRound(csl_stencil::StreamOp op, Chip chip);

/// Regroups each run of short shifts into as few rounds as its relays allow.
void gatherIntoRounds(mlir::func::FuncOp kernel, Chip chip);

} // namespace stencil

#endif // STENCIL_LOWERING_LOWER_ROUNDWRITER_H
