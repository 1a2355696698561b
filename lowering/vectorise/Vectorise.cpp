#include "lowering/analysis/LinalgTiles.h"
#include "lowering/model/MemoryUse.h"
#include "lowering/vectorise/ShortLoops.h"
#include "lowering/vectorise/VectorWriter.h"
#include "lowering/vectorise/VectorisePasses.h"

namespace stencil {
#define GEN_PASS_DEF_VECTORISEPASS
#include "lowering/vectorise/VectorisePasses.h.inc"
} // namespace stencil

using namespace mlir;
using namespace stencil;

namespace {
struct Vectorise : stencil::impl::VectorisePassBase<Vectorise> {
  using VectorisePassBase::VectorisePassBase;

  void runOnOperation() override {
    func::FuncOp function = getOperation();
    for (const LaneOp &op : laneOpsIn(function))
      if (failed(writeVectors(op, strict)))
        op.op->setAttr(kByLaneAttr, UnitAttr::get(&getContext()));
    eraseUnusedViews(function);
    unrollShortLoops(function, freeBytesOf(function, factsOf(chip)));
  }
};
} // namespace
