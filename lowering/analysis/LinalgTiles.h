// Tiles of linalg ops, cut by MLIR's own tiling.
#ifndef STENCIL_LOWERING_ANALYSIS_LINALGTILES_H
#define STENCIL_LOWERING_ANALYSIS_LINALGTILES_H

#include "mlir/Dialect/Linalg/IR/Linalg.h"

namespace stencil {

/// The size of each dimension of `op`, whose operands are views.
llvm::SmallVector<mlir::OpFoldResult> sizesOf(mlir::linalg::LinalgOp op);

/// A copy of `op` for `size` iterations of dimension `dim`, from `offset` on.
/// Its operands are subviews, until `composeViews`.
mlir::linalg::LinalgOp tileAt(mlir::OpBuilder &builder,
                              mlir::linalg::LinalgOp op, unsigned dim,
                              mlir::OpFoldResult offset,
                              mlir::OpFoldResult size);

/// Rewrites each subview in `root` as one view of its buffer.
void composeViews(mlir::Operation *root);

/// Erases the views in `root` that nothing uses, with their offsets.
void eraseUnusedViews(mlir::Operation *root);

/// Rewrites as `arith` the indices and sizes that linalg's transforms leave in
/// `root`.
void expandIndices(mlir::Operation *root);

} // namespace stencil

#endif // STENCIL_LOWERING_ANALYSIS_LINALGTILES_H
