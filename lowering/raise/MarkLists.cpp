#include "dialects/stencil/Lists.h"
#include "lowering/analysis/PointLists.h"
#include "lowering/raise/RaisePasses.h"

namespace stencil {
#define GEN_PASS_DEF_MARKLISTSPASS
#include "lowering/raise/RaisePasses.h.inc"
} // namespace stencil

using namespace mlir;
using namespace stencil;

namespace {
struct MarkLists : stencil::impl::MarkListsPassBase<MarkLists> {
  void runOnOperation() override {
    for (scf::ForOp loop : pointListsOf(getOperation()))
      loop->setAttr(attr::kList, UnitAttr::get(&getContext()));
  }
};
} // namespace
