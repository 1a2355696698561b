// Local declarations, blocks, branches and jumps.
#include "simulator/language/Evaluator.h"

using namespace cslsim;
using llvm::SaveAndRestore;

void Evaluator::bind(const Node &name, LValue::Form form, const Type *type,
                     Value value) {
  if (name.name == "_")
    return;
  checkDeclaredName(name);
  // A global may be shadowed: Cerebras's examples do it.
  if (const Local *other = findLocal(name.name))
    fail(name.at, "'" + name.name +
                      (other >= locals.data() + firstInScope
                           ? "' is declared twice"
                           : "' shadows a name of an enclosing block"));
  locals.push_back({name.name, form, type, std::move(value), branchDepth});
}

void Evaluator::bindConstant(const Node &name, Value value) {
  const Type *type = value.type;
  bind(name, LValue::Constant, type, std::move(value));
}

/// The value of a local without an initialiser. It is never zero, so that a
/// program that relies on a zero gives a wrong answer.
static Value garbage(const Type *type) {
  return Value::uniform(type, [](const Type *scalar) {
    bool isNumber = scalar->is(Kind::Int) || scalar->isFloat();
    return isNumber ? wrapInteger(0x7fc57fc5, scalar->bits, scalar->isSigned)
                    : 0;
  });
}

Value Evaluator::declare(const Node &node) {
  SaveAndRestore comptime(code, node.isComptime ? nullptr : code);
  const Type *type = node.operands[0] ? evaluateType(node[0]) : nullptr;
  Register firstTemporary = code ? code->next : 0;
  Value value;
  if (node.operands[2]) {
    value = evaluate(node[2], type);
    if (value.is(Kind::NoReturn))
      return value;
    if (type)
      value = coerce(std::move(value), type, node[2].at);
  } else if (type->isComptimeOnly && !type->isInteger() && !type->isFloat()) {
    fail(node.at, "a variable of type '" + type->name + "' needs a value");
  } else {
    value = code && !type->isComptimeOnly ? garbage(type) : Value::zero(type);
  }
  // A comptime_struct variable can later take a struct of another type.
  if (!type || !type->is(Kind::AnyStruct))
    type = value.type;

  if (node.isConst) {
    bindConstant(node, code ? code->copy(value, node.at) : std::move(value));
    return voidValue();
  }
  if (isComptime()) {
    bind(node, LValue::Slot, type, std::move(value));
    return voidValue();
  }
  if (type->isComptimeOnly)
    fail(node.at, "a variable of type '" + type->name +
                      "' must be 'const' or 'comptime'");
  bool isAddressed =
      frame.function &&
      llvm::any_of((*frame.function)[2].operands,
                   [&](const Node *name) { return name->name == node.name; });
  if (isAddressed || type->isAggregate()) {
    LValue place =
        allocateLocal(node.name, type, evaluateAlignment(node), node.at);
    write(place, value, node.at);
    code->next = firstTemporary;
    bind(node, LValue::Memory, type, place.value);
  } else {
    code->next = firstTemporary;
    Value variable = code->allocate(type, node.at);
    code->move(variable, value, node.at);
    bind(node, LValue::Variable, type, variable);
  }
  return voidValue();
}

void Evaluator::addExit(std::vector<Exit> &exits, Value value, Location at) {
  if (!value.is(Kind::NoReturn))
    exits.push_back({code->emit({.op = Op::Jump}, at), std::move(value), at});
}

Value Evaluator::join(std::vector<Exit> &exits, const Type *hint) {
  if (exits.empty())
    return noReturn();
  // A void hint marks a statement, whose value nobody wants.
  bool isVoid = (hint && hint->is(Kind::Void)) ||
                llvm::all_of(exits, [](const Exit &exit) {
                  return exit.value.is(Kind::Void);
                });
  if (!isVoid)
    code->keepRegisters();
  if (isVoid || exits.size() == 1) {
    for (const Exit &exit : exits)
      code->land(exit.jump);
    return isVoid ? voidValue() : exits.front().value;
  }

  const Type *type = exits.front().value.type;
  for (const Exit &exit : exits)
    type = type ? peerType(type, exit.value.type) : nullptr;
  if ((!type || type->isComptimeOnly) && hint && !hint->isComptimeOnly)
    type = hint;
  if (!type)
    fail(exits.back().at, "the branches have incompatible types, such as '" +
                              exits.front().value.type->name + "' and '" +
                              exits.back().value.type->name + "'");
  if (type->isComptimeOnly)
    fail(exits.back().at, "a value of type '" + type->name +
                              "' cannot depend on run-time control flow");
  // The type is known only now, so each branch ends in a stub that coerces.
  Value result = code->allocate(type, exits.front().at);
  std::vector<Exit> stubs;
  for (const Exit &exit : exits) {
    code->land(exit.jump);
    code->move(result, coerce(exit.value, type, exit.at), exit.at);
    addExit(stubs, voidValue(), exit.at);
  }
  join(stubs, nullptr);
  return result;
}

Value Evaluator::leave(Target &target, const Value &last, Location at) {
  if (!target.isComptime) {
    addExit(target.exits, last, at);
    return join(target.exits, target.type);
  }
  if (unwinding != &target)
    return last;
  unwinding = nullptr;
  return std::move(target.result);
}

void Evaluator::checkLabel(const Node &node) const {
  if (node.name.empty())
    return;
  for (const Target *target = frame.target; target; target = target->outer)
    if (target->label == node.name)
      fail(node.at, "the label '" + node.name + "' is already in use");
}

