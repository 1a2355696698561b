#include "lowering/raise/Sweeps.h"

#include "dialects/stencil/Pairs.h"
#include "lowering/analysis/Updates.h"
#include "lowering/raise/Carried.h"
#include "lowering/raise/CarriedState.h"
#include "lowering/raise/NeighbourStores.h"
#include "lowering/raise/OwnedPoints.h"
#include "lowering/raise/Reads.h"
#include "lowering/raise/Schedule.h"
#include "lowering/raise/Scratch.h"
#include "lowering/raise/SharedValues.h"
#include "lowering/raise/SweepBuilder.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/IR/PatternMatch.h"

using namespace mlir;
using namespace stencil;

/// Whether a loop that could be control code is better off inside sweeps: each
/// point must do only its own share of the nest.
static bool sinksCleanly(Operation *root, ArrayRef<Statement> statements) {
  SmallVector<Operation *> gridLoops;
  root->walk([&](scf::ForOp loop) {
    if (isGridLoop(loop))
      gridLoops.push_back(loop);
  });
  return llvm::all_of(statements, [&](const Statement &statement) {
    for (auto [dim, owner] : llvm::enumerate(statement.owners))
      if (owner.coordinate && !owner.driver &&
          !statement.isGuardedEarly(dim, root))
        return false;
    if (auto contribution = dyn_cast<ReduceOp>(statement.sink))
      for (Operation *user : contribution.getMemref().getUsers())
        if (root->isAncestor(user) &&
            !(isa<ReduceOp>(user) &&
              user->getAttrDictionary() == contribution->getAttrDictionary()))
          return false;
    return llvm::none_of(gridLoops, [&](Operation *loop) {
      return statement.slice.ops.contains(loop) && !statement.isDrivenBy(loop);
    });
  });
}

/// Wraps a store in control code, with the loads that only it needs, so that
/// they are read where they lie.
static Operation *wrapPointUpdate(memref::StoreOp store) {
  OpBuilder builder(store);
  Location loc = store.getLoc();
  auto wrapper = scf::IfOp::create(
      builder, loc, arith::ConstantIntOp::create(builder, loc, 1, 1),
      /*withElseRegion=*/false);
  store->moveBefore(wrapper.thenYield());
  for (Operation *op = wrapper->getPrevNode(); op;) {
    Operation *current = std::exchange(op, op->getPrevNode());
    if (!isMemoryEffectFree(current) && !isa<memref::LoadOp>(current))
      break;
    bool feedsOnlyTheValue =
        current->getNumRegions() == 0 && !current->use_empty() &&
        !current->getResult(0).getType().isIndex() &&
        !isa<MemRefType>(current->getResult(0).getType()) &&
        llvm::all_of(current->getUsers(), [&](Operation *user) {
          return wrapper->isProperAncestor(user);
        });
    if (feedsOnlyTheValue)
      current->moveBefore(&wrapper.thenBlock()->front());
  }
  return wrapper;
}

/// Removes the conditions that the box of the sweep decides.
static void foldConditions(SweepOp sweep) {
  sweep.walk([](arith::CmpIOp comparison) {
    LinearForm gap =
        linearFormOf(comparison.getLhs()) - linearFormOf(comparison.getRhs());
    if (!intervalOf(gap).isBounded())
      return;
    if (std::optional<bool> truth = truthOf(comparison, comparison)) {
      OpBuilder builder(comparison);
      comparison.replaceAllUsesWith(
          arith::ConstantIntOp::create(builder, comparison.getLoc(), *truth, 1)
              .getResult());
    }
  });
}

/// Whether `loop` updates a double that must stay exact, which a reduction over
/// the PEs would round. A flag does not count, since it takes only a truth
/// value from the points.
static bool carriesExactDouble(scf::ForOp loop) {
  if (loop->getParentOfType<func::FuncOp>()->hasAttr(attr::kPairs))
    return false;
  return llvm::any_of(loop.getResults(), [&](OpResult result) {
    if (!result.getType().isF64())
      return false;
    std::optional<UpdateChain> chain =
        updatesOf(loop, result.getResultNumber());
    return !chain || chain->combiner();
  });
}

