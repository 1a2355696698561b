// Runs parts of the pipeline, and serves `--print-after`.
#ifndef STENCIL_LOWERING_PASSRUNNER_H
#define STENCIL_LOWERING_PASSRUNNER_H

#include "lowering/model/Options.h"

#include "mlir/IR/BuiltinOps.h"
#include "mlir/Pass/PassManager.h"
#include "llvm/ADT/SetVector.h"

namespace stencil {

class PassRunner {
public:
  /// Adds some passes to the manager of a module.
  using Part = void (*)(mlir::OpPassManager &, const Options &);

  mlir::LogicalResult run(mlir::ModuleOp module, const Options &options,
                          llvm::ArrayRef<Part> parts);
  /// Says that the pass `name` has just run on `op`.
  void afterPass(llvm::StringRef name, mlir::Operation *op,
                 const Options &options);
  /// Refuses a `--print-after` that named none of the passes that ran.
  mlir::LogicalResult checkPrinted(mlir::Location loc,
                                   const Options &options) const;

private:
  llvm::SetVector<llvm::StringRef> names;
};

} // namespace stencil

#endif // STENCIL_LOWERING_PASSRUNNER_H
