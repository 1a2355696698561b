#include "lowering/analysis/Quotient.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Utils/StaticValueUtils.h"

using namespace mlir;
using namespace stencil;

std::optional<Quotient> Quotient::of(Value value) {
  using namespace arith;
  Operation *op = value.getDefiningOp();
  if (!isa_and_nonnull<DivSIOp, DivUIOp, FloorDivSIOp, ShRSIOp, ShRUIOp,
                       RemSIOp, RemUIOp, AndIOp>(op) ||
      value.getType().isInteger(1))
    return std::nullopt;
  int64_t divisor = getConstantIntValue(op->getOperand(1)).value_or(0);
  if (isa<ShRSIOp, ShRUIOp>(op))
    divisor = divisor >= 0 && divisor < 31 ? int64_t(1) << divisor : 0;
  else if (isa<AndIOp>(op))
    divisor = divisor > 0 && llvm::isMask_64(divisor) ? divisor + 1 : 0;
  if (divisor < 2)
    return std::nullopt;
  return Quotient{linearFormOf(op->getOperand(0), op), divisor,
                  isa<RemSIOp, RemUIOp, AndIOp>(op)};
}
