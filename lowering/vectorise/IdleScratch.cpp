#include "lowering/vectorise/IdleScratch.h"

#include "lowering/model/MemoryUse.h"

#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/IR/TypeUtilities.h"

using namespace mlir;
using namespace stencil;

/// Whether `view` is used in `here` or after it, which is in its buffer's
/// block.
static bool isUsedFrom(Value view, Operation *here) {
  return llvm::any_of(view.getUsers(), [&](Operation *user) {
    return !here->getBlock()->findAncestorOpInBlock(*user)->isBeforeInBlock(
               here) ||
           llvm::any_of(user->getResults(), [&](Value result) {
             return isa<MemRefType>(result.getType()) &&
                    isUsedFrom(result, here);
           });
  });
}

int64_t stencil::idleScratchAt(Operation *op) {
  ScratchPlan plan = planScratch(op->getParentOfType<func::FuncOp>());
  Type floats = Float32Type::get(op->getContext());
  int64_t elements = plan.arenas.lookup(floats);
  for (Value buffer : llvm::make_first_range(plan.offsets)) {
    Operation *here = buffer.getParentBlock()->findAncestorOpInBlock(*op);
    if (getElementTypeOrSelf(buffer) == floats && here &&
        !here->isBeforeInBlock(buffer.getDefiningOp()) &&
        isUsedFrom(buffer, here))
      elements -= paddedSizeOf(cast<MemRefType>(buffer.getType()));
  }
  // A quarter is allowed for the gaps between the buffers that are in use.
  return bytesOf(floats, std::max<int64_t>(elements, 0) * 3 / 4);
}
