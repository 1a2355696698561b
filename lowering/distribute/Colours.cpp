#include "lowering/distribute/Colours.h"

#include "dialects/stencil/SweepOrder.h"
#include "lowering/analysis/Interval.h"
#include "lowering/analysis/Parity.h"
#include "lowering/analysis/Updates.h"
#include "lowering/distribute/BundleSums.h"
#include "lowering/model/MemoryUse.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/IR/IRMapping.h"
#include "mlir/IR/PatternMatch.h"
#include "mlir/Transforms/RegionUtils.h"

using namespace mlir;
using namespace stencil;

/// Each doubles the copies of a nest.
constexpr size_t kMostCounters = 3;

static bool onlyReads(Operation *op) { return wouldOpBeTriviallyDead(op); }

static void removeGuard(const Guard &guard) {
  IRRewriter rewriter(guard.branch);
  Operation *yield = guard.work->getTerminator();
  rewriter.inlineBlockBefore(guard.work, guard.branch);
  rewriter.replaceOp(guard.branch, yield->getOperands());
  yield->erase();
}

/// A branch whose first arm is still empty.
static scf::IfOp buildBranch(OpBuilder &builder, Location loc, Value condition,
                             ValueRange otherwise) {
  auto branch = scf::IfOp::create(builder, loc, otherwise.getTypes(), condition,
                                  /*addThenBlock=*/true,
                                  /*addElseBlock=*/!otherwise.empty());
  if (!otherwise.empty()) {
    auto inside = OpBuilder::atBlockEnd(branch.elseBlock());
    scf::YieldOp::create(inside, loc, otherwise);
  }
  return branch;
}

/// Lets `work` run only under `condition`.
static scf::IfOp guardWith(Value condition, Operation *work,
                           ValueRange otherwise) {
  OpBuilder builder(work);
  scf::IfOp branch = buildBranch(builder, work->getLoc(), condition, otherwise);
  work->replaceAllUsesWith(branch);
  builder.setInsertionPointToEnd(branch.thenBlock());
  work->moveBefore(
      scf::YieldOp::create(builder, work->getLoc(), work->getResults()));
  return branch;
}

/// A condition that is `outcome` just where all `facts` are so.
static Value buildAll(OpBuilder &builder, Location loc, ArrayRef<Fact> facts,
                      bool outcome) {
  Value all;
  for (auto [condition, holds] : facts) {
    Value term = condition;
    if (holds != outcome)
      term = arith::XOrIOp::create(
          builder, loc, term, arith::ConstantIntOp::create(builder, loc, 1, 1));
    all = !all      ? term
          : outcome ? Value(arith::AndIOp::create(builder, loc, all, term))
                    : Value(arith::OrIOp::create(builder, loc, all, term));
  }
  return all;
}

static Value buildLowestBit(OpBuilder &builder, Location loc,
                            const Parity &parity, Type type) {
  Value number = parity.sum().build(builder, loc);
  Value bit = builder.createOrFold<arith::AndIOp>(
      loc, number, LinearForm(1).build(builder, loc));
  return type.isIndex()
             ? bit
             : builder.createOrFold<arith::IndexCastOp>(loc, type, bit);
}

/// Moves into `branch` what only that needs, and drops what nothing needs.
static void sinkInto(scf::IfOp branch) {
  for (Operation *next = branch->getPrevNode(); next && onlyReads(next);) {
    Operation *op = std::exchange(next, next->getPrevNode());
    if (op->use_empty())
      op->erase();
    else if (llvm::all_of(op->getUsers(), [&](Operation *user) {
               return branch.getThenRegion().isAncestor(
                   user->getParentRegion());
             }))
      op->moveBefore(&branch.thenBlock()->front());
  }
}

