#include "lowering/normalise/DoubleFma.h"

#include "mlir/Dialect/Arith/IR/Arith.h"

using namespace mlir;

void stencil::expandDoubleFma(math::FmaOp fma) {
  ImplicitLocOpBuilder builder(fma.getLoc(), fma);
  auto add = [&](Value a, Value b) -> Value {
    return arith::AddFOp::create(builder, a, b);
  };
  auto subtract = [&](Value a, Value b) -> Value {
    return arith::SubFOp::create(builder, a, b);
  };
  auto multiply = [&](Value a, Value b) -> Value {
    return arith::MulFOp::create(builder, a, b);
  };
  // Veltkamp's split gives halves whose products are exact.
  Value splitter =
      arith::ConstantOp::create(builder, builder.getF64FloatAttr(0x1p27 + 1));
  auto halvesOf = [&](Value whole) {
    Value scaled = multiply(whole, splitter);
    Value high = subtract(scaled, subtract(scaled, whole));
    return std::array{high, subtract(whole, high)};
  };
  Value product = multiply(fma.getA(), fma.getB());
  Value productError = arith::NegFOp::create(builder, product);
  std::array<Value, 2> left = halvesOf(fma.getA()),
                       right = halvesOf(fma.getB());
  for (Value a : left)
    for (Value b : right)
      productError = add(productError, multiply(a, b));

  // Knuth's two-sum.
  Value sum = add(product, fma.getC());
  Value addend = subtract(sum, product);
  Value augendError = subtract(product, subtract(sum, addend));
  Value sumError = add(augendError, subtract(fma.getC(), addend));
  Value fused = add(sum, add(sumError, productError));
  // After an overflow the errors are NaNs.
  Value isNumber =
      arith::CmpFOp::create(builder, arith::CmpFPredicate::ORD, fused, fused);
  fma.replaceAllUsesWith(
      arith::SelectOp::create(builder, isNumber, fused, sum).getResult());
  fma.erase();
}

static Value magnitudeOf(Value value) {
  auto negation = value.getDefiningOp<arith::NegFOp>();
  return negation ? negation.getOperand() : value;
}

void stencil::widenIfProductError(math::FmaOp fma) {
  auto product = magnitudeOf(fma.getC()).getDefiningOp<arith::MulFOp>();
  if (!fma.getType().isF32() || !product ||
      !std::ranges::is_permutation(
          std::array{magnitudeOf(fma.getA()), magnitudeOf(fma.getB())},
          std::array{magnitudeOf(product.getLhs()),
                     magnitudeOf(product.getRhs())}))
    return;
  ImplicitLocOpBuilder builder(fma.getLoc(), fma);
  auto wide = llvm::map_to_vector(fma->getOperands(), [&](Value operand) {
    return Value(arith::ExtFOp::create(builder, builder.getF64Type(), operand));
  });
  Value sum = arith::AddFOp::create(
      builder, arith::MulFOp::create(builder, wide[0], wide[1]), wide[2]);
  // Naming the rounding mode keeps NarrowFloats from computing the double in
  // float.
  auto error = arith::TruncFOp::create(builder, fma.getType(), sum);
  error.setRoundingmode(arith::RoundingMode::to_nearest_even);
  fma.replaceAllUsesWith(error.getResult());
  fma.erase();
}
