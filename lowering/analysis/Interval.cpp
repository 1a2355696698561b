#include "lowering/analysis/Interval.h"

#include "dialects/csl_stencil/CslStencil.h"
#include "dialects/stencil/Stencil.h"
#include "lowering/analysis/FormEvaluator.h"
#include "lowering/analysis/IntegerSystem.h"
#include "lowering/analysis/Slices.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "llvm/Support/SaveAndRestore.h"

using namespace mlir;
using namespace stencil;

constexpr int64_t kInfinity = Interval::kInfinity;

static int64_t saturatedProduct(int64_t left, int64_t right) {
  int64_t product = 0;
  if (llvm::MulOverflow(left, right, product))
    return (left < 0) == (right < 0) ? kInfinity : -kInfinity;
  return std::clamp(product, -kInfinity, kInfinity);
}

static Interval multiply(Interval left, Interval right) {
  auto [min, max] = std::minmax({saturatedProduct(left.min, right.min),
                                 saturatedProduct(left.min, right.max),
                                 saturatedProduct(left.max, right.min),
                                 saturatedProduct(left.max, right.max)});
  return {min, max};
}

static Interval add(Interval left, Interval right) {
  bool noMin = left.min <= -kInfinity || right.min <= -kInfinity;
  bool noMax = left.max >= kInfinity || right.max >= kInfinity;
  return {noMin ? -kInfinity
                : std::clamp(left.min + right.min, -kInfinity, kInfinity),
          noMax ? kInfinity
                : std::clamp(left.max + right.max, -kInfinity, kInfinity)};
}

Interval FormEvaluator::rangeOfType(Type type) {
  if (!type.isInteger() || type.getIntOrFloatBitWidth() > 32)
    return {};
  unsigned width = type.getIntOrFloatBitWidth();
  return width == 1 ? Interval{0, 1}
                    : Interval{llvm::minIntN(width), llvm::maxIntN(width)};
}

Interval FormEvaluator::intervalOfArgument(BlockArgument argument) {
  Operation *owner = argument.getOwner()->getParentOp();
  unsigned number = argument.getArgNumber();
  if (auto sweep = dyn_cast_or_null<SweepOp>(owner);
      sweep && number < kGridRank)
    return {sweep.getLower()[number],
            std::max(sweep.getLower()[number], sweep.getUpper()[number] - 1)};
  auto loop = dyn_cast_or_null<scf::ForOp>(owner);
  if (!loop || number != 0)
    return {};
  Interval lower = interval(loop.getLowerBound());
  Interval upper = interval(loop.getUpperBound());
  Interval step = interval(loop.getStep());
  if (upper.max >= kInfinity)
    return {lower.min, kInfinity};
  int64_t last = std::max(lower.min, upper.max - 1);
  if (lower.isConstant() && step.isConstant() && step.min > 0)
    last -= (last - lower.min) % step.min;
  return {lower.min, last};
}

/// The bounds of a binary op whose operands are not negative.
static Interval intervalOfNatural(Operation *op, Interval left,
                                  Interval right) {
  auto quotient = [&](int64_t least, int64_t most) -> Interval {
    return {left.min / most,
            left.max >= kInfinity ? kInfinity : left.max / least};
  };
  if (isa<arith::DivUIOp, arith::DivSIOp, arith::FloorDivSIOp>(op) &&
      right.min > 0)
    return quotient(right.min, right.max);
  if (isa<arith::ShRUIOp, arith::ShRSIOp>(op) && right.max < 32)
    return quotient(int64_t(1) << right.min, int64_t(1) << right.max);
  if (isa<arith::RemUIOp, arith::RemSIOp>(op) && right.min > 0)
    return {0, std::min(left.max, right.max - 1)};
  if (isa<arith::AndIOp>(op))
    return {0, std::min(left.max, right.max)};
  if (isa<arith::OrIOp, arith::XOrIOp>(op) &&
      std::max(left.max, right.max) <= INT32_MAX)
    return {0, int64_t(llvm::NextPowerOf2(std::max(left.max, right.max))) - 1};
  if (isa<arith::MinUIOp>(op))
    return {std::min(left.min, right.min), std::min(left.max, right.max)};
  if (isa<arith::MaxUIOp>(op))
    return {std::max(left.min, right.min), std::max(left.max, right.max)};
  return {};
}

static Interval intervalOfBinary(Operation *op, Interval left, Interval right) {
  if (isa<arith::MinSIOp>(op))
    return {std::min(left.min, right.min), std::min(left.max, right.max)};
  if (isa<arith::MaxSIOp>(op))
    return {std::max(left.min, right.min), std::max(left.max, right.max)};
  if (isa<arith::MulIOp>(op)) {
    Interval product = multiply(left, right);
    bool wraps = !FormEvaluator::rangeOfType(op->getResult(0).getType())
                      .contains(product);
    return wraps ? Interval{} : product;
  }
  if (left.min >= 0 && right.min >= 0)
    return intervalOfNatural(op, left, right);
  if (isa<arith::AndIOp>(op) && (left.min >= 0 || right.min >= 0))
    return {0, left.min >= 0 ? left.max : right.max};
  if (right.min <= 0 || right.max >= kInfinity)
    return {};
  if (isa<arith::RemUIOp>(op))
    return {0, right.max - 1};
  if (isa<arith::RemSIOp>(op))
    return {std::max(left.min, 1 - right.max),
            std::clamp<int64_t>(left.max, 0, right.max - 1)};
  if (isa<arith::DivSIOp, arith::FloorDivSIOp, arith::CeilDivSIOp>(op) &&
      left.isBounded())
    return {llvm::divideFloorSigned(left.min, right.min),
            llvm::divideCeilSigned(std::max<int64_t>(left.max, 0), right.min)};
  return {};
}

