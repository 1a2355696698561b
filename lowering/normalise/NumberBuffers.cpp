#include "lowering/analysis/Aliases.h"
#include "lowering/normalise/NormalisePasses.h"
#include "lowering/normalise/Rewrites.h"

#include "mlir/Dialect/MemRef/IR/MemRef.h"

namespace stencil {
#define GEN_PASS_DEF_NUMBERBUFFERS
#include "lowering/normalise/NormalisePasses.h.inc"
} // namespace stencil

using namespace mlir;
using namespace stencil;

namespace {
/// Gives each buffer value an integer twin. Twins of carried buffers pass
/// through slots, and mem2reg then threads them through the loops.
class Numbering {
public:
  explicit Numbering(func::FuncOp kernel) : kernel(kernel) {}
  Value numberOf(Value buffer);

private:
  Value carry(Value buffer, RegionBranchOpInterface carrier);

  func::FuncOp kernel;
  DenseMap<Value, Value> numbers;
  int64_t roots = 0;
};
} // namespace

Value Numbering::carry(Value buffer, RegionBranchOpInterface carrier) {
  Location loc = buffer.getLoc();
  OpBuilder builder(carrier);
  Value slot = memref::AllocaOp::create(
      builder, loc, MemRefType::get({}, builder.getIndexType()));
  builder.setInsertionPointAfterValue(buffer);
  Value number = numbers[buffer] = memref::LoadOp::create(builder, loc, slot);

  RegionBranchInverseSuccessorMapping sources;
  carrier.getSuccessorInputOperandMapping(sources);
  for (OpOperand *source : sources.lookup(buffer)) {
    Value incoming = numberOf(source->get());
    builder.setInsertionPoint(source->getOwner());
    memref::StoreOp::create(builder, loc, incoming, slot);
  }
  return number;
}

Value Numbering::numberOf(Value buffer) {
  if (Value known = numbers.lookup(buffer))
    return known;
  if (auto cast = buffer.getDefiningOp<memref::CastOp>())
    return numberOf(cast.getSource());
  if (sourcesOf(buffer).empty()) {
    auto builder = OpBuilder::atBlockBegin(&kernel.front());
    return numbers[buffer] = arith::ConstantIndexOp::create(
               builder, buffer.getLoc(), roots++);
  }
  if (auto select = buffer.getDefiningOp<arith::SelectOp>()) {
    Value ifTrue = numberOf(select.getTrueValue());
    Value ifFalse = numberOf(select.getFalseValue());
    OpBuilder builder(select);
    return numbers[buffer] =
               arith::SelectOp::create(builder, select.getLoc(),
                                       select.getCondition(), ifTrue, ifFalse);
  }
  Operation *owner = buffer.getDefiningOp();
  return carry(buffer,
               cast<RegionBranchOpInterface>(
                   owner ? owner : buffer.getParentBlock()->getParentOp()));
}

namespace {
struct NumberBuffersPass : stencil::impl::NumberBuffersBase<NumberBuffersPass> {
  void runOnOperation() override {
    SmallVector<memref::ExtractAlignedPointerAsIndexOp> addresses;
    getOperation().walk([&](memref::ExtractAlignedPointerAsIndexOp address) {
      addresses.push_back(address);
    });
    if (addresses.empty())
      return;
    Numbering numbering(getOperation());
    for (memref::ExtractAlignedPointerAsIndexOp address : addresses)
      address.replaceAllUsesWith(numbering.numberOf(address.getSource()));
    promoteSlots(getOperation());
    simplify(getOperation());
  }
};
} // namespace
