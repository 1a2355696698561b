// The helpers here leave their answer in the sign bit of a word.
#include "lowering/vectorise/Masks.h"

#include "mlir/IR/Matchers.h"

using namespace mlir;
using namespace stencil;
using enum csl::Builtin;
using Operand = LaneCode::Operand;

/// Added to the high half of a quiet NaN, this changes its sign bit; added to
/// that of a number, it does not.
constexpr int kPastInfinity = 0x7f;

static std::optional<float> constantOf(Operand operand) {
  APFloat value(0.0F);
  if (!operand.scalar || !matchPattern(operand.scalar, m_ConstantFloat(&value)))
    return std::nullopt;
  return value.convertToFloat();
}

static bool isFiniteConstant(Operand operand) {
  return std::isfinite(constantOf(operand).value_or(NAN));
}

/// `left - right`, but never -0.
static LaneOperand difference(LaneCode &code, Operand left, Operand right) {
  std::optional<float> first = constantOf(left), second = constantOf(right);
  if (second == 0.0F)
    return code.make(fadds, {left, code.number(0)});
  LaneOperand gap =
      code.make(fsubs, {first == 0.0F ? code.number(0) : left, right});
  if (!first && !second)
    code.update(fadds, gap, code.number(0));
  return gap;
}

/// With `and16`, whether `x` is a negative number. With `or16`, whether it is
/// that or a NaN.
static void testSign(LaneCode &code, csl::Builtin kind, Operand x,
                     Operand answer) {
  code.run(add16, answer, {code.high(x), code.word(kPastInfinity)});
  code.update(kind, answer, code.high(x));
}

static void testUnordered(LaneCode &code, Operand left, Operand right,
                          Operand answer) {
  // Magnitudes, since opposite infinities would add up to a NaN.
  LaneOperand sum = code.make(fabss, left);
  code.update(fadds, sum, code.make(fabss, right));
  testSign(code, or16, sum, answer);
}

/// Whether `left <= right` is false.
static void testAboveOrUnordered(LaneCode &code, Operand left, Operand right,
                                 Operand answer) {
  LaneOperand gap = difference(code, right, left);
  if (isFiniteConstant(left) || isFiniteConstant(right))
    return testSign(code, or16, gap, answer);
  // Equal infinities differ by a NaN too.
  LaneOperand isUnordered = code.words();
  testUnordered(code, left, right, isUnordered);
  testSign(code, and16, gap, answer);
  code.update(or16, answer, isUnordered);
}

static void spreadSign(LaneCode &code, Operand answer, bool negates) {
  code.update(sar16, answer, code.word(15));
  if (negates)
    code.update(xor16, answer, code.word(-1));
}

void stencil::compareFloats(LaneCode &code, arith::CmpFPredicate predicate,
                            LaneOperand left, LaneOperand right, Operand mask) {
  using enum arith::CmpFPredicate;
  constexpr std::pair<arith::CmpFPredicate, arith::CmpFPredicate> kOpposites[] =
      {{OLE, UGT}, {OGE, ULT}, {OEQ, UNE}, {ORD, UNO},
       {ULE, OGT}, {UGE, OLT}, {UEQ, ONE}};
  bool negates = false;
  for (auto [negated, plain] : kOpposites)
    if (predicate == negated)
      std::tie(predicate, negates) = std::pair(plain, true);
  if (predicate == OGT || predicate == ULT)
    std::swap(left, right);
  auto test = [&](Operand first, Operand second, Operand answer) {
    if (predicate == OLT || predicate == OGT || predicate == ONE)
      testSign(code, and16, difference(code, first, second), answer);
    else if (predicate == UNO)
      testUnordered(code, first, second, answer);
    else
      testAboveOrUnordered(code, first, second, answer);
  };
  test(left, right, mask);
  if (predicate == ONE || predicate == UNE) {
    LaneOperand other = code.words();
    test(right, left, other);
    code.update(or16, mask, other);
  }
  spreadSign(code, mask, negates);
}

static void testEqual(LaneCode &code, Operand left, Operand right,
                      Operand answer) {
  auto differing = [&](Operand first, Operand second) {
    return second.scalar && matchPattern(second.scalar, m_Zero())
               ? first
               : code.make(xor16, {first, second});
  };
  LaneOperand bits = differing(code.low(left), code.low(right));
  if (left.isWide())
    bits =
        code.make(or16, {bits, differing(code.high(left), code.high(right))});
  // Zero is the only value that is not negative, but becomes so when 1 is
  // subtracted.
  code.run(add16, answer, {bits, code.word(-1)});
  code.update(or16, answer, bits);
  code.update(xor16, answer, bits);
}

/// If the signs differ, the difference may overflow, but then the signs alone
/// give the answer.
static void testLess(LaneCode &code, Operand left, Operand right, bool isSigned,
                     Operand answer) {
  LaneOperand gap = code.make(sub16, {left, right});
  LaneOperand opposed = code.make(xor16, {left, right});
  code.run(xor16, answer, {gap, isSigned ? left : right});
  code.update(and16, answer, opposed);
  code.update(xor16, answer, gap);
}

void stencil::compareIntegers(LaneCode &code, arith::CmpIPredicate predicate,
                              LaneOperand left, LaneOperand right,
                              bool areClose, Operand mask) {
  using enum arith::CmpIPredicate;
  bool negates = llvm::is_contained({ne, sle, sge, ule, uge}, predicate);
  if (negates)
    predicate = arith::invertPredicate(predicate);
  if (predicate == sgt || predicate == ugt)
    std::swap(left, right);
  bool isSigned = predicate == slt || predicate == sgt;
  if (predicate == eq) {
    testEqual(code, left, right, mask);
  } else if (areClose && isSigned) {
    code.run(sub16, mask, {left, right});
  } else if (!left.isWide()) {
    testLess(code, left, right, isSigned, mask);
  } else {
    LaneOperand isTie = code.words(), isLowLess = code.words();
    testEqual(code, code.high(left), code.high(right), isTie);
    testLess(code, code.low(left), code.low(right), false, isLowLess);
    code.update(and16, isTie, isLowLess);
    testLess(code, code.high(left), code.high(right), isSigned, mask);
    code.update(or16, mask, isTie);
  }
  spreadSign(code, mask, negates);
}

void stencil::matchNaturals(LaneCode &code, Operand left, Operand right,
                            bool differ, Operand mask) {
  bool isZero = right.scalar && matchPattern(right.scalar, m_Zero());
  if (!isZero)
    code.run(xor16, mask, {left, right});
  // For values from 0 to 32,767: subtracting 1 makes only zero negative, and
  // adding 32,767 makes all but zero negative.
  code.run(add16, mask,
           {isZero ? left : mask, code.word(differ ? INT16_MAX : -1)});
  spreadSign(code, mask, /*negates=*/false);
}
