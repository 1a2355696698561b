#include "lowering/analysis/Aliases.h"
#include "lowering/analysis/Interval.h"
#include "lowering/analysis/Slices.h"
#include "lowering/normalise/LoopEdits.h"
#include "lowering/normalise/NormalisePasses.h"
#include "lowering/normalise/Rewrites.h"

namespace stencil {
#define GEN_PASS_DEF_MERGETILES
#include "lowering/normalise/NormalisePasses.h.inc"
} // namespace stencil

using namespace mlir;
using namespace stencil;

/// The only op in `block` that is more than arithmetic, if there is just one.
static Operation *soleWork(Block *block) {
  auto work = llvm::make_filter_range(*block, [](Operation &op) {
    return op.getNumRegions() || !isMemoryEffectFree(&op);
  });
  return llvm::hasSingleElement(work) ? &*work.begin() : nullptr;
}

/// The body of a loop, or of a condition whose other side does nothing.
static Block *soleBody(Operation *op) {
  if (auto loop = dyn_cast_or_null<scf::ForOp>(op))
    return loop.getBody();
  auto guard = dyn_cast_or_null<scf::IfOp>(op);
  return guard && (!guard.elseBlock() ||
                   llvm::hasSingleElement(*guard.elseBlock()))
             ? guard.thenBlock()
             : nullptr;
}

/// Whether the values that `outer` carries go straight to `inner` and back.
static bool passesStateStraight(scf::ForOp outer, scf::ForOp inner) {
  return inner->getParentOp() == outer &&
         llvm::equal(outer.getRegionIterArgs(), inner.getInitArgs()) &&
         llvm::equal(outer.getYieldedValues(), inner.getResults()) &&
         llvm::all_of(outer.getRegionIterArgs(),
                      [](Value carried) { return carried.hasOneUse(); });
}

/// The comparison by which `op` picks the lesser or greater of two floats.
static arith::CmpFOp extremeTest(Operation *op) {
  auto select = dyn_cast<arith::SelectOp>(op);
  auto test = select ? select.getCondition().getDefiningOp<arith::CmpFOp>()
                     : arith::CmpFOp();
  return test && test->hasOneUse() &&
                 llvm::is_contained(
                     {arith::CmpFPredicate::OLT, arith::CmpFPredicate::OGT},
                     test.getPredicate()) &&
                 std::ranges::is_permutation(
                     std::array{test.getLhs(), test.getRhs()},
                     std::array{select.getTrueValue(), select.getFalseValue()})
             ? test
             : nullptr;
}

/// Whether `carried` only gathers contributions, by one order-free operation.
static bool isAccumulator(scf::ForOp loop, BlockArgument carried, bool strict) {
  SetVector<Value> chain;
  chain.insert(loop.getTiedLoopYieldedValue(carried)->get());
  auto continues = [&](Value value) {
    return isDefinedIn(value, loop) &&
           llvm::is_contained(sliceOf(value, Through::Sums), carried);
  };
  SmallVector<Operation *> combiners;
  for (size_t next = 0; next < chain.size(); ++next) {
    Value link = chain[next];
    Operation *op = link.getDefiningOp();
    if (link == carried)
      continue;
    if (!continues(link))
      return false;
    if (!sourcesOf(link).empty() && !(op && extremeTest(op))) {
      chain.insert_range(sourcesOf(link));
      continue;
    }
    bool isFree =
        op && (isa<arith::AddIOp, arith::MinSIOp, arith::MaxSIOp,
                   arith::MinUIOp, arith::MaxUIOp, arith::MinNumFOp,
                   arith::MaxNumFOp, arith::OrIOp, arith::AndIOp>(op) ||
               extremeTest(op) || (!strict && isa<arith::AddFOp>(op)));
    if (!isFree)
      return false;
    auto links =
        llvm::filter_to_vector(op->getOperands().take_back(2), continues);
    if (links.size() != 1)
      return false;
    chain.insert(links[0]);
    combiners.push_back(op);
  }
  // Copies of one source statement are the same operation.
  if (!llvm::all_of(combiners, [&](Operation *op) {
        return op->getName() == combiners[0]->getName() &&
               (!extremeTest(op) || op->getLoc() == combiners[0]->getLoc());
      }))
    return false;
  // No partial result may be looked at, or flow into another variable.
  for (Value value : chain)
    for (OpOperand &use : value.getUses()) {
      Operation *user = use.getOwner();
      Value target;
      if (auto inner = dyn_cast<scf::ForOp>(user))
        target = inner.getTiedLoopResult(&use);
      else if (isa<scf::YieldOp>(user))
        target = user->getParentOp()->getResult(use.getOperandNumber());
      else if (isa<arith::CmpFOp>(user) && user->hasOneUse() &&
               extremeTest(*user->user_begin()) == user)
        target = (*user->user_begin())->getResult(0);
      else if (user->getNumResults() == 1 && !user->getNumRegions() &&
               !(isa<arith::SelectOp>(user) && use.getOperandNumber() == 0))
        target = user->getResult(0);
      if (!chain.contains(target) && target != loop.getTiedLoopResult(carried))
        return false;
    }
  return true;
}

