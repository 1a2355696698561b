#include "lowering/lower/NumberCalls.h"

#include "dialects/csl/library/Numbers.h"
#include "lowering/analysis/FloatPredicates.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Arith/Utils/Utils.h"
#include "mlir/Dialect/Math/IR/Math.h"
#include "llvm/ADT/TypeSwitch.h"

using namespace mlir;
using namespace stencil;
using namespace csl::library;

namespace {
class NumberCaller {
public:
  explicit NumberCaller(Operation *op)
      : op(op), builder(op->getLoc(), op), type(op->getResult(0).getType()),
        x(op->getOperand(0)), y(op->getOperands().back()) {}

  Value ofDoubles();
  Value ofFloats();

private:
  Value call(const csl::Routine &routine, ValueRange arguments) {
    return csl::CallOp::create(builder, builder.getLoc(), routine, arguments)
        ->getResult(0);
  }
  Value integer(int64_t value, unsigned width) {
    return arith::ConstantIntOp::create(builder, value, width);
  }
  Value convert(Value value, Type to, bool isUnsigned = false) {
    return convertScalarToDtype(builder, builder.getLoc(), value, to,
                                isUnsigned);
  }
  Value compare(arith::CmpFPredicate predicate);
  Value toFloat(std::optional<arith::RoundingMode> mode);

  Operation *op;
  ImplicitLocOpBuilder builder;
  Type type;
  Value x, y;
};
} // namespace

Value NumberCaller::compare(arith::CmpFPredicate predicate) {
  using enum arith::CmpFPredicate;
  auto either = [&](arith::CmpFPredicate first, arith::CmpFPredicate second) {
    Value holds = compare(first);
    return arith::OrIOp::create(builder, holds, compare(second));
  };
  switch (predicate) {
  case AlwaysFalse:
    return integer(0, 1);
  case OEQ:
    return call(kEqual, {x, y});
  case OLT:
    return call(kLess, {x, y});
  case OLE:
    return call(kLessEqual, {x, y});
  case OGT:
    return call(kLess, {y, x});
  case OGE:
    return call(kLessEqual, {y, x});
  case ONE:
    return either(OLT, OGT);
  case ORD:
    return either(OLE, OGT);
  default:
    Value opposite = compare(oppositeOf(predicate));
    return arith::XOrIOp::create(builder, opposite, integer(1, 1));
  }
}

Value NumberCaller::toFloat(std::optional<arith::RoundingMode> mode) {
  int64_t towards = mode == arith::RoundingMode::upward     ? 1
                    : mode == arith::RoundingMode::downward ? -1
                                                            : 0;
  return convert(call(kToF32, {x, integer(towards, 16)}), type);
}

Value NumberCaller::ofDoubles() {
  using namespace arith;
  auto by = [&](const csl::Routine &routine) {
    return [&](auto) { return call(routine, op->getOperands()); };
  };
  return TypeSwitch<Operation *, Value>(op)
      .Case<AddFOp>(by(kAdd))
      .Case<MulFOp>(by(kMultiply))
      .Case<DivFOp>(by(kDivide))
      .Case<RemFOp>(by(kRemainder))
      .Case<NegFOp>(by(kNegate))
      .Case<math::AbsFOp>(by(kAbs))
      .Case<math::CopySignOp>(by(kCopySign))
      .Case<math::SqrtOp>(by(kSqrt))
      .Case<math::FloorOp>(by(kFloor))
      .Case([&](SubFOp) { return call(kAdd, {x, call(kNegate, y)}); })
      .Case([&](math::CeilOp) {
        return call(kNegate, call(kFloor, call(kNegate, x)));
      })
      .Case([&](CmpFOp test) { return compare(test.getPredicate()); })
      .Case([&](ExtFOp) {
        return call(kFromF32, convert(x, builder.getF32Type()));
      })
      .Case([&](TruncFOp cast) { return toFloat(cast.getRoundingmode()); })
      .Case<SIToFPOp, UIToFPOp>([&](auto) {
        bool isUnsigned = isa<UIToFPOp>(op);
        return call(kFromInteger, {convert(x, builder.getI32Type(), isUnsigned),
                                   integer(isUnsigned, 1)});
      })
      .Case<FPToSIOp, FPToUIOp>(
          [&](auto) { return convert(call(kToInteger, x), type); })
      .Default(nullptr);
}

Value NumberCaller::ofFloats() {
  const csl::Routine *routine =
      TypeSwitch<Operation *, const csl::Routine *>(op)
          .Case([](math::SinOp) { return &kSin; })
          .Case([](math::CosOp) { return &kCos; })
          .Case([](math::PowFOp) { return &kPow; })
          .Case([](math::Log2Op) { return &kLog2; })
          .Case([](math::Log10Op) { return &kLog10; })
          .Case([](math::CbrtOp) { return &kCbrt; })
          .Case([](arith::RemFOp) { return &kFmod; })
          .Case([](math::FmaOp) { return &kFusedF32; })
          .Default(nullptr);
  if (!routine)
    return nullptr;
  auto singles = llvm::map_to_vector(op->getOperands(), [&](Value operand) {
    return convert(operand, builder.getF32Type());
  });
  return convert(call(*routine, singles), type);
}

Value stencil::buildNumberCalls(Operation *op) {
  if (op->getNumOperands() == 0 || op->getNumResults() != 1)
    return nullptr;
  NumberCaller caller(op);
  return op->getOperand(0).getType().isF64() ||
                 op->getResult(0).getType().isF64()
             ? caller.ofDoubles()
             : caller.ofFloats();
}
