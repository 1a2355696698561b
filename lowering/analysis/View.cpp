#include "lowering/analysis/View.h"

#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/Utils/StaticValueUtils.h"

using namespace mlir;
using namespace stencil;

View View::of(Value buffer) {
  if (auto cast = buffer.getDefiningOp<memref::CastOp>())
    return of(cast.getSource());
  View view;
  if (auto part = buffer.getDefiningOp<memref::ReinterpretCastOp>()) {
    OpFoldResult offset = part.getMixedOffsets()[0];
    view.base = of(part.getSource()).base;
    view.offset = isa<Value>(offset) ? linearFormOf(cast<Value>(offset))
                                     : *getConstantIntValue(offset);
    view.sizes = part.getMixedSizes();
    for (OpFoldResult &size : view.sizes)
      if (std::optional<int64_t> constant = getConstantIntValue(size))
        size = getAsIndexOpFoldResult(buffer.getContext(), *constant);
    view.strides = *getConstantIntValues(part.getMixedStrides());
    return view;
  }
  auto type = cast<MemRefType>(buffer.getType());
  view.base = buffer;
  view.sizes = getAsIndexOpFoldResult(buffer.getContext(), type.getShape());
  view.strides = type.getStridesAndOffset().first;
  return view;
}

Type View::elementType() const {
  return cast<MemRefType>(base.getType()).getElementType();
}

int64_t View::size(unsigned axis) const {
  return *getConstantIntValue(sizes[axis]);
}

int64_t View::count() const {
  int64_t count = 1;
  for (unsigned axis = 0; axis < rank(); ++axis)
    count *= size(axis);
  return count;
}

View View::slice(unsigned axis, const LinearForm &start, int64_t size) const {
  View part = *this;
  part.offset += start * strides[axis];
  part.sizes[axis] = getAsIndexOpFoldResult(base.getContext(), size);
  return part;
}

View View::at(unsigned axis, const LinearForm &index) const {
  View part = slice(axis, index, 1);
  part.sizes.erase(part.sizes.begin() + axis);
  part.strides.erase(part.strides.begin() + axis);
  return part;
}

View View::collapsed() const {
  View flat{base, offset};
  for (auto [size, stride] : llvm::zip_equal(sizes, strides)) {
    std::optional<int64_t> inner = getConstantIntValue(size);
    if (inner == 1)
      continue;
    std::optional<int64_t> outer =
        flat.rank() ? getConstantIntValue(flat.sizes.back()) : std::nullopt;
    if (inner && outer && flat.strides.back() == *inner * stride) {
      flat.sizes.back() =
          getAsIndexOpFoldResult(base.getContext(), *outer * *inner);
      flat.strides.back() = stride;
      continue;
    }
    flat.sizes.push_back(size);
    flat.strides.push_back(stride);
  }
  if (flat.rank() == 0) {
    flat.sizes.push_back(getAsIndexOpFoldResult(base.getContext(), 1));
    flat.strides.push_back(1);
  }
  return flat;
}

Value View::build(OpBuilder &builder, Location loc) const {
  // Only code that never runs can start before its buffer.
  int64_t fixed = std::max<int64_t>(offset.constant, 0);
  OpFoldResult start = builder.getIndexAttr(fixed);
  if (!offset.isConstant())
    start = offset.build(builder, loc);
  auto shape = llvm::map_to_vector(sizes, [](OpFoldResult size) {
    return isa<Value>(size) ? ShapedType::kDynamic : *getConstantIntValue(size);
  });
  auto layout = StridedLayoutAttr::get(
      builder.getContext(), offset.isConstant() ? fixed : ShapedType::kDynamic,
      strides);
  auto type =
      MemRefType::get(shape, elementType(), layout,
                      cast<MemRefType>(base.getType()).getMemorySpace());
  return memref::ReinterpretCastOp::create(
      builder, loc, type, base, start, sizes,
      getAsIndexOpFoldResult(builder.getContext(), strides));
}
