#include "simulator/language/Emitter.h"

using namespace cslsim;

bool Emitter::stalls(const Instruction &instruction) {
  auto isUnfinished = [&](Register operand) {
    return llvm::is_contained(unfinished, operand);
  };
  if (instruction.cycles == 0) {
    if (instruction.op == Op::Move && isUnfinished(instruction.a))
      unfinished.push_back(instruction.result);
    return false;
  }
  bool isFloat =
      instruction.op >= Op::FloatAdd && instruction.op <= Op::FloatMultiply;
  bool waits =
      isFloat && (isUnfinished(instruction.a) || isUnfinished(instruction.b));
  unfinished.clear();
  if (isFloat)
    unfinished.push_back(instruction.result);
  return waits;
}

size_t Emitter::emit(const Instruction &instruction, Location at) {
  constexpr size_t instructionLimit = 1 << 20;
  if (routine.code.size() == instructionLimit)
    fail(at, "'" + routine.name + "' has far more code than a PE can hold");
  routine.code.push_back(instruction);
  routine.code.back().cycles += stalls(instruction);
  routine.locations.push_back(at);
  return routine.code.size() - 1;
}

Value Emitter::produce(Instruction instruction, const Type *type, Location at) {
  instruction.result = allocate();
  emit(instruction, at);
  return Value::inRegister(type, instruction.result);
}

void Emitter::land(size_t jump) { routine.code[jump].immediate = here(); }

Register Emitter::constant(uint64_t bits) {
  auto [entry, isNew] = constants.try_emplace(
      bits, -1 - static_cast<Register>(routine.constants.size()));
  if (isNew)
    routine.constants.insert(routine.constants.begin(), bits);
  return entry->second;
}

Register Emitter::use(const Value &value, Location at) {
  if (value.type->isComptimeOnly || value.parts)
    fail(at, "a value of type '" + value.type->name +
                 "' cannot be used here at run time");
  if (!value.isKnown())
    return value.where;
  if (builder)
    builder->markUsed(value);
  return constant(value.bits);
}

Register Emitter::allocate(int64_t count) {
  Register first = next;
  next += static_cast<Register>(count);
  routine.registers = std::max<unsigned>(routine.registers, next);
  return first;
}

Value Emitter::allocate(const Type *type, Location at) {
  if (type->scalars > peMemoryBytes)
    fail(at, "a value of type '" + type->name + "' does not fit a PE");
  if (type->isComptimeOnly && !type->is(Kind::Void))
    fail(at, "a value of type '" + type->name +
                 "' cannot be used here at run time");
  return buildValue(type, [&](const Type *scalar, int64_t) {
    return Value::inRegister(scalar, allocate());
  });
}

void Emitter::move(const Value &to, const Value &from, Location at) {
  if (to.parts) {
    for (int64_t index = 0; index < to.type->count; ++index)
      move(to.part(index), from.part(index), at);
  } else if (!to.is(Kind::Void)) {
    emit({.op = Op::Move, .result = to.where, .a = use(from, at)}, at);
  }
}

Value Emitter::copy(const Value &value, Location at) {
  if (value.isKnown())
    return value;
  if (!value.parts)
    return produce({.op = Op::Move, .a = value.where}, value.type, at);
  std::vector<Value> parts;
  for (const Value &part : value.parts->values)
    parts.push_back(copy(part, at));
  return Value::aggregate(value.type, std::move(parts));
}
