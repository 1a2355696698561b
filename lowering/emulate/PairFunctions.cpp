#include "lowering/emulate/PairFunctions.h"

#include "dialects/csl/library/PairRoutines.h"
#include "dialects/stencil/Stencil.h"
#include "lowering/emulate/PairBuilder.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/IR/Matchers.h"
#include "llvm/ADT/TypeSwitch.h"

using namespace mlir;
using namespace stencil;

bool stencil::isMathsFunction(Operation *op) {
  return isa<math::MathDialect>(op->getDialect()) &&
         op->getResult(0).getType().isF64() &&
         !isa<math::AbsFOp, math::CeilOp, math::CopySignOp, math::FloorOp,
              math::FmaOp, math::RoundOp, math::SqrtOp, math::TruncOp>(op);
}

const csl::Routine *stencil::pairRoutineOf(Operation *op) {
  using namespace csl::library::pairs;
  return TypeSwitch<Operation *, const csl::Routine *>(op)
      .Case([](arith::AddFOp) { return &kAdd; })
      .Case([](arith::SubFOp) { return &kSubtract; })
      .Case([](arith::MulFOp) { return &kMultiply; })
      .Case([](arith::DivFOp) { return &kDivide; })
      .Case([](math::SqrtOp) { return &kSqrt; })
      .Case([](math::FloorOp) { return &kFloor; })
      .Case([](math::ExpOp) { return &kExp; })
      .Case([](math::ExpM1Op) { return &kExpm1; })
      .Case([](math::LogOp) { return &kLog; })
      .Case([](math::Log1pOp) { return &kLog1p; })
      .Case([](math::Log2Op) { return &kLog2; })
      .Case([](math::Log10Op) { return &kLog10; })
      .Case([](math::PowFOp) { return &kPow; })
      .Case([](math::SinOp) { return &kSin; })
      .Case([](math::CosOp) { return &kCos; })
      .Default(nullptr);
}

namespace {
class Composer {
public:
  explicit Composer(Operation *op) : op(op), builder(op->getLoc(), op) {}
  /// Null if the op stays as it is.
  Value compose();

private:
  template <typename Op, typename... Arguments>
  Value make(Arguments... arguments) {
    return Op::create(builder, arguments...);
  }
  Value number(double value) {
    return make<arith::ConstantOp>(TypedAttr(builder.getF64FloatAttr(value)));
  }
  Value add(Value a, Value b) { return make<arith::AddFOp>(a, b); }
  Value add(Value a, double b) { return add(a, number(b)); }
  Value subtract(Value a, Value b) { return make<arith::SubFOp>(a, b); }
  Value multiply(Value a, Value b) { return make<arith::MulFOp>(a, b); }
  Value multiply(Value a, double b) { return multiply(a, number(b)); }
  Value divide(Value a, Value b) { return make<arith::DivFOp>(a, b); }
  /// `of` applied to the magnitude of `x`, with the sign of `x`.
  Value odd(Value x, function_ref<Value(Value)> of) {
    return make<math::CopySignOp>(of(make<math::AbsFOp>(x)), x);
  }
  template <typename Op> Value inFloat(ValueRange operands);
  Value power(Value x, Value y);
  Value atan2(Value y, Value x);
  Value cathetus(Value x);

  Operation *op;
  PairBuilder builder;
};
} // namespace

template <typename Op> Value Composer::inFloat(ValueRange operands) {
  auto highs = llvm::map_to_vector(operands, [&](Value operand) {
    return make<arith::TruncFOp>(builder.getF32Type(), operand);
  });
  return builder.join({make<Op>(ValueRange(highs))});
}

/// The double that was split to give `value`, or else `value`.
static Value beforeSplit(Value value) {
  auto join = value.getDefiningOp<JoinOp>();
  auto split = join ? join.getHigh().getDefiningOp<SplitOp>() : nullptr;
  return split && split.getLow() == join.getLow() ? split.getValue() : value;
}

/// A small whole power becomes products, which can be vectorised as a call
/// cannot.
Value Composer::power(Value x, Value y) {
  APFloat known(0.0);
  if (!matchPattern(beforeSplit(y), m_ConstantFloat(&known)))
    return nullptr;
  double exponent = known.convertToDouble();
  if (exponent == 0.5)
    return make<math::SqrtOp>(x);
  if (exponent != 2 && exponent != 3 && exponent != 4)
    return nullptr;
  Value square = multiply(x, x);
  return exponent == 2 ? square : multiply(square, exponent == 3 ? x : square);
}

