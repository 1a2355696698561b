// Formulae for the values that a loop carries.
#include "lowering/analysis/Aliases.h"
#include "lowering/analysis/Interval.h"
#include "lowering/analysis/Slices.h"
#include "lowering/normalise/LoopEdits.h"
#include "lowering/normalise/Rewrites.h"

#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/IR/IRMapping.h"

using namespace mlir;
using namespace stencil;
using enum arith::CmpIPredicate;

constexpr int64_t kLongestPeriod = 8;

/// `start + count * step`, in the type of `start`.
static Value advance(IndexBuilder &builder, Value start, Value count,
                     Value step, arith::IntegerOverflowFlags flags) {
  Type type = start.getType();
  Value distance = builder.createOrFold<arith::MulIOp>(
      builder.convert(count, type), builder.convert(step, type), flags);
  return builder.createOrFold<arith::AddIOp>(start, distance, flags);
}

/// A counter, or the offset of a walking pointer.
static bool closeStepping(scf::ForOp loop, BlockArgument carried) {
  Value start = loop.getTiedLoopInit(carried)->get();
  Value next = loop.getTiedLoopYieldedValue(carried)->get();
  if (!carried.getType().isIntOrIndex() || carried.getType().isInteger(1))
    return false;
  std::optional<LinearForm> increment = distanceFrom(carried, next, loop);
  if (!increment ||
      (carried.getType().isInteger(64) &&
       !(increment->isConstant() && llvm::isInt<32>(increment->constant))))
    return false;
  auto sum = next.getDefiningOp<arith::ArithIntegerOverflowFlagsInterface>();
  auto flags = sum && sum.hasNoSignedWrap() ? arith::IntegerOverflowFlags::nsw
                                            : arith::IntegerOverflowFlags::none;

  IndexBuilder builder(loop);
  for (LinearForm::Term &term : increment->terms)
    term.atom = hoist(builder, term.atom, loop);
  Value step = builder.build(*increment);
  loop.getTiedLoopResult(carried).replaceAllUsesWith(
      advance(builder, start, builder.tripCount(loop), step, flags));

  int64_t stride = *constantOf(loop.getStep());
  if (increment->isConstant() && increment->constant % stride == 0) {
    step = builder.number(increment->constant / stride);
    stride = 1;
  } else if (stride != 1 && formsAddress(carried, loop)) {
    makeUnitStep(loop);
    stride = 1;
  }
  builder.setInsertionPointToStart(loop.getBody());
  Value count = builder.createOrFold<arith::SubIOp>(loop.getInductionVar(),
                                                    loop.getLowerBound());
  count = builder.createOrFold<arith::DivUIOp>(count, builder.number(stride));
  carried.replaceAllUsesWith(advance(builder, start, count, step, flags));
  return true;
}

/// A value that each iteration computes afresh from the counter.
static bool closeOverwritten(scf::ForOp loop, BlockArgument carried) {
  Value start = loop.getTiedLoopInit(carried)->get();
  Value next = loop.getTiedLoopYieldedValue(carried)->get();
  Value counter = loop.getInductionVar();
  if (!isHoistable(next, loop, counter))
    return false;
  int64_t step = *constantOf(loop.getStep());
  LinearForm lower = LinearForm::atom(loop.getLowerBound());
  IndexBuilder builder(loop);
  auto valueBefore = [&](const LinearForm &position) -> Value {
    IRMapping mapping;
    mapping.map(counter, builder.build(position - step));
    Value previous = hoist(builder, next, loop, mapping);
    Value isFirst =
        builder.compare(eq, builder.build(position), loop.getLowerBound());
    return arith::SelectOp::create(builder, isFirst, start, previous);
  };
  loop.getTiedLoopResult(carried).replaceAllUsesWith(
      valueBefore(lower + LinearForm::atom(builder.tripCount(loop)) * step));
  builder.setInsertionPointToStart(loop.getBody());
  carried.replaceAllUsesWith(valueBefore(LinearForm::atom(counter)));
  return true;
}

/// The constant value of each carried integer that has one.
using State = DenseMap<Value, Attribute>;

