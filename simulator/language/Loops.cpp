// `while` and `for`, run at compile time or emitted.
#include "simulator/language/Evaluator.h"

using namespace cslsim;
using llvm::SaveAndRestore;

bool Evaluator::iterate(Target &loop, const Node &body) {
  compilation.spendStep(body.at);
  evaluate(body, types.get(Kind::Void));
  if (unwinding != &loop)
    return !unwinding;
  unwinding = nullptr;
  return isContinuing;
}

Value Evaluator::finishComptimeLoop() {
  return unwinding ? noReturn() : voidValue();
}

void Evaluator::emitLoopBody(Target &loop, const Node &body) {
  evaluate(body, types.get(Kind::Void));
  for (size_t jump : loop.continues)
    code->land(jump);
}

Value Evaluator::closeLoop(Target &loop, int32_t top, Location at) {
  code->emit(
      {.op = Op::Loop, .cycles = chip.cycles.loopBackEdge, .immediate = top},
      at);
  return join(loop.exits, nullptr);
}

Value Evaluator::evaluateWhile(const Node &node) {
  checkLabel(node);
  Target loop{Target::Loop, node.name, isComptime(), types.get(Kind::Void)};
  const Type *boolType = types.get(Kind::Bool);
  auto withTarget = [&](auto run) {
    TargetScope scope(*this, loop);
    return run();
  };
  if (isComptime()) {
    while (evaluateAs(node[0], boolType).bits &&
           withTarget([&] { return iterate(loop, node[2]); }))
      if (node.operands[1] && evaluate(node[1]).is(Kind::NoReturn))
        break;
    return finishComptimeLoop();
  }

  SaveAndRestore inBranch(branchDepth, branchDepth + 1);
  int32_t top = code->here();
  Value condition = evaluateAs(node[0], boolType);
  if (condition.isKnown() && !condition.bits)
    return voidValue();
  if (!condition.isKnown())
    loop.exits.push_back(
        {code->emit({.op = Op::JumpIfFalse, .cycles = 1, .a = condition.where},
                    node.at),
         voidValue(), node.at});
  withTarget([&] { emitLoopBody(loop, node[2]); });
  if (node.operands[1])
    evaluate(node[1], types.get(Kind::Void));
  return closeLoop(loop, top, node.at);
}

void Evaluator::bindLoopVariables(const Node &loop, Value element,
                                  Value index) {
  bindConstant(loop[1], std::move(element));
  if (loop.operands[2])
    bindConstant(loop[2], std::move(index));
}

/// An element of a range that is known, unless the range ends before it.
static std::optional<Value> elementOfRange(const Value &range, int64_t index) {
  __int128 step = range.part(2).integer();
  __int128 next = range.part(0).integer() + index * step;
  int64_t stop = range.part(1).integer();
  if (step == 0 || (step > 0 ? next >= stop : next <= stop))
    return std::nullopt;
  return Value::known(range.type->element, static_cast<uint64_t>(next));
}

Value Evaluator::evaluateFor(const Node &node) {
  checkLabel(node);
  LValue place = evaluatePlace(node[0]);
  const Type *type = place.type;
  if (!type->is(Kind::Range) && !type->is(Kind::Array))
    fail(node[0].at, "cannot iterate over type '" + type->name + "'");
  if (!isComptime())
    return node.isInline ? unrollFor(node, place) : emitFor(node, place);

  Value sequence = read(place, node.at);
  Target loop{Target::Loop, node.name, true, types.get(Kind::Void)};
  TargetScope targetScope(*this, loop);
  for (int64_t index = 0;; ++index) {
    std::optional<Value> element;
    if (type->is(Kind::Range))
      element = elementOfRange(sequence, index);
    else if (index < type->count)
      element = sequence.part(index);
    if (!element)
      break;
    Scope scope(*this);
    bindLoopVariables(node, std::move(*element),
                      Value::known(types.u16, index));
    if (!iterate(loop, node[3]))
      break;
  }
  return finishComptimeLoop();
}

