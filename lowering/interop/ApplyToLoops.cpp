#include "dialects/stencil/Pointwise.h"
#include "lowering/interop/InteropPasses.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/IR/PatternMatch.h"

namespace stencil {
#define GEN_PASS_DEF_APPLYTOLOOPS
#include "lowering/interop/InteropPasses.h.inc"
} // namespace stencil

using namespace mlir;
using namespace stencil;

static Value constant(ImplicitLocOpBuilder &builder, int64_t value) {
  return arith::ConstantIndexOp::create(builder, value);
}

static Value shift(ImplicitLocOpBuilder &builder, Value index, int64_t by) {
  if (by == 0)
    return index;
  return arith::AddIOp::create(builder, index, constant(builder, by));
}

static MemRefType shapedTypeOf(Type type) {
  if (auto field = dyn_cast<FieldType>(type))
    return MemRefType::get(field.getBounds().getShape(),
                           field.getElementType());
  return dyn_cast<MemRefType>(type);
}

/// The position of an element of `array`, which has not been flattened yet.
static Value flatten(ImplicitLocOpBuilder &builder, Value array,
                     ValueRange indices) {
  MemRefType type = shapedTypeOf(array.getType());
  int64_t stride = type.getNumElements();
  Value position = constant(builder, 0);
  for (auto [index, extent] : llvm::zip(indices, type.getShape())) {
    stride /= std::max<int64_t>(extent, 1);
    Value subscript = SubscriptOp::create(builder, builder.getIndexType(),
                                          index, constant(builder, extent));
    position = builder.createOrFold<arith::AddIOp>(
        builder.createOrFold<arith::MulIOp>(subscript,
                                            constant(builder, stride)),
        position);
  }
  return position;
}

static Value positionOf(ImplicitLocOpBuilder &builder, Value field,
                        ValueRange point, ArrayRef<int64_t> offset) {
  ArrayRef<int64_t> lower = Box::of(field.getType())->bounds.getLower();
  SmallVector<Value> indices;
  for (auto [axis, coordinate] : llvm::enumerate(point))
    indices.push_back(shift(builder, coordinate, offset[axis] - lower[axis]));
  return flatten(builder, field, indices);
}

static void replace(Operation *op, Value value) {
  op->getResult(0).replaceAllUsesWith(value);
  op->erase();
}

static void writeAsLoops(ApplyOp apply) {
  ImplicitLocOpBuilder builder(apply.getLoc(), apply);
  BoundsAttr bounds = apply.getBoundsAttr();
  SmallVector<Value> point;
  for (auto [from, to] : llvm::zip(bounds.getLower(), bounds.getUpper())) {
    Value lower = constant(builder, from), upper = constant(builder, to);
    auto loop = scf::ForOp::create(builder, lower, upper, constant(builder, 1));
    point.push_back(loop.getInductionVar());
    builder.setInsertionPointToStart(loop.getBody());
  }
  Block *body = builder.getInsertionBlock();
  auto end = cast<ReturnOp>(apply.getBody()->getTerminator());
  IRRewriter(builder).inlineBlockBefore(apply.getBody(), body->getTerminator(),
                                        apply.getInputs());

  body->walk([&](Operation *op) {
    ImplicitLocOpBuilder here(op->getLoc(), op);
    if (auto index = dyn_cast<IndexOp>(op)) {
      unsigned axis = index.getDim().getZExtValue();
      replace(op,
              shift(here, point[axis], index.getOffset().getValues()[axis]));
    } else if (auto access = dyn_cast<AccessOp>(op)) {
      ArrayRef<int64_t> offset = access.getOffset().getValues();
      SmallVector<Value> own;
      for (unsigned axis = 0; axis < offset.size(); ++axis)
        own.push_back(point[access.getApplyAxis(axis)]);
      Value position = positionOf(here, access.getSource(), own, offset);
      replace(op, memref::LoadOp::create(here, access.getType(),
                                         access.getSource(), position));
    }
  });

  builder.setInsertionPoint(end);
  SmallVector<int64_t> zeros(point.size(), 0);
  for (auto [value, field] : llvm::zip(end.getValues(), apply.getOutputs()))
    memref::StoreOp::create(builder, value, field,
                            positionOf(builder, field, point, zeros));
  end.erase();
  apply.erase();
}

static MemRefType flatTypeOf(MemRefType type) {
  return MemRefType::get(type.getNumElements(), type.getElementType());
}

/// Gives every array the type of a pointer, once its accesses are flat.
static void flattenTypes(func::FuncOp kernel) {
  SmallVector<std::pair<Value, MemRefType>> buffers;
  for (Value argument : kernel.getArguments())
    if (MemRefType type = shapedTypeOf(argument.getType()))
      buffers.emplace_back(argument, flatTypeOf(type));
  kernel.walk([&](Operation *op) {
    if (!isa<AllocOp, memref::AllocOp, memref::AllocaOp>(op))
      return;
    MemRefType type = flatTypeOf(shapedTypeOf(op->getResult(0).getType()));
    OpBuilder builder(op);
    auto buffer = memref::AllocaOp::create(builder, op->getLoc(), type);
    Attribute name = op->getAttr(attr::kName);
    buffer->setAttr(attr::kName, name ? name : builder.getStringAttr("temp"));
    buffers.emplace_back(buffer, type);
    replace(op, buffer);
  });

  auto pointerFor = [](auto type) -> Type {
    return MemRefType::get(ShapedType::kDynamic, type.getElementType());
  };
  AttrTypeReplacer replacer;
  replacer.addReplacement([&](FieldType type) { return pointerFor(type); });
  replacer.addReplacement([&](MemRefType type) { return pointerFor(type); });
  replacer.recursivelyReplaceElementsIn(kernel, /*replaceAttrs=*/true,
                                        /*replaceLocs=*/false,
                                        /*replaceTypes=*/true);

  OpBuilder builder(kernel);
  for (auto [buffer, type] : buffers) {
    // An array that came from a user's pointer may be only partly allocated.
    auto argument = dyn_cast<BlockArgument>(buffer);
    if (argument && kernel.removeArgAttr(argument.getArgNumber(),
                                         builder.getStringAttr(attr::kHost)))
      continue;
    builder.setInsertionPointAfterValue(buffer);
    buffer.setType(type);
    auto pointer = memref::CastOp::create(builder, buffer.getLoc(),
                                          pointerFor(type), buffer);
    buffer.replaceAllUsesExcept(pointer, pointer);
  }
  kernel.setType(builder.getFunctionType(kernel.front().getArgumentTypes(),
                                         kernel.getResultTypes()));
}

template <typename Access> static void flattenIndices(Access access) {
  ImplicitLocOpBuilder builder(access.getLoc(), access);
  access.getIndicesMutable().assign(
      flatten(builder, access.getMemRef(), access.getIndices()));
}

namespace {

struct ApplyToLoops : stencil::impl::ApplyToLoopsBase<ApplyToLoops> {
  void runOnOperation() override {
    func::FuncOp kernel = getOperation();
    kernel.walk(flattenIndices<memref::LoadOp>);
    kernel.walk(flattenIndices<memref::StoreOp>);
    kernel.walk(writeAsLoops);
    flattenTypes(kernel);
  }
};

} // namespace