static Attribute evaluate(Value value, State &known) {
  if (auto found = known.find(value); found != known.end())
    return found->second;
  Operation *op = value.getDefiningOp();
  Attribute result;
  if (!op) {
    if (SmallVector<Value, 2> sources = sourcesOf(value); sources.size() == 1)
      result = evaluate(sources[0], known);
  } else if (isa<SubscriptOp>(op)) {
    result = evaluate(op->getOperand(0), known);
  } else if (isa<arith::ArithDialect>(op->getDialect()) &&
             op->getNumResults() == 1 && value.getType().isIntOrIndex()) {
    SmallVector<Attribute> operands;
    SmallVector<OpFoldResult> folded;
    for (Value operand : op->getOperands())
      operands.push_back(evaluate(operand, known));
    if (!llvm::is_contained(operands, nullptr) &&
        succeeded(op->fold(operands, folded)) && !folded.empty())
      result = isa<Value>(folded[0]) ? evaluate(cast<Value>(folded[0]), known)
                                     : cast<Attribute>(folded[0]);
  }
  return known[value] = dyn_cast_or_null<IntegerAttr>(result);
}

std::optional<int64_t> stencil::simulateTrips(scf::WhileOp loop,
                                              int64_t limit) {
  State state, outside;
  for (Value carried : loop.getBeforeArguments())
    state[carried] = evaluate(sourcesOf(carried)[0], outside);
  for (int64_t trips = 0; trips <= limit; ++trips) {
    Attribute holds = evaluate(loop.getConditionOp().getCondition(), state);
    if (!holds)
      break;
    if (cast<IntegerAttr>(holds).getValue().isZero())
      return trips;
    State next;
    for (Value carried : loop.getBeforeArguments())
      next[carried] = evaluate(sourcesOf(carried)[1], state);
    state = std::move(next);
  }
  return std::nullopt;
}

/// The values that `group` takes in `period` iterations, after dropping from it
/// those that do not then come back to where they began.
static SmallVector<State> findCycle(SmallVector<Value> &group, int64_t period) {
  while (true) {
    SmallVector<State> states(period + 1);
    State outside;
    for (Value carried : group)
      states[0][carried] = evaluate(sourcesOf(carried)[0], outside);
    for (int64_t step = 0; step < period; ++step)
      for (Value carried : group)
        states[step + 1][carried] =
            evaluate(sourcesOf(carried)[1], states[step]);
    size_t size = group.size();
    llvm::erase_if(group, [&](Value carried) {
      return states.front()[carried] != states.back()[carried] ||
             llvm::any_of(states,
                          [&](State &state) { return !state[carried]; });
    });
    if (group.size() == size) {
      states.pop_back();
      return states;
    }
  }
}

/// `cycle[count % cycle.size()]`, as a remainder where the values are evenly
/// spaced, since the dependence analysis can then tell them apart.
static Value lookUp(IndexBuilder &builder, ArrayRef<int64_t> cycle, Value count,
                    Type type) {
  auto period = int64_t(cycle.size());
  auto remainder = [&](int64_t factor, int64_t shift) {
    return builder.createOrFold<arith::RemUIOp>(
        builder.build(LinearForm::atom(count) * factor + shift),
        builder.number(period));
  };
  auto [least, most] = std::ranges::minmax(cycle);
  int64_t spacing = period > 1 ? (most - least) / (period - 1) : 0;
  for (int64_t factor = 1; spacing && !type.isInteger(1) && factor < period;
       ++factor) {
    int64_t shift = (cycle[0] - least) / spacing;
    if (llvm::all_of(llvm::seq(period), [&](int64_t step) {
          return cycle[step] ==
                 least + spacing * ((factor * step + shift) % period);
        }))
      return builder.convert(
          builder.build(LinearForm::atom(remainder(factor, shift)) * spacing +
                        least),
          type);
  }
  Value result, phase = remainder(1, 0);
  for (auto [step, number] : llvm::enumerate(cycle)) {
    Value value = arith::ConstantOp::create(
        builder, builder.getIntegerAttr(type, number));
    result = !result ? value
                     : builder.createOrFold<arith::SelectOp>(
                           builder.compare(eq, phase, builder.number(step)),
                           value, result);
  }
  return result;
}

