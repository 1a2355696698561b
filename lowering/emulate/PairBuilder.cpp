// The error-free transformations are Knuth's and Dekker's. None needs a fused
// multiply-add, and none is harmed by one: the only products that may be fused
// are exact, or are too small for their rounding to count.
#include "lowering/emulate/PairBuilder.h"

#include "dialects/csl/library/PairRoutines.h"
#include "dialects/stencil/Pairs.h"
#include "dialects/stencil/Stencil.h"

#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/IR/Matchers.h"

using namespace mlir;
using namespace stencil;
using enum arith::CmpFPredicate;

std::array<float, 2> stencil::wordsOfDouble(double number) {
  auto high = float(number);
  if (!std::isfinite(high) || high == number)
    return {high, 0};
  // The low word may round up to a tie, which must then go to even.
  double kept = double(high) + float(number - high);
  return {float(kept), float(kept - float(kept))};
}

static Value unlessZero(Value value) {
  return value && !matchPattern(value, m_AnyZeroFloat()) ? value : nullptr;
}

static Value negationIn(Value value) {
  auto negation = value.getDefiningOp<arith::NegFOp>();
  return negation ? negation.getOperand() : nullptr;
}

static bool isPowerOfTwo(Value value) {
  APFloat number(0.0);
  return value && matchPattern(value, m_ConstantFloat(&number)) &&
         number.getExactLog2Abs() != INT_MIN;
}

Value PairBuilder::number(float value) {
  return arith::ConstantOp::create(*this, getF32FloatAttr(value));
}

template <typename Op> Value PairBuilder::asWritten(Value a, Value b) {
  Value result = createOrFold<Op>(a, b);
  if (auto op = result.getDefiningOp<Op>())
    op->setAttr(attr::kAsWritten, getUnitAttr());
  return unlessZero(result);
}

Value PairBuilder::negative(Value a) {
  return a ? createOrFold<arith::NegFOp>(a) : nullptr;
}

Value PairBuilder::plus(Value a, Value b) {
  if (!unlessZero(a) || !unlessZero(b))
    return unlessZero(a) ? a : b;
  if (Value subtrahend = negationIn(b))
    return minus(a, subtrahend);
  if (Value subtrahend = negationIn(a))
    return minus(b, subtrahend);
  return asWritten<arith::AddFOp>(a, b);
}

Value PairBuilder::minus(Value a, Value b) {
  if (!unlessZero(a) || !unlessZero(b))
    return unlessZero(b) ? negative(b) : a;
  if (Value addend = negationIn(b))
    return plus(a, addend);
  if (Value opposite = negationIn(a))
    return negative(plus(opposite, b));
  return asWritten<arith::SubFOp>(a, b);
}

Value PairBuilder::times(Value a, Value b) {
  return a && b ? asWritten<arith::MulFOp>(a, b) : nullptr;
}

/// `a - b * c`, which may be fused.
Value PairBuilder::lessProduct(Value a, Value b, Value c) {
  if (!unlessZero(b) || !unlessZero(c))
    return a;
  return minus(a, createOrFold<arith::MulFOp>(b, c));
}

Value PairBuilder::isFinite(Value a) {
  Value size = math::AbsFOp::create(*this, orZero(a));
  return arith::CmpFOp::create(*this, OLT, size, number(INFINITY));
}

FloatPair PairBuilder::orderedSum(Value a, Value b) {
  Value total = plus(a, b);
  if (!unlessZero(a) || !unlessZero(b))
    return {total};
  return {total, minus(b, minus(total, a))};
}

FloatPair PairBuilder::exactSum(Value a, Value b) {
  Value total = plus(a, b);
  if (!unlessZero(a) || !unlessZero(b))
    return {total};
  Value part = minus(total, a);
  Value lostOfFirst = minus(a, minus(total, part));
  return {total, plus(lostOfFirst, minus(b, part))};
}

