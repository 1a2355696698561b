#include "dialects/stencil/Levels.h"

#include <numeric>

using namespace mlir;
using namespace stencil;

// The memory space of a coarse array holds its GridAttr and its scale.
constexpr StringLiteral kGridKey = "grid", kScaleKey = "scale";

static Extents scaleIn(DenseI64ArrayAttr scale) {
  if (!scale || scale.size() != kGridRank || scale[0] < 1 || scale[1] < 1)
    return kFinest;
  return {scale[0], scale[1]};
}

GridAttr stencil::gridOf(MemRefType type) {
  Attribute space = type.getMemorySpace();
  if (auto level = dyn_cast_or_null<DictionaryAttr>(space))
    space = level.get(kGridKey);
  if (auto grid = dyn_cast_or_null<GridAttr>(space))
    return grid;
  return GridAttr::get(type.getContext(), {kReplicated, kReplicated}, {0, 0});
}

Extents stencil::scaleOf(MemRefType type) {
  auto level = dyn_cast_or_null<DictionaryAttr>(type.getMemorySpace());
  return level ? scaleIn(level.getAs<DenseI64ArrayAttr>(kScaleKey)) : kFinest;
}

Extents stencil::scaleOf(SweepOp sweep) {
  return scaleIn(sweep->getAttrOfType<DenseI64ArrayAttr>(attr::kScale));
}

MemRefType stencil::withScale(MemRefType type, Extents scale) {
  if (!type.getMemorySpace())
    return type;
  GridAttr grid = gridOf(type);
  for (auto [axis, factor] : llvm::zip_equal(grid.getAxes(), scale))
    factor = axis == kReplicated ? 1 : factor;
  Builder builder(type.getContext());
  Attribute space = grid;
  if (scale != kFinest)
    space = builder.getDictionaryAttr(
        {builder.getNamedAttr(kGridKey, grid),
         builder.getNamedAttr(kScaleKey, builder.getDenseI64ArrayAttr(scale))});
  return MemRefType::Builder(type).setMemorySpace(space);
}

void stencil::setScale(SweepOp sweep, Extents scale) {
  if (scale != kFinest)
    sweep->setAttr(attr::kScale,
                   DenseI64ArrayAttr::get(sweep.getContext(), scale));
}

Ratio Ratio::of(int64_t sweepScale, int64_t arrayScale) {
  int64_t common = std::gcd(sweepScale, arrayScale);
  return {sweepScale / common, arrayScale / common};
}
