// The arguments of a kernel that fix its sizes and strides.
#ifndef STENCIL_LOWERING_NORMALISE_SIZES_H
#define STENCIL_LOWERING_NORMALISE_SIZES_H

#include "lowering/analysis/Dependence.h"

#include "mlir/Dialect/Func/IR/FuncOps.h"

namespace stencil {

/// The numbers of the integer arguments of an imported kernel that sizes and
/// strides depend on, ascending. The kernel must be in a module.
llvm::SmallVector<unsigned> sizeArguments(mlir::func::FuncOp kernel);

/// Replaces the uses of an integer argument by a constant. The argument stays.
void bindArgument(mlir::func::FuncOp kernel, unsigned argument, int64_t value);

/// The elements that every array behind `buffer` is declared to have, if any
/// is declared with a size.
std::optional<int64_t> declaredSizeOf(mlir::Value buffer);

/// The arguments that decide how far `indices` reach at `access`.
llvm::SmallVector<mlir::BlockArgument>
limitingArguments(Access access, mlir::ValueRange indices);

/// Reports that `what` depends on `arguments`, and how to fix them.
mlir::LogicalResult
refuseUnfixed(mlir::Location loc, const llvm::Twine &what,
              llvm::ArrayRef<mlir::BlockArgument> arguments);

} // namespace stencil

#endif // STENCIL_LOWERING_NORMALISE_SIZES_H
