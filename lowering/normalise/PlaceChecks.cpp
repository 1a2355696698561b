#include "lowering/analysis/Slices.h"
#include "lowering/normalise/Bounds.h"
#include "lowering/normalise/NormalisePasses.h"
#include "lowering/normalise/Rewrites.h"

#include "mlir/Dialect/MemRef/IR/MemRef.h"

namespace stencil {
#define GEN_PASS_DEF_PLACECHECKS
#include "lowering/normalise/NormalisePasses.h.inc"
} // namespace stencil

using namespace mlir;
using namespace stencil;

void stencil::dropProvedChecks(func::FuncOp kernel) {
  kernel.walk([](RequireOp check) {
    if (truthOf(check.getCondition(), check) == true)
      check.erase();
  });
}

/// Whether `check` is reached at some point of `nest`, and fails there, just if
/// values from before the nest say so.
static bool isUniform(RequireOp check, Operation *nest) {
  SmallVector<Value> deciding{check.getCondition()};
  for (Operation *op = check; op != nest;) {
    op = op->getParentOp();
    if (auto loop = dyn_cast<scf::ForOp>(op))
      deciding.append({loop.getLowerBound(), loop.getUpperBound()});
    else if (auto branch = dyn_cast<scf::IfOp>(op))
      deciding.push_back(branch.getCondition());
    else
      return false;
  }
  return llvm::all_of(deciding,
                      [&](Value value) { return isHoistable(value, nest); });
}

/// Leaves a slot, which becomes a reduction over the grid.
static void checkAfter(Operation *nest, RequireOp check) {
  IndexBuilder builder(check);
  builder.setInsertionPoint(nest);
  Value holds = memref::AllocaOp::create(
      builder, MemRefType::get({}, builder.getI1Type()));
  memref::StoreOp::create(builder, builder.truth(true), holds);

  builder.setInsertionPoint(check);
  Value heldBefore = memref::LoadOp::create(builder, holds);
  memref::StoreOp::create(
      builder, builder.both(heldBefore, check.getCondition()), holds);

  builder.setInsertionPointAfter(nest);
  RequireOp::create(builder, memref::LoadOp::create(builder, holds),
                    check.getMessage());
}

namespace {
struct PlaceChecksPass : stencil::impl::PlaceChecksBase<PlaceChecksPass> {
  void runOnOperation() override {
    func::FuncOp kernel = getOperation();
    LoopRoles roles(kernel);
    SmallVector<RequireOp> checks;
    kernel.walk([&](RequireOp check) {
      if (roles.nestAround(check))
        checks.push_back(check);
    });
    for (RequireOp check : checks) {
      Operation *nest = roles.nestAround(check);
      if (truthOf(check.getCondition(), check) == true) {
        // Nothing need take its place.
      } else if (isUniform(check, nest)) {
        CheckBuilder control(check, roles);
        control.require(hoist(control, check.getCondition(), nest),
                        check.getMessage());
      } else {
        checkAfter(nest, check);
      }
      check.erase();
    }
    if (!checks.empty())
      promoteSlots(kernel);
  }
};
} // namespace
