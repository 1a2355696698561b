#include "lowering/analysis/Aliases.h"
#include "lowering/analysis/Dependence.h"
#include "lowering/analysis/HostStatements.h"
#include "lowering/analysis/Interval.h"
#include "lowering/analysis/Slices.h"
#include "lowering/normalise/NormalisePasses.h"

#include "mlir/IR/IRMapping.h"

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

/// The store with which `side` ends, if it does.
static Access lastStoreOf(Region &side) {
  if (side.empty())
    return Access();
  for (Operation &op : llvm::reverse(side.front().without_terminator()))
    if (op.getNumRegions() || !isMemoryEffectFree(&op))
      return isa<memref::StoreOp>(op) ? Access(&op) : Access();
  return Access();
}

static bool onlyReads(Operation &op) { return wouldOpBeTriviallyDead(&op); }

/// Makes the last store of a branch follow it, if the other side ends with a
/// store to that element or leaves there what was just stored.
static void sinkStore(scf::IfOp branch) {
  std::array ends{lastStoreOf(branch.getThenRegion()),
                  lastStoreOf(branch.getElseRegion())};
  Access store = ends[0] ? ends[0] : ends[1];
  if (!store ||
      !llvm::all_of(store->getOperands().drop_front(),
                    [&](Value part) { return isHoistable(part, branch); }))
    return;
  SmallVector<Value, 2> values;
  for (auto [side, end] : llvm::zip(branch->getRegions(), ends)) {
    Operation *source = end.operation();
    if (!end && llvm::all_of(side.getOps(), [](Operation &op) {
          return isa<scf::YieldOp>(op) || onlyReads(op);
        }))
      for (source = branch->getPrevNode(); source && onlyReads(*source);)
        source = source->getPrevNode();
    if (!isa_and_nonnull<memref::StoreOp>(source) ||
        !isSameElement(Access(source), store))
      return;
    values.push_back(source->getOperand(0));
  }

  IRRewriter rewriter(branch);
  SmallVector<Type> types(branch.getResultTypes());
  types.push_back(values[0].getType());
  auto choice = scf::IfOp::create(rewriter, branch.getLoc(), types,
                                  branch.getCondition(), false, false);
  IRMapping mapping;
  for (Value part : store->getOperands().drop_front())
    hoist(rewriter, part, branch, mapping);
  rewriter.clone(*store.operation(), mapping)
      ->setOperand(0, choice.getResults().back());
  for (auto [from, to, value, end] :
       llvm::zip(branch->getRegions(), choice->getRegions(), values, ends)) {
    to.takeBody(from);
    scf::IfOp::ensureTerminator(to, rewriter, choice.getLoc());
    Operation *yield = to.front().getTerminator();
    yield->insertOperands(yield->getNumOperands(), value);
    if (end)
      end->erase();
  }
  rewriter.replaceOp(branch, choice.getResults().drop_back());
  // An earlier store here is now dead, and the later one may be about to move.
  if (!ends[0] || !ends[1])
    dropOverwritten(choice->getBlock());
}

/// Leaves one store of a long chain of branches, for the same reason. A short
/// one stays, since each side may then have a vector operation of its own.
static void sinkStoresOfChains(func::FuncOp kernel) {
  constexpr unsigned kLongChain = 12;
  DenseMap<Operation *, unsigned> heights;
  SmallVector<Operation *> chains;
  kernel.walk([&](scf::IfOp branch) {
    unsigned height = heights.lookup(branch) + 1;
    Operation *around = branch->getParentOp();
    if (isa<scf::IfOp>(around))
      heights[around] = std::max(heights[around], height);
    else if (height >= kLongChain)
      chains.push_back(branch);
  });
  for (Operation *chain : chains)
    chain->walk(sinkStore);
}

namespace {
struct ForwardStoresPass : stencil::impl::ForwardStoresBase<ForwardStoresPass> {
  void runOnOperation() override {
    for (Block &block : getOperation())
      forwardIn(block, {});
    sinkStoresOfChains(getOperation());
    getOperation().walk(dropOverwritten);
  }
};
} // namespace
