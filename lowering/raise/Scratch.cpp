#include "lowering/raise/Scratch.h"

#include "lowering/analysis/Aliases.h"
#include "lowering/analysis/Coverage.h"
#include "lowering/raise/Carried.h"
#include "lowering/raise/GridLoops.h"

using namespace mlir;
using namespace stencil;

/// Whether a load may see what another iteration of `loop` stored in `scope`.
static bool carriesValues(ArrayRef<Access> accesses, scf::ForOp loop,
                          Operation *scope) {
  SmallVector<IndexedAccess, 0> elements(accesses);
  for (Access load : accesses)
    for (Access store : accesses) {
      if (load.isStore() || !store.isStore())
        continue;
      auto system = overlapOf(load, store, scope, Iteration::Any);
      if (system && mayReadOlder(*system, load, elements, loop))
        return true;
    }
  return false;
}

/// Whether `loop` has a last iteration in `nest` that is known, and that writes
/// every element that any iteration does.
static bool lastIterationWritesAll(ArrayRef<Access> accesses, scf::ForOp loop,
                                   scf::ForOp nest) {
  return hasKnownLastTrip(loop, nest) &&
         writesAllEachTime(SmallVector<IndexedAccess, 0>(accesses), loop, nest);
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