/// Puts the tests of colour that `guard` makes in a new guard around it.
static scf::IfOp separateColours(Guard guard, SweepOp sweep) {
  SmallVector<Fact> colours, others;
  SetVector<Operation *> remainders;
  for (const Fact &fact : guard.facts()) {
    std::optional<ColourTest> test = ColourTest::of(fact.condition, sweep);
    bool isColour = test && !test->counters.empty();
    (isColour ? colours : others).push_back(fact);
    if (isColour)
      remainders.insert_range(test->remainders);
  }
  if (colours.empty())
    return nullptr;
  OpBuilder builder(guard.branch);
  Location loc = guard.branch.getLoc();
  scf::IfOp outer = guardWith(buildAll(builder, loc, colours, true),
                              guard.branch, guard.otherwise);

  // A loop of step 2 also tests its start, which the colour has settled.
  llvm::erase_if(others, [&](const Fact &fact) {
    return truthOf(fact.condition, guard.branch) == fact.holds;
  });
  builder.setInsertionPoint(guard.branch);
  if (others.empty())
    removeGuard(guard);
  else
    guard.branch.getConditionMutable().assign(
        buildAll(builder, loc, others, guard.work == guard.branch.thenBlock()));

  // Their signs could not be proved once coordinates are those in a tile.
  for (Operation *op : remainders) {
    if (!isa<arith::RemSIOp>(op))
      continue;
    builder.setInsertionPoint(op);
    Value one = arith::ConstantOp::create(
        builder, op->getLoc(), builder.getOneAttr(op->getResult(0).getType()));
    op->replaceAllUsesWith(
        arith::AndIOp::create(builder, op->getLoc(), op->getOperand(0), one));
    op->erase();
  }
  sinkInto(outer);
  builder.setInsertionPoint(outer);
  for (auto [condition, holds] : colours)
    replaceAllUsesInRegionWith(
        condition, arith::ConstantIntOp::create(builder, loc, holds, 1),
        outer.getThenRegion());
  return outer;
}

/// The values that `op`, a loop or a guard, gives if it does no work.
static ValueRange startsOf(Operation *op) {
  auto loop = dyn_cast<scf::ForOp>(op);
  return loop ? ValueRange(loop.getInitArgs()) : Guard::of(op)->otherwise;
}

/// The parallel loop or the guard around `op`, if `op` is all its work.
static Operation *wrapperOf(Operation *op) {
  Operation *parent = op->getParentOp();
  Block *block = op->getBlock();
  auto loop = dyn_cast<scf::ForOp>(parent);
  std::optional<Guard> guard = Guard::of(parent);
  if (loop ? !loop->hasAttr(attr::kParallel) : !guard)
    return nullptr;
  bool isAll =
      llvm::all_of(block->without_terminator(),
                   [&](Operation &other) {
                     return &other == op || onlyReads(&other);
                   }) &&
      llvm::equal(block->getTerminator()->getOperands(), op->getResults()) &&
      llvm::equal(startsOf(op), loop ? ValueRange(loop.getRegionIterArgs())
                                     : guard->otherwise);
  return isAll ? parent : nullptr;
}

/// Lets the loop around `branch` skip the points of the wrong colour. Gives
/// whether that leaves nothing to test.
static bool stepOverOthers(scf::IfOp branch, SweepOp sweep) {
  auto loop = dyn_cast_or_null<scf::ForOp>(wrapperOf(branch));
  std::optional<ColourTest> test = ColourTest::of(branch.getCondition(), sweep);
  if (!loop || !test || !isOneInteger(loop.getStep()))
    return false;
  Guard guard = *Guard::of(branch);
  Value counter = loop.getInductionVar();
  for (const Fact &fact : guard.facts()) {
    Parity even = fact.evenNumber(), own = even + Parity{{counter}};
    if (!even.has(counter) || llvm::any_of(own.atoms, [&](Value atom) {
          return isDefinedIn(atom, loop);
        }))
      continue;
    OpBuilder builder(loop);
    Location loc = loop.getLoc();
    Value lower = loop.getLowerBound();
    Value skipped =
        buildLowestBit(builder, loc, own + Parity::of(lower), lower.getType());
    loop.setLowerBound(
        (linearFormOf(lower) + linearFormOf(skipped)).build(builder, loc));
    loop.setStep(LinearForm(2).build(builder, loc));
    for (Operation *op : test->remainders)
      if (Parity bit = Parity::of(op->getResult(0)); bit.has(counter)) {
        builder.setInsertionPoint(op);
        op->getResult(0).replaceAllUsesWith(buildLowestBit(
            builder, op->getLoc(), bit + even, op->getResult(0).getType()));
      }
    return llvm::all_of(guard.facts(), [](const Fact &other) {
      Parity truth = Parity::of(other.condition);
      return truth.atoms.empty() && truth.isOdd == other.holds;
    });
  }
  return false;
}

