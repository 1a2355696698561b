#include "tools/driver/HostTables.h"

#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "llvm/Support/FormatVariadic.h"

using namespace mlir;

namespace stencil {

bool isKernelArgument(Value value) {
  return isa<BlockArgument>(value) &&
         isa<func::FuncOp>(value.getParentBlock()->getParentOp());
}

bool isOnlyLoaded(Value buffer) {
  return llvm::all_of(buffer.getUsers(), [](Operation *user) {
    return isa<memref::CastOp>(user) ? isOnlyLoaded(user->getResult(0))
                                     : isa<memref::LoadOp>(user);
  });
}

bool isSteadyTable(BlockArgument table) {
  auto type = cast<MemRefType>(table.getType());
  return type.getRank() == 1 &&
         llvm::all_of(table.getOwner()->getArguments(), [&](Value other) {
           auto array = dyn_cast<MemRefType>(other.getType());
           return !array || array.getElementType() != type.getElementType() ||
                  isOnlyLoaded(other) ||
                  (other != table && array.hasStaticShape() &&
                   type.hasStaticShape());
         });
}

std::string hostTextOf(const LinearForm &form, const Captures &captures) {
  std::string text = llvm::formatv("{0}LL", form.constant);
  for (auto [atom, coefficient] : form.terms)
    text += llvm::formatv(
        " + {0}LL * (long long)({1})", coefficient,
        captures.arguments[cast<BlockArgument>(atom).getArgNumber()]
            .expression);
  return text;
}

} // namespace stencil
