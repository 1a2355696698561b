#include "lowering/normalise/NormalisePasses.h"

#include "mlir/Dialect/Utils/StaticValueUtils.h"

namespace stencil {
#define GEN_PASS_DEF_CHECKLIMITS
#include "lowering/normalise/NormalisePasses.h.inc"
} // namespace stencil

using namespace mlir;
using namespace stencil;

namespace {
struct CheckLimitsPass : stencil::impl::CheckLimitsBase<CheckLimitsPass> {
  using CheckLimitsBase::CheckLimitsBase;

  void runOnOperation() override {
    floatOps = 0;
    if (failed(check(getOperation().getBody(), 0)))
      return signalPassFailure();
    markAllAnalysesPreserved();
  }

  LogicalResult check(Region &region, int64_t depth);

  int64_t floatOps = 0;
};
} // namespace

static LogicalResult refuse(Operation &op, const Twine &problem,
                            StringRef remedy) {
  InFlightDiagnostic error = emitError(op.getLoc(), problem);
  error.attachNote() << remedy;
  return error;
}

LogicalResult CheckLimitsPass::check(Region &region, int64_t depth) {
  for (Operation &op : region.getOps()) {
    if (op.getNumOperands() != 0 && !op.use_empty() &&
        isa<FloatType>(op.getOperand(0).getType()) && ++floatOps > mostFloatOps)
      return refuse(op,
                    "with every call inlined, the region passes the limit of " +
                        Twine(mostFloatOps) +
                        " float operations here, far more than a PE can hold",
                    "write repeated calls as a loop, or split the region");
    auto branch = dyn_cast<scf::IfOp>(op);
    std::optional<int64_t> known =
        branch ? getConstantIntValue(branch.getCondition()) : std::nullopt;
    int64_t inner = depth + (branch && !known);
    if (inner > mostDepth)
      return refuse(op,
                    "branches that are decided as the region runs nest more "
                    "than " +
                        Twine(mostDepth) + " deep here, which is the limit",
                    "look the values up in an array");
    for (Region &side : op.getRegions())
      if ((!known || (*known == 0) == (side.getRegionNumber() == 1)) &&
          failed(check(side, inner)))
        return failure();
  }
  return success();
}