namespace {
class SweepFormer {
public:
  explicit SweepFormer(unsigned rank) : rank(rank) {}

  MaybeObstacle raise(Block &block);

private:
  MaybeObstacle raise(Operation *op);
  MaybeObstacle retryWithState(scf::ForOp nest, Obstacle obstacle);
  MaybeObstacle emit(Operation *root, ArrayRef<Step> steps);

  unsigned rank;
  BufferPool pool;
};
} // namespace

MaybeObstacle SweepFormer::emit(Operation *root, ArrayRef<Step> steps) {
  for (const Step &step : steps) {
    if (!step.snapshotLoads.empty()) {
      takeSnapshot(step.snapshotLoads, root, pool);
      continue;
    }
    SweepOp sweep = buildSweep(root, step);
    foldConditions(sweep);
    if (MaybeObstacle obstacle = legaliseReads(sweep, pool))
      return obstacle;
  }
  pool.releaseAll();
  root->erase();
  return std::nullopt;
}

/// If `nest` carries something from point to point, raises it again with that
/// in arrays, and with the code that then stands around it.
MaybeObstacle SweepFormer::retryWithState(scf::ForOp nest, Obstacle obstacle) {
  Block *block = nest->getBlock();
  Operation *before = nest->getPrevNode(), *after = nest->getNextNode();
  if (!placeCarriedState(nest))
    return obstacle;
  Block::iterator first =
      before ? std::next(before->getIterator()) : block->begin();
  for (Operation &op : llvm::make_early_inc_range(
           llvm::make_range(first, after->getIterator())))
    if (MaybeObstacle next = raise(&op))
      return next;
  return std::nullopt;
}

MaybeObstacle SweepFormer::raise(Operation *op) {
  auto loop = dyn_cast<scf::ForOp>(op);
  auto store = dyn_cast<memref::StoreOp>(op);
  bool isPoint = store && isDistributed(store.getMemRefType());
  bool mustBeNest = isPoint || isGridLoop(op);
  bool keepsOrder = loop && carriesExactDouble(loop);
  if (keepsOrder && mustBeNest)
    return Obstacle{loop.getLoc(),
                    "this loop carries a double that must be exact from one "
                    "point to the next",
                    "declare it as float, or pass --emulate-double"};
  if (mustBeNest || (loop && !keepsOrder && runsAlongLocalAxis(loop))) {
    if (isPoint)
      op = wrapPointUpdate(store);
    else
      extractCarriedScalars(loop);
    std::vector<Statement> statements;
    std::vector<Step> steps;
    MaybeObstacle obstacle = collectStatements(op, rank, statements);
    if (!obstacle && (mustBeNest || sinksCleanly(op, statements))) {
      obstacle = schedule(op, rank, statements, steps);
      if (!obstacle)
        return emit(op, steps);
    }
    if (mustBeNest)
      return loop ? retryWithState(loop, std::move(*obstacle)) : obstacle;
  }

  if (auto contribution = dyn_cast<ReduceOp>(op)) {
    expandContribution(contribution);
    return std::nullopt;
  }
  for (Region &region : op->getRegions())
    for (Block &block : region)
      if (MaybeObstacle obstacle = raise(block))
        return obstacle;
  return std::nullopt;
}

MaybeObstacle SweepFormer::raise(Block &block) {
  for (Operation &op : llvm::make_early_inc_range(block))
    if (MaybeObstacle obstacle = raise(&op))
      return obstacle;
  return std::nullopt;
}

MaybeObstacle stencil::formSweeps(func::FuncOp function, unsigned rank) {
  splitChosenStores(function);
  privatiseScratch(function);
  giveListsToOwners(function);
  stageSharedValues(function);
  return SweepFormer(rank).raise(function.front());
}
