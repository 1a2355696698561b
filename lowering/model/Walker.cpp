#include "lowering/model/Walker.h"

#include "dialects/csl/Csl.h"
#include "dialects/stencil/Lists.h"
#include "dialects/stencil/Stencil.h"
#include "lowering/analysis/Interval.h"
#include "lowering/analysis/Quotient.h"
#include "lowering/analysis/Trips.h"

#include "mlir/Analysis/TopologicalSortUtils.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "llvm/ADT/TypeSwitch.h"
#include "llvm/Support/SaveAndRestore.h"

using namespace mlir;
using namespace stencil;
using namespace stencil::model;

/// Covers whole periods of two or three buffers that trade places.
constexpr int64_t kPeriod = 6;
/// Past these many runs of a block, a loop in it gets fewer samples.
constexpr int64_t kFewSamples = 8, kManySamples = 2048;

void Walker::walk(func::FuncOp kernel, const Portion &part) {
  step = part;
  run(kernel.front(), step.loop && !step.isOutside ? 0 : 1);
}

void Walker::run(Block &block, double times) {
  for (Operation &op : block) {
    if (op.getNumResults() == 1 && op.getResult(0).getType().isIntOrIndex())
      bind(op.getResult(0), evaluate(&op));
    visit(&op, times);
    if (&op == step.loop && step.isOutside)
      forget(op.getResults());
    else if (auto loop = dyn_cast<scf::ForOp>(op))
      runFor(loop, times);
    else if (auto open = dyn_cast<scf::WhileOp>(op))
      runWhile(open, times);
    else if (auto branch = dyn_cast<scf::IfOp>(op))
      runIf(branch, times);
    else if (auto call = dyn_cast<func::CallOp>(op))
      runCall(call, times);
  }
}

void Walker::sample(int64_t count, function_ref<void(int64_t, double)> body) {
  if (samples > (step.isRough ? kFewSamples : kManySamples) && count > 0)
    return body(count / 2, count);
  if (step.isRough && count > 2) {
    llvm::SaveAndRestore deeper(samples, samples * 2);
    body(count / 2 - 1, double(count) / 2);
    return body(count / 2, double(count) / 2);
  }
  int64_t middle = samples <= kFewSamples ? kPeriod : 2;
  int64_t taken = std::min(count, middle + 2);
  llvm::SaveAndRestore deeper(samples, samples * taken);
  for (int64_t i = 0; i < taken; ++i) {
    if (taken == count || i == 0)
      body(i, 1);
    else if (i == taken - 1)
      body(count - 1, 1);
    else
      body((count - taken) / 2 + i, double(count - 2) / double(middle));
  }
}

double Walker::lengthOf(const LinearForm &count) const {
  if (!step.isRough)
    return 1;
  Interval range{0, intervalOf(count).max};
  return range.isBounded() ? double(std::max<int64_t>(range.max, 1))
                           : kNominalTrips;
}

void Walker::assign(ValueRange variables, ValueRange sources) {
  // All are read before any is written, as a swap needs.
  auto knowns = llvm::map_to_vector(
      sources, [&](Value source) { return valueOf(source); });
  for (auto [variable, known] : llvm::zip_equal(variables, knowns))
    bind(variable, known);
}

void Walker::forget(ValueRange variables) {
  for (Value variable : variables)
    bind(variable, std::nullopt);
}

