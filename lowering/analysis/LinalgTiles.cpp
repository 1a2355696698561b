#include "lowering/analysis/LinalgTiles.h"

#include "lowering/analysis/View.h"

#include "mlir/Dialect/Affine/IR/AffineOps.h"
#include "mlir/Dialect/Affine/Utils.h"
#include "mlir/Dialect/Arith/Utils/Utils.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/IR/Iterators.h"
#include "mlir/Interfaces/TilingInterface.h"

using namespace mlir;
using namespace stencil;

SmallVector<OpFoldResult> stencil::sizesOf(linalg::LinalgOp op) {
  return llvm::map_to_vector(llvm::seq(op.getNumLoops()), [&](unsigned dim) {
    Value operand;
    unsigned axis = 0;
    (void)op.mapIterationSpaceDimToOperandDim(dim, operand, axis);
    return View::of(operand).sizes[axis];
  });
}

linalg::LinalgOp stencil::tileAt(OpBuilder &builder, linalg::LinalgOp op,
                                 unsigned dim, OpFoldResult offset,
                                 OpFoldResult size) {
  SmallVector<OpFoldResult> sizes = sizesOf(op);
  SmallVector<OpFoldResult> offsets(sizes.size(), builder.getIndexAttr(0));
  offsets[dim] = offset;
  sizes[dim] = size;
  Operation *tile = cast<TilingInterface>(op.getOperation())
                        .getTiledImplementation(builder, offsets, sizes)
                        ->tiledOps.front();
  expandIndices(tile->getParentOp());
  return cast<linalg::LinalgOp>(tile);
}

void stencil::composeViews(Operation *root) {
  root->walk([](memref::SubViewOp part) {
    OpBuilder builder(part);
    part->replaceAllUsesWith(
        ValueRange(View::of(part).build(builder, part.getLoc())));
    part.erase();
  });
}

void stencil::eraseUnusedViews(Operation *root) {
  root->walk<WalkOrder::PostOrder, ReverseIterator>([](Operation *op) {
    if (op->getNumRegions() == 0 && isOpTriviallyDead(op))
      op->erase();
  });
}

void stencil::expandIndices(Operation *root) {
  root->walk([](memref::DimOp dim) {
    if (!dim.getSource().getDefiningOp<memref::ReinterpretCastOp>())
      return;
    OpBuilder builder(dim);
    OpFoldResult size =
        View::of(dim.getSource()).sizes[*dim.getConstantIndex()];
    dim.replaceAllUsesWith(
        getValueOrCreateConstantIndexOp(builder, dim.getLoc(), size));
    dim.erase();
  });
  root->walk([](affine::AffineApplyOp index) {
    OpBuilder builder(index);
    if (!index->use_empty())
      index->replaceAllUsesWith(*affine::expandAffineMap(
          builder, index.getLoc(), index.getMap(), index.getMapOperands()));
    index.erase();
  });
}
