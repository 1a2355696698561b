// Turns the loop nests of a kernel into sweeps, for one choice of axes.
#ifndef STENCIL_LOWERING_RAISE_SWEEPS_H
#define STENCIL_LOWERING_RAISE_SWEEPS_H

#include "lowering/raise/Statement.h"

namespace stencil {

/// The arrays of `function` must already lie on a grid of `rank` dimensions.
/// After an obstacle the function is of no further use.
MaybeObstacle formSweeps(mlir::func::FuncOp function, unsigned rank);

} // namespace stencil

#endif // STENCIL_LOWERING_RAISE_SWEEPS_H
