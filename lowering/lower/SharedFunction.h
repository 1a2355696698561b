// Replaces pieces of code of one shape by calls of one function.
#ifndef STENCIL_LOWERING_LOWER_SHAREDFUNCTION_H
#define STENCIL_LOWERING_LOWER_SHAREDFUNCTION_H

#include "lowering/lower/CodeShape.h"

#include "mlir/Dialect/Func/IR/FuncOps.h"

namespace stencil {

class SharedFunction {
public:
  /// `copies` have one form, and no op in common.
  SharedFunction(std::vector<CodeShape> copies, KnownValues &known);

  /// An allowance for the code that `build` saves; perhaps negative.
  int64_t savedBytes() const;
  /// How many calls that adds to a launch.
  double calls() const;
  llvm::ArrayRef<CodeShape> pieces() const { return copies; }

  /// Other pieces must not be, hold or lie in these.
  void build();

private:
  /// What fills a hole in the function: a parameter plus a constant, or else
  /// the known value that all the copies have.
  struct Filling {
    std::optional<size_t> parameter;
    int64_t distance = 0;
  };

  mlir::func::FuncOp declare() const;
  void fillHoles(mlir::func::FuncOp function);
  void passResults(mlir::func::FuncOp function,
                   llvm::ArrayRef<mlir::func::CallOp> calls);

  std::vector<CodeShape> copies;
  std::vector<Filling> fillings;
  /// For each parameter, a hole that gives its argument.
  std::vector<size_t> sources;
};

} // namespace stencil

#endif // STENCIL_LOWERING_LOWER_SHAREDFUNCTION_H
