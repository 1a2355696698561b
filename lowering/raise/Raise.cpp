// Raises a kernel with the mapping that ranks first. The pipeline goes further:
// it lowers several.
#include "lowering/raise/Mapper.h"
#include "lowering/raise/RaisePasses.h"

namespace stencil {
#define GEN_PASS_DEF_RAISEPASS
#include "lowering/raise/RaisePasses.h.inc"
} // namespace stencil

using namespace mlir;
using namespace stencil;

namespace {
struct RaisePass : stencil::impl::RaisePassBase<RaisePass> {
  using RaisePassBase::RaisePassBase;

  void runOnOperation() override {
    if (getOperation()->hasAttr(attr::kTile))
      return;
    Options choices{.chip = wse2 ? Chip::Wse2 : Chip::Wse3,
                    .fabric = {fabric.begin(), fabric.end()},
                    .distribute = {distribute.begin(), distribute.end()},
                    .tile = {tile.begin(), tile.end()},
                    .strictFloats = strictFloats,
                    .optimise = optimise};
    Mapper mapper(getOperation(), choices);
    FailureOr<std::vector<Mapping>> ranked = mapper.rank();
    if (failed(ranked))
      return signalPassFailure();
    const Mapping &best = ranked->front();
    if (!best.tiling.isUsable())
      mapper.reportMisfit(best);
    if (!best.tiling.isUsable() || failed(mapper.apply(best, getOperation())))
      signalPassFailure();
  }
};
} // namespace
