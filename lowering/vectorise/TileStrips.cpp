#include "lowering/analysis/LinalgTiles.h"
#include "lowering/vectorise/VectorPlan.h"
#include "lowering/vectorise/VectorisePasses.h"

namespace stencil {
#define GEN_PASS_DEF_TILESTRIPSPASS
#include "lowering/vectorise/VectorisePasses.h.inc"
} // namespace stencil

using namespace mlir;
using namespace stencil;

namespace {
struct TileStrips : stencil::impl::TileStripsPassBase<TileStrips> {
  using TileStripsPassBase::TileStripsPassBase;

  void runOnOperation() override {
    for (const LaneOp &op : laneOpsIn(getOperation()))
      VectorPlan::choose(op, chip, strict).apply(op);
    eraseUnusedViews(getOperation());
  }
};
} // namespace
