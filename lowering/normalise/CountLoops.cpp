#include "dialects/stencil/Counters.h"
#include "lowering/analysis/Aliases.h"
#include "lowering/analysis/Interval.h"
#include "lowering/analysis/Slices.h"
#include "lowering/normalise/LoopEdits.h"
#include "lowering/normalise/NormalisePasses.h"
#include "lowering/normalise/Rewrites.h"

#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/IR/IRMapping.h"

namespace stencil {
#define GEN_PASS_DEF_COUNTLOOPS
#include "lowering/normalise/NormalisePasses.h.inc"
} // namespace stencil

using namespace mlir;
using namespace stencil;
using enum arith::CmpIPredicate;

/// A loop that may end early idles through the rest of its count, so the count
/// must be small.
constexpr int64_t kMostIdleTrips = 1 << 16;

namespace {
/// A test `counter + lead <predicate> bound` of an `scf.while`.
struct CountedTest {
  BlockArgument counter;
  int64_t step, lead;
  arith::CmpIPredicate predicate;
  Value bound;
};

/// How often a test holds, provided that `isSound` does.
struct Count {
  Value trips, isSound;
};
} // namespace

static arith::CmpIPredicate mirrored(arith::CmpIPredicate predicate) {
  for (auto [one, other] : {std::pair(slt, sgt), std::pair(sle, sge),
                            std::pair(ult, ugt), std::pair(ule, uge)})
    if (predicate == one || predicate == other)
      return predicate == one ? other : one;
  return predicate;
}

/// Looks through the casts that widen a counter for a comparison.
static Value unwidened(Value value) {
  Operation *op = value.getDefiningOp();
  return isa_and_nonnull<arith::ExtSIOp, arith::IndexCastOp>(op) &&
                 op->getOperand(0).getType().isInteger(32)
             ? op->getOperand(0)
             : value;
}

static std::optional<CountedTest> matchTest(scf::WhileOp loop, Value test) {
  auto comparison = test.getDefiningOp<arith::CmpIOp>();
  if (!comparison)
    return std::nullopt;
  Value moving = comparison.getLhs(), bound = comparison.getRhs();
  arith::CmpIPredicate predicate = comparison.getPredicate();
  if (!isHoistable(bound, loop)) {
    std::swap(moving, bound);
    predicate = mirrored(predicate);
  }
  if (predicate == eq || !isHoistable(bound, loop))
    return std::nullopt;
  for (BlockArgument counter : loop.getBeforeArguments()) {
    Type type = counter.getType();
    if (!type.isIndex() && !type.isInteger(32) && !type.isInteger(64))
      continue;
    auto lead = distanceFrom(counter, unwidened(moving), loop);
    auto step = distanceFrom(counter, sourcesOf(counter)[1], loop);
    if (lead && step && lead->isConstant() && step->isConstant() &&
        step->constant != 0)
      return CountedTest{counter, step->constant, lead->constant, predicate,
                         bound};
  }
  return std::nullopt;
}

static Count countOf(IndexBuilder &builder, scf::WhileOp loop,
                     const CountedTest &test) {
  LinearForm first = linearFormOf(sourcesOf(test.counter)[0]) + test.lead;
  LinearForm bound = linearFormOf(hoist(builder, test.bound, loop));
  Value isSound = builder.truth(true);
  auto needNatural = [&](const LinearForm &form) {
    isSound = builder.both(
        isSound, builder.compare(sge, builder.build(form), builder.number(0)));
  };
  bool rises = test.step > 0, isUnsigned = test.predicate >= ult;
  bool endsAbove = llvm::is_contained({slt, sle, ult, ule}, test.predicate);
  Value stride = builder.number(std::abs(test.step));
  LinearForm distance = rises ? bound - first : first - bound;
  if (isUnsigned) {
    needNatural(first);
    needNatural(bound);
  }

  if (test.predicate == ne) {
    needNatural(distance);
    needNatural(LinearForm::atom(builder.createOrFold<arith::RemUIOp>(
                    builder.build(distance), stride)) *
                -1);
  } else if (test.predicate == ult && !rises) {
    // `for (size_t i = n - 1; i < n; --i)` ends by wrapping round.
    needNatural(bound - first - 1);
    return {builder.stepsWithin(builder.build(first + 1), stride), isSound};
  } else if (endsAbove != rises) {
    return {};
  } else if (llvm::is_contained({sle, sge, ule, uge}, test.predicate)) {
    distance += 1;
  }
  Value trips = builder.stepsWithin(builder.build(distance), stride);
  if (isUnsigned && !rises)
    needNatural(first + linearFormOf(trips) * test.step);
  return {trips, isSound};
}

