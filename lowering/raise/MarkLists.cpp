#include "dialects/stencil/Lists.h"
#include "lowering/analysis/PointLists.h"
#include "lowering/raise/RaisePasses.h"

#include "mlir/Dialect/Arith/IR/Arith.h"

namespace stencil {
#define GEN_PASS_DEF_MARKLISTSPASS
#include "lowering/raise/RaisePasses.h.inc"
} // namespace stencil

using namespace mlir;
using namespace stencil;

static scf::ForOp listOfOne(scf::ForOp window) {
  ImplicitLocOpBuilder builder(window.getLoc(), window);
  Value zero = arith::ConstantIndexOp::create(builder, 0);
  Value one = arith::ConstantIndexOp::create(builder, 1);
  auto list = scf::ForOp::create(builder, zero, one, one, window.getInitArgs());
  window->replaceAllUsesWith(list);
  window.getInitArgsMutable().assign(list.getRegionIterArgs());
  window->moveBefore(list.getBody(), list.getBody()->begin());
  if (window.getNumResults()) {
    builder.setInsertionPointToEnd(list.getBody());
    scf::YieldOp::create(builder, window.getResults());
  }
  return list;
}

namespace {
struct MarkLists : stencil::impl::MarkListsPassBase<MarkLists> {
  void runOnOperation() override {
    for (scf::ForOp loop : pointListsOf(getOperation()))
      (isLoneWindow(loop) ? listOfOne(loop) : loop)
          ->setAttr(attr::kList, UnitAttr::get(&getContext()));
  }
};
} // namespace
