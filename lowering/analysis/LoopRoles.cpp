#include "lowering/analysis/LoopRoles.h"

#include "lowering/analysis/Aliases.h"
#include "lowering/analysis/HostStatements.h"
#include "lowering/analysis/PointLists.h"
#include "lowering/analysis/Slices.h"
#include "lowering/analysis/Trips.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"

using namespace mlir;
using namespace stencil;

bool stencil::carriesBuffers(Operation *loop) {
  return llvm::any_of(loop->getResultTypes(), llvm::IsaPred<MemRefType>);
}

/// Whether `loop` visits a list of positions, as of sources or receivers, in
/// one of the arrays that are `swept`.
static bool visitsPoints(scf::ForOp loop, const DenseSet<Value> &swept) {
  if (!loop.getOps<scf::ForOp>().empty())
    return false;
  return llvm::any_of(accessesIn(loop), [&](Access access) {
    return (access.isStore() ||
            swept.contains(rootsOf(access.buffer()).front())) &&
           llvm::any_of(sliceOf(access.indices(), Through::Sums),
                        [&](Value value) {
                          return value.getDefiningOp<memref::LoadOp>() &&
                                 isDefinedIn(value, loop);
                        });
  });
}

bool stencil::fillsLevels(scf::ForOp loop) {
  if (loop->getParentOfType<LoopLikeOpInterface>())
    return false;
  SmallVector<Access> accesses = accessesIn(loop);
  return llvm::any_of(accesses, [&](Access store) {
    if (!store.isStore() || store.indices().empty() ||
        store->getParentOfType<scf::ForOp>() == loop)
      return false;
    // In a flat address, a level is as long as the counter's coefficient.
    LinearForm stored = linearFormOf(store.indices()[0]);
    int64_t level = stored.coefficientOf(loop.getInductionVar());
    bool looksBack = false, looksAhead = false;
    for (Access load : level ? ArrayRef(accesses) : ArrayRef<Access>()) {
      if (load.isStore() || !shareRoot(load.buffer(), store.buffer()))
        continue;
      LinearForm gap = linearFormOf(load.indices()[0]) - stored;
      int64_t levels = gap.isConstant()
                           ? std::lround(double(gap.constant) / double(level))
                           : 0;
      looksBack |= levels < 0;
      looksAhead |= levels > 0;
    }
    return looksBack && !looksAhead;
  });
}

/// Whether `loop` does things that mark it as a time loop: it serves sources or
/// receivers, or one of its several nests saves a snapshot, as in `snap[t /
/// every]`.
static bool hasChoresOfStep(scf::ForOp loop, ArrayRef<scf::ForOp> pointLists) {
  auto isOwn = [&](Operation *op) {
    return op->getParentOfType<scf::ForOp>() == loop;
  };
  int64_t nests = 0;
  bool samples = false;
  loop.getBody()->walk([&](Operation *op) {
    nests += isa<scf::ForOp>(op) && isOwn(op) ? 1 : 0;
    samples |= isa<arith::DivSIOp, arith::DivUIOp>(op) &&
               !constantOf(op->getOperand(1)) &&
               llvm::equal(countersOf(op->getOperand(0), Through::Sums),
                           ArrayRef(loop)) &&
               formsAddress(op->getResult(0), loop);
  });
  return llvm::any_of(pointLists, isOwn) || (samples && nests > 1);
}

/// The loops that would be grid loops, were there no host statements.
static DenseSet<Operation *> loopsOverGrid(func::FuncOp kernel) {
  DenseSet<Operation *> grid;
  auto isInNest = [&](Operation *op) {
    while ((op = op->getParentOp()))
      if (grid.contains(op))
        return true;
    return false;
  };
  DenseSet<Operation *> repeating;
  DenseSet<Value> swept;
  for (Access access : accessesIn(kernel)) {
    SmallVector<scf::ForOp> counters =
        countersOf(access.indices(), Through::Sums);
    grid.insert(counters.begin(), counters.end());
    if (!counters.empty())
      swept.insert_range(rootsOf(access.buffer()));
    if (!access.isStore())
      continue;
    // An array declared in the kernel may be scratch for each point.
    if (llvm::all_of(rootsOf(access.buffer()), [](Value root) {
          return root.getDefiningOp<memref::AllocaOp>();
        }))
      continue;
    bool isSwept = false;
    for (auto loop = access->getParentOfType<scf::ForOp>(); loop;
         loop = loop->getParentOfType<scf::ForOp>()) {
      if (llvm::is_contained(counters, loop))
        isSwept = true;
      else if (isSwept)
        repeating.insert(loop);
    }
  }
  SmallVector<Operation *> lists;
  kernel.walk<WalkOrder::PreOrder>([&](scf::ForOp loop) {
    if (repeating.contains(loop) || carriesBuffers(loop))
      grid.erase(loop);
    else if (grid.contains(loop) && !isInNest(loop) &&
             visitsPoints(loop, swept))
      lists.push_back(loop);
  });
  // If there is no other grid loop, the list itself is the grid, and its reads
  // are a gather.
  if (lists.size() < grid.size())
    for (Operation *loop : lists)
      grid.erase(loop);
  SmallVector<scf::ForOp> pointLists = pointListsOf(kernel);
  for (scf::ForOp list : pointLists)
    list.walk([&](scf::ForOp loop) { grid.erase(loop); });
  kernel.walk<WalkOrder::PreOrder>([&](scf::ForOp loop) {
    if (grid.contains(loop) && hasChoresOfStep(loop, pointLists) &&
        fillsLevels(loop))
      grid.erase(loop);
    return WalkResult::skip();
  });
  return grid;
}

