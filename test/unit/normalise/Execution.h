// Runs a kernel natively, as the reference for passes that must keep its
// meaning.
#ifndef STENCIL_TEST_UNIT_NORMALISE_EXECUTION_H
#define STENCIL_TEST_UNIT_NORMALISE_EXECUTION_H

#include "mlir/IR/BuiltinOps.h"

#include <memory>
#include <vector>

namespace mlir {
class ExecutionEngine;
} // namespace mlir

namespace stencil {

/// A context with the dialects of kernels, able to run them.
std::unique_ptr<mlir::MLIRContext> createExecutionContext();

struct Outcome {
  /// An integer sign-extended, the bits of a float as a double, or an address.
  std::vector<int64_t> results;
  bool failedCheck = false;
  /// Whether an index left an axis of static size.
  bool leftBounds = false;
};

/// The one function of a module, compiled.
class Executable {
public:
  explicit Executable(mlir::ModuleOp module);
  ~Executable();

  /// Each word is the bits of a scalar, or the address of a dense array.
  Outcome run(llvm::ArrayRef<int64_t> words) const;

private:
  mlir::FunctionType type;
  std::unique_ptr<mlir::ExecutionEngine> engine;
};

} // namespace stencil

#endif // STENCIL_TEST_UNIT_NORMALISE_EXECUTION_H