/// The number of the iteration, or a number congruent to it, at the builder,
/// which this moves to the start of the loop.
static Value countIterations(IndexBuilder &builder, Operation *loop,
                             int64_t period) {
  if (auto counted = dyn_cast<scf::ForOp>(loop)) {
    builder.setInsertionPointToStart(counted.getBody());
    Value distance = builder.createOrFold<arith::SubIOp>(
        counted.getInductionVar(), counted.getLowerBound());
    // The maximum only tells the analyses that the distance is not negative.
    if (!constantOf(counted.getLowerBound()))
      distance = arith::MaxSIOp::create(builder, distance, builder.number(0));
    return builder.createOrFold<arith::DivUIOp>(distance, counted.getStep());
  }
  Value slot = memref::AllocaOp::create(
      builder, MemRefType::get({}, builder.getIndexType()));
  memref::StoreOp::create(builder, builder.number(0), slot);
  builder.setInsertionPointToStart(&loop->getRegion(0).front());
  Value count = memref::LoadOp::create(builder, slot);
  Value phase = arith::RemUIOp::create(builder, count, builder.number(period));
  memref::StoreOp::create(builder, builder.build(LinearForm::atom(phase) + 1),
                          slot);
  return phase;
}

/// Indices that rotate, as in `now = 1 - now` or a swap of two offsets.
static bool closeRotating(LoopLikeOpInterface loop) {
  SmallVector<Value> integers;
  for (Value carried : loop.getRegionIterArgs())
    if (carried.getType().isIntOrIndex() && !carried.use_empty() &&
        constantOf(sourcesOf(carried)[0]))
      integers.push_back(carried);

  for (int64_t period = 1; period <= kLongestPeriod; ++period) {
    SmallVector<Value> group = integers;
    SmallVector<State> states = findCycle(group, period);
    if (group.empty())
      continue;
    IndexBuilder before(loop), inside(loop);
    Value count = countIterations(inside, loop, period);
    for (Value carried : group) {
      SmallVector<int64_t> cycle;
      for (State &state : states)
        cycle.push_back(cast<IntegerAttr>(state[carried]).getInt());
      carried.replaceAllUsesWith(
          lookUp(inside, cycle, count, carried.getType()));
      if (auto counted = dyn_cast<scf::ForOp>(*loop))
        counted.getTiedLoopResult(cast<BlockArgument>(carried))
            .replaceAllUsesWith(lookUp(before, cycle, before.tripCount(counted),
                                       carried.getType()));
    }
    return true;
  }
  return false;
}

/// One that flips between two adjacent values, from either of them, as the
/// start of a red-black row does in `first = 3 - first`.
static bool closeFlipping(scf::ForOp loop, BlockArgument carried) {
  Value start = loop.getTiedLoopInit(carried)->get();
  Type type = carried.getType();
  if (!type.isIntOrIndex() || type.isInteger(1) || constantOf(start))
    return false;
  LinearForm first = linearFormOf(start);
  Interval range = intervalOf(first);
  if (!range.isBounded() || range.size() != 2)
    return false;
  for (int64_t now : {range.min, range.max}) {
    State state{{carried, IntegerAttr::get(type, now)}};
    if (evaluate(loop.getTiedLoopYieldedValue(carried)->get(), state) !=
        IntegerAttr::get(type, range.min + range.max - now))
      return false;
  }
  auto valueAfter = [&](IndexBuilder &builder, Value count) {
    Value flips = builder.build(first - range.min + linearFormOf(count));
    Value bit = builder.createOrFold<arith::RemUIOp>(flips, builder.number(2));
    return builder.convert(builder.build(LinearForm::atom(bit) + range.min),
                           type);
  };
  IndexBuilder before(loop), inside(loop);
  loop.getTiedLoopResult(carried).replaceAllUsesWith(
      valueAfter(before, before.tripCount(loop)));
  carried.replaceAllUsesWith(
      valueAfter(inside, countIterations(inside, loop, 2)));
  return true;
}

bool stencil::closeForms(Operation *loop) {
  bool changed = false;
  if (auto counted = dyn_cast<scf::ForOp>(loop))
    for (BlockArgument carried : counted.getRegionIterArgs())
      if (!carried.use_empty() ||
          !counted.getTiedLoopResult(carried).use_empty())
        changed |= closeOverwritten(counted, carried) ||
                   closeStepping(counted, carried) ||
                   closeFlipping(counted, carried);
  return changed || closeRotating(cast<LoopLikeOpInterface>(loop));
}
