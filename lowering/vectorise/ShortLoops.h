// Loops around vectors so short that the loop's own overhead matters. Unrolled,
// their descriptors are constants that need no updating.
#ifndef STENCIL_LOWERING_VECTORISE_SHORTLOOPS_H
#define STENCIL_LOWERING_VECTORISE_SHORTLOOPS_H

#include "lowering/vectorise/Lanes.h"

namespace stencil {

/// Marks `loop` for unrolling if its vectors, over `dimensions`, are short.
void markIfShort(mlir::scf::ForOp loop,
                 llvm::ArrayRef<LaneDimension> dimensions);

/// Unrolls marked loops within half of `room` bytes, and removes all marks.
void unrollShortLoops(mlir::Operation *root, int64_t room);

/// Fixes the counter of each loop that would be unrolled, which leaves `trial`
/// good only for the cost model.
void assumeUnrolled(mlir::Operation *trial, int64_t room);

} // namespace stencil

#endif // STENCIL_LOWERING_VECTORISE_SHORTLOOPS_H
