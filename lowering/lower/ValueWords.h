// What a value would best be called, before it is made a free identifier.
#ifndef STENCIL_LOWERING_LOWER_VALUEWORDS_H
#define STENCIL_LOWERING_LOWER_VALUEWORDS_H

#include "mlir/Dialect/SCF/IR/SCF.h"

#include <string>

namespace stencil {

/// Whether `op` is printed as an expression, and not as a statement.
bool isExpression(mlir::Operation *op);

/// For an expression that the source has no name for.
std::string wordFor(mlir::Operation *op);
/// For what a loop carries, a branch gives or a function takes.
llvm::StringRef nameOfVariable(mlir::Value value);
llvm::StringRef nameOfCounter(mlir::scf::ForOp loop);

} // namespace stencil

#endif // STENCIL_LOWERING_LOWER_VALUEWORDS_H
