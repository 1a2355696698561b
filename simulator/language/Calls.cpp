// Functions: calls at compile time, inline expansion, and one routine for each
// specialisation that run-time code calls.
#include "simulator/language/Evaluator.h"

using namespace cslsim;
using llvm::SaveAndRestore;

constexpr size_t rememberedCallLimit = 1 << 13, routineLimit = 1 << 14;

static bool isGeneric(const Node &parameter) {
  const Node &type = parameter[0];
  return parameter.isComptime ||
         (type.kind == NodeKind::Name &&
          (type.name == "anytype" || type.name == "type"));
}

/// What a parameter stands for in the rest of its function's signature.
static Value unknownValue(const Type *type) {
  if (!type->isAggregate() || type->isComptimeOnly)
    return Value::inRegister(type, 0);
  if (!type->is(Kind::Struct))
    return Value::aggregate(type, {unknownValue(type->element)});
  std::vector<Value> parts;
  parts.reserve(type->fields.size());
  for (const Field &field : type->fields)
    parts.push_back(unknownValue(field.type));
  return Value::aggregate(type, std::move(parts));
}

Value Evaluator::makeFunction(const Node &declaration, Module &module) {
  Function &function = functions.emplace_back();
  function.declaration = &declaration;
  function.module = &module;
  function.type = types.get(Kind::GenericFunction);
  if (llvm::none_of(function.parameters(),
                    [](const Node *node) { return isGeneric(*node); })) {
    // A later type may ask for the type of an earlier parameter.
    Scope scope(*this);
    Type type{.kind = Kind::Function, .isTask = declaration.isTask};
    for (const Node *parameter : function.parameters()) {
      type.fields.push_back({.type = evaluateType((*parameter)[0])});
      bindConstant(*parameter, unknownValue(type.fields.back().type));
    }
    type.element = evaluateType(declaration[0]);
    function.type = types.intern(std::move(type), declaration.at);
  }
  return Value::of(function.type, &function);
}

static void checkArgumentCount(size_t expected, size_t given, Location at) {
  if (expected != given)
    fail(at, formatv("expected {0} arguments, got {1}", expected, given));
}

/// Declares the parameters in the callee's frame, and gives the result type.
const Type *Evaluator::bindArguments(Function &function,
                                     llvm::SmallVectorImpl<Value> &arguments,
                                     Location at) {
  checkArgumentCount(function.parameters().size(), arguments.size(), at);
  bool hasSignature = function.type->is(Kind::Function);
  for (auto [index, parameter, argument] :
       llvm::enumerate(function.parameters(), arguments)) {
    argument = coerce(std::move(argument),
                      hasSignature ? function.type->fields[index].type
                                   : evaluateType((*parameter)[0]),
                      at);
    if (!argument.isKnown() &&
        (parameter->isComptime ||
         (argument.type->isComptimeOnly && !function.declaration->isInline)))
      fail(at, "the argument '" + parameter->name +
                   "' must be known at compile time");
    bindConstant(*parameter, code && function.declaration->isInline
                                 ? code->copy(argument, at)
                                 : argument);
  }
  return hasSignature ? function.type->element
                      : evaluateType((*function.declaration)[0]);
}

static void checkReturns(const Node &function, const Type *result,
                         const Value &last) {
  if (!last.is(Kind::NoReturn) && !result->is(Kind::Void))
    fail(function.at, "'" + function.name + "' can end without a value");
}

/// Evaluates the body in place, with the parameters already bound.
Value Evaluator::expand(Function &function, const Type *result, Location at) {
  const Node &declaration = *function.declaration;
  compilation.spendStep(at);
  Target target{Target::Call, "", isComptime(), result};
  TargetScope scope(*this, target);
  try {
    Value last = evaluate(declaration[1]);
    checkReturns(declaration, result, last);
    return leave(target, last, at);
  } catch (Failure &failure) {
    failure.note(at, "in this call of '" + declaration.name + "'");
    throw;
  }
}

Value Evaluator::callAtComptime(Function &function, ArrayRef<Value> arguments,
                                Location at) {
  size_t hash = 0;
  if (!function.hasEffects) {
    for (const Value &argument : arguments)
      hash = std::rotl(hash, 17) * 31 + argument.hash();
    auto found = function.results.find(hash);
    if (found != function.results.end() &&
        ArrayRef(found->second.arguments) == arguments)
      return found->second.value;
  }
  FrameScope scope(*this, function.module, function.declaration);
  SaveAndRestore<Emitter *> comptime(code, nullptr);
  llvm::SmallVector<Value, 4> bound(arguments);
  uint64_t effectsBefore = effects;
  Value value = expand(function, bindArguments(function, bound, at), at);
  function.hasEffects |= effects != effectsBefore;
  if (!function.hasEffects && function.results.size() < rememberedCallLimit)
    function.results[hash] = {llvm::SmallVector<Value, 4>(arguments), value};
  return value;
}

static bool isSpecialisedOn(const Node &parameter, const Type *type) {
  return parameter.isComptime || type->isComptimeOnly;
}

unsigned Evaluator::instantiate(Function &function, ArrayRef<Value> arguments,
                                const Type *result, Location at) {
  PendingRoutine pending{.function = &function,
                         .result = result,
                         .routine = static_cast<unsigned>(tile.routines.size()),
                         .at = at};
  std::vector<Value> key;
  for (auto [parameter, argument] :
       llvm::zip(function.parameters(), arguments)) {
    bool isFixed = isSpecialisedOn(*parameter, argument.type);
    key.push_back(isFixed ? argument : typeValue(argument.type));
    pending.parameters.push_back(isFixed ? argument
                                         : Value::inRegister(argument.type, 0));
  }
  auto [entry, isNew] = function.instances.try_emplace(
      makeTuple(std::move(key)), pending.routine);
  if (isNew) {
    if (tile.routines.size() == routineLimit)
      fail(at, "more than " + Twine(routineLimit) +
                   " specialised functions cannot fit a PE");
    tile.routines.push_back(
        {function.declaration->name.str(), function.declaration->at});
    pendingRoutines.push_back(std::move(pending));
  }
  return entry->second;
}

