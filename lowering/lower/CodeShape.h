// What is left of lowered code when its arrays, bounds and scalars are taken
// out. Code of one shape can be one function.
#ifndef STENCIL_LOWERING_LOWER_CODESHAPE_H
#define STENCIL_LOWERING_LOWER_CODESHAPE_H

#include "mlir/IR/Operation.h"

#include <map>

namespace stencil {

/// Numbers what a function can make for itself, such as constants, a sweep's
/// bounds and the address of a global. Equal values have equal numbers.
class KnownValues {
public:
  /// 0 for any other value.
  unsigned numberOf(mlir::Value value);
  bool contains(mlir::Operation *op) {
    return op->getNumResults() == 1 && numberOf(op->getResult(0));
  }

private:
  llvm::DenseMap<mlir::Value, unsigned> numbers;
  std::map<std::vector<uintptr_t>, unsigned> forms;
};

/// The ops of `block` that have an effect, and those that use their results, in
/// order. Arithmetic that only one of them needs is part of it, and is moved to
/// stand just before it.
llvm::SmallVector<mlir::Operation *> statementsOf(mlir::Block &block,
                                                  KnownValues &known);

struct CodeShape {
  /// Of consecutive statements.
  CodeShape(llvm::ArrayRef<mlir::Operation *> statements, KnownValues &known);

  /// Equal for code that differs only in its holes.
  std::vector<uintptr_t> form;
  /// The statements and their arithmetic, in order.
  llvm::SmallVector<mlir::Operation *> ops;
  /// The operands that are known values or come from elsewhere.
  llvm::SmallVector<mlir::OpOperand *> holes;
  /// False if it cuts the kernel into tasks, or gives more than scalars.
  bool canBeCalled = true;
};

} // namespace stencil

#endif // STENCIL_LOWERING_LOWER_CODESHAPE_H