Value Evaluator::unrollFor(const Node &node, const LValue &sequence) {
  Location at = node.at;
  bool isRange = sequence.type->is(Kind::Range);
  Value range = isRange ? read(sequence, at) : Value();
  if (!range.isKnown())
    fail(node[0].at, "'inline for' needs a range known at compile time");
  Target loop{Target::Loop, node.name, false, types.get(Kind::Void)};
  TargetScope targetScope(*this, loop);
  for (int64_t index = 0;; ++index) {
    compilation.spendStep(at);
    SaveAndRestore temporaries(code->next);
    std::optional<Value> element;
    if (isRange)
      element = elementOfRange(range, index);
    else if (index < sequence.type->count)
      element = read(partOf(sequence, index, at), at);
    if (!element) {
      addExit(loop.exits, voidValue(), at);
      break;
    }
    // After a `break`, whether a turn happens is decided at run time.
    SaveAndRestore inBranch(branchDepth, branchDepth + !loop.exits.empty());
    Scope scope(*this);
    bindLoopVariables(node, std::move(*element),
                      Value::known(types.u16, index));
    if (evaluate(node[3], types.get(Kind::Void)).is(Kind::NoReturn) &&
        loop.continues.empty())
      break;
    for (size_t jump : std::exchange(loop.continues, {}))
      code->land(jump);
  }
  return join(loop.exits, nullptr);
}

Value Evaluator::emitFor(const Node &node, const LValue &sequence) {
  const Type *type = sequence.type, *boolType = types.get(Kind::Bool);
  Location at = node.at;
  if (type->isComptimeOnly)
    fail(node[0].at, "a run-time loop cannot iterate over '" + type->name +
                         "'; write 'comptime' before it");
  Value zero = Value::known(types.i64, 0), one = Value::known(types.i64, 1);
  Value start = zero, stop = Value::known(types.i64, type->count), step = one;
  LValue array;
  if (type->is(Kind::Range)) {
    Value range = code->copy(read(sequence, at), at);
    start = range.part(0), stop = range.part(1), step = range.part(2);
  } else {
    array = pointee(code->copy(addressOf(inMemory(sequence, at), at), at),
                    type->element);
  }

  // The counter has 64 bits, so it cannot wrap on its way past the end.
  auto counterFrom = [&](const Value &first) {
    Value counter = code->allocate(types.i64, at);
    code->move(counter, first, at);
    return counter;
  };
  auto increase = [&](const Value &counter, const Value &by) {
    code->emit({.op = Op::Add,
                .cycles = 1,
                .result = counter.where,
                .a = counter.where,
                .b = code->use(by, at)},
               at);
  };
  auto apply = [&](Op op, const Value &a, const Value &b) {
    return compute({.op = op, .isSigned = true, .cycles = 1}, boolType, a, b,
                   at);
  };
  Value counter = counterFrom(start);
  Value index = node.operands[2] ? counterFrom(zero) : zero;

  SaveAndRestore inBranch(branchDepth, branchDepth + 1);
  Target loop{Target::Loop, node.name, false, types.get(Kind::Void)};
  TargetScope targetScope(*this, loop);
  int32_t top = code->here();
  Value goesOn;
  if (!step.isKnown()) {
    Value rises = apply(Op::And, apply(Op::Less, zero, step),
                        apply(Op::Less, counter, stop));
    Value falls = apply(Op::And, apply(Op::Less, step, zero),
                        apply(Op::Less, stop, counter));
    goesOn = apply(Op::Or, rises, falls);
  } else if (step.integer() > 0) {
    goesOn = apply(Op::Less, counter, stop);
  } else {
    goesOn = apply(Op::Less, stop, counter);
  }
  loop.exits.push_back(
      {code->emit({.op = Op::JumpIfFalse, .cycles = 1, .a = goesOn.where}, at),
       voidValue(), at});

  Scope scope(*this);
  bindLoopVariables(
      node,
      array.type ? read(advance(array, counter, type->element->size, at), at)
                 : counter.as(type->element),
      index.as(types.u16));
  emitLoopBody(loop, node[3]);
  increase(counter, step);
  if (node.operands[2])
    increase(index, one);
  return closeLoop(loop, top, at);
}