unsigned Evaluator::routineOf(Function &function, Location at) {
  const Type *type = function.type;
  bool hasRunTimeForm =
      type->is(Kind::Function) && !function.declaration->isInline &&
      (type->element->is(Kind::Void) || !type->element->isComptimeOnly);
  llvm::SmallVector<Value, 4> arguments;
  for (const Field &parameter : type->fields) {
    hasRunTimeForm &= !parameter.type->isComptimeOnly;
    arguments.push_back(Value::inRegister(parameter.type, 0));
  }
  if (!hasRunTimeForm)
    fail(at, "'" + function.declaration->name +
                 "' is generic, inline or comptime, so it has no address");
  return instantiate(function, arguments, type->element, at);
}

Value Evaluator::emitCall(Instruction instruction, ArrayRef<Value> arguments,
                          const Type *result, Location at) {
  instruction.cycles = chip.cycles.call;
  instruction.a = code->next;
  for (const Value &argument : arguments)
    code->move(code->allocate(argument.type, at), argument, at);
  instruction.b = code->next - instruction.a;
  instruction.result = code->next;
  Value value = code->allocate(result, at);
  code->emit(instruction, at);
  return value;
}

void Evaluator::emitReturn(const Value &value, Location at) {
  Register first = code->next;
  code->move(code->allocate(value.type, at), value, at);
  code->emit({.op = Op::Return, .a = first, .b = code->next - first}, at);
}

Value Evaluator::call(const Value &callee, ArrayRef<Value> arguments,
                      Location at) {
  bool isIndirect = callee.type->pointsTo(Kind::Function);
  const Type *type = isIndirect ? callee.type->element : callee.type;
  if (!type->isFunction())
    fail(at, "cannot call a value of type '" + type->name + "'");
  if (type->isTask)
    fail(at, "a task cannot be called; activate it");
  llvm::SmallVector<Value, 4> bound;
  if (isIndirect) {
    if (isComptime())
      failNotModelled(at, "a call through a pointer at compile time");
    checkArgumentCount(type->fields.size(), arguments.size(), at);
    for (auto [parameter, argument] : llvm::zip(type->fields, arguments))
      bound.push_back(coerce(argument, parameter.type, at));
    return emitCall(
        {.op = Op::CallIndirect, .immediate = code->use(callee, at)}, bound,
        type->element, at);
  }

  auto &function = callee.object<Function>();
  if (isComptime())
    return callAtComptime(function, arguments, at);
  bound.assign(arguments.begin(), arguments.end());
  FrameScope scope(*this, function.module, function.declaration);
  const Type *result = bindArguments(function, bound, at);
  if (function.declaration->isInline) {
    size_t first = code->routine.code.size();
    Value value = expand(function, result, at);
    // A fault inside a library belongs to the line that called it.
    if (function.declaration->at.file->isLibrary)
      std::fill(code->routine.locations.begin() + first,
                code->routine.locations.end(), at);
    return value;
  }
  if (result->isComptimeOnly && !result->is(Kind::Void)) {
    if (!llvm::all_of(bound, std::mem_fn(&Value::isKnown)))
      fail(at, "a call that gives a '" + result->name +
                   "' needs arguments known at compile time");
    return callAtComptime(function, bound, at);
  }
  auto routine = static_cast<int32_t>(instantiate(function, bound, result, at));
  llvm::SmallVector<Value, 4> passed;
  for (auto [parameter, argument] : llvm::zip(function.parameters(), bound))
    if (!isSpecialisedOn(*parameter, argument.type))
      passed.push_back(argument);
  return emitCall({.op = Op::Call, .immediate = routine}, passed, result, at);
}

Value Evaluator::evaluateCall(const Node &node) {
  Value callee = evaluate(node[0]);
  const Type *type = callee.type->pointsTo(Kind::Function)
                         ? callee.type->element
                         : callee.type;
  llvm::SmallVector<Value, 6> arguments;
  for (auto [index, argument] : llvm::enumerate(node.from(1))) {
    bool hasHint = type->is(Kind::Function) && index < type->fields.size();
    arguments.push_back(
        evaluate(*argument, hasHint ? type->fields[index].type : nullptr));
    if (arguments.back().is(Kind::NoReturn))
      return arguments.back();
  }
  return call(callee, arguments, node.at);
}

void Evaluator::compileRoutine(const PendingRoutine &pending) {
  const Node &declaration = *pending.function->declaration;
  Emitter emitter(tile.routines[pending.routine], &builder);
  SaveAndRestore emitting(code, &emitter);
  FrameScope scope(*this, pending.function->module, &declaration);
  for (auto [parameter, value] :
       llvm::zip(pending.function->parameters(), pending.parameters))
    bindConstant(*parameter, value.isKnown()
                                 ? value
                                 : code->allocate(value.type, parameter->at));
  Target target{Target::CompiledFunction, "", false, pending.result};
  TargetScope targetScope(*this, target);
  try {
    checkReturns(declaration, pending.result, evaluate(declaration[1]));
  } catch (Failure &failure) {
    if (!pending.function->type->is(Kind::Function))
      failure.note(pending.at, "in this call of '" + declaration.name + "'");
    throw;
  }
  emitReturn(voidValue(), declaration.at);
}
