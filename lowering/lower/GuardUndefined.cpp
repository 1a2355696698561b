#include "lowering/analysis/Interval.h"
#include "lowering/lower/LowerPasses.h"

#include "mlir/Dialect/Arith/IR/Arith.h"

namespace stencil {
#define GEN_PASS_DEF_GUARDUNDEFINEDPASS
#include "lowering/lower/LowerPasses.h.inc"
} // namespace stencil

using namespace mlir;
using namespace stencil;

static void guardConversion(Operation *op) {
  ImplicitLocOpBuilder builder(op->getLoc(), op);
  Value source = op->getOperand(0);
  if (!source.getType().isF32())
    source = arith::ExtFOp::create(builder, builder.getF32Type(), source);
  auto number = [&](float value) -> Value {
    return arith::ConstantOp::create(builder, builder.getF32FloatAttr(value));
  };
  bool isSigned = isa<arith::FPToSIOp>(op);
  unsigned width = op->getResult(0).getType().getIntOrFloatBitWidth();
  float end = std::ldexp(1.0F, width - isSigned);
  // The greatest float that rounds to below the least integer.
  float least = isSigned ? -end : 0;
  float below = std::min(least - 1, std::nextafter(least, -INFINITY));
  Value isAbove = arith::CmpFOp::create(builder, arith::CmpFPredicate::OGT,
                                        source, number(below));
  Value isBelow = arith::CmpFOp::create(builder, arith::CmpFPredicate::OLT,
                                        source, number(end));
  Value fits = arith::AndIOp::create(builder, isAbove, isBelow);
  op->setOperand(0, arith::SelectOp::create(builder, fits, source, number(0)));
}

static void guardShift(Operation *op) {
  Value count = op->getOperand(1);
  Type type = count.getType();
  int64_t width = type.isIndex() ? 32 : type.getIntOrFloatBitWidth();
  if (Interval{0, width - 1}.contains(intervalOf(linearFormOf(count))))
    return;
  ImplicitLocOpBuilder builder(op->getLoc(), op);
  Value mask = arith::ConstantOp::create(
      builder, builder.getIntegerAttr(type, width - 1));
  op->setOperand(1, arith::AndIOp::create(builder, count, mask));
}

/// MLIR takes a remainder, unlike a quotient, to be safe to move.
static void guardRemainder(Operation *op) {
  Value divisor = op->getOperand(1);
  if (!intervalOf(linearFormOf(divisor)).contains({0, 0}))
    return;
  ImplicitLocOpBuilder builder(op->getLoc(), op);
  Value one = arith::ConstantOp::create(
      builder, builder.getIntegerAttr(divisor.getType(), 1));
  op->setOperand(1, arith::MaxUIOp::create(builder, divisor, one));
}

namespace {
struct GuardUndefined : stencil::impl::GuardUndefinedPassBase<GuardUndefined> {
  void runOnOperation() override {
    getOperation().walk([](Operation *op) {
      if (isa<arith::FPToSIOp, arith::FPToUIOp>(op))
        guardConversion(op);
      else if (isa<arith::ShLIOp, arith::ShRSIOp, arith::ShRUIOp>(op))
        guardShift(op);
      else if (isa<arith::RemSIOp, arith::RemUIOp>(op))
        guardRemainder(op);
    });
  }
};
} // namespace