Interval FormEvaluator::intervalOfResult(OpResult result) {
  Operation *op = result.getOwner();
  if (auto clip = dyn_cast<csl_stencil::ClipOp>(op))
    return {0, int64_t(clip.getTile())};
  if (auto select = dyn_cast<arith::SelectOp>(op))
    return interval(select.getTrueValue())
        .hull(interval(select.getFalseValue()));
  if (auto branch = dyn_cast<scf::IfOp>(op))
    return interval(branch.thenYield().getOperand(result.getResultNumber()))
        .hull(
            interval(branch.elseYield().getOperand(result.getResultNumber())));
  if (isa<math::AbsIOp>(op)) {
    Interval source = interval(op->getOperand(0));
    if (source.min <= rangeOfType(result.getType()).min)
      return {};
    return {std::max<int64_t>({0, source.min, -source.max}),
            std::max(-source.min, source.max)};
  }
  if (isa<arith::ExtUIOp, arith::IndexCastUIOp>(op)) {
    Interval source = rangeOfType(op->getOperand(0).getType());
    if (source.max < rangeOfType(result.getType()).max)
      return {0, source.max - source.min};
  }
  if (isa<arith::ArithDialect>(op->getDialect()) && op->getNumOperands() == 2 &&
      op->getOperand(0).getType() == result.getType() &&
      !result.getType().isInteger(1))
    return intervalOfBinary(op, interval(op->getOperand(0)),
                            interval(op->getOperand(1)));
  return {};
}

Interval FormEvaluator::intervalOfAtom(Value atom) {
  if (auto known = intervals.find(atom); known != intervals.end())
    return known->second;
  // Each question would otherwise go back over a whole chain of arithmetic.
  // Choices count for less, since a `switch` is a long chain of them.
  constexpr unsigned kDeepest = 260, kArithmeticDepth = 10;
  Interval whole = rangeOfType(atom.getType());
  if (depth >= kDeepest && isa<OpResult>(atom))
    return whole;
  bool isChoice =
      isa_and_nonnull<arith::SelectOp, scf::IfOp>(atom.getDefiningOp());
  llvm::SaveAndRestore deeper(depth, depth + (isChoice ? 1 : kArithmeticDepth));
  Interval bounds = isa<BlockArgument>(atom)
                        ? intervalOfArgument(cast<BlockArgument>(atom))
                        : intervalOfResult(cast<OpResult>(atom));
  bounds = bounds.intersect(whole);
  return intervals[atom] = bounds.isEmpty() ? whole : bounds;
}

Interval FormEvaluator::interval(const LinearForm &form) {
  Interval sum{form.constant, form.constant};
  for (auto [atom, coefficient] : form.terms)
    sum = add(sum, multiply(intervalOfAtom(atom), {coefficient, coefficient}));
  return sum;
}

Interval stencil::intervalOf(const LinearForm &form) {
  return FormEvaluator().interval(form);
}

static bool hasConstantBounds(scf::ForOp loop) {
  return linearFormOf(loop.getLowerBound()).isConstant() &&
         linearFormOf(loop.getUpperBound()).isConstant();
}

/// Whether `form` is a sum of counters that each take all their values at `at`,
/// so that its interval is tight.
static bool isRectangular(const LinearForm &form, Operation *at) {
  for (const LinearForm::Term &term : form.terms) {
    auto argument = dyn_cast<BlockArgument>(term.atom);
    if (!argument || !(loopOfCounter(argument) ||
                       isa<SweepOp>(argument.getOwner()->getParentOp())))
      return false;
  }
  auto isCounterOfForm = [&](Value value) { return form.coefficientOf(value); };
  size_t unseen = form.terms.size();
  DenseSet<Value> tested;
  for (Operation *op = at->getParentOp(); op && unseen;
       op = op->getParentOp()) {
    if (isa<scf::IfOp>(op) && testsOnlyData(op->getOperand(0), tested))
      continue;
    auto loop = dyn_cast<scf::ForOp>(op);
    if (loop ? !hasConstantBounds(loop) : !isa<SweepOp>(op))
      return false;
    unseen -= llvm::count_if(op->getRegion(0).getArguments(), isCounterOfForm);
  }
  return true;
}

Interval stencil::rangeOf(const LinearForm &form, Operation *at) {
  Interval bounds = intervalOf(form);
  if (isRectangular(form, at))
    return bounds;
  IntegerSystem system;
  IntegerSystem::Sum sum = system.sumOf(form);
  system.assumeReached(at);
  return system.rangeOf(sum, bounds);
}

Interval stencil::rangeOf(Value value, Operation *at) {
  return rangeOf(linearFormOf(value), at);
}

bool stencil::isWithin(const LinearForm &form, Interval allowed,
                       Operation *at) {
  if (allowed.contains(intervalOf(form)))
    return true;
  if (isRectangular(form, at))
    return false;
  IntegerSystem system;
  system.assumeOutside(system.sumOf(form), allowed);
  system.assumeReached(at);
  return !system.mayHold();
}

std::optional<bool> stencil::truthOf(Value condition, Operation *at) {
  for (bool truth : {true, false}) {
    IntegerSystem system;
    system.assume(condition, !truth);
    system.assumeReached(at);
    if (!system.mayHold())
      return truth;
  }
  return std::nullopt;
}
