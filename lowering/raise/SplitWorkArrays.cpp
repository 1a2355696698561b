#include "lowering/analysis/Aliases.h"
#include "lowering/analysis/Coverage.h"
#include "lowering/analysis/LoopRoles.h"
#include "lowering/raise/GridLoops.h"
#include "lowering/raise/RaisePasses.h"

#include "mlir/Dialect/MemRef/IR/MemRef.h"

namespace stencil {
#define GEN_PASS_DEF_SPLITWORKARRAYSPASS
#include "lowering/raise/RaisePasses.h.inc"
} // namespace stencil

using namespace mlir;
using namespace stencil;

namespace {
/// The accesses of one nest to one array.
struct NestUse {
  Operation *nest;
  SmallVector<Access> accesses;
};

/// An array, one of its axes, and an axis of the array in question.
using Pairing = std::tuple<Value, unsigned, unsigned>;
} // namespace

/// The outermost loop around `access` that moves some store along the grid. One
/// that refills a work array in each turn counts, although it is no grid loop.
static Operation *nestOf(Access access, const LoopRoles &roles) {
  Operation *nest = access.operation();
  for (auto loop = access->getParentOfType<scf::ForOp>(); loop;
       loop = loop->getParentOfType<scf::ForOp>()) {
    auto moves = [&](Access store) {
      return store.isStore() && store.indices().size() > 1 &&
             llvm::any_of(store.indices(), [&](Value index) {
               return linearFormOf(index).coefficientOf(loop.getInductionVar());
             });
    };
    if (roles.isGrid(loop) ||
        (!carriesBuffers(loop) && llvm::any_of(accessesIn(loop), moves)))
      nest = loop;
  }
  return nest;
}

/// Which axes one counter indexes, in the array of `use` and in other arrays.
static DenseSet<Pairing> pairingsOf(const NestUse &use) {
  DenseMap<Operation *, unsigned> ownAxes;
  for (Access access : use.accesses)
    for (auto [axis, index] : llvm::enumerate(access.indices()))
      if (scf::ForOp loop = widestCounterOf(linearFormOf(index)))
        ownAxes[loop] = axis;
  DenseSet<Pairing> pairings;
  for (Access access : accessesIn(use.nest))
    for (auto [axis, index] : llvm::enumerate(access.indices()))
      if (auto own = ownAxes.find(widestCounterOf(linearFormOf(index)));
          own != ownAxes.end())
        for (Value root : rootsOf(access.buffer()))
          pairings.insert({root, axis, own->second});
  return pairings;
}

/// Whether the two nests lay the array along different axes of some other.
static bool areCrosswise(const NestUse &first, const NestUse &second) {
  DenseSet<Pairing> mine = pairingsOf(first), theirs = pairingsOf(second);
  return llvm::any_of(mine, [&](Pairing one) {
    return !theirs.contains(one) && llvm::any_of(theirs, [&](Pairing other) {
      return std::get<0>(one) == std::get<0>(other) &&
             std::get<2>(one) == std::get<2>(other);
    });
  });
}

static bool readsOnlyOwnStores(const NestUse &use) {
  return llvm::all_of(use.accesses, [&](Access access) {
    return access.isStore() || isSurelyStored(access, use.nest);
  });
}

/// Whether the nest of `next` is sure to run after that of `use`. A host
/// statement between them may leave the region.
static bool isFollowedBy(const NestUse &use, const NestUse &next) {
  Operation *op = use.nest;
  while (op && op != next.nest && !op->walk([](HostOp) {
                                       return WalkResult::interrupt();
                                     }).wasInterrupted())
    op = op->getNextNode();
  return op == next.nest;
}

/// Whether the nest of `next` replaces all that `use` leaves in the array.
static bool isOverwritten(const NestUse &use, const NestUse &next) {
  return isFollowedBy(use, next) && readsOnlyOwnStores(next) &&
         llvm::all_of(use.accesses, [&](Access access) {
           return !access.isStore() || isSurelyStored(access, next.nest);
         });
}

