#include "lowering/raise/Scratch.h"

#include "lowering/analysis/Aliases.h"
#include "lowering/raise/Carried.h"
#include "lowering/raise/GridLoops.h"

using namespace mlir;
using namespace stencil;
using Sum = IntegerSystem::Sum;
using Bounds = SmallVector<std::pair<Sum, Interval>>;

static SmallVector<LinearForm> formsOf(Access access) {
  return llvm::map_to_vector(access.indices(),
                             [](Value index) { return linearFormOf(index); });
}

/// Whether every run of `op` stores to the element that `store` does.
static bool alwaysStoresLike(Operation &op, Access store) {
  if (isa<scf::IfOp>(op))
    return llvm::all_of(op.getRegions(), [&](Region &branch) {
      return llvm::any_of(branch.getOps(), [&](Operation &inner) {
        return alwaysStoresLike(inner, store);
      });
    });
  Access other(&op);
  return other && other.isStore() && other.buffer() == store.buffer() &&
         llvm::all_of(llvm::zip(formsOf(other), formsOf(store)),
                      [&](auto pair) {
                        auto &[mine, theirs] = pair;
                        return isWithin(mine - theirs, {0, 0}, &op);
                      });
}

namespace {
/// Finds when a store is sure to have written the element that an access
/// touches, in the same iteration of a loop.
class Cover {
public:
  /// With `isAtEnd`, the store need only run at some time in the iteration.
  /// What it writes must not depend on values that change in `steady`.
  Cover(IntegerSystem &system, Access access, scf::ForOp loop, bool isAtEnd,
        Operation *steady)
      : system(system), access(access), loop(loop), isAtEnd(isAtEnd),
        steady(steady) {}

  /// Conditions that together are enough; none if the store may never cover.
  std::optional<Bounds> by(Access store);

private:
  bool surrounds(Operation *op) const {
    return !isAtEnd && op->isAncestor(access.operation());
  }
  bool solveForCounter(scf::ForOp around, bool mustBeSame);

  IntegerSystem &system;
  Access access;
  scf::ForOp loop;
  bool isAtEnd;
  Operation *steady;

  /// The store's indices; those that gave a counter are taken out.
  SmallVector<std::optional<LinearForm>> indices;
  Bounds bounds;
  /// By how many trips of the loops around both the store is ahead.
  Sum lead;
};
} // namespace

bool Cover::solveForCounter(scf::ForOp around, bool mustBeSame) {
  Value counter = around.getInductionVar();
  auto *index = llvm::find_if(indices, [&](std::optional<LinearForm> &form) {
    return form && form->coefficientOf(counter);
  });
  if (index == indices.end())
    return constantTripCount(around).value_or(0) > 0;

  LinearForm rest = (*index)->substitute(counter, 0);
  LinearForm lower = linearFormOf(around.getLowerBound());
  LinearForm upper = linearFormOf(around.getUpperBound());
  int64_t sign = (*index)->coefficientOf(counter);
  index->reset();
  if (std::abs(sign) != 1 || linearFormOf(around.getStep()) != 1 ||
      !isInvariantIn(rest, steady) || !isInvariantIn(lower, steady) ||
      !isInvariantIn(upper, steady) ||
      llvm::any_of(indices, [&](std::optional<LinearForm> &form) {
        return form && form->coefficientOf(counter);
      }))
    return false;

  Sum trip = (system.sumOf(access.indices()[index - indices.begin()]) -
              system.sumOf(rest)) *
             sign;
  bounds.push_back({trip - system.sumOf(lower), {0, Interval::kInfinity}});
  bounds.push_back({system.sumOf(upper) - trip, {1, Interval::kInfinity}});
  if (surrounds(around)) {
    Sum ahead = system.sumOf(counter) - trip;
    bounds.push_back({ahead, {0, mustBeSame ? 0 : Interval::kInfinity}});
    lead = lead + ahead;
  }
  return true;
}

