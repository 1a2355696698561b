#include "lowering/vectorise/WideIntegers.h"

#include <bit>

using namespace mlir;
using namespace stencil;
using enum csl::Builtin;
using Operand = LaneCode::Operand;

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
  auto temporary = [&]() -> LaneOperand {
    return allocateLanes(code.builder, code.loc, code.dimensions,
                         code.builder.getI32Type());
  };
  LaneOperand sum = temporary(), term = temporary();
  for (takeTerm(sum); factor;) {
    takeTerm(term);
    addWide(code, add16, sum, term, factor ? sum : result);
  }
}