/// Whether the nest of `use` is sure to store all of `elements` of its line.
static bool fills(const NestUse &use, Interval elements) {
  OpBuilder builder(use.nest);
  Location loc = use.nest->getLoc();
  OwningOpRef probe = scf::ExecuteRegionOp::create(builder, loc, TypeRange());
  builder.createBlock(&probe->getRegion());
  bool isFilled = false;
  buildLoops(builder, loc, elements, [&](ValueRange at) {
    isFilled = isSurelyStored(Access(memref::LoadOp::create(
                                  builder, loc, use.accesses[0].buffer(), at)),
                              use.nest);
  });
  return isFilled;
}

/// The elements that `use` leaves in the array for later code, if they are none
/// or a known part of a line.
static std::optional<Interval> remainsOf(const NestUse &use,
                                         const NestUse &next) {
  if (!readsOnlyOwnStores(use))
    return std::nullopt;
  if (isOverwritten(use, next))
    return Interval::empty();
  auto storedBy = [](const NestUse &one) {
    Interval range = Interval::empty();
    for (Access access : one.accesses)
      if (access.isStore())
        range = range.hull(rangeOf(access.indices()[0], access.operation()));
    return range;
  };
  if (use.accesses[0].type().getRank() != 1)
    return std::nullopt;
  Interval own = storedBy(use), later = storedBy(next);
  if (!own.isBounded() || own.isEmpty() || !fills(use, own))
    return std::nullopt;
  if (isFollowedBy(use, next) && later.isBounded() &&
      later.contains({own.min, own.min}) && readsOnlyOwnStores(next) &&
      fills(next, later))
    own.min = later.max + 1;
  return own;
}

static void split(const ArrayGroup &group, const LoopRoles &roles) {
  Value array = group.roots.front();
  if (group.values.size() != 1 || !group.isWritten() ||
      !array.hasNUses(group.accesses.size()))
    return;
  SmallVector<NestUse> uses;
  for (Access access : group.accesses) {
    Operation *nest = nestOf(access, roles);
    if (uses.empty() || uses.back().nest != nest)
      uses.push_back({nest});
    uses.back().accesses.push_back(access);
  }
  auto isCrosswiseToLast = [&](const NestUse &use) {
    return areCrosswise(use, uses.back());
  };
  if (llvm::none_of(llvm::drop_end(uses), isCrosswiseToLast))
    return;

  bool isScratch = array.getDefiningOp<memref::AllocaOp>() &&
                   llvm::all_of(uses, readsOnlyOwnStores);
  SmallVector<std::pair<const NestUse *, Interval>> moved;
  for (auto [use, next] : llvm::zip(uses, llvm::drop_begin(uses)))
    if (isCrosswiseToLast(use))
      if (auto remains = isScratch ? Interval::empty() : remainsOf(use, next))
        moved.emplace_back(&use, *remains);
  for (auto [use, remains] : moved) {
    OpBuilder builder(use->nest);
    Location loc = use->accesses[0]->getLoc();
    auto own = memref::AllocaOp::create(builder, loc, group.type());
    own->setAttr(attr::kName, builder.getStringAttr(sourceNameOf(array)));
    for (Access access : use->accesses)
      access.bufferOperand().set(own);
    builder.setInsertionPointAfter(use->nest);
    if (!remains.isEmpty())
      buildLoops(builder, loc, remains, [&](ValueRange at) {
        buildCopy(builder, loc, own, at, array, at);
      });
  }
}

namespace {
struct SplitWorkArraysPass
    : stencil::impl::SplitWorkArraysPassBase<SplitWorkArraysPass> {
  void runOnOperation() override {
    LoopRoles roles(getOperation());
    for (const ArrayGroup &group : arrayGroupsOf(getOperation()))
      split(group, roles);
  }
};
} // namespace