namespace {
/// A loop over tiles, and a loop inside it that may run along one tile.
class TilePair {
public:
  TilePair(scf::ForOp outer, scf::ForOp inner) : outer(outer), inner(inner) {}

  bool isTiling() { return findObservers() && isIntended(); }
  bool isLegal(bool strict);
  void merge();

private:
  /// A use that sees the counters, other than to add or scale them.
  struct Observer {
    OpOperand *use;
    /// For a comparison, the difference of its sides.
    LinearForm form;
    bool isDifference;
  };

  bool findObservers();
  bool isIntended();

  scf::ForOp outer, inner;
  int64_t width = 0, outerStep = 0, innerStep = 0;
  SmallVector<Observer> observers;
};
} // namespace

/// Also checks that each sees only the position across all tiles.
bool TilePair::findObservers() {
  width = constantTripCount(inner).value_or(0);
  outerStep = *constantOf(outer.getStep());
  innerStep = *constantOf(inner.getStep());
  if (!width || !constantOf(inner.getLowerBound()) || !constantTripCount(outer))
    return false;
  SetVector<Value> sums;
  sums.insert(outer.getInductionVar());
  sums.insert(inner.getInductionVar());
  DenseSet<Operation *> comparisons;
  for (size_t next = 0; next < sums.size(); ++next)
    for (OpOperand &use : sums[next].getUses()) {
      Operation *user = use.getOwner();
      auto test = dyn_cast<arith::CmpIOp>(user);
      if (isa<arith::ArithDialect>(user->getDialect()) &&
          linearFormOf(user->getResult(0)) !=
              LinearForm::atom(user->getResult(0)))
        sums.insert(user->getResult(0));
      else if (!test || test.getPredicate() >= arith::CmpIPredicate::ult)
        observers.push_back({&use, linearFormOf(use.get()), false});
      else if (comparisons.insert(test).second)
        observers.push_back(
            {&use, linearFormOf(test.getLhs()) - linearFormOf(test.getRhs()),
             true});
    }
  return llvm::all_of(observers, [&](const Observer &observer) {
    return observer.form.coefficientOf(outer.getInductionVar()) * outerStep ==
           observer.form.coefficientOf(inner.getInductionVar()) * innerStep *
               width;
  });
}

/// Rows of a flat array look like tiles too, but nothing there crosses from one
/// row to the next or treats the two counters as one index.
bool TilePair::isIntended() {
  if (outerStep > 1)
    return true;
  bool isInterleaved = inner->getParentOfType<scf::ForOp>() != outer &&
                       loopsIn(inner).size() > 1;
  for (const Observer &observer : observers) {
    int64_t stride = observer.form.coefficientOf(inner.getInductionVar());
    Operation *user = observer.use->getOwner();
    if (stride == 0)
      continue;
    // A flat array has one subscript for its rows and columns too.
    if (isa<arith::CmpIOp>(user) ||
        (isa<SubscriptOp>(user) &&
         inner->getParentOfType<scf::ForOp>() != outer))
      return true;
    Access access(user);
    if (!access)
      continue;
    for (scf::ForOp between = inner->getParentOfType<scf::ForOp>();
         isInterleaved && between != outer;
         between = between->getParentOfType<scf::ForOp>())
      if (int64_t own = observer.form.coefficientOf(between.getInductionVar());
          own && std::abs(own) < std::abs(stride))
        return true;
    for (const Observer &other : observers)
      if (Access neighbour{other.use->getOwner()};
          neighbour && shareRoot(neighbour.buffer(), access.buffer()) &&
          other.form - observer.form == LinearForm(stride))
        return true;
  }
  return false;
}