/// Whether a block can be run again, or once too often, with no harm.
static bool isRepeatable(Block *block) {
  return llvm::all_of(block->without_terminator(), [](Operation &op) {
    return wouldOpBeTriviallyDead(&op);
  });
}

/// Replaces `loop`, whose test holds exactly `trips` times.
static void replaceExactly(scf::WhileOp loop, Value trips) {
  IndexBuilder builder(loop);
  Block *before = loop.getBeforeBody(), *after = loop.getAfterBody();
  // The work of a do loop precedes its test, and is better not copied.
  bool testsLast =
      !isRepeatable(before) &&
      llvm::all_of(*after, [](Operation &op) { return isPure(&op); });
  SmallVector<Value> inits(loop.getInits());
  size_t carried = inits.size();
  if (testsLast) {
    trips = builder.build(linearFormOf(trips) + 1);
    for (Type type : loop.getResultTypes())
      inits.push_back(ub::PoisonOp::create(builder, type));
  }
  Value zero = builder.number(0), one = builder.number(1);
  auto counted = scf::ForOp::create(
      builder, zero, trips, one, inits,
      [&](OpBuilder &body, Location loc, Value, ValueRange state) {
        SmallVector<Value> tested =
            runCopy(body, before, state.take_front(carried));
        SmallVector<Value> next =
            runCopy(body, after, ValueRange(tested).drop_front());
        if (testsLast)
          next.append(tested.begin() + 1, tested.end());
        scf::YieldOp::create(body, loc, next);
      });
  if (testsLast)
    loop->replaceAllUsesWith(counted.getResults().drop_front(carried));
  else
    loop->replaceAllUsesWith(
        ValueRange(runCopy(builder, before, counted.getResults()))
            .drop_front());
  loop.erase();
}

/// Replaces `loop`, whose test holds at most `trips` times and, once it has
/// failed, fails again on the same state.
static void replaceIdling(scf::WhileOp loop, Value trips,
                          ArrayRef<CountedTest> tests) {
  IndexBuilder builder(loop);
  Value zero = builder.number(0), one = builder.number(1);
  SmallVector<Value> inits(loop.getInits());
  inits.push_back(builder.truth(true));
  auto counted =
      scf::ForOp::create(builder, zero, trips, one, inits,
                         [](OpBuilder &, Location, Value, ValueRange) {});
  ValueRange idle = counted.getRegionIterArgs();
  builder.setInsertionPointToStart(counted.getBody());
  SmallVector<Value> state(idle.drop_back());
  for (const CountedTest &test : tests)
    state[test.counter.getArgNumber()] = builder.convert(
        builder.build(linearFormOf(sourcesOf(test.counter)[0]) +
                      LinearForm::atom(counted.getInductionVar()) * test.step),
        test.counter.getType());

  SmallVector<Value> tested = runCopy(builder, loop.getBeforeBody(), state);
  auto step = scf::IfOp::create(
      builder, tested[0],
      [&](OpBuilder &body, Location loc) {
        SmallVector<Value> next =
            runCopy(body, loop.getAfterBody(), ValueRange(tested).drop_front());
        next.push_back(tested[0]);
        scf::YieldOp::create(body, loc, next);
      },
      [&](OpBuilder &body, Location loc) {
        SmallVector<Value> next(idle.drop_back());
        next.push_back(tested[0]);
        scf::YieldOp::create(body, loc, next);
      });
  scf::YieldOp::create(builder, step.getResults());
  guardBody(counted, idle.back());

  builder.setInsertionPoint(loop);
  loop->replaceAllUsesWith(ValueRange(runCopy(builder, loop.getBeforeBody(),
                                              counted.getResults().drop_back()))
                               .drop_front());
  loop.erase();
}