std::optional<Bounds> Cover::by(Access store) {
  indices = llvm::to_vector_of<std::optional<LinearForm>>(formsOf(store));
  bounds.clear();
  lead = 0;
  bool isInBranch = false;
  Operation *outermostApart = store.operation();
  for (Operation *op = store->getParentOp(); op != loop;
       op = op->getParentOp()) {
    auto around = dyn_cast<scf::ForOp>(op);
    if (around && !solveForCounter(around, isInBranch))
      return std::nullopt;
    if (!around && !alwaysStoresLike(*op, store)) {
      Block *branch = outermostApart->getBlock();
      if (!isa<scf::IfOp>(op) || isAtEnd ||
          !branch->findAncestorOpInBlock(*access.operation()))
        return std::nullopt;
      isInBranch = true;
    }
    if (isAtEnd ||
        !outermostApart->getBlock()->findAncestorOpInBlock(*access.operation()))
      outermostApart = op;
  }

  for (auto [form, index] : llvm::zip(indices, access.indices())) {
    if (form && !isInvariantIn(*form, steady))
      return std::nullopt;
    if (form)
      bounds.push_back({system.sumOf(*form) - system.sumOf(index), {0, 0}});
  }
  if (!isAtEnd && !outermostApart->isBeforeInBlock(
                      outermostApart->getBlock()->findAncestorOpInBlock(
                          *access.operation())))
    bounds.push_back({lead, {1, Interval::kInfinity}});
  return bounds;
}

/// Whether `system` may hold with no store among `accesses` giving `cover`.
static bool mayBeUncovered(IntegerSystem &system, Cover cover,
                           ArrayRef<Access> accesses) {
  for (Access store : accesses)
    if (store.isStore())
      if (std::optional<Bounds> bounds = cover.by(store))
        system.assumeAnyOutside(*bounds);
  return system.mayHold();
}

/// Whether a load may see what another iteration of `loop` stored in `scope`.
static bool carriesValues(ArrayRef<Access> accesses, scf::ForOp loop,
                          Operation *scope) {
  for (Access load : accesses)
    for (Access store : accesses) {
      if (load.isStore() || !store.isStore())
        continue;
      auto system = overlapOf(load, store, scope, Iteration::Any);
      if (system &&
          mayBeUncovered(*system, Cover(*system, load, loop, false, loop),
                         accesses))
        return true;
    }
  return false;
}

/// Whether `loop` has a last iteration in `nest` that is known, and that writes
/// every element that any iteration does.
static bool lastIterationWritesAll(ArrayRef<Access> accesses, scf::ForOp loop,
                                   scf::ForOp nest) {
  return hasKnownLastTrip(loop, nest) &&
         llvm::none_of(accesses, [&](Access store) {
           if (!store.isStore())
             return false;
           IntegerSystem system;
           system.assumeReached(store.operation());
           return mayBeUncovered(system, Cover(system, store, loop, true, nest),
                                 accesses);
         });
}

/// Moves `accesses` to a new array that has `points` for further axes.
static Value expand(ArrayRef<Access> accesses, const PointAxes &points) {
  Access first = accesses.front();
  Value wide = createTemporary(first.operation(), points.expand(first.type()),
                               arrayNameOf(first.buffer()));
  for (Access access : accesses) {
    OpBuilder builder(access.operation());
    access.bufferOperand().set(wide);
    access->insertOperands(access.bufferOperand().getOperandNumber() + 1,
                           points.build(builder, access->getLoc()));
  }
  return wide;
}

/// Fills every point's copy before `scope`, and takes the last one's after it.
static void copyInAndOut(Value array, Value wide, const PointAxes &points,
                         Operation *scope, Location loc) {
  SmallVector<Interval> ranges;
  for (int64_t extent : cast<MemRefType>(wide.getType()).getShape())
    ranges.push_back({0, extent - 1});
  size_t added = points.loops.size();
  auto function = dyn_cast<func::FuncOp>(scope);

  OpBuilder builder(scope);
  if (function)
    builder.setInsertionPointAfterValue(wide);
  buildLoops(builder, loc, ranges, [&](ValueRange at) {
    buildCopy(builder, loc, array, at.drop_front(added), wide, at);
  });

  if (function)
    builder.setInsertionPoint(function.front().getTerminator());
  else
    builder.setInsertionPointAfter(scope);
  SmallVector<Value> last = points.build(
      builder, loc, llvm::map_to_vector(points.loops, [](scf::ForOp loop) {
        return LinearForm(*lastCounterOf(loop));
      }));
  buildLoops(builder, loc, ArrayRef(ranges).drop_front(added),
             [&](ValueRange at) {
               llvm::append_range(last, at);
               buildCopy(builder, loc, wide, last, array, at);
             });
}

