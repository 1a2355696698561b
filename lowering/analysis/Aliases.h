// Which arrays a memref value may be, when pointers are swapped and rotated.
#ifndef STENCIL_LOWERING_ANALYSIS_ALIASES_H
#define STENCIL_LOWERING_ANALYSIS_ALIASES_H

#include "mlir/IR/Value.h"

namespace stencil {

/// The values from which `value` takes its own directly, if it is a result or
/// an argument of `scf.for`, `scf.while`, `scf.if`, `arith.select` or
/// `memref.cast`.
llvm::SmallVector<mlir::Value, 2> sourcesOf(mlir::Value value);

/// The values that `use` passes its own to, or helps to compute.
llvm::SmallVector<mlir::Value, 2> valuesFedBy(mlir::OpOperand &use);

/// The arguments and allocations that `buffer` may be, in a fixed order.
/// Distinct roots never overlap.
llvm::SmallVector<mlir::Value> rootsOf(mlir::Value buffer);

/// Whether two buffers may be one array at any two moments.
bool shareRoot(mlir::Value first, mlir::Value second);

/// Whether two buffers may be, or must be, one array in the same iteration of
/// every loop around both. The two sides of a swap never alias.
bool mayAlias(mlir::Value first, mlir::Value second);
bool mustAlias(mlir::Value first, mlir::Value second);

} // namespace stencil

#endif // STENCIL_LOWERING_ANALYSIS_ALIASES_H