Value Evaluator::evaluateBlock(const Node &node, const Type *hint) {
  auto runStatements = [&] {
    Scope scope(*this);
    for (const Node *statement : node.operands) {
      Register firstTemporary = code ? code->next : 0;
      if (evaluate(*statement, types.get(Kind::Void)).is(Kind::NoReturn))
        return noReturn();
      if (code && statement->kind != NodeKind::Variable)
        code->next = firstTemporary;
    }
    return voidValue();
  };
  if (node.name.empty())
    return runStatements();
  checkLabel(node);
  Target target{Target::Block, node.name, isComptime(), hint};
  TargetScope scope(*this, target);
  return leave(target, runStatements(), node.at);
}

Value Evaluator::evaluateIf(const Node &node, const Type *hint) {
  Value condition = evaluateAs(node[0], types.get(Kind::Bool));
  if (condition.isKnown()) {
    const Node *branch = node.operands[condition.bits ? 1 : 2];
    return branch ? evaluate(*branch, hint) : voidValue();
  }
  SaveAndRestore inBranch(branchDepth, branchDepth + 1);
  size_t skip = code->emit(
      {.op = Op::JumpIfFalse, .cycles = 1, .a = condition.where}, node.at);
  std::vector<Exit> exits;
  addExit(exits, evaluate(node[1], hint), node[1].at);
  code->land(skip);
  if (node.operands[2])
    addExit(exits, evaluate(node[2], hint), node[2].at);
  else
    addExit(exits, voidValue(), node.at);
  return join(exits, hint);
}

Value Evaluator::evaluateSwitch(const Node &node, const Type *hint) {
  Value input = evaluate(node[0]);
  const Type *type = input.type;
  if (!type->is(Kind::Int) && !type->is(Kind::Enum))
    fail(node[0].at, "a switch needs a fixed-width integer or an enum, not '" +
                         type->name + "'");
  std::map<uint64_t, const Node *> cases;
  const Node *otherwise = nullptr;
  for (const Node *branch : node.from(1)) {
    if (branch->from(1).empty() && std::exchange(otherwise, branch))
      fail(branch->at, "a switch can have one 'else'");
    for (const Node *value : branch->from(1))
      if (!cases.emplace(evaluateKnown(*value, type).bits, branch).second)
        fail(value->at, "this case appears twice");
  }
  bool isCovered = type->is(Kind::Enum)
                       ? llvm::all_of(type->fields,
                                      [&](const Field &member) {
                                        return cases.contains(member.value);
                                      })
                       : type->bits < 32 && cases.size() == 1U << type->bits;
  if (!otherwise && !isCovered)
    fail(node.at,
         "the switch does not cover every '" + type->name + "'; add an 'else'");
  const char *noCase = "no case of the switch has this value";
  if (input.isKnown()) {
    auto found = cases.find(input.bits);
    const Node *branch = found == cases.end() ? otherwise : found->second;
    if (!branch)
      fail(node.at, noCase);
    return evaluate((*branch)[0], hint);
  }

  SaveAndRestore inBranch(branchDepth, branchDepth + 1);
  std::multimap<const Node *, size_t> jumps;
  for (auto [bits, branch] : cases) {
    Value matches =
        compute({.op = Op::Equal, .cycles = 1}, types.get(Kind::Bool), input,
                Value::known(type, bits), node.at);
    jumps.emplace(branch, code->emit({.op = Op::JumpIfTrue, .a = matches.where},
                                     node.at));
  }
  if (otherwise)
    jumps.emplace(otherwise, code->emit({.op = Op::Jump}, node.at));
  else
    code->emit({.op = Op::Assert,
                .a = code->constant(0),
                .immediate = builder.addBlob(noCase)},
               node.at);
  std::vector<Exit> exits;
  for (const Node *branch : node.from(1)) {
    for (const auto &jump : llvm::make_range(jumps.equal_range(branch)))
      code->land(jump.second);
    addExit(exits, evaluate((*branch)[0], hint), branch->at);
  }
  return join(exits, hint);
}

Value Evaluator::evaluateJump(const Node &node) {
  bool isReturn = node.kind == NodeKind::Return;
  Target *target = frame.target;
  for (; target; target = target->outer) {
    if (isReturn            ? target->role >= Target::Call
        : node.name.empty() ? target->role == Target::Loop
                            : target->label == node.name)
      break;
  }
  if (!target ||
      (node.kind == NodeKind::Continue && target->role != Target::Loop))
    fail(node.at, isReturn ? "'return' outside a function"
                           : "no loop or block encloses this jump");
  if (target->isComptime != isComptime())
    fail(node.at, "a jump cannot leave a comptime expression");

  Value value =
      node.operands[0] ? evaluate(node[0], target->type) : voidValue();
  if (value.is(Kind::NoReturn))
    return value;
  if (isReturn || target->role == Target::Loop)
    value = coerce(std::move(value), target->type, node.at);

  if (isComptime()) {
    unwinding = target;
    isContinuing = node.kind == NodeKind::Continue;
    target->result = std::move(value);
  } else if (node.kind == NodeKind::Continue) {
    target->continues.push_back(code->emit({.op = Op::Jump}, node.at));
  } else if (target->role == Target::CompiledFunction) {
    emitReturn(value, node.at);
  } else {
    addExit(target->exits, std::move(value), node.at);
  }
  return noReturn();
}
