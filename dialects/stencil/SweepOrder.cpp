#include "dialects/stencil/SweepOrder.h"

#include "mlir/Dialect/MemRef/IR/MemRef.h"

using namespace mlir;
using namespace stencil;

std::optional<SweepOrder> SweepOrder::of(SweepOp sweep) {
  auto order = sweep->getAttrOfType<DenseI64ArrayAttr>(attr::kOrder);
  if (!order)
    return std::nullopt;
  return SweepOrder{unsigned(order[0]), {order[1], order[2]}};
}

void SweepOrder::attachTo(SweepOp sweep) const {
  sweep->setAttr(
      attr::kOrder,
      DenseI64ArrayAttr::get(sweep.getContext(), {outer, steps[0], steps[1]}));
}

static bool isOrderFor(SweepOp sweep, Attribute value) {
  auto order = dyn_cast<DenseI64ArrayAttr>(value);
  if (!order || order.size() != 1 + kGridRank || order[0] < 0 ||
      order[0] >= kGridRank || order[1 + order[0]] == 0 ||
      sweep.getLower().size() != kGridRank)
    return false;
  return llvm::all_of(llvm::seq(kGridRank), [&](unsigned dim) {
    int64_t step = order[1 + dim];
    return step == 0 || ((step == 1 || step == -1) && !sweep.isEverywhere(dim));
  });
}

LogicalResult stencil::verifyOrder(Operation *op, NamedAttribute attribute) {
  if (attribute.getName() == attr::kOrder) {
    if (isa<SweepOp>(op) && isOrderFor(cast<SweepOp>(op), attribute.getValue()))
      return success();
    return op->emitOpError("needs to be a sweep, with an outer dimension and a "
                           "step along x and y, for ")
           << attr::kOrder;
  }
  auto sweep = op->getParentOfType<SweepOp>();
  if (isa<memref::LoadOp>(op) && sweep && sweep->hasAttr(attr::kOrder))
    return success();
  return op->emitOpError("needs to be a load in an ordered sweep for ")
         << attr::kFresh;
}
