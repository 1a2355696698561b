#include "frontend/host/DeadCode.h"

#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/IR/Iterators.h"

using namespace mlir;

namespace stencil::frontend {

/// The alloca that `op` stores to, if it is such a store.
static Value allocationSetBy(Operation *op) {
  auto store = dyn_cast<memref::StoreOp>(op);
  return store && store.getMemRef().getDefiningOp<memref::AllocaOp>()
             ? store.getMemRef()
             : Value();
}

/// The allocas whose contents are used, other than by copying them to an alloca
/// that is itself not needed.
static llvm::SetVector<Value> neededAllocations(func::FuncOp kernel) {
  llvm::SetVector<Value> needed;
  llvm::DenseMap<Value, SmallVector<Value>> copiedFrom;
  kernel.walk([&](memref::AllocaOp allocation) {
    for (OpOperand &use : allocation->getUses()) {
      Operation *user = use.getOwner();
      if (!isa<memref::LoadOp>(user)) {
        if (!isa<memref::StoreOp>(user) || use.getOperandNumber() == 0)
          needed.insert(allocation);
        continue;
      }
      for (Operation *consumer : user->getUsers())
        if (Value target = allocationSetBy(consumer))
          copiedFrom[target].push_back(allocation);
        else
          needed.insert(allocation);
    }
  });
  for (size_t i = 0; i < needed.size(); ++i)
    needed.insert_range(copiedFrom.lookup(needed[i]));
  return needed;
}

void removeDeadCode(func::FuncOp kernel) {
  for (bool changed = true; std::exchange(changed, false);) {
    llvm::SetVector<Value> needed = neededAllocations(kernel);
    kernel.walk<WalkOrder::PostOrder, ReverseIterator>([&](Operation *op) {
      Value target = allocationSetBy(op);
      // A loop that may never end stays, though it does nothing.
      if (target ? !needed.contains(target)
                 : op->use_empty() && !isa<scf::WhileOp>(op) &&
                       isOpTriviallyDead(op)) {
        op->erase();
        changed = true;
      }
    });
  }
}

} // namespace stencil::frontend
