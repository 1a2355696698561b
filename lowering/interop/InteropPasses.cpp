#include "lowering/interop/InteropPasses.h"

#include "dialects/stencil/Stencil.h"

#include "mlir/Dialect/LLVMIR/LLVMDialect.h"

using namespace mlir;
using namespace stencil;

void stencil::registerInteropDialects(DialectRegistry &registry) {
  // Devito stores its timings through an LLVM pointer.
  registry.insert<LLVM::LLVMDialect>();
}

bool stencil::usesFields(ModuleOp module) {
  return llvm::any_of(module.getOps<func::FuncOp>(), [](func::FuncOp function) {
    return llvm::any_of(function.getArgumentTypes(), llvm::IsaPred<FieldType>);
  });
}
