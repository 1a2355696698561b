#include "lowering/analysis/HostStatements.h"
#include "lowering/analysis/WriteOnly.h"
#include "lowering/raise/RaisePasses.h"

#include "mlir/Dialect/MemRef/IR/MemRef.h"

namespace stencil {
#define GEN_PASS_DEF_MARKWRITEONLYPASS
#include "lowering/raise/RaisePasses.h.inc"
} // namespace stencil

using namespace mlir;
using namespace stencil;

/// The host has its own copy of whatever the kernel has not stored to.
static bool needsNoValues(OpOperand &use) {
  if (auto statement = dyn_cast<HostOp>(use.getOwner()))
    return statement.getStatement() == kMovesWindow ||
           !llvm::is_contained(statement.getWrites(), use.get());
  auto store = dyn_cast<memref::StoreOp>(use.getOwner());
  return store && &use == &store.getMemrefMutable();
}

namespace {
struct MarkWriteOnly : stencil::impl::MarkWriteOnlyPassBase<MarkWriteOnly> {
  void runOnOperation() override {
    func::FuncOp function = getOperation();
    for (BlockArgument array : function.getArguments()) {
      function.removeArgAttr(array.getArgNumber(), attr::kWriteOnly);
      if (!array.use_empty() && llvm::all_of(array.getUses(), needsNoValues))
        function.setArgAttr(array.getArgNumber(), attr::kWriteOnly,
                            UnitAttr::get(&getContext()));
    }
  }
};
} // namespace