/// Takes float's answer as a guess, and rotates the point back by it. The angle
/// that is left is so small that it equals its tangent.
Value Composer::atan2(Value y, Value x) {
  Value guess = inFloat<math::Atan2Op>({y, x});
  Value sine = make<math::SinOp>(guess), cosine = make<math::CosOp>(guess);
  Value rise = multiply(y, cosine), run = multiply(x, cosine);
  rise = subtract(rise, multiply(x, sine));
  run = add(run, multiply(y, sine));
  // At the origin, both are 0.
  return add(guess, divide(rise, add(run, 0x1p-126)));
}

/// The other side of a right triangle whose longest side is 1.
Value Composer::cathetus(Value x) {
  Value gap = subtract(number(1), x);
  return make<math::SqrtOp>(multiply(gap, add(x, 1)));
}

Value Composer::compose() {
  Value x = op->getOperand(0), y = op->getOperands().back();
  auto floor = [&](Value value) { return make<math::FloorOp>(value); };
  return TypeSwitch<Operation *, Value>(op)
      .Case([&](math::FmaOp) { return add(multiply(x, op->getOperand(1)), y); })
      .Case([&](math::CeilOp) {
        return make<arith::NegFOp>(floor(make<arith::NegFOp>(x)));
      })
      .Case([&](math::TruncOp) { return odd(x, floor); })
      .Case([&](math::RoundOp) {
        // The fraction is exact, as `size + 0.5` would not be.
        return odd(x, [&](Value size) {
          Value whole = floor(size), fraction = subtract(size, whole);
          Value isUp = make<arith::CmpFOp>(arith::CmpFPredicate::OGE, fraction,
                                           number(0.5));
          return make<arith::SelectOp>(isUp, add(whole, 1), whole);
        });
      })
      .Case([&](math::PowFOp) { return power(x, y); })
      .Case([&](math::Exp2Op) { return make<math::PowFOp>(number(2), x); })
      .Case([&](math::CbrtOp) {
        return odd(x, [&](Value size) {
          return make<math::PowFOp>(size, number(1.0 / 3));
        });
      })
      .Case([&](math::TanOp) {
        Value sine = make<math::SinOp>(x);
        return divide(sine, make<math::CosOp>(x));
      })
      .Case([&](math::SinhOp) {
        return odd(x, [&](Value size) {
          Value grown = make<math::ExpM1Op>(size);
          return multiply(add(grown, divide(grown, add(grown, 1))), 0.5);
        });
      })
      .Case([&](math::CoshOp) {
        Value grown = make<math::ExpOp>(make<math::AbsFOp>(x));
        return multiply(add(grown, divide(number(1), grown)), 0.5);
      })
      .Case([&](math::TanhOp) {
        return odd(x, [&](Value size) {
          Value shrunk = make<math::ExpM1Op>(multiply(size, -2));
          return divide(shrunk, add(shrunk, 2));
        });
      })
      .Case([&](math::AsinhOp) {
        return odd(x, [&](Value size) {
          Value square = multiply(size, size);
          Value side = add(make<math::SqrtOp>(add(square, 1)), 1);
          return make<math::Log1pOp>(add(size, divide(square, side)));
        });
      })
      .Case([&](math::AcoshOp) {
        Value above = add(x, -1);
        Value side = make<math::SqrtOp>(multiply(above, add(x, 1)));
        return make<math::Log1pOp>(add(above, side));
      })
      .Case([&](math::AtanhOp) {
        return odd(x, [&](Value size) {
          Value ratio = divide(size, subtract(number(1), size));
          return multiply(make<math::Log1pOp>(multiply(ratio, 2)), 0.5);
        });
      })
      .Case([&](math::AtanOp) { return atan2(x, number(1)); })
      .Case([&](math::Atan2Op) { return atan2(x, y); })
      .Case([&](math::AsinOp) { return atan2(x, cathetus(x)); })
      .Case([&](math::AcosOp) { return atan2(cathetus(x), x); })
      .Case<math::ErfOp, math::ErfcOp>([&](auto call) {
        emitWarning(op->getLoc(), "this function is computed in float, even "
                                  "under --emulate-double")
                .attachNote()
            << "if its last digits matter, fill a table before the region";
        return inFloat<decltype(call)>(x);
      })
      .Default(nullptr);
}

void stencil::composeFunction(Operation *op) {
  if (!isa<math::MathDialect>(op->getDialect()))
    return;
  if (Value composed = Composer(op).compose()) {
    op->getResult(0).replaceAllUsesWith(composed);
    op->erase();
  }
}
