#include "dialects/stencil/Combiners.h"
#include "lowering/analysis/Aliases.h"
#include "lowering/analysis/Slices.h"
#include "lowering/analysis/Updates.h"
#include "lowering/normalise/LoopEdits.h"
#include "lowering/normalise/NormalisePasses.h"
#include "lowering/normalise/Rewrites.h"
#include "lowering/normalise/TileScratch.h"

#include <map>

namespace stencil {
#define GEN_PASS_DEF_MERGETILES
#include "lowering/normalise/NormalisePasses.h.inc"
} // namespace stencil

using namespace mlir;
using namespace stencil;

namespace {
/// Decides whether one loop over tiles can go, and with which scratch.
class MergePlan {
public:
  MergePlan(scf::ForOp tiles, bool strict, bool mayGrowShared)
      : tiles(tiles), loops(tiles), strict(strict),
        mayGrowShared(mayGrowShared) {}

  bool isFound();
  void carryOut(GrownArrays &grown) {
    grown.grow(scratch, loops);
    loops.merge();
  }

private:
  void findScratch();
  bool keepsOrder();
  bool keepsScalars();
  bool mayBeReordered(Access earlier, Access later);
  bool isPrivateToPoints(ArrayRef<Access> accesses);
  bool keepsArray(Value root, ArrayRef<Access> accesses);

  scf::ForOp tiles;
  TileLoops loops;
  bool strict, mayGrowShared;
  /// The accesses of each array that the tiles write, but for `scratch`.
  llvm::MapVector<Value, SmallVector<Access>> written;
  SmallVector<ScratchUse, 0> scratch;
};
} // namespace

static bool isStore(Access access) { return access.isStore(); }

/// Scratch is written and read at places that count from the tile's corner.
void MergePlan::findScratch() {
  for (Access access : accessesIn(tiles))
    for (Value root : rootsOf(access.buffer()))
      written[root].push_back(access);
  written.remove_if(
      [](auto &entry) { return llvm::none_of(entry.second, isStore); });

  auto drifts = [&](Access access) {
    const TileSpan *span = loops.spanAround(access.operation());
    return span && llvm::any_of(access.indices(), [&](Value index) {
             return loops.driftOf(linearFormOf(index), *span) != 0;
           });
  };
  // Repeat until nothing changes: one array may reveal a span, which in turn
  // shows that another array is scratch.
  for (size_t known = 0; known != written.size();) {
    known = written.size();
    written.remove_if([&](auto &entry) {
      auto &[root, accesses] = entry;
      if (llvm::none_of(accesses, drifts) || llvm::all_of(accesses, isStore) ||
          !(isDefinedIn(root, tiles) || mayGrowShared))
        return false;
      std::optional<ScratchUse> use = scratchUseOf(accesses);
      if (!use || !findDrift(*use, loops))
        return false;
      scratch.push_back(std::move(*use));
      return true;
    });
  }
}

/// Whether merging runs everything in the order in which it ran.
bool MergePlan::keepsOrder() {
  const TileSpan &span = loops.spans().front();
  scf::ForOp inner = span.loop;
  return soleWork(tiles.getBody()) == inner && !span.overlaps && span.rises() &&
         scratch.empty() &&
         llvm::equal(tiles.getRegionIterArgs(), inner.getInitArgs()) &&
         llvm::equal(tiles.getYieldedValues(), inner.getResults()) &&
         llvm::all_of(tiles.getRegionIterArgs(),
                      [](Value carried) { return carried.hasOneUse(); });
}

/// Whether all that passes from point to point is a reduction in any order.
bool MergePlan::keepsScalars() {
  DenseSet<Value> carriers;
  for (unsigned number : llvm::seq(tiles.getNumResults())) {
    std::optional<UpdateChain> chain = updatesOf(tiles, number);
    if (!chain)
      return false;
    carriers.insert_range(chain->carriers);
    for (const Update &update : chain->updates) {
      const TileSpan *span = loops.spanAround(update.site);
      bool isFlag = update.value == chain->updates.front().value &&
                    !isDefinedIn(update.value, tiles);
      bool isFree =
          update.combiner == Combiner::Add
              ? span && !span->overlaps &&
                    !(strict && isa<FloatType>(update.value.getType()))
          : update.combiner ? update.nanRule != NanRule::TakeNew
                            : isFlag;
      if (!isFree)
        return false;
    }
  }
  return llvm::all_of(loops.spans(), [&](const TileSpan &span) {
    return llvm::all_of(scf::ForOp(span.loop).getRegionIterArgs(),
                        [&](Value value) { return carriers.contains(value); });
  });
}

/// The subscripts of an address that is made of nothing else, by stride.
static std::map<std::pair<int64_t, int64_t>, LinearForm>
subscriptsOf(Access access) {
  std::map<std::pair<int64_t, int64_t>, LinearForm> subscripts;
  if (access.indices().size() != 1)
    return {};
  LinearForm rest = linearFormOf(access.indices()[0]);
  for (DeclaredAxis axis : declaredAxesOf(access.indices()[0])) {
    int64_t extent = constantOf(axis.subscript.getExtent()).value_or(0);
    LinearForm index = linearFormOf(axis.subscript);
    rest += index * -axis.stride;
    if (!axis.isDirect || !extent ||
        !subscripts.try_emplace({axis.stride, extent}, index).second)
      return {};
  }
  return rest == LinearForm() ? subscripts : decltype(subscripts)();
}