/// Two floats of 12 digits that add up to `a`. They are made where `a` is, so a
/// loop's invariant is split once.
std::array<Value, 2> PairBuilder::halvesOf(Value a) {
  InsertionGuard restore(*this);
  if (a.getParentBlock() != getInsertionBlock())
    setInsertionPointAfterValue(a);
  Value enlarged = times(a, number(0x1p12F + 1));
  Value upper = lessProduct(enlarged, a, number(0x1p12F));
  return {upper, minus(a, upper)};
}

/// `product - a * b` exactly, where `product` is `a * b` rounded.
Value PairBuilder::excessOf(Value product, Value a, Value b) {
  if (!product || isPowerOfTwo(a) || isPowerOfTwo(b))
    return nullptr;
  std::array<Value, 2> left = halvesOf(a), right = halvesOf(b);
  Value excess = product;
  for (Value first : left)
    for (Value second : right)
      excess = lessProduct(excess, first, second);
  return excess;
}

FloatPair PairBuilder::split(Value value) {
  auto words = SplitOp::create(*this, getF32Type(), getF32Type(), value);
  return {words.getHigh(), words.getLow()};
}

Value PairBuilder::join(const FloatPair &x) {
  Value high = orZero(x.high);
  return JoinOp::create(*this, getF64Type(), high, orZero(x.low));
}

FloatPair PairBuilder::constant(double value) {
  auto [high, low] = wordsOfDouble(value);
  return {number(high), unlessZero(number(low))};
}

FloatPair PairBuilder::fromExact(Value value) {
  if (APFloat known(0.0); matchPattern(value, m_ConstantFloat(&known)))
    return constant(known.convertToDouble());
  if (auto widening = value.getDefiningOp<arith::ExtFOp>();
      widening && widening.getIn().getType().isF32())
    return {widening.getIn()};
  Value high = arith::TruncFOp::create(*this, getF32Type(), value);
  Value rest = arith::SubFOp::create(
      *this, value, arith::ExtFOp::create(*this, getF64Type(), high));
  FloatPair pair =
      orderedSum(high, arith::TruncFOp::create(*this, getF32Type(), rest));
  return select(isFinite(high), pair, {high});
}

Value PairBuilder::toExact(const FloatPair &x) {
  Value high = arith::ExtFOp::create(*this, getF64Type(), orZero(x.high));
  if (!x.low)
    return high;
  return arith::AddFOp::create(
      *this, high, arith::ExtFOp::create(*this, getF64Type(), x.low));
}

FloatPair PairBuilder::looseSum(const FloatPair &x, const FloatPair &y) {
  FloatPair highs = exactSum(x.high, y.high);
  return {highs.high, plus(plus(x.low, y.low), highs.low),
          std::max(x.looseTerms, 1U) + std::max(y.looseTerms, 1U)};
}

FloatPair PairBuilder::settle(const FloatPair &x) {
  if (x.looseTerms == 0)
    return x;
  // Of three terms, two may cancel and leave the low word the larger.
  return x.looseTerms > 2 ? exactSum(x.high, x.low) : orderedSum(x.high, x.low);
}

FloatPair PairBuilder::sum(const FloatPair &x, const FloatPair &y) {
  FloatPair highs = exactSum(x.high, y.high), lows = exactSum(x.low, y.low);
  if (!lows.high)
    return highs;
  FloatPair rough = orderedSum(highs.high, plus(highs.low, lows.high));
  return lows.low ? orderedSum(rough.high, plus(rough.low, lows.low)) : rough;
}

FloatPair PairBuilder::product(const FloatPair &x, const FloatPair &y) {
  Value high = times(orZero(x.high), orZero(y.high));
  if (!x.low && isPowerOfTwo(x.high))
    return {high, times(y.low, x.high)};
  if (!y.low && isPowerOfTwo(y.high))
    return {high, times(x.low, y.high)};
  Value excess = lessProduct(excessOf(high, x.high, y.high), x.high, y.low);
  return {high, negative(lessProduct(excess, x.low, y.high)), 1};
}

/// `x - a * y`, which is small beside `x`.
Value PairBuilder::residue(const FloatPair &x, Value a, const FloatPair &y) {
  Value near = times(a, y.high);
  Value highs = plus(minus(x.high, near), excessOf(near, a, y.high));
  return plus(highs, lessProduct(x.low, a, y.low));
}