static bool countWhile(scf::WhileOp loop) {
  IndexBuilder builder(loop);
  SmallVector<CountedTest> tests;
  Value trips, isSound = builder.truth(true);
  bool mayEndEarly = false, movesAddress = false;
  for (Value conjunct : conjunctsOf(loop.getConditionOp().getCondition())) {
    std::optional<CountedTest> test = matchTest(loop, conjunct);
    Count count = test ? countOf(builder, loop, *test) : Count();
    if (!count.trips || (std::abs(test->step) > kLongestOrdinaryStep &&
                         !formsAddress(test->counter, loop))) {
      mayEndEarly = true;
      continue;
    }
    tests.push_back(*test);
    movesAddress |= formsAddress(test->counter, loop);
    isSound = builder.both(isSound, count.isSound);
    trips = trips ? builder.createOrFold<arith::MinSIOp>(trips, count.trips)
                  : count.trips;
  }
  if (!trips) {
    // A counter that doubles or halves runs through 32 bits in as many trips.
    std::optional<int64_t> count = simulateTrips(loop, 32);
    if (count)
      replaceExactly(loop, builder.number(*count));
    return count.has_value();
  }
  if (mayEndEarly && (!movesAddress || !isRepeatable(loop.getBeforeBody()) ||
                      rangeOf(trips, loop).max > kMostIdleTrips))
    return false;

  // The loop is correct as a `while` too. So add a check that might fail only
  // if the loop could become a sweep.
  std::optional<bool> sound = truthOf(isSound, loop);
  if (!sound.value_or(movesAddress && !mayEndEarly))
    return false;
  if (!sound)
    RequireOp::create(builder, isSound, kMissedBound);
  if (mayEndEarly)
    replaceIdling(loop, trips, tests);
  else
    replaceExactly(loop, trips);
  return true;
}

/// The values of which `bound` is the greatest, or else the least.
static SmallVector<LinearForm> limitsOf(const LinearForm &bound, bool isLower) {
  for (auto [atom, coefficient] : bound.terms) {
    Operation *op = atom.getDefiningOp();
    bool wantsMaximum = isLower == (coefficient > 0);
    bool isMaximum = isa_and_nonnull<arith::MaxSIOp, arith::MaxUIOp>(op);
    if (!isMaximum && !isa_and_nonnull<arith::MinSIOp, arith::MinUIOp>(op))
      continue;
    if (isMaximum != wantsMaximum ||
        (isa<arith::MinUIOp, arith::MaxUIOp>(op) &&
         !llvm::all_of(op->getOperands(), [&](Value operand) {
           return isWithin(linearFormOf(operand), {0, Interval::kInfinity}, op);
         })))
      continue;
    SmallVector<LinearForm> limits;
    for (Value operand : op->getOperands())
      limits.append(
          limitsOf(bound.substitute(atom, linearFormOf(operand)), isLower));
    return limits;
  }
  return {bound};
}

/// For a counter from `start`, a limit of `max(x, start)` is one of `x`.
static LinearForm withoutFloor(const LinearForm &limit,
                               const LinearForm &start) {
  if (limit.terms.size() == 1 && limit == LinearForm::atom(limit.terms[0].atom))
    if (auto floor = limit.terms[0].atom.getDefiningOp<arith::MaxSIOp>();
        floor && linearFormOf(floor.getRhs()) == start)
      return linearFormOf(floor.getLhs());
  return limit;
}

/// Makes a loop over a moving window of constant width count from zero, so that
/// addresses show both the window's position and the offset within it.
static bool rebaseWindow(scf::ForOp loop) {
  LinearForm lower = linearFormOf(loop.getLowerBound());
  LinearForm upper = linearFormOf(loop.getUpperBound());
  int64_t step = *constantOf(loop.getStep());
  SmallVector<LinearForm> starts{lower};
  if (step == 1)
    starts = limitsOf(lower, /*isLower=*/true);
  for (const LinearForm &start : starts)
    for (const LinearForm &end : limitsOf(upper, /*isLower=*/false)) {
      LinearForm width = end - start;
      bool isCutShort =
          end != upper && width.constant <= kMostIdleTrips &&
          argumentsOf(loop.getUpperBound(), Through::Bounds).empty();
      if (!width.isConstant() || (start.isConstant() && !isCutShort))
        continue;
      IndexBuilder builder(loop);
      Value from = loop.getLowerBound(), to = loop.getUpperBound();
      Value trips =
          builder.stepsWithin(builder.number(width.constant), loop.getStep());
      Value base = start == lower ? from : builder.build(start);
      Value counter = recount(loop, trips, base, loop.getStep());
      builder.setInsertionPointAfterValue(counter);
      Value inside;
      auto need = [&](Value test) {
        inside = inside ? builder.both(inside, test) : test;
      };
      for (const LinearForm &other : limitsOf(linearFormOf(from), true))
        if (step == 1 && other != start)
          need(builder.compare(sge, counter, builder.build(other)));
      for (const LinearForm &other : limitsOf(linearFormOf(to), false))
        if (other != end)
          need(builder.compare(slt, counter,
                               builder.build(withoutFloor(other, start))));
      if (inside)
        guardBody(loop, inside);
      return true;
    }
  return false;
}