bool TilePair::isLegal(bool strict) {
  if (passesStateStraight(outer, inner))
    return true;
  if (!llvm::all_of(outer.getRegionIterArgs(), [&](BlockArgument carried) {
        return isAccumulator(outer, carried, strict);
      }))
    return false;
  // Nothing between the loops may count contributions that the tiles repeat.
  for (Operation *op = inner; op != outer; op = op->getParentOp())
    if (op->getNumResults() != outer.getNumResults() ||
        !llvm::equal(op->getResults(),
                     op->getBlock()->getTerminator()->getOperands()) ||
        (isa<scf::ForOp>(op) &&
         !llvm::all_of(cast<scf::ForOp>(op).getInitArgs(),
                       llvm::IsaPred<BlockArgument>)))
      return false;
  SmallVector<Access> accesses = accessesIn(outer);
  for (Access store : accesses)
    if (store.isStore() && llvm::any_of(accesses, [&](Access other) {
          return mayOverlap(store, other, outer, Iteration::Different);
        }))
      return false;
  return true;
}

/// Narrows `loop` to the iterations that the condition around its body admits.
static void absorbGuard(scf::ForOp loop) {
  auto guard = dyn_cast_or_null<scf::IfOp>(soleWork(loop.getBody()));
  if (!guard || !soleBody(guard) || constantOf(loop.getStep()) != 1 ||
      !llvm::equal(guard.getResults(), loop.getYieldedValues()) ||
      (guard.getNumResults() &&
       !llvm::equal(guard.elseYield().getOperands(), loop.getRegionIterArgs())))
    return;
  Interval range = rangeOf(loop.getInductionVar(), &guard.thenBlock()->front());
  if (range.isEmpty() || !range.isBounded())
    return;
  IndexBuilder builder(loop);
  loop.setLowerBound(builder.number(range.min));
  loop.setUpperBound(builder.number(range.max + 1));
  for (Value conjunct : conjunctsOf(guard.getCondition()))
    if (Operation *test = conjunct.getDefiningOp();
        test && loop->isAncestor(test) && truthOf(conjunct, test) == true)
      conjunct.replaceAllUsesWith(builder.truth(true));
}

void TilePair::merge() {
  // Where the source's counters simply add, the sum becomes the new counter.
  Value tile = outer.getInductionVar(), counter = inner.getInductionVar();
  int64_t shift = outerStep == innerStep * width
                      ? constantOf(outer.getLowerBound()).value_or(0)
                      : 0;
  LinearForm firstTile = linearFormOf(outer.getLowerBound());
  for (const Observer &observer : observers) {
    Operation *user = observer.use->getOwner();
    IndexBuilder builder(user);
    Value value = builder.build(
        observer.form.substitute(tile, firstTile)
            .substitute(counter, LinearForm::atom(counter) - shift));
    if (observer.isDifference)
      user->setOperands({value, builder.number(0)});
    else
      observer.use->set(builder.convert(value, observer.use->get().getType()));
  }
  IndexBuilder builder(inner);
  int64_t start = *constantOf(inner.getLowerBound()) + shift;
  inner.setLowerBound(builder.number(start));
  inner.setUpperBound(
      builder.number(start + *constantTripCount(outer) * width * innerStep));
  inlineBody(outer, outer.getLowerBound());
  absorbGuard(inner);
}

static bool mergeOneTiling(func::FuncOp kernel, bool strict) {
  for (scf::ForOp outer : loopsIn(kernel))
    for (Operation *op = soleWork(outer.getBody()); Block *body = soleBody(op);
         op = soleWork(body)) {
      auto inner = dyn_cast<scf::ForOp>(op);
      if (!inner || outer.getInductionVar().use_empty())
        continue;
      if (TilePair tiling(outer, inner);
          tiling.isTiling() && tiling.isLegal(strict)) {
        tiling.merge();
        return true;
      }
    }
  return false;
}

namespace {
struct MergeTilesPass : stencil::impl::MergeTilesBase<MergeTilesPass> {
  using MergeTilesBase::MergeTilesBase;
  void runOnOperation() override {
    while (mergeOneTiling(getOperation(), strictFloats))
      simplify(getOperation());
  }
};
} // namespace
