#include "lowering/vectorise/WideIntegers.h"

#include <bit>

using namespace mlir;
using namespace stencil;
using enum csl::Builtin;
using Operand = LaneCode::Operand;

static LaneOperand newWide(LaneCode &code) {
  return allocateLanes(code.builder, code.loc, code.dimensions,
                       code.builder.getI32Type());
}

void stencil::addWide(LaneCode &code, csl::Builtin kind, Operand left,
                      Operand right, Operand result) {
  LaneOperand first = code.low(left), second = code.low(right);
  LaneOperand differing = code.make(xor16, {first, second});
  LaneOperand carry = code.make(mov16, second);
  code.run(kind, code.low(result), {first, second});
  // Where the top bits are alike a sum carries if they are set, and otherwise
  // if its own is clear. A difference borrows if its own is set where they are
  // alike, and otherwise if the second is set.
  LaneOperand change = code.make(xor16, {carry, code.low(result)});
  code.update(xor16, kind == add16 ? change : differing, code.word(-1));
  code.update(and16, change, differing);
  code.update(xor16, carry, change);
  code.update(slr16, carry, code.word(15));
  code.run(kind, code.high(result), {code.high(left), code.high(right)});
  code.update(kind, code.high(result), carry);
}

void stencil::shiftWide(LaneCode &code, csl::Builtin kind, Operand bits,
                        int count, Operand result) {
  // Bits move from one half into the other.
  bool isLeft = kind == sll16;
  LaneOperand from = isLeft ? code.low(bits) : code.high(bits);
  LaneOperand into = isLeft ? code.high(bits) : code.low(bits);
  LaneOperand filled = isLeft ? code.high(result) : code.low(result);
  LaneOperand drained = isLeft ? code.low(result) : code.high(result);
  bool hasFilled = result.isWide() || !isLeft;
  if (hasFilled && count >= 16) {
    code.run(kind, filled, {from, code.word(count - 16)});
  } else if (hasFilled) {
    code.run(isLeft ? sll16 : slr16, filled, {into, code.word(count)});
    if (count > 0)
      code.update(
          or16, filled,
          code.make(isLeft ? slr16 : sll16, {from, code.word(16 - count)}));
  }
  if (!result.isWide() && !isLeft)
    return;
  if (count < 16 || kind == sar16)
    code.run(kind, drained, {from, code.word(std::min(count, 15))});
  else
    code.run(mov16, drained, LaneOperand(code.word(0)));
}

void stencil::multiplyWide(LaneCode &code, Operand bits, uint32_t factor,
                           Operand result) {
  auto takeTerm = [&](Operand into) {
    shiftWide(code, sll16, bits, std::countr_zero(factor), into);
    factor &= factor - 1;
  };
  if (std::has_single_bit(factor))
    return takeTerm(result);
  LaneOperand sum = newWide(code), term = newWide(code);
  takeTerm(sum);
  while (factor) {
    takeTerm(term);
    addWide(code, add16, sum, term, factor ? sum : result);
  }
}

void stencil::divideByPower(LaneCode &code, Operand bits, int count,
                            bool isSigned, bool remainder, Operand result) {
  auto below = int32_t((int64_t(1) << count) - 1);
  auto keep = [&](Operand into, Operand from, int32_t mask) {
    code.run(and16, code.low(into), {code.low(from), code.word(mask)});
    if (into.isWide())
      code.run(and16, code.high(into),
               {code.high(from), code.word(mask >> 16)});
  };
  if (!isSigned)
    return remainder ? keep(result, bits, below)
                     : shiftWide(code, slr16, bits, count, result);

  // A shift rounds down, so a negative number is first raised.
  bool isWide = bits.isWide();
  auto combine = [&](csl::Builtin kind, Operand into, Operand other) {
    if (into.isWide())
      return addWide(code, kind, bits, other, into);
    code.run(kind, into, {code.low(bits), code.low(other)});
  };
  LaneOperand raised = isWide ? newWide(code) : code.words();
  keep(raised, code.make(sar16, {code.high(bits), code.word(15)}), below);
  combine(add16, raised, raised);
  if (remainder) {
    keep(raised, raised, ~below);
    combine(sub16, result, raised);
  } else if (isWide) {
    shiftWide(code, sar16, raised, count, result);
  } else {
    code.run(sar16, result, {raised, code.word(count)});
  }
}