void Walker::runFor(scf::ForOp loop, double times) {
  constexpr int64_t kMostFollowed = 16 * kLongRunTurns;
  Known lower = valueOf(loop.getLowerBound()),
        upper = valueOf(loop.getUpperBound()), stride = valueOf(loop.getStep());
  if (auto likely = loop->getAttrOfType<IntegerAttr>(attr::kLikelyTrips))
    upper = likely.getInt();
  bool isCounted = lower && upper && stride > 0;
  int64_t trips =
      isCounted ? llvm::divideCeilSigned(*upper - *lower, *stride) : 1;
  auto turn = [&](int64_t number, double share) {
    bind(loop.getInductionVar(),
         lower && stride ? Known(*lower + number * *stride) : std::nullopt);
    run(*loop.getBody(), share);
    assign(loop.getRegionIterArgs(), loop.getYieldedValues());
  };

  assign(loop.getRegionIterArgs(), loop.getInitArgs());
  if (loop == step.loop) {
    int64_t turns =
        isCounted && trips > 0 ? std::min(trips, step.turns) : step.turns;
    // Work may grow or end as time passes, so each turn is from another part of
    // the run, at the same place in its period.
    int64_t periods = isCounted && turns == kPeriod ? trips / kPeriod : 0;
    llvm::SaveAndRestore deeper(samples, samples * turns);
    for (int64_t number = 0; number < turns; ++number)
      turn(number + kPeriod * (periods * (2 * number + 1) / (2 * turns)),
           1 / double(turns));
    return;
  }
  hasOpenLoop |= !isCounted && times > 0;
  if (!isCounted)
    times *= lengthOf(linearFormOf(loop.getUpperBound()) -
                      linearFormOf(loop.getLowerBound()));
  int64_t turns = 0;
  auto count = [&](int64_t number, double share) {
    turn(number, times * share);
    ++turns;
  };
  // Only the first of a run of exchanges may wait in full.
  if (step.isRough && trips > 2 && !loop.getOps<csl::CallOp>().empty()) {
    llvm::SaveAndRestore deeper(samples, samples * 2);
    count(0, 1);
    count(trips / 2, double(trips - 1));
  } else if (int64_t followed = std::min(trips, kLongRunTurns);
             times > 0 && followed > 1 && samples * followed <= kMostFollowed &&
             needsEveryTurn(loop)) {
    llvm::SaveAndRestore deeper(samples, samples * followed);
    for (int64_t number = 0; number < followed; ++number)
      count(number, double(trips) / double(followed));
  } else {
    sample(trips, count);
  }
  if (isCounted && turns >= trips)
    assign(loop.getResults(), loop.getRegionIterArgs());
  else
    forget(loop.getResults());
}

void Walker::runWhile(scf::WhileOp loop, double times) {
  bool isStep = loop == step.loop;
  hasOpenLoop |= times > 0;
  int64_t turns = isStep ? step.turns : 1;
  double share = isStep ? 1 / double(turns) : times;
  if (step.isRough)
    share *= kNominalTrips;
  llvm::SaveAndRestore deeper(samples, samples * turns);
  assign(loop.getBeforeArguments(), loop.getInits());
  for (int64_t turn = 0; turn < turns; ++turn) {
    run(*loop.getBeforeBody(), share);
    assign(loop.getAfterArguments(), loop.getConditionOp().getArgs());
    run(*loop.getAfterBody(), share);
    assign(loop.getBeforeArguments(), loop.getYieldOp().getOperands());
  }
}

void Walker::runCall(func::CallOp call, double times) {
  auto callee = SymbolTable::lookupNearestSymbolFrom<func::FuncOp>(
      call, call.getCalleeAttr());
  assign(callee.getArguments(), call.getOperands());
  run(callee.front(), times);
}

namespace {
/// The integer arithmetic of a loop that gives one value.
struct StepFormula {
  scf::ForOp loop;
  SetVector<Operation *> ops;
  SetVector<BlockArgument> carried;
  SetVector<Value> inputs;
  bool changes = false;

  /// Fails if `value` needs anything else that changes in the loop.
  bool collect(Value value);
};
} // namespace

bool StepFormula::collect(Value value) {
  constexpr size_t kMostOps = 32;
  if (loop.isDefinedOutsideOfLoop(value)) {
    inputs.insert(value);
    return true;
  }
  if (auto argument = dyn_cast<BlockArgument>(value)) {
    changes = true;
    OpOperand *next = loop.getTiedLoopYieldedValue(argument);
    return next ? !carried.insert(argument) || collect(next->get())
                : argument == loop.getInductionVar();
  }
  Operation *op = value.getDefiningOp();
  if (!isa<arith::ArithDialect>(op->getDialect()) ||
      !value.getType().isIntOrIndex() || op->getNumResults() != 1 ||
      ops.size() == kMostOps)
    return false;
  return !ops.insert(op) || llvm::all_of(op->getOperands(), [&](Value operand) {
    return collect(operand);
  });
}

/// Whether `op` is a test such as `t == steps`, which holds once at most.
static bool singlesOutStep(Operation *op, scf::ForOp loop) {
  auto test = dyn_cast<arith::CmpIOp>(op);
  if (!test || test.getPredicate() != arith::CmpIPredicate::eq)
    return false;
  LinearForm gap = linearFormOf(test.getLhs()) - linearFormOf(test.getRhs());
  return gap.coefficientOf(loop.getInductionVar()) != 0;
}