/// The carried flags that `break` sets, each of which ends the loop.
static SmallVector<BlockArgument> exitFlagsOf(scf::WhileOp loop) {
  SmallVector<BlockArgument> flags;
  for (Value conjunct : conjunctsOf(loop.getConditionOp().getCondition()))
    if (auto negation = conjunct.getDefiningOp<arith::XOrIOp>();
        negation && constantOf(negation.getRhs()) == 1 &&
        llvm::is_contained(loop.getBeforeArguments(), negation.getLhs()))
      flags.push_back(cast<BlockArgument>(negation.getLhs()));
  return flags;
}

/// A step that `break` skips matters only to the final value. So the body can
/// use a twin of the counter that always steps.
static bool stepPastBreak(scf::WhileOp loop) {
  if (!llvm::all_of(loop.getBeforeBody()->without_terminator(),
                    [](Operation &op) { return isPure(&op); }))
    return false;
  auto inBody = [&](Value carried) {
    return llvm::filter_to_vector(
        loop.getAfterArguments(), [&](Value argument) {
          return sourcesOf(argument)[0] == carried && !argument.use_empty();
        });
  };
  IndexBuilder builder(loop);
  bool changed = false;
  for (BlockArgument flag : exitFlagsOf(loop)) {
    for (Value argument : inBody(flag)) {
      argument.replaceAllUsesWith(builder.truth(false));
      changed = true;
    }
    for (BlockArgument carried : loop.getBeforeArguments()) {
      auto step = sourcesOf(carried)[1].getDefiningOp<arith::SelectOp>();
      // What is computed before the test may be a final value too.
      if (!step || step.getCondition() != sourcesOf(flag)[1] ||
          !carried.getType().isIntOrIndex() || inBody(carried).empty() ||
          !llvm::all_of(loop.getConditionOp().getArgs(),
                        llvm::IsaPred<BlockArgument>))
        continue;
      Value twin = memref::AllocaOp::create(
          builder, MemRefType::get({}, carried.getType()));
      memref::StoreOp::create(builder, sourcesOf(carried)[0], twin);
      IndexBuilder last(loop.getYieldOp()),
          first(&loop.getBeforeBody()->front());
      memref::StoreOp::create(last, step.getFalseValue(), twin);
      carried.replaceAllUsesExcept(memref::LoadOp::create(first, twin),
                                   loop.getConditionOp());
      first.setInsertionPointToStart(loop.getAfterBody());
      for (Value argument : inBody(carried))
        argument.replaceAllUsesWith(memref::LoadOp::create(first, twin));
      changed = true;
    }
  }
  return changed;
}

static bool normaliseLoop(Operation *op) {
  if (auto loop = dyn_cast<scf::WhileOp>(op))
    return stepPastBreak(loop) || closeForms(loop) || countWhile(loop);
  auto loop = cast<scf::ForOp>(op);
  if (constantOf(loop.getStep()).value_or(0) > 0)
    return closeForms(loop) || rebaseWindow(loop);
  makeUnitStep(loop);
  return true;
}

void stencil::countLoops(func::FuncOp kernel) {
  while (true) {
    SmallVector<Operation *> loops;
    kernel.walk([&](Operation *op) {
      if (isa<scf::ForOp, scf::WhileOp>(op))
        loops.push_back(op);
    });
    if (llvm::count_if(loops, normaliseLoop) == 0)
      return removeDeadValues(kernel);
    promoteSlots(kernel);
    simplify(kernel);
  }
}

namespace {
struct CountLoopsPass : stencil::impl::CountLoopsBase<CountLoopsPass> {
  void runOnOperation() override {
    countLoops(getOperation());
    // A check inside a loop would keep later passes from moving that loop.
    dropProvedChecks(getOperation());
    removeDeadValues(getOperation());
  }
};
} // namespace
