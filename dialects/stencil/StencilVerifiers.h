// What the passes after raising assume of sweeps and of the attributes that
// describe a mapping; see docs/internals/stages.md.
#ifndef STENCIL_DIALECTS_STENCIL_STENCILVERIFIERS_H
#define STENCIL_DIALECTS_STENCIL_STENCILVERIFIERS_H

#include "dialects/stencil/Stencil.h"

namespace stencil {

/// Checks that each point stores only what it owns, and only combines into its
/// accumulators. The sweep's own ranges and types must be valid.
mlir::LogicalResult verifyPoints(SweepOp sweep);

} // namespace stencil

#endif // STENCIL_DIALECTS_STENCIL_STENCILVERIFIERS_H
