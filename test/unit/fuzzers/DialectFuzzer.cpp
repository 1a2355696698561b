// Parses and verifies its input as MLIR, and prints it again.
#include "lowering/Pipeline.h"

#include "mlir/IR/Diagnostics.h"
#include "mlir/Parser/Parser.h"

extern "C" int LLVMFuzzerTestOneInput(const char *data, size_t size) {
  mlir::DialectRegistry registry;
  stencil::registerDialects(registry);
  mlir::MLIRContext context(registry, mlir::MLIRContext::Threading::DISABLED);
  context.getDiagEngine().registerHandler([](mlir::Diagnostic &) {});
  // The lexer needs the zero that ends a string.
  std::string text(data, size);
  if (auto module = mlir::parseSourceString<mlir::ModuleOp>(text, &context))
    module->print(llvm::nulls());
  return 0;
}
