#include "lowering/distribute/BundleSums.h"

#include "dialects/stencil/SourceNames.h"
#include "lowering/analysis/Aliases.h"
#include "lowering/analysis/BufferNames.h"
#include "lowering/analysis/BufferUses.h"
#include "lowering/model/BundleCosts.h"
#include "lowering/model/MemoryUse.h"

#include "mlir/Dialect/MemRef/IR/MemRef.h"

using namespace mlir;
using namespace stencil;

Extents stencil::tileAround(Operation *op) {
  auto tile =
      op->getParentOfType<func::FuncOp>()->getAttrOfType<DenseI64ArrayAttr>(
          attr::kTile);
  return {tile[0], tile[1]};
}

bool stencil::canStreamBundle(SweepOp sweep, Value array, unsigned axis) {
  Extents tile = tileAround(sweep);
  ArrayRef<int64_t> axes = gridOf(cast<MemRefType>(array.getType())).getAxes();
  // A sum is formed at every column of the tile, which a face has no use for.
  return llvm::all_of(llvm::seq(kGridRank), [&](unsigned dim) {
    return axes[dim] == kReplicated
               ? tile[dim] == 1
               : axes[dim] < axis && !sweep.isEverywhere(dim) &&
                     2 * (sweep.getUpper()[dim] - sweep.getLower()[dim]) >
                         tile[dim];
  });
}

static int64_t bytesOfTile(MemRefType type, Extents tile) {
  SmallVector<int64_t> shape(type.getShape());
  for (auto [axis, size, scale] :
       llvm::zip_equal(gridOf(type).getAxes(), tile, scaleOf(type)))
    if (axis != kReplicated)
      shape[axis] = llvm::divideCeilSigned(size, scale);
  return bytesOf(storageTypeOf(type.getElementType()),
                 ShapedType::getNumElements(shape));
}

bool stencil::isHaloSmall(Value array, const Depths &arms, Chip chip) {
  auto kernel = array.getParentRegion()->getParentOfType<func::FuncOp>();
  Extents tile = tileAround(&kernel.getBody().front().front());
  Extents padded{arms[0] + tile[0] + arms[1], arms[2] + tile[1] + arms[3]};
  int64_t room = factsOf(chip).memoryBytes - factsOf(chip).systemBytes,
          halo = 0;
  for (ArrayRef<Value> group : rotationGroupsOf(kernel)) {
    auto type = cast<MemRefType>(group[0].getType());
    if (!type.hasStaticShape())
      continue;
    int64_t bytes = bytesOfTile(type, tile) * std::ssize(group);
    room -= isScratch(group[0]) ? 0 : bytes;
    if (llvm::is_contained(group, rootsOf(array)[0]))
      halo = bytesOfTile(type, padded) * std::ssize(group) - bytes;
  }
  return 2 * halo <= room;
}

Value stencil::allocateBundleSum(SweepOp sweep, Value array, unsigned axis,
                                 int64_t length, Location loc) {
  auto type = cast<MemRefType>(array.getType());
  SmallVector<int64_t> shape, axes;
  for (auto [dim, own] : llvm::enumerate(gridOf(type).getAxes())) {
    axes.push_back(own == kReplicated ? kReplicated : std::ssize(shape));
    if (own != kReplicated)
      shape.push_back(sweep.getUpper()[dim]);
  }
  // Each column then keeps the same distance in the banks from its field's.
  int64_t pitch = ShapedType::getNumElements(type.getShape().drop_front(axis));
  shape.push_back(length + llvm::mod(pitch - length, kBankWords));
  OpBuilder ahead(sweep);
  return memref::AllocOp::create(
      ahead, loc,
      MemRefType::get(shape, ahead.getF32Type(), AffineMap(),
                      GridAttr::get(ahead.getContext(), axes, {0, 0})));
}

/// The columns that a PE owns of `whole`, by x, y and `axis`.
static View bundleOf(const View &whole, unsigned axis, int64_t length) {
  csl_stencil::TileAttr tile = csl_stencil::tileOf(whole.base.getType());
  Builder builder(whole.base.getContext());
  View bundle{whole.base, whole.offset};
  for (auto [own, size, before] : llvm::zip_equal(
           tile.getGrid().getAxes(), tile.getSize(), tile.getBefore())) {
    bundle.sizes.push_back(builder.getIndexAttr(size));
    bundle.strides.push_back(own == kReplicated ? 1 : whole.strides[own]);
    bundle.offset += before * bundle.strides.back();
  }
  bundle.sizes.push_back(builder.getIndexAttr(length));
  bundle.strides.push_back(whole.strides[axis]);
  return bundle;
}

void stencil::buildBundleSum(const NeighbourSum &sum) {
  int64_t length = sum.bundleLength;
  OpBuilder builder(sum.sweep);
  Location loc = withName(sum.sum.getLoc(), bufferNameOf(sum.array));
  View field = View::of(sum.array), whole = View::of(sum.sum);
  for (auto [axis, start] : llvm::enumerate(sum.start))
    field.offset +=
        clampedTo(field.size(axis), start, builder, loc) * field.strides[axis];
  field = bundleOf(field, *sum.axis, length);
  View total = bundleOf(whole, whole.rank() - 1, length);

  Extents tile{total.size(0), total.size(1)};
  Depths arms = model::armsOf(sum.neighbours);
  int64_t spares = 0, columns = 0;
  for (auto [side, radius] : llvm::enumerate(arms))
    if (int64_t size = tile[side / 2]; size > 1 && radius > 1) {
      spares = std::max<int64_t>(spares, 1 + (radius > size));
      columns = std::max(columns, tile[1 - side / 2]);
    }
  Value spare;
  if (spares)
    spare = memref::AllocOp::create(
        builder, withName(loc, nameIn(loc) + "_partial"),
        MemRefType::get({spares, columns, whole.size(whole.rank() - 1)},
                        builder.getF32Type()));
  Value columnsOfField = field.build(builder, loc);
  csl_stencil::StreamBundleOp::create(
      builder, loc, columnsOfField, total.build(builder, sum.sum.getLoc()),
      spare, sum.weights, sum.centre,
      csl_stencil::swapsOf(builder.getContext(), sum.neighbours));
}
