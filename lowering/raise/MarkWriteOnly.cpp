#include "lowering/analysis/WriteOnly.h"
#include "lowering/raise/RaisePasses.h"

#include "mlir/Dialect/MemRef/IR/MemRef.h"

namespace stencil {
#define GEN_PASS_DEF_MARKWRITEONLYPASS
#include "lowering/raise/RaisePasses.h.inc"
} // namespace stencil

using namespace mlir;
using namespace stencil;

static bool isStoreTo(OpOperand &use) {
  auto store = dyn_cast<memref::StoreOp>(use.getOwner());
  return store && &use == &store.getMemrefMutable();
}

namespace {
struct MarkWriteOnly : stencil::impl::MarkWriteOnlyPassBase<MarkWriteOnly> {
  void runOnOperation() override {
    func::FuncOp function = getOperation();
    for (BlockArgument array : function.getArguments()) {
      function.removeArgAttr(array.getArgNumber(), attr::kWriteOnly);
      if (!array.use_empty() && llvm::all_of(array.getUses(), isStoreTo))
        function.setArgAttr(array.getArgNumber(), attr::kWriteOnly,
                            UnitAttr::get(&getContext()));
    }
  }
};
} // namespace