/// Whether `later`, in a later tile, may touch an element of `earlier`'s and
/// come first once the tiles are merged.
bool MergePlan::mayBeReordered(Access earlier, Access later) {
  std::optional<IntegerSystem> system =
      overlapOf(earlier, later, tiles, Iteration::Later);
  if (!system)
    return false;
  // Equal subscripts are far easier to solve for than equal addresses.
  auto mine = subscriptsOf(earlier), theirs = subscriptsOf(later);
  if (llvm::equal(llvm::make_first_range(mine), llvm::make_first_range(theirs)))
    for (auto &[axis, index] : mine)
      system->assumeWithin(
          system->sumOf(index, 0) - system->sumOf(theirs[axis], 1), {0, 0});

  const TileSpan *span = loops.spanAround(earlier.operation());
  if (span && span == loops.spanAround(later.operation()) && !span->overlaps &&
      span->rises()) {
    // Only the loops around the span can then put it first.
    SmallVector<std::pair<IntegerSystem::Sum, Interval>> ahead;
    for (Operation *op = span->loop->getParentOp(); op != tiles;
         op = op->getParentOp()) {
      if (auto loop = dyn_cast<scf::ForOp>(op))
        ahead.push_back({system->sumOf(loop.getInductionVar(), 1) -
                             system->sumOf(loop.getInductionVar(), 0),
                         {0, Interval::kInfinity}});
      else if (!isa<scf::IfOp>(op))
        return system->mayHold();
    }
    system->assumeAnyOutside(ahead);
  }
  return system->mayHold();
}

/// Whether each point fills the array before it reads it, and the last point
/// leaves in it all that may be read afterwards.
bool MergePlan::isPrivateToPoints(ArrayRef<Access> accesses) {
  const TileSpan *span = loops.spanAround(accesses.front().operation());
  if (!span || span != loops.spanAround(accesses.back().operation()))
    return false;
  std::optional<ScratchUse> use = scratchUseOf(accesses);
  if (!use)
    return false;
  scf::ForOp loop = span->loop;
  scf::IfOp guard = guardOf(loop);
  Operation *point = guard ? guard.getOperation() : loop.getOperation();
  if (!isFilledBeforeRead(use->elements, point))
    return false;
  auto isAccessHere = [&](Operation *user) {
    return Access(user) && loop->isAncestor(user);
  };
  if (use->root.getDefiningOp() &&
      llvm::all_of(use->root.getUsers(), [&](Operation *user) {
        return isa<memref::CastOp>(user)
                   ? llvm::all_of(user->getUsers(), isAccessHere)
                   : isAccessHere(user);
      }))
    return true;
  // Which point comes last must not depend on data.
  return span->rises() &&
         (!guard || llvm::all_of(conjunctsOf(guard.getCondition()),
                                 [&](Value test) {
                                   return isHoistable(test, tiles,
                                                      {tiles.getInductionVar(),
                                                       loop.getInductionVar()});
                                 })) &&
         writesAllEachTime(use->elements, point, tiles);
}

bool MergePlan::keepsArray(Value root, ArrayRef<Access> accesses) {
  auto isInSpan = [&](Operation *op) { return loops.spanAround(op); };
  if (isDefinedIn(root, tiles))
    return isInSpan(root.getDefiningOp()) ||
           llvm::none_of(accesses,
                         [&](Access access) {
                           return access.isStore() &&
                                  isInSpan(access.operation());
                         }) ||
           isPrivateToPoints(accesses);
  for (Access earlier : accesses)
    for (Access later : accesses)
      if ((earlier.isStore() || later.isStore()) &&
          mayBeReordered(earlier, later))
        return isPrivateToPoints(accesses);
  return true;
}

static bool actsOutside(Operation *root) {
  return root
      ->walk([](Operation *op) {
        return Access(op) || isMemoryEffectFree(op) ||
                       isa<scf::ForOp, scf::WhileOp, scf::IfOp, RequireOp,
                           memref::AllocaOp>(op)
                   ? WalkResult::advance()
                   : WalkResult::interrupt();
      })
      .wasInterrupted();
}

bool MergePlan::isFound() {
  if (loops.spans().empty())
    return false;
  findScratch();
  DenseSet<Operation *> exempt;
  for (const ScratchUse &use : scratch)
    for (const IndexedAccess &element : use.elements)
      exempt.insert(element.access.operation());
  if (!loops.seesOnlyPositions(exempt))
    return false;
  // A row of scratch for each row of a flat array is no tile's, but has no rim.
  bool hasRim = llvm::any_of(loops.spans(), std::mem_fn(&TileSpan::overlaps));
  if (hasRim ? scratch.empty() : !loops.isIntended())
    return false;
  if (keepsOrder())
    return true;
  return !actsOutside(tiles) && keepsScalars() &&
         llvm::all_of(scratch,
                      [&](const ScratchUse &use) {
                        return isSelfContained(use, loops);
                      }) &&
         llvm::all_of(written, [&](auto &entry) {
           return keepsArray(entry.first, entry.second);
         });
}

namespace {
struct MergeTilesPass : stencil::impl::MergeTilesBase<MergeTilesPass> {
  using MergeTilesBase::MergeTilesBase;

  void runOnOperation() override {
    func::FuncOp kernel = getOperation();
    OwningOpRef<func::FuncOp> original = kernel.clone();
    if (succeeded(mergeAll(/*mayGrowShared=*/true)))
      return;
    kernel.getBody().takeBody(original->getBody());
    (void)mergeAll(/*mayGrowShared=*/false);
  }

  LogicalResult mergeAll(bool mayGrowShared) {
    GrownArrays grown;
    auto mergeOne = [&](scf::ForOp loop) {
      MergePlan plan(loop, strictFloats, mayGrowShared);
      if (!plan.isFound())
        return false;
      plan.carryOut(grown);
      return true;
    };
    while (llvm::any_of(loopsIn(getOperation()), mergeOne))
      simplify(getOperation());
    return grown.finish(getOperation());
  }
};
} // namespace