/// Tries to give the iterations of `loops` their own copies of `array`.
static bool privatise(Value array, ArrayRef<Access> accesses,
                      ArrayRef<scf::ForOp> loops, scf::ForOp nest) {
  PointAxes points(loops, accesses.front().type());
  if (points.loops.empty())
    return false;
  scf::ForOp loop = points.loops.back();
  auto declaration = array.getDefiningOp<memref::AllocaOp>();
  bool isOnlyUsedHere = array.hasNUses(accesses.size());
  bool isArgument = isa<BlockArgument>(array);
  Operation *scope = nest;
  if (isOnlyUsedHere)
    scope = array.getParentBlock()->getParentOp();
  if (!isDefinedIn(array, loop) && carriesValues(accesses, loop, scope))
    return false;

  if (isOnlyUsedHere && declaration && !isDistributed(declaration.getType()) &&
      llvm::none_of(accesses, [&](Access access) {
        return llvm::any_of(
            llvm::drop_begin(loopsAround(access.operation(), loop)),
            isGridLoop);
      })) {
    declaration->moveBefore(&loop.getBody()->front());
    return true;
  }
  bool isLive = isArgument || !isOnlyUsedHere;
  if (isLive && !lastIterationWritesAll(accesses, loop, nest))
    return false;
  Value wide = expand(accesses, points);
  if (isLive)
    copyInAndOut(array, wide, points, scope, accesses.front()->getLoc());
  return true;
}

static void privatiseIn(scf::ForOp nest) {
  llvm::MapVector<Value, SmallVector<Access>> arrays;
  for (Access access : accessesIn(nest))
    arrays[access.buffer()].push_back(access);

  for (auto &[array, accesses] : arrays) {
    // A store that runs once for each new array cannot clash with another.
    bool isShared = llvm::any_of(accesses, [&](Access access) {
      return access.isStore() &&
             llvm::any_of(
                 loopsAround(access.operation(), nest), [&](scf::ForOp loop) {
                   return !isDefinedIn(array, loop) && isGridLoop(loop);
                 });
    });
    MemRefType type = accesses.front().type();
    if (!llvm::is_contained(gridOf(type).getAxes(), kReplicated) ||
        !sourcesOf(array).empty() ||
        !(isShared || (isDistributed(type) && isDefinedIn(array, nest))) ||
        llvm::any_of(array.getUsers(), [](Operation *user) {
          return !Access(user) && !isa<func::ReturnOp, HostOp, ReduceOp>(user);
        }))
      continue;

    SmallVector<scf::ForOp> loops =
        loopsAround(accesses.front().operation(), nest);
    while (!loops.back()->isAncestor(accesses.back().operation()))
      loops.pop_back();
    while (!loops.empty() && !privatise(array, accesses, loops, nest))
      loops.pop_back();
    if (loops.empty() && !isDistributed(type) && !isDefinedIn(array, nest))
      extractArrayReduction(accesses);
  }
}

void stencil::privatiseScratch(func::FuncOp function) {
  SmallVector<scf::ForOp> nests;
  function.walk<WalkOrder::PreOrder>([&](scf::ForOp loop) {
    if (!isGridLoop(loop))
      return WalkResult::advance();
    nests.push_back(loop);
    return WalkResult::skip();
  });
  for (scf::ForOp nest : nests)
    privatiseIn(nest);

  // What is still declared in a loop but lies on the grid is a temporary.
  function.walk([](memref::AllocaOp declaration) {
    if (!isDistributed(declaration.getType()))
      return;
    if (!declaration->use_empty())
      declaration.replaceAllUsesWith(createTemporary(
          declaration, declaration.getType(), arrayNameOf(declaration)));
    declaration.erase();
  });
}
