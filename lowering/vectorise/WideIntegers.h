// Arithmetic on integers of 32 bits, as DSD operations on their two halves.
// The result may lie where an operand does.
#ifndef STENCIL_LOWERING_VECTORISE_WIDEINTEGERS_H
#define STENCIL_LOWERING_VECTORISE_WIDEINTEGERS_H

#include "lowering/vectorise/LaneCode.h"

namespace stencil {

/// `kind` is `add16` or `sub16`.
void addWide(LaneCode &code, csl::Builtin kind, const LaneOperand &left,
             const LaneOperand &right, const LaneOperand &result);
/// `kind` is one of the three shifts. A result of 16 bits gets the low half.
void shiftWide(LaneCode &code, csl::Builtin kind, const LaneOperand &bits,
               int count, const LaneOperand &result);
/// By shifts and sums, so `factor` should have few bits set, and at least one.
void multiplyWide(LaneCode &code, const LaneOperand &bits, uint32_t factor,
                  const LaneOperand &result);
/// C's quotient by 2^`count`, or with `remainder` what it leaves. `bits` may
/// have 16 bits if they are signed. A result of 16 bits gets the low half.
void divideByPower(LaneCode &code, const LaneOperand &bits, int count,
                   bool isSigned, bool remainder, const LaneOperand &result);

} // namespace stencil

#endif // STENCIL_LOWERING_VECTORISE_WIDEINTEGERS_H
