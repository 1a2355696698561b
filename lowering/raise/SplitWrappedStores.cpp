#include "lowering/analysis/LoopRoles.h"
#include "lowering/raise/Arrays.h"
#include "lowering/raise/EdgeRule.h"
#include "lowering/raise/RaisePasses.h"

#include "mlir/Dialect/Arith/IR/Arith.h"

namespace stencil {
#define GEN_PASS_DEF_SPLITWRAPPEDSTORESPASS
#include "lowering/raise/RaisePasses.h.inc"
} // namespace stencil

using namespace mlir;
using namespace stencil;

/// Splits `store` on `axis` and on the axes after it.
static void split(Access store, unsigned axis) {
  if (axis == store.indices().size())
    return;
  int64_t extent = store.type().getDimSize(axis);
  std::optional<EdgeRule> rule = edgeRuleOf(store.indices()[axis], extent);
  if (!rule || extent <= kMostTimeLevels ||
      intervalOf(rule->shifted).size() > extent + 1)
    return split(store, axis + 1);

  Location loc = store->getLoc();
  auto addCase = [&](Interval positions, const LinearForm &index) {
    OpBuilder builder(store.operation());
    SmallVector<Value> conditions;
    requireAtLeast(builder, loc, conditions, rule->shifted, positions.min);
    requireAtLeast(builder, loc, conditions, positions.max, rule->shifted);
    enterGuard(builder, loc, conditions);
    Value value = index.build(builder, loc);
    Access copy(builder.clone(*store.operation()));
    copy.setIndex(axis, value);
    split(copy, axis + 1);
  };
  addCase({0, extent - 1}, rule->shifted);
  for (auto [position, line] : rule->ghosts)
    addCase({position, position}, line);
  store->erase();
}

namespace {
struct SplitWrappedStoresPass
    : stencil::impl::SplitWrappedStoresPassBase<SplitWrappedStoresPass> {
  void runOnOperation() override {
    for (Access access : accessesIn(getOperation()))
      if (access.isStore())
        split(access, 0);
  }
};
} // namespace
