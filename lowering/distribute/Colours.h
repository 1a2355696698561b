// Turns a test of a point's colour, such as `(i + j) % 2 == colour`, into loops
// that visit only the points which pass it, and so can be vectors.
#ifndef STENCIL_LOWERING_DISTRIBUTE_COLOURS_H
#define STENCIL_LOWERING_DISTRIBUTE_COLOURS_H

#include "dialects/Target.h"
#include "dialects/stencil/Stencil.h"

#include "mlir/Dialect/Func/IR/FuncOps.h"

namespace stencil {

/// Gives each such test in `sweep` a branch of its own. A loop along the column
/// then takes steps of 2 in its place; any other branch is marked.
void exposeColours(SweepOp sweep);

/// Once sweeps are loops: copies the nest around each marked branch for the
/// even and the odd points of each loop, and tests each copy once. If
/// `keepsOrder`, not where that would reorder a sum of floats.
void splitByColours(mlir::func::FuncOp kernel, Chip chip, bool keepsOrder);

} // namespace stencil

#endif // STENCIL_LOWERING_DISTRIBUTE_COLOURS_H
