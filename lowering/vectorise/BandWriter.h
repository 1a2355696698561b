// Writes a band as linalg ops.
#ifndef STENCIL_LOWERING_VECTORISE_BANDWRITER_H
#define STENCIL_LOWERING_VECTORISE_BANDWRITER_H

#include "lowering/vectorise/Band.h"

namespace stencil {

/// Runs `width` iterations of the band's loop at a time, and gives the loop's
/// results.
llvm::SmallVector<mlir::Value> writeBand(mlir::OpBuilder &builder,
                                         const Band &band, int64_t width);

} // namespace stencil

#endif // STENCIL_LOWERING_VECTORISE_BANDWRITER_H
