// Builds the sweep for some statements of a nest.
#ifndef STENCIL_LOWERING_RAISE_SWEEPBUILDER_H
#define STENCIL_LOWERING_RAISE_SWEEPBUILDER_H

#include "lowering/raise/Statement.h"

namespace stencil {

/// Copies the part of the nest at `root` that `statements` need into a new
/// sweep before it. Their driving loops become the sweep's coordinates, with
/// guards for what the box does not express; the other loops stay.
SweepOp buildSweep(mlir::Operation *root,
                   llvm::ArrayRef<const Statement *> statements);

} // namespace stencil

#endif // STENCIL_LOWERING_RAISE_SWEEPBUILDER_H
