#include "lowering/analysis/Dependence.h"
#include "lowering/analysis/LinalgTiles.h"
#include "lowering/analysis/View.h"
#include "lowering/vectorise/VectorisePasses.h"

namespace stencil {
#define GEN_PASS_DEF_COMPOSEVIEWSPASS
#include "lowering/vectorise/VectorisePasses.h.inc"
} // namespace stencil

using namespace mlir;
using namespace stencil;

namespace {
struct ComposeViews : stencil::impl::ComposeViewsPassBase<ComposeViews> {
  void runOnOperation() override {
    composeViews(getOperation());
    rows.clear();
    for (Access access : accessesIn(getOperation()))
      if (access.buffer().getDefiningOp<memref::ReinterpretCastOp>())
        addressBuffer(access);
    eraseUnusedViews(getOperation());
  }

private:
  Value rowOf(Value buffer);
  void addressBuffer(Access access);

  DenseMap<Value, Value> rows;
};
} // namespace

/// All of `buffer`, in the order of memory.
Value ComposeViews::rowOf(Value buffer) {
  auto type = cast<MemRefType>(buffer.getType());
  if (type.getRank() <= 1 && type.getLayout().isIdentity())
    return buffer;
  Value &row = rows[buffer];
  if (!row) {
    OpBuilder builder(&getContext());
    builder.setInsertionPointAfterValue(buffer);
    row = View{buffer, 0, {builder.getIndexAttr(type.getNumElements())}, {1}}
              .build(builder, buffer.getLoc());
  }
  return row;
}

void ComposeViews::addressBuffer(Access access) {
  View view = View::of(access.buffer());
  if (!cast<MemRefType>(view.base.getType()).hasStaticShape())
    return;
  LinearForm address = view.offset;
  for (auto [index, stride] : llvm::zip_equal(access.indices(), view.strides))
    address += linearFormOf(index) * stride;

  OpBuilder builder(access.operation());
  Value row = rowOf(view.base);
  SmallVector<Value> operands(
      access->getOperands().take_front(access.isStore()));
  operands.push_back(row);
  if (cast<MemRefType>(row.getType()).getRank() == 1)
    operands.push_back(address.build(builder, access->getLoc()));
  access->setOperands(operands);
}
