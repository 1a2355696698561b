// Which ops touch a buffer, and which buffers trade places.
#ifndef STENCIL_LOWERING_ANALYSIS_BUFFERUSES_H
#define STENCIL_LOWERING_ANALYSIS_BUFFERUSES_H

#include "mlir/Dialect/Func/IR/FuncOps.h"

namespace stencil {

/// The buffers that `op`, or any op in it, stores to. Filling a halo does not
/// count: it changes no point that the PE owns.
llvm::SmallVector<mlir::Value> buffersWrittenIn(mlir::Operation *op);

/// Whether `op` may store to `buffer`, as both are at that moment.
bool mayWrite(mlir::Operation *op, mlir::Value buffer);

/// Every memref value of `function` that is not a view, in the text's order.
llvm::SmallVector<mlir::Value> buffersOf(mlir::func::FuncOp function);

/// The arguments and allocations of `function`, with those that can meet in one
/// value grouped together.
llvm::SmallVector<llvm::SmallVector<mlir::Value>>
rotationGroupsOf(mlir::func::FuncOp function);

} // namespace stencil

#endif // STENCIL_LOWERING_ANALYSIS_BUFFERUSES_H