SmallVector<scf::ForOp> stencil::gridLoopsHeldByHost(func::FuncOp kernel) {
  DenseSet<Operation *> grid = loopsOverGrid(kernel);
  SmallVector<scf::ForOp> held;
  kernel.walk([&](scf::ForOp loop) {
    if (grid.contains(loop) && !hostStatementsIn(loop).empty())
      held.push_back(loop);
  });
  return held;
}

void LoopRoles::findGridLoops(func::FuncOp kernel) {
  grid = loopsOverGrid(kernel);
  for (Operation *op : hostStatementsIn(kernel))
    while ((op = op->getParentOp()))
      grid.erase(op);
}

LoopRoles::LoopRoles(func::FuncOp kernel) {
  findGridLoops(kernel);
  // Once there are sweeps, whatever holds one is control code.
  kernel.walk([&](SweepOp sweep) {
    for (Operation *op = sweep; (op = op->getParentOp());)
      grid.erase(op);
    grid.insert(sweep);
  });
  auto holdsNest = [&](Operation *loop) {
    return loop
        ->walk([&](Operation *op) {
          return isGrid(op) ? WalkResult::interrupt() : WalkResult::advance();
        })
        .wasInterrupted();
  };
  kernel.walk<WalkOrder::PreOrder>([&](LoopLikeOpInterface loop) {
    if (carriesBuffers(loop) ||
        (!isGrid(loop) && !loop->getParentOfType<LoopLikeOpInterface>() &&
         holdsNest(loop)))
      time.insert(loop);
  });
}

LoopRole LoopRoles::roleOf(Operation *loop) const {
  if (isGrid(loop))
    return LoopRole::Grid;
  return nestAround(loop) ? LoopRole::Small : LoopRole::Control;
}

Operation *LoopRoles::nestAround(Operation *op) const {
  Operation *nest = nullptr;
  while ((op = op->getParentOp()))
    if (isGrid(op))
      nest = op;
  return nest;
}

bool LoopRoles::varies(Value value) const {
  Operation *nest = nestAround(&value.getParentBlock()->front());
  return nest && !isHoistable(value, nest);
}

Operation *LoopRoles::levelPickerOf(Access access) const {
  if (access.indices().size() < 2 ||
      access.type().getDimSize(0) > kMostTimeLevels)
    return nullptr;
  for (Value atom : atomsOf(linearFormOf(access.indices()[0]))) {
    Operation *op = atom.getDefiningOp();
    if (!isa_and_nonnull<arith::RemSIOp, arith::RemUIOp, arith::AndIOp>(op))
      continue;
    SmallVector<scf::ForOp> loops =
        countersOf(op->getOperand(0), Through::Sums);
    if (loops.size() == 1 && !loops[0]->getParentOfType<LoopLikeOpInterface>())
      return loops[0];
  }
  return nullptr;
}

bool LoopRoles::stepsAlongSeries(scf::ForOp loop) const {
  if (auto known = series.find(loop); known != series.end())
    return known->second;
  double moving = 0, repeating = 0;
  for (Access access : accessesIn(loop)) {
    if (levelPickerOf(access) == loop)
      return series[loop] = true;
    bool moves = llvm::any_of(access.indices(), [&](Value index) {
      return linearFormOf(index).coefficientOf(loop.getInductionVar());
    });
    double runs = runsOf(access.operation(), loop);
    if (moves)
      moving = std::max(moving, runs);
    else if (access.isStore() &&
             !(access.buffer().getDefiningOp<memref::AllocaOp>() &&
               isDefinedIn(access.buffer(), loop)))
      repeating = std::max(repeating, runs);
  }
  return series[loop] = repeating > 2 * moving;
}
