#include "lowering/raise/NeighbourStores.h"

#include "lowering/analysis/ElementUpdate.h"
#include "lowering/raise/GridLoops.h"

using namespace mlir;
using namespace stencil;

/// The most points along one axis among which the data may choose.
constexpr int64_t kMostTargets = 9;

SmallVector<Access> stencil::splitStore(Access store, unsigned axis,
                                        ArrayRef<StoreCase> cases) {
  Location loc = store->getLoc();
  ElementUpdate update(store);
  SmallVector<Access> copies;
  for (const auto &[position, positions, index] : cases) {
    OpBuilder builder(store.operation());
    SmallVector<Value> conditions;
    if (positions.isConstant()) {
      requireEqual(builder, loc, conditions, position, positions.min);
    } else {
      requireAtLeast(builder, loc, conditions, position, positions.min);
      requireAtLeast(builder, loc, conditions, positions.max, position);
    }
    enterGuard(builder, loc, conditions);
    Value value = index.build(builder, loc);
    copies.push_back(update.copy(
        builder, [&](Access access) { access.setIndex(axis, value); }));
  }
  update.erase();
  return copies;
}

/// The cases of `index`, if it strays a little from a counter around `store`.
static SmallVector<StoreCase> chosenCasesOf(Access store, Value index) {
  LinearForm form = linearFormOf(index, store.operation());
  for (auto loop = store->getParentOfType<scf::ForOp>(); loop;
       loop = loop->getParentOfType<scf::ForOp>()) {
    LinearForm counter = LinearForm::atom(loop.getInductionVar());
    if (llvm::all_of(form.terms, [&](const LinearForm::Term &term) {
          return loopOfCounter(term.atom) || !isDefinedIn(term.atom, loop);
        }))
      continue;
    Interval distances = rangeOf(form - counter, store.operation());
    if (distances.isEmpty() || distances.size() > kMostTargets ||
        distances.size() >= intervalOf(counter).size())
      continue;
    SmallVector<StoreCase> cases;
    for (int64_t distance = distances.min; distance <= distances.max;
         ++distance)
      cases.push_back(
          {form - counter, {distance, distance}, counter + distance});
    return cases;
  }
  return {};
}

void stencil::splitChosenStores(func::FuncOp function) {
  for (unsigned dim = 0; dim < kGridRank; ++dim)
    for (Access store : llvm::filter_to_vector(accessesIn(function),
                                               std::mem_fn(&Access::isStore))) {
      int64_t axis = gridOf(store.type()).getAxes()[dim];
      if (axis == kReplicated)
        continue;
      SmallVector<StoreCase> cases =
          chosenCasesOf(store, store.indices()[axis]);
      if (!cases.empty())
        splitStore(store, axis, cases);
    }
}
