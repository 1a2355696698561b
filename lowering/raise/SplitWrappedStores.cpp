#include "lowering/analysis/LoopRoles.h"
#include "lowering/raise/Arrays.h"
#include "lowering/raise/EdgeRule.h"
#include "lowering/raise/GridLoops.h"
#include "lowering/raise/NeighbourStores.h"
#include "lowering/raise/Pieces.h"
#include "lowering/raise/RaisePasses.h"

#include "mlir/Dialect/Arith/IR/Arith.h"

namespace stencil {
#define GEN_PASS_DEF_SPLITWRAPPEDSTORESPASS
#include "lowering/raise/RaisePasses.h.inc"
} // namespace stencil

using namespace mlir;
using namespace stencil;

/// The cases of an index that wraps a long way from its counter.
static SmallVector<StoreCase> farCasesOf(Value index, int64_t extent) {
  scf::ForOp loop = soleCounterOf(index);
  if (!loop || innermostCounterOf(linearFormOf(index)))
    return {};
  LinearForm counter = LinearForm::atom(loop.getInductionVar());
  Interval trips = intervalOf(counter);
  if (trips.size() > extent)
    return {};
  SmallVector<StoreCase> cases;
  for (const IndexPiece &piece :
       piecesOf(index, loop.getInductionVar(), trips, {0, extent - 1})) {
    if (piece.slope == 0 && !piece.counters.isConstant())
      return {};
    cases.push_back(
        {counter, piece.counters, counter * piece.slope + piece.offset});
  }
  constexpr size_t kMostCases = 3;
  return cases.size() > 1 && cases.size() <= kMostCases
             ? cases
             : SmallVector<StoreCase>();
}

static SmallVector<StoreCase> casesOf(Value index, int64_t extent) {
  if (extent <= kMostTimeLevels)
    return {};
  std::optional<EdgeRule> rule = edgeRuleOf(index, extent);
  if (!rule)
    return farCasesOf(index, extent);
  if (intervalOf(rule->shifted).size() > extent + 1)
    return {};
  SmallVector<StoreCase> cases{{rule->shifted, {0, extent - 1}, rule->shifted}};
  for (auto [position, line] : rule->ghosts)
    cases.push_back({rule->shifted, {position, position}, line});
  return cases;
}

/// Splits `store` on `axis` and on the axes after it.
static void split(Access store, unsigned axis) {
  if (axis == store.indices().size())
    return;
  Value index = store.indices()[axis];
  // The axis may go on past the place where the index wraps round.
  int64_t extent = std::min(store.type().getDimSize(axis),
                            intervalOf(linearFormOf(index)).max + 1);
  SmallVector<StoreCase> cases = casesOf(index, extent);
  if (cases.empty())
    return split(store, axis + 1);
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
