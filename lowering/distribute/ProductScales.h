// Moves constants out of products, to where a multiply-add takes them for
// nothing. Products that differed only by a constant are then one value.
#ifndef STENCIL_LOWERING_DISTRIBUTE_PRODUCTSCALES_H
#define STENCIL_LOWERING_DISTRIBUTE_PRODUCTSCALES_H

#include "mlir/Dialect/SCF/IR/SCF.h"

namespace stencil {

void takeScalesOutOfProducts(mlir::scf::ForOp loop);

/// In `(s * x) * (c * a + d * b)`, moves `c` into the invariant `s`, so that
/// `a` needs no product. `scope` is a sweep, whose sums are not yet streamed.
void moveWeightsToFactors(mlir::Operation *scope);

} // namespace stencil

#endif // STENCIL_LOWERING_DISTRIBUTE_PRODUCTSCALES_H
