#include "lowering/analysis/LoopRoles.h"
#include "lowering/raise/Arrays.h"
#include "lowering/raise/EdgeRule.h"
#include "lowering/raise/NeighbourStores.h"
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
  Value index = store.indices()[axis];
  // The axis may go on past the place where the index wraps round.
  int64_t extent = std::min(store.type().getDimSize(axis),
                            intervalOf(linearFormOf(index)).max + 1);
  std::optional<EdgeRule> rule = edgeRuleOf(index, extent);
  if (!rule || extent <= kMostTimeLevels ||
      intervalOf(rule->shifted).size() > extent + 1)
    return split(store, axis + 1);

  SmallVector<StoreCase> cases{{rule->shifted, {0, extent - 1}, rule->shifted}};
  for (auto [position, line] : rule->ghosts)
    cases.push_back({rule->shifted, {position, position}, line});
  for (Access copy : splitStore(store, axis, cases))
    split(copy, axis + 1);
}

namespace {
struct SplitWrappedStoresPass
    : stencil::impl::SplitWrappedStoresPassBase<SplitWrappedStoresPass> {
  void runOnOperation() override {
    for (Access store : llvm::filter_to_vector(accessesIn(getOperation()),
                                               std::mem_fn(&Access::isStore)))
      split(store, 0);
  }
};
} // namespace
