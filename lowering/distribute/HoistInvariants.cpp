#include "lowering/analysis/BufferUses.h"
#include "lowering/analysis/Dependence.h"
#include "lowering/distribute/DistributePasses.h"

#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/IR/Matchers.h"
#include "mlir/Transforms/LoopInvariantCodeMotionUtils.h"

namespace stencil {
#define GEN_PASS_DEF_HOISTINVARIANTSPASS
#include "lowering/distribute/DistributePasses.h.inc"
} // namespace stencil

using namespace mlir;
using namespace stencil;

static bool surelyRuns(Operation *loop) {
  if (isa<SweepOp>(loop))
    return true;
  auto counted = dyn_cast<scf::ForOp>(loop);
  if (!counted)
    return false;
  LinearForm span = linearFormOf(counted.getUpperBound()) -
                    linearFormOf(counted.getLowerBound());
  return span.isConstant() && span.constant > 0;
}

static bool canLeave(Operation *op, Operation *loop) {
  auto load = dyn_cast<memref::LoadOp>(op);
  if (!load)
    return isPure(op);
  // In control code, one PE's element would have to reach every PE.
  if (isa_and_nonnull<GridAttr, DictionaryAttr>(
          load.getMemRefType().getMemorySpace()))
    return false;
  bool fixed = llvm::all_of(load.getIndices(), [](Value index) {
    return matchPattern(index, m_Constant());
  });
  return (fixed || surelyRuns(loop)) && !mayWrite(loop, load.getMemRef());
}

namespace {
struct HoistInvariants
    : stencil::impl::HoistInvariantsPassBase<HoistInvariants> {
  void runOnOperation() override {
    getOperation().walk([](Operation *loop) {
      if (!isa<scf::ForOp, scf::WhileOp, SweepOp>(loop))
        return;
      auto regions =
          llvm::to_vector(llvm::make_pointer_range(loop->getRegions()));
      moveLoopInvariantCode(
          regions,
          [&](Value value, Region *) { return !isDefinedIn(value, loop); },
          [&](Operation *op, Region *) { return canLeave(op, loop); },
          [&](Operation *op, Region *) { op->moveBefore(loop); });
    });
  }
};
} // namespace