/// Whether the points that one PE has of `sweep` differ in `test`.
static bool variesInTile(const ColourTest &test, SweepOp sweep) {
  return llvm::any_of(test.counters, [&](Value counter) {
    return loopOfCounter(counter) ||
           tileAround(sweep)[cast<BlockArgument>(counter).getArgNumber()] > 1;
  });
}

/// Whether `op` is all the work of `sweep`.
static bool isAllWork(Operation *op, SweepOp sweep) {
  while (Operation *wrapper = wrapperOf(op))
    op = wrapper;
  return op->getParentOp() == sweep &&
         llvm::all_of(sweep.getBody()->without_terminator(),
                      [&](Operation &other) {
                        return &other == op || onlyReads(&other);
                      });
}

void stencil::exposeColours(SweepOp sweep) {
  if (SweepOrder::of(sweep))
    return;
  SmallVector<Guard> guards;
  sweep.walk<WalkOrder::PreOrder>([&](Operation *op) {
    if (std::optional<Guard> guard = Guard::of(op); guard && !onlyReads(op))
      guards.push_back(*guard);
  });
  for (const Guard &guard : guards) {
    scf::IfOp branch = separateColours(guard, sweep);
    if (!branch)
      continue;
    if (stepOverOthers(branch, sweep)) {
      removeGuard(*Guard::of(branch));
      continue;
    }
    if (auto test = ColourTest::of(branch.getCondition(), sweep);
        test && variesInTile(*test, sweep) && isAllWork(branch, sweep))
      branch->setAttr(kColourAttr, UnitAttr::get(sweep.getContext()));
  }
}

namespace {
/// A nest of loops whose work is all under one test of colour.
class ColouredNest {
public:
  ColouredNest(scf::ForOp nest, scf::IfOp branch, const ColourTest &test)
      : nest(nest), branch(branch), test(test), builder(nest) {}
  void split();

private:
  Value valueAhead(Value value, IRMapping &ahead);
  Operation *copyFor(ValueRange starts);
  bool isOdd(Value counter) const {
    return odds >>
               (llvm::find(test.counters, counter) - test.counters.begin()) &
           1;
  }

  scf::ForOp nest;
  scf::IfOp branch;
  const ColourTest &test;
  OpBuilder builder;
  /// A bit for each counter: whether the present copy has its odd values.
  unsigned odds = 0;
};
} // namespace

/// What `value`, a part of the test, is throughout the present copy.
Value ColouredNest::valueAhead(Value value, IRMapping &ahead) {
  if (!isDefinedIn(value, nest) || ahead.contains(value))
    return ahead.lookupOrDefault(value);
  Operation *op = value.getDefiningOp();
  if (!test.remainders.contains(op)) {
    for (Value operand : op->getOperands())
      valueAhead(operand, ahead);
    return builder.clone(*op, ahead)->getResult(0);
  }
  Parity within = Parity::of(value), bit{.isOdd = within.isOdd};
  for (Value atom : within.atoms)
    bit = bit + (test.counters.contains(atom)
                     ? Parity{.isOdd = isOdd(atom)}
                     : Parity{{valueAhead(atom, ahead)}});
  ahead.map(value, buildLowestBit(builder, op->getLoc(), bit, value.getType()));
  return ahead.lookup(value);
}

/// Makes a branch of a loop that can only run for 0, and gives that.
static Operation *runOnce(scf::ForOp loop) {
  IRRewriter rewriter(loop);
  Location loc = loop.getLoc();
  Value runs =
      arith::CmpIOp::create(rewriter, loc, arith::CmpIPredicate::slt,
                            loop.getLowerBound(), loop.getUpperBound());
  SmallVector<Value> arguments{LinearForm(0).build(rewriter, loc)};
  llvm::append_range(arguments, loop.getInitArgs());
  scf::IfOp branch = buildBranch(rewriter, loc, runs, loop.getInitArgs());
  rewriter.mergeBlocks(loop.getBody(), branch.thenBlock(), arguments);
  rewriter.replaceOp(loop, branch);
  return branch;
}

