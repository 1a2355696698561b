#include "lowering/vectorise/Strips.h"

#include "lowering/analysis/Interval.h"
#include "lowering/model/MemoryUse.h"

#include "mlir/Dialect/Arith/Utils/Utils.h"

using namespace mlir;
using namespace stencil;

void stencil::unlessEmpty(OpBuilder &builder, Location loc, OpFoldResult count,
                          function_ref<void()> body) {
  Interval range = intervalOf(formOf(count));
  if (range.max <= 0)
    return;
  if (range.min > 0)
    return body();
  Value any = arith::CmpIOp::create(
      builder, loc, arith::CmpIPredicate::sgt, cast<Value>(count),
      arith::ConstantIndexOp::create(builder, loc, 0));
  auto guard = scf::IfOp::create(builder, loc, any, /*withElseRegion=*/false);
  OpBuilder::InsertionGuard restore(builder);
  builder.setInsertionPointToStart(guard.thenBlock());
  body();
}

void stencil::forEachStrip(
    OpBuilder &builder, const LaneDimension &dimension, int64_t width,
    function_ref<void(const LinearForm &, OpFoldResult)> body) {
  Location loc = dimension.loc;
  auto index = [&](int64_t value) -> Value {
    return arith::ConstantIndexOp::create(builder, loc, value);
  };
  Value count = getValueOrCreateConstantIndexOp(builder, loc, dimension.size);
  Value full = index(width), zero = index(0), one = index(1);
  Value strips = builder.createOrFold<arith::DivSIOp>(loc, count, full);
  auto loop = scf::ForOp::create(builder, loc, zero, strips, one);
  builder.setInsertionPointToStart(loop.getBody());
  body(LinearForm::atom(loop.getInductionVar()) * width,
       builder.getIndexAttr(width));
  builder.setInsertionPointAfter(loop);
  OpFoldResult rest =
      getAsOpFoldResult(builder.createOrFold<arith::RemSIOp>(loc, count, full));
  unlessEmpty(builder, loc, rest,
              [&] { body(linearFormOf(strips) * width, rest); });
}

/// Opens a loop over all the strips, and gives the first lane of each.
static LinearForm enterStrips(OpBuilder &builder,
                              const LaneDimension &dimension, int64_t width) {
  Location loc = dimension.loc;
  auto build = [&](const LinearForm &form) { return form.build(builder, loc); };
  Value full = build(width), zero = build(0), one = build(1);
  Value strips = builder.createOrFold<arith::DivSIOp>(
      loc, build(formOf(dimension.size) + (width - 1)), full);
  auto loop = scf::ForOp::create(builder, loc, zero, strips, one);
  builder.setInsertionPointToStart(loop.getBody());
  return LinearForm::atom(loop.getInductionVar()) * width;
}

static Value smallerOf(OpBuilder &builder, Location loc,
                       const LinearForm &first, const LinearForm &second) {
  Value left = first.build(builder, loc);
  return builder.createOrFold<arith::MinSIOp>(loc, left,
                                              second.build(builder, loc));
}

void stencil::forEachOverlappingStrip(
    OpBuilder &builder, const LaneDimension &dimension, int64_t width,
    function_ref<void(const LinearForm &, OpFoldResult)> body) {
  OpBuilder::InsertionGuard restore(builder);
  LinearForm count = formOf(dimension.size);
  Value size = smallerOf(builder, dimension.loc, count, width);
  LinearForm first = enterStrips(builder, dimension, width);
  body(linearFormOf(smallerOf(builder, dimension.loc, first,
                              count - linearFormOf(size))),
       getAsOpFoldResult(size));
}

void stencil::forEachRaggedStrip(
    OpBuilder &builder, const LaneDimension &dimension, int64_t width,
    function_ref<void(const LinearForm &, OpFoldResult)> body) {
  OpBuilder::InsertionGuard restore(builder);
  LinearForm first = enterStrips(builder, dimension, width);
  body(first, smallerOf(builder, dimension.loc, formOf(dimension.size) - first,
                        width));
}

int64_t stencil::narrowerDivisor(int64_t count, int64_t width, int64_t bytes,
                                 int64_t room) {
  int64_t most = std::min(width - 1, width * room / bytes);
  while (most > 1 && count % most)
    --most;
  return most > 1 ? most : 0;
}

int64_t stencil::narrowerWidth(int64_t count, int64_t width, int64_t bytes,
                               int64_t room) {
  int64_t most = std::min(width - 1, width * room / bytes);
  if (most < 2)
    return 0;
  // Nearly equal strips, which all start in the same bank.
  int64_t unit = most < kBankWords ? 1 : kBankWords;
  int64_t strips = llvm::divideCeil(count, llvm::alignDown(most, unit));
  return llvm::alignTo(llvm::divideCeil(count, strips), unit);
}
