#include "lowering/lower/Passes.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Arith/Transforms/Passes.h"
#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/Dialect/UB/IR/UBOps.h"
#include "mlir/Transforms/WalkPatternRewriteDriver.h"
#include "llvm/ADT/TypeSwitch.h"

#include <numbers>

namespace stencil {
#define GEN_PASS_DEF_LEGALISEMATHPASS
#include "lowering/lower/Passes.h.inc"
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

Value Expander::expand() {
  using enum arith::CmpFPredicate;
  // What a variable holds before it is set.
  if (auto unset = dyn_cast<ub::PoisonOp>(op);
      unset && unset.getType().isIntOrIndexOrFloat())
    return make<arith::ConstantOp>(builder.getZeroAttr(unset.getType()));
  if (op->getNumOperands() == 0)
    return nullptr;
  Value x = op->getOperand(0), y = op->getOperands().back();
  auto scaledLog = [&](double factor) {
    Value log = make<math::LogOp>(x);
    return make<arith::MulFOp>(log, number(factor));
  };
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
      .Case([&](math::Log2Op) { return scaledLog(std::numbers::log2e); })
      .Case([&](math::Log10Op) { return scaledLog(std::numbers::log10e); })
      .Case([&](math::Exp2Op) { return make<math::PowFOp>(number(2), x); })
      .Case([&](math::FPowIOp) {
        return make<math::PowFOp>(x, make<arith::SIToFPOp>(x.getType(), y));
      })
      .Case([&](math::TanOp) {
        Value sine = make<math::SinOp>(x);
        return make<arith::DivFOp>(sine, make<math::CosOp>(x));
      })
      .Case([&](math::FmaOp) {
        return make<arith::AddFOp>(make<arith::MulFOp>(x, op->getOperand(1)),
                                   y);
      })
      .Default(nullptr);
}

static bool isInLibrary(Operation *op) {
  return isa<math::AbsFOp, math::AbsIOp, math::CeilOp, math::CosOp, math::ExpOp,
             math::FloorOp, math::IsFiniteOp, math::IsInfOp, math::IsNaNOp,
             math::LogOp, math::PowFOp, math::RsqrtOp, math::SinOp,
             math::SqrtOp, math::TanhOp>(op);
}

namespace {
struct LegaliseMath : stencil::impl::LegaliseMathPassBase<LegaliseMath> {
  void runOnOperation() override {
    RewritePatternSet divisions(&getContext());
    arith::populateCeilFloorDivExpandOpsPatterns(divisions);
    walkAndApplyPatterns(getOperation(), std::move(divisions));

    getOperation().walk([&](Operation *op) {
      if (Value expansion = Expander(op).expand()) {
        op->getResult(0).replaceAllUsesWith(expansion);
        op->erase();
      } else if (isa<arith::RemFOp>(op) ||
                 (isa<math::MathDialect>(op->getDialect()) &&
                  !isInLibrary(op))) {
        StringRef name =
            isa<arith::RemFOp>(op) ? "fmod" : op->getName().stripDialect();
        (op->emitError("CSL has no '") << name << "'").attachNote()
            << "write it with sqrt, exp, log, pow, sin, cos, tanh and floor, "
               "or tabulate it before the region";
        signalPassFailure();
      }
    });
  }
};
} // namespace