Operation *ColouredNest::copyFor(ValueRange starts) {
  IRMapping copies;
  Operation *copy = builder.clone(*nest, copies);
  cast<scf::ForOp>(copy).getInitArgsMutable().assign(starts);
  removeGuard(*Guard::of(copies.lookup(branch.getOperation())));
  for (Value original : test.counters) {
    Value counter = copies.lookup(original);
    scf::ForOp loop = loopOfCounter(counter);
    Location loc = loop.getLoc();
    OpBuilder inner(loop);
    auto countBefore = [&](Value bound) {
      Value end = (linearFormOf(bound) + !isOdd(original)).build(inner, loc);
      return inner.createOrFold<arith::DivSIOp>(
          loc, end, LinearForm(2).build(inner, loc));
    };
    loop.setLowerBound(countBefore(loop.getLowerBound()));
    loop.setUpperBound(countBefore(loop.getUpperBound()));
    auto uses = llvm::to_vector(llvm::make_pointer_range(counter.getUses()));
    inner.setInsertionPointToStart(loop.getBody());
    Value place =
        (LinearForm::atom(counter) * 2 + isOdd(original)).build(inner, loc);
    for (OpOperand *use : uses)
      use->set(place);
    if (bool isOutermost = loop == copy;
        intervalOf(linearFormOf(loop.getUpperBound())).max <= 1) {
      Operation *once = runOnce(loop);
      copy = isOutermost ? once : copy;
    }
  }
  return copy;
}

void ColouredNest::split() {
  SmallVector<Value> values(nest.getInitArgs());
  for (odds = 0; odds < 1u << test.counters.size(); ++odds) {
    IRMapping ahead;
    Value condition = valueAhead(branch.getCondition(), ahead);
    if (!isZeroInteger(condition))
      values = guardWith(condition, copyFor(values), values).getResults();
  }
  nest->replaceAllUsesWith(values);
  nest.erase();
}

static bool canHalve(Value counter) {
  scf::ForOp loop = loopOfCounter(counter);
  return isOneInteger(loop.getStep()) &&
         intervalOf(linearFormOf(loop.getLowerBound())).min >= 0 &&
         intervalOf(linearFormOf(loop.getUpperBound())).min >= 0;
}

/// Whether the trips of `nest` may change places. A parallel loop may still
/// carry a running sum, or the last value that it met.
static bool carriesOnlyTotals(scf::ForOp nest) {
  return llvm::all_of(llvm::seq(nest.getNumResults()), [&](unsigned number) {
    std::optional<UpdateChain> chain = updatesOf(nest, number);
    return chain && chain->combiner() &&
           chain->updates.front().nanRule != NanRule::TakeNew;
  });
}

static scf::IfOp takeMarked(func::FuncOp kernel) {
  scf::IfOp found;
  kernel.walk<WalkOrder::PreOrder>([&](scf::IfOp branch) {
    if (branch->removeAttr(kColourAttr))
      found = branch;
    return WalkResult(success(!found));
  });
  return found;
}

void stencil::splitByColours(func::FuncOp kernel, Chip chip, bool keepsOrder) {
  while (scf::IfOp branch = takeMarked(kernel)) {
    std::optional<Guard> guard = Guard::of(branch);
    if (!guard || guard->work != branch.thenBlock() ||
        (keepsOrder &&
         llvm::any_of(branch.getResultTypes(), llvm::IsaPred<FloatType>)))
      continue;
    scf::ForOp nest;
    for (Operation *op = branch; (op = wrapperOf(op));)
      nest = isa<scf::ForOp>(op) ? cast<scf::ForOp>(op) : nest;
    std::optional<ColourTest> test =
        nest ? ColourTest::of(branch.getCondition(), nest) : std::nullopt;
    if (!test || test->counters.size() > kMostCounters ||
        !llvm::all_of(test->counters, canHalve) || !carriesOnlyTotals(nest))
      continue;
    int64_t growth = ((1 << test->counters.size()) - 1) * ownCodeBytesOf(nest);
    if (2 * growth <= freeBytesOf(kernel, factsOf(chip)))
      ColouredNest(nest, branch, *test).split();
  }
}
