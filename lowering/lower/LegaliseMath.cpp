#include "dialects/csl/Csl.h"
#include "lowering/lower/LowerPasses.h"
#include "lowering/lower/NumberCalls.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Arith/Transforms/Passes.h"
#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/Dialect/Math/Transforms/Passes.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/Dialect/UB/IR/UBOps.h"
#include "mlir/Transforms/WalkPatternRewriteDriver.h"
#include "llvm/ADT/TypeSwitch.h"

#include <numbers>

namespace stencil {
#define GEN_PASS_DEF_LEGALISEMATHPASS
#include "lowering/lower/LowerPasses.h.inc"
} // namespace stencil

using namespace mlir;
using namespace stencil;

namespace {
/// Writes an op in terms of those that the printer knows.
class Expander {
public:
  explicit Expander(Operation *op) : op(op), builder(op->getLoc(), op) {}
  /// Null if the op has no expansion.
  Value expand();

private:
  template <typename Op, typename... Arguments>
  Value make(Arguments... arguments) {
    return Op::create(builder, arguments...);
  }
  Value number(double value) {
    return make<arith::ConstantOp>(
        TypedAttr(builder.getFloatAttr(op->getOperand(0).getType(), value)));
  }
  Value pick(arith::CmpFPredicate test, Value left, Value right, Value yes,
             Value no) {
    return make<arith::SelectOp>(make<arith::CmpFOp>(test, left, right), yes,
                                 no);
  }
  Value add(Value a, Value b) { return make<arith::AddFOp>(a, b); }
  Value subtract(Value a, Value b) { return make<arith::SubFOp>(a, b); }
  Value multiply(Value a, Value b) { return make<arith::MulFOp>(a, b); }
  Value divide(Value a, Value b) { return make<arith::DivFOp>(a, b); }
  Value abs(Value x) { return make<math::AbsFOp>(x); }
  /// The other side of a right triangle whose longest side is 1.
  Value cathetus(Value x) {
    return make<math::SqrtOp>(
        multiply(subtract(number(1), x), add(number(1), x)));
  }
  /// Gives `near` for small x, and log(2x) where the squares in `near` could
  /// overflow.
  Value orLogOfTwice(Value x, Value near) {
    return pick(arith::CmpFPredicate::OGT, x, number(0x1p14),
                add(make<math::LogOp>(x), number(std::numbers::ln2)), near);
  }
  Value halfExp(Value x);
  Value atan2(Value y, Value x);
  Value copySign(Value magnitude, Value sign);
  Value truncate(Value x) {
    return copySign(make<math::FloorOp>(make<math::AbsFOp>(x)), x);
  }
  Value round(Value x);

  Operation *op;
  ImplicitLocOpBuilder builder;
};
} // namespace

Value Expander::copySign(Value magnitude, Value sign) {
  if (sign.getType().isF64())
    return make<math::CopySignOp>(magnitude, sign);
  unsigned width = sign.getType().getIntOrFloatBitWidth();
  Type bits = builder.getIntegerType(width);
  auto masked = [&](Value value, const APInt &mask) {
    return make<arith::AndIOp>(
        make<arith::BitcastOp>(bits, value),
        make<arith::ConstantOp>(TypedAttr(builder.getIntegerAttr(bits, mask))));
  };
  Value low = masked(magnitude, APInt::getSignedMaxValue(width));
  Value high = masked(sign, APInt::getSignMask(width));
  return make<arith::BitcastOp>(sign.getType(), make<arith::OrIOp>(low, high));
}

/// Halves go away from zero. The fraction is exact, as `x + 0.5` would not be.
Value Expander::round(Value x) {
  Value size = make<math::AbsFOp>(x), whole = make<math::FloorOp>(size);
  Value fraction = make<arith::SubFOp>(size, whole);
  Value next = make<arith::AddFOp>(whole, number(1));
  return copySign(
      pick(arith::CmpFPredicate::OGE, fraction, number(0.5), next, whole), x);
}

/// Finite a little beyond where exp(x) overflows.
Value Expander::halfExp(Value x) {
  Value root = make<math::ExpOp>(multiply(x, number(0.5)));
  return multiply(multiply(root, number(0.5)), root);
}

/// MLIR's own gives a NaN at the origin.
Value Expander::atan2(Value y, Value x) {
  using enum arith::CmpFPredicate;
  Value rise = abs(y), run = abs(x);
  Value slope = pick(OEQ, rise, run, number(1), divide(rise, run));
  slope = pick(OEQ, add(rise, run), number(0), number(0), slope);
  Value angle = make<math::AtanOp>(slope);
  return copySign(pick(OLT, copySign(number(1), x), number(0),
                       subtract(number(std::numbers::pi), angle), angle),
                  y);
}

