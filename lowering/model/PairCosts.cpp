#include "lowering/model/PairCosts.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Math/IR/Math.h"
#include "llvm/ADT/TypeSwitch.h"

using namespace mlir;

int64_t stencil::model::floatOpsForPair(Operation *op) {
  using namespace arith;
  if (op->getNumOperands() == 0 || !op->getOperands().back().getType().isF64())
    return 0;
  return TypeSwitch<Operation *, int64_t>(op)
      .Case<AddFOp, SubFOp>([](auto) { return 12; })
      .Case<MulFOp>([](auto) { return 20; })
      .Case<DivFOp, math::SqrtOp>([](auto) { return 48; })
      .Case<MaxNumFOp, MinNumFOp, math::CopySignOp>([](auto) { return 8; })
      .Case<CmpFOp, math::AbsFOp>([](auto) { return 4; })
      .Case<NegFOp, SelectOp>([](auto) { return 2; })
      .Default(int64_t(0));
}