/// The share of a long run's steps in which `condition` holds, if the step's
/// number alone decides it.
std::optional<double> Walker::frequencyOf(Value condition) {
  auto loop = dyn_cast_if_present<scf::ForOp>(step.loop);
  StepFormula formula{loop};
  if (!loop || !formula.collect(condition) || !formula.changes)
    return std::nullopt;
  Known lower = valueOf(loop.getLowerBound()),
        upper = valueOf(loop.getUpperBound()), stride = valueOf(loop.getStep());
  if (!lower || stride <= 0)
    return std::nullopt;
  int64_t trips = std::clamp<int64_t>(
      upper ? llvm::divideCeilSigned(*upper - *lower, *stride) : kLongRunTurns,
      1, kLongRunTurns);
  SetVector<Operation *> ops = topologicalSort(formula.ops);
  SmallVector<Value> carried, firsts, nexts;
  for (BlockArgument argument : formula.carried) {
    carried.push_back(argument);
    firsts.push_back(loop.getTiedLoopInit(argument)->get());
    nexts.push_back(loop.getTiedLoopYieldedValue(argument)->get());
  }

  std::vector<Known> inputs{lower, upper, stride};
  for (Value input :
       llvm::concat<const Value>(formula.inputs, std::as_const(firsts)))
    inputs.push_back(valueOf(input));
  auto [entry, isNew] =
      step.frequencies->try_emplace({condition.getAsOpaquePointer(), inputs});
  if (!isNew)
    return entry->second;

  llvm::SaveAndRestore unchanged(values);
  int64_t holds = 0;
  for (int64_t number = 0; number < trips; ++number) {
    assign(carried, number == 0 ? firsts : nexts);
    bind(loop.getInductionVar(), *lower + number * *stride);
    for (Operation *op : ops) {
      Known known = evaluate(op);
      bind(op->getResult(0), !known && singlesOutStep(op, loop) ? 0 : known);
    }
    if (!valueOf(condition))
      return std::nullopt;
    holds += valueOf(condition) != 0;
  }
  return entry->second = double(holds) / double(trips);
}

/// How often `condition` holds if it is like `step % 100 == 0`, and `step` may
/// be anything.
static std::optional<double> nominalFrequencyOf(Value condition) {
  if (auto both = condition.getDefiningOp<arith::AndIOp>()) {
    std::optional<double> first = nominalFrequencyOf(both.getLhs());
    return first ? first : nominalFrequencyOf(both.getRhs());
  }
  auto test = condition.getDefiningOp<arith::CmpIOp>();
  std::optional<Quotient> phase =
      test ? Quotient::of(test.getLhs()) : std::nullopt;
  if (!phase || !phase->isRemainder || !getConstantIntValue(test.getRhs()))
    return std::nullopt;
  double share = 1 / double(phase->divisor);
  if (test.getPredicate() == arith::CmpIPredicate::ne)
    return 1 - share;
  return test.getPredicate() == arith::CmpIPredicate::eq ? std::optional(share)
                                                         : std::nullopt;
}

/// The share of the steps in which `branch` takes its first arm, if the turns
/// that are followed would misjudge that.
std::optional<double> Walker::misjudgedShareOf(scf::IfOp branch) {
  Value condition = branch.getCondition();
  bool isSampled = step.turns <= kPeriod;
  if (isSampled && !frequencies.contains(condition))
    frequencies[condition] = frequencyOf(condition);
  std::optional<double> often = frequencies.lookup(condition);
  if (!often && step.loop &&
      branch->getParentOfType<LoopLikeOpInterface>() == step.loop &&
      !branch->getParentOfType<SweepOp>()) {
    often = nominalFrequencyOf(condition);
    if (!valueOf(condition))
      return often;
  }
  double seldom = often ? std::min(*often, 1 - *often) : 0;
  return isSampled && seldom > 0 && seldom < 1.0 / kPeriod ? often
                                                           : std::nullopt;
}

