#include "lowering/analysis/FloatRange.h"

#include "lowering/analysis/Aliases.h"
#include "lowering/analysis/Interval.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/IR/Matchers.h"

using namespace mlir;
using namespace stencil;

FloatRange FloatRange::from(const LinearForm &origin) const {
  Interval gap = intervalOf(base - origin);
  if (!gap.isBounded())
    return {origin, -INFINITY, INFINITY, mayBeNan};
  return {origin, min + gap.min, max + gap.max, mayBeNan};
}

namespace {
/// What a comparison has shown: `value` is at least, or at most, `limit`.
struct KnownOrder {
  Value value, limit;
  bool isFloor;
};

class FloatRanger {
public:
  FloatRange rangeOf(Value value);

private:
  FloatRange rangeOfResult(OpResult result);
  FloatRange rangeOfChoice(OpResult result);

  SmallVector<KnownOrder> comparisons;
  /// Choices may share their operands, so the search is cut off.
  int stepsLeft = 512;
};
} // namespace

static FloatRange negated(const FloatRange &range) {
  return {range.base * -1, -range.max, -range.min, range.mayBeNan};
}

/// Measures both from the counters, if either follows them.
static void align(FloatRange &first, FloatRange &second) {
  if (first.base.isConstant())
    first = first.from(second.base);
  else
    second = second.from(first.base);
}

/// Bounds the result of an op that rounds. That never passes a whole number
/// which the type holds, nor moves a number by more than its last bit.
static FloatRange rounded(const FloatRange &range, Type type) {
  double exact = std::ldexp(1, cast<FloatType>(type).getFPMantissaWidth());
  FloatRange whole = range.from(0);
  double size = std::max({-whole.min, whole.max, 1.0});
  if (!(size < exact))
    return {0, whole.min >= 0 ? 0 : -INFINITY, whole.max <= 0 ? 0 : INFINITY};
  double slack = 2 * size / exact;
  return {range.base, std::max(range.min - slack, std::floor(range.min)),
          std::min(range.max + slack, std::ceil(range.max)), range.mayBeNan};
}

/// Where one operand is a NaN, `fmax` gives the other.
static FloatRange greaterOf(FloatRange left, FloatRange right) {
  align(left, right);
  double min = std::max(left.min, right.min);
  if (left.mayBeNan)
    min = std::min(min, right.min);
  if (right.mayBeNan)
    min = std::min(min, left.min);
  return {left.base, min, std::max(left.max, right.max),
          left.mayBeNan && right.mayBeNan};
}

static FloatRange productOf(const FloatRange &left, const FloatRange &right) {
  if (!left.isFinite() || !right.isFinite())
    return {};
  auto [min, max] = std::minmax({left.min * right.min, left.min * right.max,
                                 left.max * right.min, left.max * right.max});
  return {0, min, max, left.mayBeNan || right.mayBeNan};
}

FloatRange FloatRanger::rangeOfChoice(OpResult result) {
  auto test = result.getOwner()->getOperand(0).getDefiningOp<arith::CmpFOp>();
  // An ordering is spelt o or u, then gt, ge, lt or le.
  StringRef name = test ? stringifyEnum(test.getPredicate()) : "";
  bool orders = name.size() == 3 && (name[1] == 'g' || name[1] == 'l');
  std::array<FloatRange, 2> sides;
  for (auto [side, source] : llvm::enumerate(sourcesOf(result))) {
    size_t known = comparisons.size();
    if (orders) {
      bool isLeftGreater = (name[1] == 'g') == (side == 0);
      comparisons.push_back({test.getLhs(), test.getRhs(), isLeftGreater});
      comparisons.push_back({test.getRhs(), test.getLhs(), !isLeftGreater});
    }
    sides[side] = rangeOf(source);
    comparisons.truncate(known);
  }
  auto &[first, second] = sides;
  align(first, second);
  return {first.base, std::min(first.min, second.min),
          std::max(first.max, second.max), first.mayBeNan || second.mayBeNan};
}

FloatRange FloatRanger::rangeOfResult(OpResult result) {
  Operation *op = result.getOwner();
  Type type = result.getType();
  if (APFloat number(0.0); matchPattern(op, m_ConstantFloat(&number))) {
    double value = number.convertToDouble();
    return number.isFinite() ? FloatRange{0, value, value, false}
                             : FloatRange();
  }
  if (isa<arith::SelectOp, scf::IfOp>(op))
    return rangeOfChoice(result);
  if (isa<arith::SIToFPOp>(op))
    return rounded({linearFormOf(op->getOperand(0)), 0, 0, false}, type);
  if (op->getNumOperands() == 0 || op->getNumRegions() != 0 ||
      !isa<FloatType>(op->getOperand(0).getType()))
    return {};

  FloatRange left = rangeOf(op->getOperand(0));
  if (isa<arith::ExtFOp, arith::TruncFOp>(op))
    return rounded(left, type);
  if (isa<arith::NegFOp>(op))
    return negated(left);
  if (isa<math::FloorOp, math::CeilOp, math::RoundOp, math::RoundEvenOp,
          math::TruncOp>(op))
    return {left.base,
            isa<math::CeilOp>(op) ? std::ceil(left.min) : std::floor(left.min),
            isa<math::FloorOp>(op) ? std::floor(left.max) : std::ceil(left.max),
            left.mayBeNan};
  if (isa<math::AbsFOp>(op))
    return {0, 0, std::max(-left.from(0).min, left.from(0).max), left.mayBeNan};
  if (!isa<arith::AddFOp, arith::SubFOp, arith::MulFOp, arith::MinNumFOp,
           arith::MaxNumFOp>(op))
    return {};

  FloatRange right = rangeOf(op->getOperand(1));
  if (isa<arith::MaxNumFOp>(op))
    return greaterOf(left, right);
  if (isa<arith::MinNumFOp>(op))
    return negated(greaterOf(negated(left), negated(right)));
  if (isa<arith::MulFOp>(op))
    return rounded(productOf(left.from(0), right.from(0)), type);
  if (isa<arith::SubFOp>(op))
    right = negated(right);
  return rounded({left.base + right.base, left.min + right.min,
                  left.max + right.max, left.mayBeNan || right.mayBeNan},
                 type);
}

FloatRange FloatRanger::rangeOf(Value value) {
  auto result = dyn_cast<OpResult>(value);
  FloatRange range =
      result && --stepsLeft > 0 ? rangeOfResult(result) : FloatRange();
  SmallVector<KnownOrder> known = std::exchange(comparisons, {});
  for (const KnownOrder &comparison : known) {
    FloatRange limit =
        comparison.value == value ? rangeOf(comparison.limit) : FloatRange();
    if (limit.mayBeNan)
      continue;
    align(range, limit);
    if (comparison.isFloor)
      range.min = std::max(range.min, limit.min);
    else
      range.max = std::min(range.max, limit.max);
  }
  comparisons = std::move(known);
  return range;
}

FloatRange stencil::floatRangeOf(Value value) {
  return FloatRanger().rangeOf(value);
}
