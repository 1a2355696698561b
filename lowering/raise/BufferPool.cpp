#include "lowering/raise/BufferPool.h"

#include "dialects/stencil/Levels.h"

#include "mlir/Dialect/MemRef/IR/MemRef.h"

using namespace mlir;
using namespace stencil;

Value BufferPool::take(Operation *user, MemRefType type, const Twine &name) {
  auto *match = llvm::find_if(
      idle, [&](Value buffer) { return buffer.getType() == type; });
  if (match == idle.end())
    return taken.emplace_back(createTemporary(user, type, name));
  taken.push_back(*match);
  idle.erase(match);
  return taken.back();
}

PartialCopy::PartialCopy(BufferPool &pool, Operation *user, Value source,
                         ArrayRef<Interval> ranges, ArrayRef<int64_t> axes,
                         ArrayRef<int64_t> origin, ArrayRef<int64_t> scale) {
  SmallVector<int64_t> shape, ownOrigin;
  for (Interval range : ranges) {
    shape.push_back(range.size());
    firstIndices.push_back(range.min);
  }
  for (auto [axis, start] : llvm::zip(axes, origin))
    ownOrigin.push_back(axis == kReplicated ? 0 : start + ranges[axis].min);
  auto whole = cast<MemRefType>(source.getType());
  Extents level = scaleOf(whole);
  llvm::copy(scale, level.begin());
  array = pool.take(
      user,
      withScale(typeOnGrid(whole.getElementType(), shape, axes, ownOrigin),
                level),
      arrayNameOf(source) + "_copy");
}

void PartialCopy::fill(OpBuilder &builder, Location loc,
                       ArrayRef<Interval> part,
                       function_ref<Value(SmallVector<Value>)> element,
                       function_ref<Value(ValueRange)> when,
                       ArrayRef<Value> pinned) const {
  GridAttr grid = gridOf(cast<MemRefType>(array.getType()));
  SmallVector<int64_t> lower(kGridRank, SweepOp::kEverywhere), upper(lower);
  for (auto [dim, axis] : llvm::enumerate(grid.getAxes()))
    if (axis != kReplicated) {
      lower[dim] = grid.getOrigin()[dim] + part[axis].min - firstIndices[axis];
      upper[dim] = lower[dim] + part[axis].size();
    }

  auto sweep = SweepOp::create(builder, loc, lower, upper);
  setScale(sweep, scaleOf(cast<MemRefType>(array.getType())));
  OpBuilder::InsertionGuard restore(builder);
  builder.setInsertionPointToStart(sweep.getBody());
  SmallVector<Value> indices(pinned);
  indices.resize(part.size());
  for (auto [dim, axis] : llvm::enumerate(grid.getAxes()))
    if (axis != kReplicated)
      indices[axis] = (LinearForm::atom(sweep.getCoordinate(dim)) - lower[dim] +
                       part[axis].min)
                          .build(builder, loc);
  if (when)
    enterGuard(builder, loc, when(indices));
  SmallVector<Interval> loops;
  for (auto [index, range] : llvm::zip(indices, part))
    loops.push_back(index ? Interval{0, 0} : range);
  buildLoops(builder, loc, loops, [&](ValueRange counters) {
    SmallVector<Value> own;
    for (auto [index, counter, first] :
         llvm::zip(indices, counters, firstIndices)) {
      index = index ? index : counter;
      own.push_back((linearFormOf(index) - first).build(builder, loc));
    }
    memref::StoreOp::create(builder, loc, element(indices), array, own);
  });
}

void PartialCopy::redirect(Access load, const Window &window) const {
  OpBuilder builder(load.operation());
  for (auto [axis, first] : llvm::enumerate(firstIndices)) {
    LinearForm index =
        window.fixed[axis] ? 0 : linearFormOf(load.indices()[axis]);
    if (window.fixed[axis] || first != 0)
      load.setIndex(axis, (index - first).build(builder, load->getLoc()));
  }
  load.bufferOperand().set(array);
}

void stencil::takeSnapshot(ArrayRef<Access> loads, Operation *root,
                           BufferPool &pool) {
  Value source = loads.front().buffer();
  GridAttr grid = gridOf(loads.front().type());
  Location loc = loads.front()->getLoc();
  Window window(loads, root);
  if (window.isEmpty())
    return;
  PartialCopy buffer(pool, root, source, window.ranges, grid.getAxes(),
                     grid.getOrigin());
  OpBuilder builder(root);
  buffer.fill(builder, loc, window.ranges, [&](ValueRange at) -> Value {
    return memref::LoadOp::create(builder, loc, source,
                                  window.indicesAt(builder, loc, at));
  });
  for (Access load : loads)
    buffer.redirect(load, window);
}
