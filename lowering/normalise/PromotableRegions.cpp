#include "lowering/normalise/PromotableRegions.h"

#include "lowering/normalise/NormalisePasses.h"

using namespace mlir;
using namespace stencil;

#include "lowering/normalise/PromotableRegions.cpp.inc"

static void appendOperand(Operation *op, Value value) {
  op->insertOperands(op->getNumOperands(), value);
}

/// Yields one more value from each region, and replaces `op` by a twin that has
/// a result for it.
static Value appendResult(Operation *op, ValueRange atEnd) {
  OperationState state(op->getLoc(), op->getName(), op->getOperands(),
                       op->getResultTypes(), op->getAttrs());
  state.addTypes(atEnd.front().getType());
  for (auto [region, value] : llvm::zip_equal(op->getRegions(), atEnd)) {
    appendOperand(region.front().getTerminator(), value);
    state.addRegion()->takeBody(region);
  }
  Operation *twin = OpBuilder(op).create(state);
  op->replaceAllUsesWith(twin->getResults().drop_back());
  op->erase();
  return twin->getResults().back();
}

namespace {
template <typename Loop>
struct LoopModel
    : PromotableRegionOpInterface::ExternalModel<LoopModel<Loop>, Loop> {
  SmallVector<Value> enterRegions(Operation *op, Value before) const {
    return llvm::map_to_vector(op->getRegions(), [&](Region &region) -> Value {
      return region.addArgument(before.getType(), op->getLoc());
    });
  }
  Value leaveRegions(Operation *op, Value before, ValueRange atEnd) const {
    appendOperand(op, before);
    return appendResult(op, atEnd);
  }
};

struct IfModel
    : PromotableRegionOpInterface::ExternalModel<IfModel, scf::IfOp> {
  SmallVector<Value> enterRegions(Operation *op, Value before) const {
    OpBuilder builder(op);
    scf::IfOp::ensureTerminator(cast<scf::IfOp>(op).getElseRegion(), builder,
                                op->getLoc());
    return {before, before};
  }
  Value leaveRegions(Operation *op, Value before, ValueRange atEnd) const {
    return appendResult(op, atEnd);
  }
};
} // namespace

void stencil::registerNormaliseInterfaces(DialectRegistry &registry) {
  registry.addExtension(+[](MLIRContext *context, scf::SCFDialect *) {
    scf::ForOp::attachInterface<LoopModel<scf::ForOp>>(*context);
    scf::WhileOp::attachInterface<LoopModel<scf::WhileOp>>(*context);
    scf::IfOp::attachInterface<IfModel>(*context);
  });
}
