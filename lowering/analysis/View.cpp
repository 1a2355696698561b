#include "lowering/analysis/View.h"

#include "dialects/csl_stencil/CslStencil.h"
#include "lowering/analysis/Interval.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/Utils/StaticValueUtils.h"

using namespace mlir;
using namespace stencil;

LinearForm stencil::formOf(OpFoldResult number) {
  return isa<Value>(number) ? linearFormOf(cast<Value>(number))
                            : *getConstantIntValue(number);
}

bool stencil::isFixedOnPe(const LinearForm &form) {
  SetVector<Value> needed;
  for (const LinearForm::Term &term : form.terms)
    needed.insert(term.atom);
  for (size_t i = 0; i < needed.size(); ++i) {
    Operation *op = needed[i].getDefiningOp();
    if (!op || !(isa<csl_stencil::ClipOp>(op) ||
                 isa<arith::ArithDialect>(op->getDialect())))
      return false;
    needed.insert_range(op->getOperands());
  }
  return true;
}

static OpFoldResult folded(OpFoldResult size) {
  std::optional<int64_t> constant = getConstantIntValue(size);
  return constant ? getAsIndexOpFoldResult(size.getContext(), *constant) : size;
}

static View partOf(memref::SubViewOp part) {
  View whole = View::of(part.getSource()), view{whole.base, whole.offset};
  llvm::SmallBitVector dropped = part.getDroppedDims();
  for (auto [axis, start, size, step] :
       llvm::enumerate(part.getMixedOffsets(), part.getMixedSizes(),
                       part.getMixedStrides())) {
    view.offset += formOf(start) * whole.strides[axis];
    if (dropped[axis])
      continue;
    view.sizes.push_back(folded(size));
    view.strides.push_back(*getConstantIntValue(step) * whole.strides[axis]);
  }
  return view;
}

View View::of(Value buffer) {
  if (auto cast = buffer.getDefiningOp<memref::CastOp>())
    return of(cast.getSource());
  if (auto part = buffer.getDefiningOp<memref::SubViewOp>())
    return partOf(part);
  View view;
  if (auto part = buffer.getDefiningOp<memref::ReinterpretCastOp>()) {
    view.base = of(part.getSource()).base;
    view.offset = formOf(part.getMixedOffsets()[0]);
    view.sizes = llvm::map_to_vector(part.getMixedSizes(), folded);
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

bool View::fitsDescriptor() const {
  constexpr unsigned kMaxAxes = 4;
  bool isFixed = llvm::all_of(llvm::map_range(sizes, formOf), isFixedOnPe);
  int64_t lanes = 1;
  for (auto [size, stride] : llvm::zip_equal(sizes, strides)) {
    lanes *= std::min(intervalOf(formOf(size)).max, kMaxLanes + 1);
    if (lanes > kMaxLanes || !llvm::isIntN(isFixed ? 16 : 8, stride))
      return false;
  }
  return rank() <= (isFixed ? kMaxAxes : 1);
}

Value View::build(OpBuilder &builder, Location loc) const {
  if (rank() == 0 && cast<MemRefType>(base.getType()).getRank() == 0)
    return base;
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
