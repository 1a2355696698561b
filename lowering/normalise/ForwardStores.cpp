#include "lowering/analysis/Aliases.h"
#include "lowering/analysis/Dependence.h"
#include "lowering/analysis/HostStatements.h"
#include "lowering/analysis/Interval.h"
#include "lowering/normalise/NormalisePasses.h"

namespace stencil {
#define GEN_PASS_DEF_FORWARDSTORES
#include "lowering/normalise/NormalisePasses.h.inc"
} // namespace stencil

using namespace mlir;
using namespace stencil;

/// The stores whose values are still in memory.
using Stores = SmallVector<Access>;

static SmallVector<LinearForm> gapsBetween(Access first, Access second) {
  SmallVector<LinearForm> gaps;
  for (auto [mine, theirs] : llvm::zip(first.indices(), second.indices()))
    gaps.push_back(linearFormOf(mine) - linearFormOf(theirs));
  return gaps;
}

static bool isSameElement(Access first, Access second) {
  return first.buffer() == second.buffer() &&
         llvm::all_of(gapsBetween(first, second), [](const LinearForm &gap) {
           return gap == LinearForm();
         });
}

/// Takes out of `stores` those whose element a store, or else a load, in `op`
/// may touch.
static void forgetTouched(Stores &stores, Operation *op, bool byStore) {
  if (!stores.empty() && stopsIn(op))
    llvm::erase_if(stores, [&](Access earlier) {
      return !byStore || hostMayWrite(op, earlier.buffer());
    });
  for (Access later : accessesIn(op)) {
    if (later.isStore() != byStore)
      continue;
    llvm::erase_if(stores, [&](Access earlier) {
      return shareRoot(earlier.buffer(), later.buffer()) &&
             (isDefinedIn(later.buffer(), op) ||
              mayAlias(earlier.buffer(), later.buffer())) &&
             llvm::all_of(gapsBetween(earlier, later),
                          [](const LinearForm &gap) {
                            return intervalOf(gap).contains({0, 0});
                          });
    });
  }
}

static void forward(Access load, const Stores &stores) {
  for (Access store : stores)
    if (isSameElement(store, load)) {
      load->getResult(0).replaceAllUsesWith(store->getOperand(0));
      load->erase();
      return;
    }
}

static void forwardIn(Block &block, Stores stores) {
  for (Operation &op : llvm::make_early_inc_range(block)) {
    Access access(&op);
    if (access && !access.isStore()) {
      forward(access, stores);
      continue;
    }
    // A loop's stores also precede the loads of its next iteration.
    if (!isa<scf::IfOp>(op))
      forgetTouched(stores, &op, /*byStore=*/true);
    for (Region &region : op.getRegions())
      for (Block &inner : region)
        forwardIn(inner, stores);
    if (isa<scf::IfOp>(op))
      forgetTouched(stores, &op, /*byStore=*/true);
    if (access)
      stores.push_back(access);
  }
}

/// Leaves one store of a run of `b[i] += ...`. The dependence analysis would
/// otherwise compare each with each.
static void dropOverwritten(Block *block) {
  Stores unread;
  for (Operation &op : *block) {
    forgetTouched(unread, &op, /*byStore=*/false);
    Access store(&op);
    if (!store || !store.isStore())
      continue;
    auto *dead = llvm::find_if(
        unread, [&](Access earlier) { return isSameElement(earlier, store); });
    if (dead == unread.end())
      unread.push_back(store);
    else
      std::exchange(*dead, store)->erase();
  }
}

namespace {
struct ForwardStoresPass : stencil::impl::ForwardStoresBase<ForwardStoresPass> {
  void runOnOperation() override {
    for (Block &block : getOperation())
      forwardIn(block, {});
    getOperation().walk(dropOverwritten);
  }
};
} // namespace
