// Turns a loop that reads at `i / 2` into a loop over the even `i` and one over
// the odd, whose addresses are linear and so can be vectors.
#ifndef STENCIL_LOWERING_DISTRIBUTE_RESIDUES_H
#define STENCIL_LOWERING_DISTRIBUTE_RESIDUES_H

#include "dialects/stencil/Stencil.h"

namespace stencil {

/// If an address in `sweep` divides a counter, writes its divisions and
/// remainders with `arith.floordivsi`, while their signs can still be proved.
void exposeQuotients(SweepOp sweep);

/// Splits the parallel loops in `root` whose counters are so divided.
void splitByResidues(mlir::Operation *root);

} // namespace stencil

#endif // STENCIL_LOWERING_DISTRIBUTE_RESIDUES_H
