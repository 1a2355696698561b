#include "lowering/analysis/VectorOps.h"
#include "lowering/analysis/View.h"
#include "lowering/lower/LowerPasses.h"
#include "lowering/lower/Memory.h"
#include "lowering/model/CodeCost.h"

#include "mlir/Dialect/Linalg/IR/Linalg.h"
#include "mlir/Dialect/Utils/IndexingUtils.h"

namespace stencil {
#define GEN_PASS_DEF_LOWERVECTOROPSPASS
#include "lowering/lower/LowerPasses.h.inc"
} // namespace stencil

using namespace mlir;
using namespace stencil;
using csl::Builtin;

static Builtin builtinOf(VectorKind kind, Type storage) {
  if (isa<IntegerType>(storage))
    return storage.isInteger(32) ? Builtin::mov32 : Builtin::mov16;
  bool single = storage.isF32();
  switch (kind) {
  case VectorKind::Move:
    return single ? Builtin::fmovs : Builtin::fmovh;
  case VectorKind::Add:
    return single ? Builtin::fadds : Builtin::faddh;
  case VectorKind::Subtract:
    return single ? Builtin::fsubs : Builtin::fsubh;
  case VectorKind::Multiply:
    return single ? Builtin::fmuls : Builtin::fmulh;
  case VectorKind::MultiplyAdd:
    return single ? Builtin::fmacs : Builtin::fmach;
  case VectorKind::Negate:
    return single ? Builtin::fnegs : Builtin::fnegh;
  case VectorKind::Magnitude:
    return single ? Builtin::fabss : Builtin::fabsh;
  case VectorKind::Maximum:
    return single ? Builtin::fmaxs : Builtin::fmaxh;
  }
  llvm_unreachable("every kind has a builtin");
}

static bool isView(Value value) { return isa<MemRefType>(value.getType()); }

static bool fitsBuiltin(const VectorOp &op) {
  if (op.kind == VectorKind::MultiplyAdd)
    return isView(op.operands[0]) && isView(op.operands[1]) &&
           !isView(op.operands[2]);
  return op.kind == VectorKind::Move || llvm::any_of(op.operands, isView);
}

static void lower(const VectorOp &op, OpBuilder &builder, Location loc) {
  bool folds = op.folds();
  // The axis with the smallest stride goes innermost, for the SIMD lanes.
  View guide = View::of(folds ? op.operands[0] : op.destination);
  auto order = llvm::to_vector(llvm::seq<int64_t>(guide.rank()));
  llvm::stable_sort(order, [&](int64_t a, int64_t b) {
    return std::abs(guide.strides[a]) > std::abs(guide.strides[b]);
  });
  Type storage = storageTypeOf(guide.elementType());
  auto argumentOf = [&](Value value) {
    if (!isView(value))
      return resize(builder, loc, value, storage);
    View view = View::of(value);
    applyPermutationToVector(view.sizes, order);
    applyPermutationToVector(view.strides, order);
    return view.collapsed().build(builder, value.getLoc());
  };

  SmallVector<Value> arguments{folds ? op.destination
                                     : argumentOf(op.destination)};
  if (folds)
    arguments.push_back(memref::LoadOp::create(builder, loc, op.destination));
  llvm::append_range(arguments, llvm::map_range(op.operands, argumentOf));
  csl::BuiltinOp::create(builder, loc, builtinOf(op.kind, storage), arguments);
}

/// The callback keeps the totals in memory, since `@map` has only one output.
static void lowerToMap(linalg::LinalgOp op, OpBuilder &builder) {
  Location loc = op.getLoc();
  Block &payload = op->getRegion(0).front();
  auto map = csl::MapOp::create(builder, loc, ValueRange());
  OpBuilder inside(op.getContext());
  Block *callback = inside.createBlock(&map.getCallback());
  builder.setInsertionPoint(map);
  IRMapping mapping;
  for (auto [operand, element] :
       llvm::zip_equal(op->getOperands(), payload.getArguments())) {
    Location own = element.getLoc();
    View view = View::of(operand);
    if (element.use_empty())
      continue;
    if (view.rank() == 0) {
      mapping.map(element, memref::LoadOp::create(inside, own, operand));
      continue;
    }
    map.getArgumentsMutable().append(view.collapsed().build(builder, own));
    Value stored = callback->addArgument(storageTypeOf(element.getType()), own);
    mapping.map(element, resize(inside, own, stored, element.getType()));
  }
  for (Operation &inner : payload.without_terminator())
    inside.clone(inner, mapping);
  for (auto [total, next] : llvm::zip_equal(
           op.getDpsInits(), payload.getTerminator()->getOperands()))
    memref::StoreOp::create(inside, next.getLoc(),
                            mapping.lookupOrDefault(next), total);
}

namespace {
struct LowerVectorOps : stencil::impl::LowerVectorOpsPassBase<LowerVectorOps> {
  using LowerVectorOpsPassBase::LowerVectorOpsPassBase;

  void runOnOperation() override {
    getOperation().walk([&](linalg::LinalgOp op) {
      std::optional<VectorOp> vector = VectorOp::match(op);
      OpBuilder builder(op);
      if (vector && fitsBuiltin(*vector))
        lower(*vector, builder, op.getLoc());
      else if (model::isQuickerAsMap(op, chip))
        lowerToMap(op, builder);
      else
        return;
      op.erase();
    });
  }
};
} // namespace
