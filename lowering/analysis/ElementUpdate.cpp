#include "lowering/analysis/ElementUpdate.h"

#include "lowering/analysis/Aliases.h"

#include "mlir/IR/IRMapping.h"

using namespace mlir;
using namespace stencil;

/// A load of the same element, earlier in the block, that is still up to date.
static Operation *loadBefore(Access store) {
  auto isSame = [](Value left, Value right) {
    return linearFormOf(left) == linearFormOf(right);
  };
  for (Operation *op = store->getPrevNode(); op; op = op->getPrevNode()) {
    Access access(op);
    bool mayChange =
        access ? access.isStore() && shareRoot(access.buffer(), store.buffer())
               : !wouldOpBeTriviallyDead(op);
    if (mayChange)
      break;
    if (access && access.buffer() == store.buffer() &&
        llvm::equal(access.indices(), store.indices(), isSame))
      return op;
  }
  return nullptr;
}

ElementUpdate::ElementUpdate(Access last) {
  llvm::SetVector<Operation *> chain;
  if (Operation *load = last.isStore() ? loadBefore(last) : nullptr) {
    chain.insert(load);
    for (Operation *op = load; op != last.operation(); op = op->getNextNode())
      if (op->getNumRegions() == 0 && isMemoryEffectFree(op) &&
          llvm::any_of(op->getOperands(), [&](Value operand) {
            return chain.contains(operand.getDefiningOp());
          }))
        chain.insert(op);
  }
  if (last.isStore() && chain.contains(last->getOperand(0).getDefiningOp()))
    steps = chain.takeVector();
  steps.push_back(last.operation());
}

Access ElementUpdate::copy(OpBuilder &builder,
                           function_ref<void(Access)> readdress) const {
  IRMapping mapping;
  Access access;
  for (Operation *op : steps)
    if ((access = Access(builder.clone(*op, mapping))))
      readdress(access);
  return access;
}

void ElementUpdate::erase() {
  for (Operation *op : llvm::reverse(steps))
    if (op->use_empty())
      op->erase();
}
