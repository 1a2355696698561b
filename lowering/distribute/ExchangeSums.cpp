// Writes a sum of neighbours' columns as a stream or as a buffered exchange.
#include "dialects/stencil/SourceNames.h"
#include "lowering/analysis/BufferNames.h"
#include "lowering/analysis/LinalgTiles.h"
#include "lowering/analysis/VectorOps.h"
#include "lowering/distribute/BundleSums.h"

#include "mlir/Dialect/Arith/IR/Arith.h"

using namespace mlir;
using namespace stencil;
using csl_stencil::Neighbour;

/// Sets the whole of `total` to the PE's own term plus the `rows` of the
/// others.
static void buildWholeSum(const NeighbourSum &sum, Value total, Value column,
                          csl_stencil::PrefetchOp rows, OpBuilder &builder) {
  Location loc = rows.getLoc();
  if (sum.centre)
    VectorOp{VectorKind::Multiply, total, {column, sum.centre}}.build(builder,
                                                                      loc);
  else
    VectorOp{VectorKind::Move,
             total,
             {arith::ConstantOp::create(builder, loc,
                                        builder.getF32FloatAttr(-0.0f))}}
        .build(builder, loc);
  for (auto [row, neighbour] :
       llvm::enumerate(csl_stencil::neighboursOf(rows.getSwaps())))
    if (llvm::is_contained(sum.neighbours, neighbour))
      VectorOp{VectorKind::Add,
               total,
               {total, View::of(rows).at(0, row).build(builder, loc)}}
          .build(builder, loc);
}

/// Writes the sum on whole columns, as if they were prefetched, and keeps one
/// tile of each linalg op. A tile of a neighbour's column is what it has sent.
static void buildReceiveChunk(csl_stencil::ApplyOp apply,
                              const NeighbourSum &sum) {
  OpBuilder builder(apply.getContext());
  Location loc = apply.getLoc();
  SmallVector<Neighbour> swaps = csl_stencil::neighboursOf(apply.getSwaps());
  int64_t chunk = apply.getChunkSize(), size = apply.getColumnSize();
  auto floats = [&](ArrayRef<int64_t> shape) {
    return MemRefType::get(shape, builder.getF32Type());
  };
  Block *block =
      builder.createBlock(&apply.getReceiveChunk(), {},
                          {floats({std::ssize(swaps), chunk}),
                           builder.getIndexType(), sum.sum.getType()},
                          {loc, loc, loc});
  auto rows = csl_stencil::PrefetchOp::create(
      builder, loc, floats({std::ssize(swaps), size}), apply.getField(),
      apply.getSwaps(), Attribute(), IntegerAttr());
  buildWholeSum(sum, block->getArgument(2), apply.getField(), rows, builder);

  for (linalg::LinalgOp whole :
       llvm::to_vector(block->getOps<linalg::LinalgOp>())) {
    linalg::LinalgOp tile =
        tileAt(builder, whole, /*dim=*/0, block->getArgument(1),
               builder.getIndexAttr(chunk));
    for (auto [column, part] :
         llvm::zip_equal(whole->getOperands(), tile->getOpOperands())) {
      if (!isa<MemRefType>(column.getType()) || View::of(column).base != rows)
        continue;
      Neighbour neighbour = swaps[View::of(column).offset.constant / size];
      OpBuilder before(tile);
      part.set(csl_stencil::AccessOp::create(
          before, withName(loc, nameIn(loc) + suffixOf(neighbour)),
          floats(chunk), block->getArgument(0),
          IndexAttr::get(builder.getContext(), neighbour), IndexAttr()));
    }
    whole.erase();
  }
  csl_stencil::YieldOp::create(builder, loc, ValueRange());
  composeViews(apply);
  eraseUnusedViews(apply);
  if (!block->getOps<csl_stencil::PrefetchOp>().empty())
    rows.erase();
}

Block *NeighbourSum::build(int64_t chunks) const {
  if (bundleLength) {
    buildBundleSum(*this);
    return nullptr;
  }
  OpBuilder builder(sweep);
  Location loc = withName(sum.getLoc(), bufferNameOf(array));
  csl_stencil::TileAttr tile = csl_stencil::tileOf(array.getType());
  int64_t size = View::of(sum).size(0);

  View field = View::of(array);
  for (unsigned at = 0; at < field.rank(); ++at) {
    const int64_t *dim = llvm::find(tile.getGrid().getAxes(), int64_t(at));
    LinearForm index =
        dim == tile.getGrid().getAxes().end()
            ? clampedTo(field.size(at), start[at], builder, loc)
            : tile.getBefore()[dim - tile.getGrid().getAxes().begin()];
    field = field.slice(at, index, axis == at ? size : 1);
  }
  field = field.collapsed();
  // Halos that other reads need may have widened the stride past 8 bits.
  if (size > 1 && !llvm::isInt<8>(field.strides[0])) {
    Value packed =
        memref::AllocOp::create(builder, loc, cast<MemRefType>(sum.getType()));
    VectorOp{VectorKind::Move, packed, {field.build(builder, loc)}}.build(
        builder, loc);
    field = View::of(packed);
  }

  MLIRContext *context = builder.getContext();
  if (chunks == 0) {
    csl_stencil::StreamOp::create(builder, loc, field.build(builder, loc), sum,
                                  weights, centre,
                                  csl_stencil::swapsOf(context, neighbours));
    return nullptr;
  }

  // The multicast brings the adjacent PEs first. A shift is quickest when it
  // sends the row before its own, so the rest go arm by arm.
  SmallVector<Neighbour> swaps = csl_stencil::withRelays(neighbours);
  auto isAdjacent = [](Neighbour n) { return std::abs(n[0] + n[1]) == 1; };
  auto armOf = [](Neighbour n) {
    return std::pair(n[1] != 0, n[0] + n[1] > 0);
  };
  llvm::stable_sort(
      llvm::drop_begin(swaps, llvm::count_if(swaps, isAdjacent) == 4 ? 4 : 0),
      [&](Neighbour a, Neighbour b) { return armOf(a) < armOf(b); });
  Value one =
      arith::ConstantOp::create(builder, loc, builder.getF32FloatAttr(1));
  auto scales = llvm::map_to_vector(swaps, [&](Neighbour swap) {
    const Neighbour *term = llvm::find(neighbours, swap);
    return term == neighbours.end() ? one : weights[term - neighbours.begin()];
  });
  Value column = field.build(builder, loc);
  auto apply = csl_stencil::ApplyOp::create(
      builder, loc, TypeRange(), column, sum, ValueRange(), ValueRange(),
      ValueRange(), scales, csl_stencil::swapsOf(context, swaps), Attribute(),
      builder.getI64IntegerAttr(std::min(chunks, size)), BoundsAttr(),
      ArrayAttr());
  buildReceiveChunk(apply, *this);
  Block *done =
      builder.createBlock(&apply.getDoneExchange(), {},
                          {column.getType(), sum.getType()}, {loc, loc});
  csl_stencil::YieldOp::create(builder, loc, ValueRange());
  return done;
}
