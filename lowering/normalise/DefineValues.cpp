#include "lowering/analysis/Aliases.h"
#include "lowering/analysis/Dependence.h"
#include "lowering/normalise/NormalisePasses.h"
#include "lowering/normalise/Rewrites.h"

#include "mlir/Dialect/MemRef/IR/MemRef.h"

namespace stencil {
#define GEN_PASS_DEF_DEFINEVALUES
#include "lowering/normalise/NormalisePasses.h.inc"
} // namespace stencil

using namespace mlir;
using namespace stencil;

/// A buffer of the same type that the undefined `buffer` meets in some value.
static Value standIn(Value buffer, func::FuncOp kernel) {
  SmallVector<Value> candidates;
  for (Access access : accessesIn(kernel))
    if (shareRoot(access.buffer(), buffer))
      candidates.append(rootsOf(access.buffer()));
  for (Value result : kernel.front().getTerminator()->getOperands())
    if (shareRoot(result, buffer))
      candidates.append(rootsOf(result));
  auto type = cast<MemRefType>(buffer.getType());
  auto builder = OpBuilder::atBlockBegin(&kernel.front());
  for (Value candidate : candidates) {
    Operation *op = candidate.getDefiningOp();
    if (op && (op->getBlock() != &kernel.front() || op->getNumOperands() ||
               isa<ub::PoisonOp>(op)))
      continue;
    if (op) {
      op->moveBefore(&kernel.front().front());
      builder.setInsertionPointAfter(op);
    }
    return builder.createOrFold<memref::CastOp>(buffer.getLoc(), type,
                                                candidate);
  }
  return nullptr;
}

namespace {
struct DefineValuesPass : stencil::impl::DefineValuesBase<DefineValuesPass> {
  void runOnOperation() override {
    defineNumbers(getOperation());
    SmallVector<ub::PoisonOp> undefined;
    getOperation().walk([&](ub::PoisonOp op) { undefined.push_back(op); });
    for (ub::PoisonOp op : undefined)
      if (failed(defineBuffer(op)))
        return signalPassFailure();
  }

  /// Each use gets its own stand-in, since unrelated pointers share one op.
  LogicalResult defineBuffer(ub::PoisonOp op) {
    while (!op->use_empty()) {
      OpOperand &use = *op->use_begin();
      Operation *own = OpBuilder(op).clone(*op);
      use.set(own->getResult(0));
      Value buffer = standIn(own->getResult(0), getOperation());
      if (!buffer) {
        InFlightDiagnostic error = emitError(
            use.getOwner()->getLoc(), "a pointer may be used before it is set");
        error.attachNote() << "initialise the pointer where it is declared";
        return error;
      }
      use.set(buffer);
      own->erase();
    }
    op.erase();
    return success();
  }
};
} // namespace
