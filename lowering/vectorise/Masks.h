// Comparisons as DSD operations. A mask has a word for each lane, whose bits
// are all set or all clear. Each is exact, for NaNs and zeros too.
#ifndef STENCIL_LOWERING_VECTORISE_MASKS_H
#define STENCIL_LOWERING_VECTORISE_MASKS_H

#include "lowering/vectorise/LaneCode.h"

#include "mlir/Dialect/Arith/IR/Arith.h"

namespace stencil {

void compareFloats(LaneCode &code, mlir::arith::CmpFPredicate predicate,
                   LaneOperand left, LaneOperand right,
                   const LaneOperand &mask);

/// The operands have 16 bits each, or 32. If they are `close`, their difference
/// fits 16 bits.
void compareIntegers(LaneCode &code, mlir::arith::CmpIPredicate predicate,
                     LaneOperand left, LaneOperand right, bool areClose,
                     const LaneOperand &mask);

/// Whether two words from 0 to 32,767 are equal, or else whether they `differ`.
void matchNaturals(LaneCode &code, const LaneOperand &left,
                   const LaneOperand &right, bool differ,
                   const LaneOperand &mask);

} // namespace stencil

#endif // STENCIL_LOWERING_VECTORISE_MASKS_H
