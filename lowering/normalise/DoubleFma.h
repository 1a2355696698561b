// `fma` of doubles, from the sums and products that the device does exactly.
#ifndef STENCIL_LOWERING_NORMALISE_DOUBLEFMA_H
#define STENCIL_LOWERING_NORMALISE_DOUBLEFMA_H

#include "mlir/Dialect/Math/IR/Math.h"

namespace stencil {

/// The result keeps the product's rounding error, and is within one unit in the
/// last place of C's.
void expandDoubleFma(mlir::math::FmaOp fma);

/// Rewrites `fmaf(a, b, -(a * b))`, which asks for the product's rounding error
/// and is 0 unless it is fused, as exact double arithmetic.
void widenIfProductError(mlir::math::FmaOp fma);

} // namespace stencil

#endif // STENCIL_LOWERING_NORMALISE_DOUBLEFMA_H
