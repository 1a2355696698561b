// Sums, minima and maxima of doubles, as reductions of floats.
#ifndef STENCIL_LOWERING_EMULATE_PAIRREDUCTIONS_H
#define STENCIL_LOWERING_EMULATE_PAIRREDUCTIONS_H

#include "dialects/csl_stencil/CslStencil.h"

#include "mlir/Dialect/SCF/IR/SCF.h"

namespace stencil {

/// Has `loop` store the terms of its reduction `number` in buffers of at most
/// `room` bytes, and reduces those after it, so that both are vector code. Does
/// nothing if the loop is too short, or its inner loops should do so instead.
void reduceAfter(mlir::scf::ForOp loop, unsigned number, int64_t room);

/// Replaces an all-reduce of doubles over `pes` PEs by two of floats. Its
/// results are exact doubles again.
void reduceAcrossPes(csl_stencil::AllReduceOp op, int64_t pes);

} // namespace stencil

#endif // STENCIL_LOWERING_EMULATE_PAIRREDUCTIONS_H