/// The reciprocal need not be well rounded. A guess of 12 digits, whose
/// products are exact, is corrected to a float and that to a pair.
FloatPair PairBuilder::quotient(const FloatPair &x, const FloatPair &y) {
  Value divisor = orZero(y.high);
  Value inverse = arith::DivFOp::create(*this, number(1), divisor);
  Value guess = halvesOf(orZero(times(orZero(x.high), inverse)))[0];
  Value rest = x.high;
  for (Value half : halvesOf(divisor))
    rest = lessProduct(rest, guess, half);
  rest = plus(rest, lessProduct(x.low, guess, y.low));
  Value high = plus(guess, times(rest, inverse));
  return {high, times(residue(x, high, y), inverse), 1};
}

FloatPair PairBuilder::root(const FloatPair &x) {
  Value near = math::SqrtOp::create(*this, orZero(x.high));
  // The tiny term avoids dividing by zero for the root of 0, and is too small
  // to affect any other root.
  Value slope =
      arith::DivFOp::create(*this, number(0.5), plus(near, number(0x1p-100F)));
  Value guess = halvesOf(near)[0];
  Value rest = plus(lessProduct(x.high, guess, guess), x.low);
  Value high = plus(guess, times(rest, slope));
  return orderedSum(high, times(residue(x, high, {high}), slope));
}

FloatPair PairBuilder::negate(const FloatPair &x) {
  return {negative(x.high), negative(x.low), x.looseTerms};
}

FloatPair PairBuilder::magnitude(const FloatPair &x) {
  Value size = math::AbsFOp::create(*this, orZero(x.high));
  if (!x.low)
    return {size};
  Value isNegative = compare(OLT, x, {}), turned = negative(x.low);
  return {size, arith::SelectOp::create(*this, isNegative, turned, x.low)};
}

FloatPair PairBuilder::copySign(const FloatPair &x, const FloatPair &sign) {
  Value unit = math::CopySignOp::create(*this, number(1), orZero(sign.high));
  FloatPair size = magnitude(x);
  return {times(size.high, unit), times(size.low, unit)};
}

FloatPair PairBuilder::select(Value condition, const FloatPair &x,
                              const FloatPair &y) {
  auto choose = [&](Value first, Value second) -> Value {
    if (!first && !second)
      return nullptr;
    first = orZero(first);
    return arith::SelectOp::create(*this, condition, first, orZero(second));
  };
  return {choose(x.high, y.high), choose(x.low, y.low)};
}

Value PairBuilder::compare(arith::CmpFPredicate predicate, const FloatPair &x,
                           const FloatPair &y) {
  Value left = orZero(x.high), right = orZero(y.high);
  bool highsDecide = !unlessZero(left) || !unlessZero(right) ||
                     (left == right && x.low == y.low) || (!x.low && !y.low);
  if (!highsDecide) {
    Value isTie = arith::CmpFOp::create(*this, OEQ, left, right);
    left = arith::SelectOp::create(*this, isTie, orZero(x.low), left);
    right = arith::SelectOp::create(*this, isTie, orZero(y.low), right);
  }
  return arith::CmpFOp::create(*this, predicate, left, right);
}

FloatPair PairBuilder::call(const csl::Routine &routine,
                            ArrayRef<FloatPair> operands) {
  namespace pairs = csl::library::pairs;
  auto apply = [&](const csl::Routine &callee, ValueRange arguments) -> Value {
    return csl::CallOp::create(*this, getLoc(), callee, arguments)
        ->getResult(0);
  };
  auto packed = llvm::map_to_vector(operands, [&](const FloatPair &operand) {
    FloatPair x = settle(operand);
    return x.packed ? x.packed
                    : apply(pairs::kPack, {orZero(x.high), orZero(x.low)});
  });
  Value result = apply(routine, packed);
  return {apply(pairs::kHigh, result), apply(pairs::kLow, result), 0, result};
}
