// How far apart the cells of one point of a list lie.
#ifndef STENCIL_LOWERING_RAISE_POINTSPANS_H
#define STENCIL_LOWERING_RAISE_POINTSPANS_H

#include "lowering/analysis/FormulaWriter.h"
#include "lowering/raise/PointBody.h"

namespace stencil {

/// The most lines between two cells along `dim`, if all lie at fixed offsets
/// from one place. The launch checks this for each point.
std::optional<int64_t> spanAlong(unsigned dim,
                                 llvm::MutableArrayRef<PointBody> bodies,
                                 FormulaWriter &formulas);

} // namespace stencil

#endif // STENCIL_LOWERING_RAISE_POINTSPANS_H