Value Expander::expand() {
  using enum arith::CmpFPredicate;
  // What a variable holds before it is set.
  if (auto unset = dyn_cast<ub::PoisonOp>(op);
      unset && unset.getType().isIntOrIndexOrFloat())
    return make<arith::ConstantOp>(builder.getZeroAttr(unset.getType()));
  if (op->getNumOperands() == 0)
    return nullptr;
  Value x = op->getOperand(0), y = op->getOperands().back();
  // The library has this for doubles.
  if (x.getType().isF64() && isa<math::CopySignOp>(op))
    return nullptr;
  return TypeSwitch<Operation *, Value>(op)
      .Case([&](arith::MaxNumFOp) {
        return pick(UNO, x, x, y, pick(OLT, x, y, y, x));
      })
      .Case([&](arith::MinNumFOp) {
        return pick(UNO, x, x, y, pick(OGT, x, y, y, x));
      })
      .Case([&](arith::MaximumFOp) {
        return pick(UNO, y, y, y, pick(OLT, x, y, y, x));
      })
      .Case([&](arith::MinimumFOp) {
        return pick(UNO, y, y, y, pick(OGT, x, y, y, x));
      })
      .Case([&](math::CopySignOp) { return copySign(x, y); })
      .Case([&](math::TruncOp) { return truncate(x); })
      .Case([&](math::RoundOp) { return round(x); })
      .Case([&](math::Exp2Op) { return make<math::PowFOp>(number(2), x); })
      .Case([&](math::FPowIOp) {
        return make<math::PowFOp>(x, make<arith::SIToFPOp>(x.getType(), y));
      })
      .Case([&](math::TanOp) {
        Value sine = make<math::SinOp>(x);
        return make<arith::DivFOp>(sine, make<math::CosOp>(x));
      })
      .Case([&](math::SinhOp) {
        // A difference of exponentials would lose a small argument.
        Value grown = make<math::ExpM1Op>(abs(x));
        Value near = multiply(add(grown, divide(grown, add(grown, number(1)))),
                              number(0.5));
        return copySign(pick(OLT, abs(x), number(9), near, halfExp(abs(x))), x);
      })
      .Case([&](math::CoshOp) {
        Value half = halfExp(abs(x));
        return add(half, divide(number(0.25), half));
      })
      .Case([&](math::AsinhOp) {
        Value square = multiply(x, x);
        Value side = add(number(1), make<math::SqrtOp>(add(number(1), square)));
        Value near = make<math::Log1pOp>(add(abs(x), divide(square, side)));
        return copySign(orLogOfTwice(abs(x), near), x);
      })
      .Case([&](math::AcoshOp) {
        Value above = subtract(x, number(1));
        Value side = multiply(make<math::SqrtOp>(above),
                              make<math::SqrtOp>(add(x, number(1))));
        return orLogOfTwice(x, make<math::Log1pOp>(add(above, side)));
      })
      .Case([&](math::AtanhOp) {
        Value ratio = divide(add(abs(x), abs(x)), subtract(number(1), abs(x)));
        return copySign(multiply(make<math::Log1pOp>(ratio), number(0.5)), x);
      })
      // MLIR's polynomial loses the sign of a zero.
      .Case([&](math::ErfOp) { return copySign(make<math::ErfOp>(x), x); })
      .Case([&](math::AsinOp) { return atan2(x, cathetus(x)); })
      .Case([&](math::AcosOp) { return atan2(cathetus(x), x); })
      .Case([&](math::Atan2Op) { return atan2(x, y); })
      .Case([&](math::FmaOp) {
        return make<arith::AddFOp>(make<arith::MulFOp>(x, op->getOperand(1)),
                                   y);
      })
      .Default(nullptr);
}

static void replace(Operation *op, Value replacement) {
  if (!replacement)
    return;
  op->getResult(0).replaceAllUsesWith(replacement);
  op->erase();
}

static void expand(Operation *op) { replace(op, Expander(op).expand()); }
static void callLibrary(Operation *op) { replace(op, buildNumberCalls(op)); }

static bool isApproximated(StringRef name) {
  return llvm::is_contained(
      {"math.atan", "math.erf", "math.erfc", "math.expm1", "math.log1p"}, name);
}

static bool isInLibrary(Operation *op) {
  return isa<math::AbsFOp, math::AbsIOp, math::CeilOp, math::ExpOp,
             math::FloorOp, math::IsFiniteOp, math::IsInfOp, math::IsNaNOp,
             math::LogOp, math::RsqrtOp, math::SqrtOp, math::TanhOp>(op) &&
         !op->getOperand(0).getType().isF64();
}

namespace {
struct LegaliseMath : stencil::impl::LegaliseMathPassBase<LegaliseMath> {
  using LegaliseMathPassBase::LegaliseMathPassBase;

  void runOnOperation() override {
    // Do this first, while every multiply-add is still one that the source
    // wrote.
    if (strict)
      getOperation().walk([](math::FmaOp op) { callLibrary(op); });
    // Our expansions produce ops that MLIR's patterns expand, and the other way
    // round.
    getOperation().walk(expand);
    RewritePatternSet patterns(&getContext());
    arith::populateCeilFloorDivExpandOpsPatterns(patterns);
    populateMathF32ExpansionPatterns(patterns, isApproximated);
    populateMathPolynomialApproximationPatterns(patterns, isApproximated);
    FrozenRewritePatternSet frozen(std::move(patterns));
    // An f16 function is widened in one walk, and approximated in the next.
    walkAndApplyPatterns(getOperation(), frozen);
    walkAndApplyPatterns(getOperation(), frozen);
    getOperation().walk(expand);
    getOperation().walk(callLibrary);

    getOperation().walk([&](Operation *op) {
      if (!isa<math::MathDialect>(op->getDialect()) || isInLibrary(op))
        return;
      (op->emitError("CSL has no '") << op->getName().stripDialect() << "'")
              .attachNote()
          << "write it with other functions, or tabulate it before the region";
      signalPassFailure();
    });
  }
};
} // namespace
