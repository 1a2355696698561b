// Builds the sweep for some statements of a nest.
#ifndef STENCIL_LOWERING_RAISE_SWEEPBUILDER_H
#define STENCIL_LOWERING_RAISE_SWEEPBUILDER_H

#include "lowering/raise/Schedule.h"

namespace stencil {

/// Copies what each part of `step` needs of the nest at `root` into a new sweep
/// before it. The driving loops become the sweep's coordinates, with guards for
/// what the box does not express; the other loops stay.
SweepOp buildSweep(mlir::Operation *root, const Step &step);

} // namespace stencil

#endif // STENCIL_LOWERING_RAISE_SWEEPBUILDER_H
