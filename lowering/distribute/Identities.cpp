#include "lowering/distribute/Identities.h"

#include "dialects/stencil/Pairs.h"
#include "lowering/model/VectorForms.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/IR/Matchers.h"

using namespace mlir;
using namespace stencil;

static void replace(Operation *op, Value value) {
  op->getResult(0).replaceAllUsesWith(value);
  op->erase();
}

/// Unlike the vector form of `pow`, products take a base of either sign.
static void expandPower(math::PowFOp power) {
  constexpr int64_t kMostFactors = 16;
  APFloat exponent(0.0F);
  if (!matchPattern(power.getRhs(), m_ConstantFloat(&exponent)) ||
      !model::functionCostOf(power) || !exponent.isInteger())
    return;
  float count = exponent.convertToFloat();
  // The error of a reciprocal grows with each factor.
  if (count == 0 || count < -2 || count > kMostFactors)
    return;
  ImplicitLocOpBuilder builder(power.getLoc(), power);
  Value square = power.getLhs(), result;
  if (count < 0)
    square = arith::DivFOp::create(
        builder, arith::ConstantOp::create(builder, builder.getF32FloatAttr(1)),
        square);
  for (auto left = unsigned(std::abs(count)); left; left >>= 1) {
    if (left & 1)
      result = result ? arith::MulFOp::create(builder, result, square) : square;
    if (left > 1)
      square = arith::MulFOp::create(builder, square, square);
  }
  replace(power, result);
}

static void expandMultiplyAdd(math::FmaOp op) {
  if (!op.getType().isF32() || isAsWritten(op))
    return;
  ImplicitLocOpBuilder builder(op.getLoc(), op);
  Value product = arith::MulFOp::create(builder, op.getA(), op.getB());
  replace(op, arith::AddFOp::create(builder, product, op.getC()));
}

static bool isZero(Value value) {
  return matchPattern(value, m_AnyZeroFloat());
}

static bool isZeroProduct(Operation *op) {
  return isa<arith::MulFOp>(op) && llvm::any_of(op->getOperands(), isZero);
}

/// Whether the result of its owner is finite only if `use` is.
static bool spreads(OpOperand &use) {
  Operation *op = use.getOwner();
  return !isAsWritten(op) &&
         (isa<arith::AddFOp, arith::SubFOp, arith::MulFOp, arith::NegFOp,
              math::AbsFOp>(op) ||
          (isa<arith::DivFOp>(op) && use.getOperandNumber() == 0));
}

/// Whether `product`, which is `0 * x`, can be dropped: every result that it
/// would turn into a NaN also depends on `x` by a path with no such product.
static bool isRedundant(arith::MulFOp product, Value x) {
  SetVector<Value> spoiled, reached;
  spoiled.insert(x);
  for (size_t next = 0; next < spoiled.size(); ++next)
    for (OpOperand &use : Value(spoiled[next]).getUses())
      if (spreads(use) && !isZeroProduct(use.getOwner()))
        spoiled.insert(use.getOwner()->getResult(0));
  reached.insert(product);
  for (size_t next = 0; next < reached.size(); ++next)
    for (OpOperand &use : Value(reached[next]).getUses()) {
      if (!spreads(use))
        return false;
      if (Value result = use.getOwner()->getResult(0);
          !spoiled.contains(result))
        reached.insert(result);
    }
  return true;
}

/// What `op` is if one of its operands is zero, or null.
static Value withoutZero(Operation *op) {
  if (!isa<arith::AddFOp, arith::SubFOp, arith::MulFOp, arith::NegFOp>(op) ||
      isAsWritten(op) || !op->getResult(0).getType().isF32())
    return nullptr;
  Value left = op->getOperand(0), right = op->getOperands().back();
  if (isZero(left) && isZero(right))
    return left;
  if (!isZero(left) && !isZero(right))
    return nullptr;
  Value zero = isZero(left) ? left : right, other = zero == left ? right : left;
  if (APFloat factor(0.0F); isa<arith::MulFOp>(op))
    return matchPattern(other, m_ConstantFloat(&factor)) && factor.isFinite()
               ? zero
               : nullptr;
  if (isa<arith::AddFOp>(op) || zero == right)
    return other;
  OpBuilder builder(op);
  return arith::NegFOp::create(builder, op->getLoc(), other);
}

/// A lattice model's table of directions is mostly zeros.
static void dropZeroTerms(scf::ForOp loop) {
  SmallVector<std::pair<Operation *, Value>> redundant;
  for (auto product : loop.getOps<arith::MulFOp>()) {
    unsigned side = isZero(product.getLhs());
    if (isZeroProduct(product) && !isAsWritten(product) &&
        product.getType().isF32() &&
        isRedundant(product, product->getOperand(side)))
      redundant.emplace_back(product, product->getOperand(1 - side));
  }
  // Elsewhere `0 + x` may be there to clear the sign of a zero.
  if (redundant.empty())
    return;
  for (auto [product, zero] : redundant)
    replace(product, zero);
  for (Operation &op : llvm::make_early_inc_range(*loop.getBody()))
    if (Value simpler = withoutZero(&op))
      replace(&op, simpler);
}

void stencil::applyIdentities(scf::ForOp loop) {
  for (Operation &op : llvm::make_early_inc_range(*loop.getBody())) {
    if (auto power = dyn_cast<math::PowFOp>(op))
      expandPower(power);
    else if (auto multiplyAdd = dyn_cast<math::FmaOp>(op))
      expandMultiplyAdd(multiplyAdd);
  }
  dropZeroTerms(loop);
}
