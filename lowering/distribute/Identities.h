// Identities that save operations in a parallel loop, under `--fp=fast`.
#ifndef STENCIL_LOWERING_DISTRIBUTE_IDENTITIES_H
#define STENCIL_LOWERING_DISTRIBUTE_IDENTITIES_H

#include "mlir/Dialect/SCF/IR/SCF.h"

namespace stencil {

/// Writes small whole powers as products, and `fma` as a product and a sum.
/// Drops `0 * x` wherever an infinity or a NaN in `x` spoils the results
/// anyway.
void applyIdentities(mlir::scf::ForOp loop);

} // namespace stencil

#endif // STENCIL_LOWERING_DISTRIBUTE_IDENTITIES_H
