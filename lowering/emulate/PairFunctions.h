// The functions of <math.h> on pairs of floats.
#ifndef STENCIL_LOWERING_EMULATE_PAIRFUNCTIONS_H
#define STENCIL_LOWERING_EMULATE_PAIRFUNCTIONS_H

#include "dialects/csl/Routine.h"

namespace stencil {

/// Whether `op` is a function of doubles that binary64.csl cannot give.
bool isMathsFunction(mlir::Operation *op);

/// The routine of pairs.csl that computes `op`; null if there is none.
const csl::Routine *pairRoutineOf(mlir::Operation *op);

/// Rewrites a function that has no such routine, or a small whole power, as f64
/// ops that have a form for pairs. Leaves any other op alone.
void composeFunction(mlir::Operation *op);

} // namespace stencil

#endif // STENCIL_LOWERING_EMULATE_PAIRFUNCTIONS_H