void Walker::runIf(scf::IfOp branch, double times) {
  if (std::optional<double> often = times > 0 && !step.isOutside
                                        ? misjudgedShareOf(branch)
                                        : std::nullopt) {
    for (Region &arm : branch->getRegions())
      if (!arm.empty())
        run(arm.front(), times * (arm.getRegionNumber() ? 1 - *often : *often));
    return forget(branch.getResults());
  }
  Known condition = valueOf(branch.getCondition());
  for (Region &arm : branch->getRegions()) {
    bool isThen = arm.getRegionNumber() == 0;
    if (arm.empty() || (condition && (*condition != 0) != isThen))
      continue;
    run(arm.front(), condition ? times : times * shareOf(arm));
    assign(branch.getResults(), arm.front().getTerminator()->getOperands());
  }
  if (!condition)
    forget(branch.getResults());
}

Walker::Known Walker::evaluate(Operation *op) const {
  using namespace arith;
  if (auto constant = dyn_cast<ConstantOp>(op))
    return cast<IntegerAttr>(constant.getValue()).getValue().getSExtValue();
  if (!isa<ArithDialect>(op->getDialect()))
    return std::nullopt;
  Known first = valueOf(op->getOperand(0));
  if (isa<SelectOp>(op))
    return first ? valueOf(op->getOperand(*first ? 1 : 2)) : std::nullopt;
  Known last = valueOf(op->getOperands().back());
  if (isa<AndIOp>(op) && (first == 0 || last == 0))
    return 0;
  if (isa<OrIOp>(op) && (first == -1 || last == -1))
    return -1;
  // Either colour of a red-black sweep will do, to find the lengths of its
  // loops.
  bool isParity =
      isa<AndIOp>(op) ? last == 1 : isa<RemSIOp, RemUIOp>(op) && last == 2;
  if (!first && isParity && !op->getResult(0).getType().isInteger(1) &&
      llvm::none_of(op->getUsers(), llvm::IsaPred<CmpIOp, TruncIOp>))
    return 0;
  if (!first || !last)
    return std::nullopt;

  unsigned from = csl::widthOf(op->getOperand(0).getType());
  unsigned to = csl::widthOf(op->getResult(0).getType());
  APInt a = APInt(64, *first).trunc(from), b = APInt(64, *last).trunc(from);
  if (isa<DivSIOp, DivUIOp, RemSIOp, RemUIOp, FloorDivSIOp, CeilDivSIOp>(op) &&
      b.isZero())
    return std::nullopt;
  auto rounded = [&](APInt::Rounding mode) {
    return llvm::APIntOps::RoundingSDiv(a, b, mode);
  };
  std::optional<APInt> result =
      TypeSwitch<Operation *, std::optional<APInt>>(op)
          .Case([&](AddIOp) { return a + b; })
          .Case([&](SubIOp) { return a - b; })
          .Case([&](MulIOp) { return a * b; })
          .Case([&](DivSIOp) { return a.sdiv(b); })
          .Case([&](DivUIOp) { return a.udiv(b); })
          .Case([&](FloorDivSIOp) { return rounded(APInt::Rounding::DOWN); })
          .Case([&](CeilDivSIOp) { return rounded(APInt::Rounding::UP); })
          .Case([&](RemSIOp) { return a.srem(b); })
          .Case([&](RemUIOp) { return a.urem(b); })
          .Case([&](AndIOp) { return a & b; })
          .Case([&](OrIOp) { return a | b; })
          .Case([&](XOrIOp) { return a ^ b; })
          .Case([&](ShLIOp) { return a.shl(b); })
          .Case([&](ShRSIOp) { return a.ashr(b); })
          .Case([&](ShRUIOp) { return a.lshr(b); })
          .Case([&](MinSIOp) { return llvm::APIntOps::smin(a, b); })
          .Case([&](MaxSIOp) { return llvm::APIntOps::smax(a, b); })
          .Case([&](MinUIOp) { return llvm::APIntOps::umin(a, b); })
          .Case([&](MaxUIOp) { return llvm::APIntOps::umax(a, b); })
          .Case([&](CmpIOp test) {
            return APInt(1, applyCmpPredicate(test.getPredicate(), a, b));
          })
          .Case<ExtSIOp, TruncIOp, IndexCastOp>(
              [&](auto) { return a.sextOrTrunc(to); })
          .Case<ExtUIOp, IndexCastUIOp>([&](auto) { return a.zextOrTrunc(to); })
          .Default(std::nullopt);
  return result ? Known(result->getSExtValue()) : std::nullopt;
}
