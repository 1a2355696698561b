// Unary, binary and logical operators.
#include "simulator/language/Evaluator.h"

using namespace cslsim;

static constexpr llvm::StringLiteral spellings[] = {
    "+", "-", "*",  "/",  "%", "<<", ">>", "&",
    "|", "^", "==", "!=", "<", "<=", ">",  ">="};

static StringRef spell(Operator op) {
  return spellings[static_cast<unsigned>(op)];
}

[[noreturn]] static void failOperand(StringRef op, const Type *type,
                                     Location at) {
  fail(at, "'" + op + "' does not apply to type '" + type->name + "'");
}

static Instruction integerInstruction(Op op, const Type *type) {
  bool isComptime = type->is(Kind::ComptimeInt);
  return {.op = op,
          .bits = static_cast<uint8_t>(isComptime ? 64 : type->bits),
          .isSigned = isComptime || type->isSigned,
          .cycles = 1};
}

Value Evaluator::compute(Instruction instruction, const Type *type,
                         const Value &a, const Value &b, Location at) {
  if (a.isKnown() && b.isKnown()) {
    if (const char *problem = whyUndefined(instruction, a.bits, b.bits))
      fail(at, problem);
    return Value::known(
        type, computePure(instruction.op, instruction, a.bits, b.bits));
  }
  instruction.a = code->use(a, at);
  instruction.b = code->use(b, at);
  return code->produce(instruction, type, at);
}

Value Evaluator::computeFloat(const Instruction &instruction, const Type *type,
                              const Value &a, const Value &b, Location at) {
  const Type *single = types.get(Kind::Float);
  auto widen = [&](const Value &value) {
    return value.is(Kind::Half)
               ? compute({.op = Op::HalfToFloat}, single, value, value, at)
               : value;
  };
  if (!type->is(Kind::Half))
    return compute(instruction, type, widen(a), widen(b), at);
  Value result = compute(instruction, single, widen(a), widen(b), at);
  return compute({.op = Op::FloatToHalf}, type, result, result, at);
}

Value Evaluator::evaluateUnary(const Node &node) {
  Value value = evaluate(node[0]);
  const Type *type = value.type;
  if (node.kind == NodeKind::Not) {
    if (!value.is(Kind::Bool))
      failOperand("!", type, node.at);
    return compute({.op = Op::Xor}, type, value, boolean(true), node.at);
  }
  Instruction flip{.op = Op::Xor, .cycles = 1, .arithmetic = 1};
  if (node.kind == NodeKind::Complement) {
    if (!value.is(Kind::Int))
      failOperand("~", type, node.at);
    uint64_t ones = wrapInteger(UINT64_MAX, type->bits, type->isSigned);
    return compute(flip, type, value, Value::known(type, ones), node.at);
  }
  if (type->isInteger())
    return applyOperator(Operator::Subtract, Value::zero(type), value, node.at);
  if (!type->isFloat())
    failOperand("-", type, node.at);
  return compute(flip, type, value, Value::real(type, -0.0), node.at);
}

Value Evaluator::evaluateLogical(const Node &node) {
  const Type *type = types.get(Kind::Bool);
  bool isOr = node.kind == NodeKind::Or;
  Value left = evaluateAs(node[0], type);
  if (left.isKnown())
    return (left.bits != 0) == isOr ? left : evaluateAs(node[1], type);

  llvm::SaveAndRestore inBranch(branchDepth, branchDepth + 1);
  Value result = code->copy(left, node.at);
  size_t skip = code->emit({.op = isOr ? Op::JumpIfTrue : Op::JumpIfFalse,
                            .cycles = 1,
                            .a = result.where},
                           node.at);
  code->move(result, evaluateAs(node[1], type), node.at);
  code->land(skip);
  return result;
}

Value Evaluator::shift(Operator op, Value left, const Value &right,
                       Location at) {
  if (!left.type->isInteger() || !right.type->isInteger())
    failOperand(spell(op), left.type->isInteger() ? right.type : left.type, at);
  if (right.isKnown() ? right.integer() < 0 : right.type->isSigned)
    fail(at, "the count of a shift must be unsigned");
  if (left.is(Kind::ComptimeInt) && !right.isKnown())
    left = coerce(left, right.type, at);

  Instruction instruction = integerInstruction(
      op == Operator::ShiftLeft ? Op::ShiftLeft : Op::ShiftRight, left.type);
  instruction.arithmetic = 1;
  Value count = right.isKnown() ? right.as(types.i64) : right;
  Value result = compute(instruction, left.type, left, count, at);
  if (left.is(Kind::ComptimeInt) && op == Operator::ShiftLeft &&
      result.integer() >> right.bits != left.integer())
    failNotModelled(at, "a comptime_int beyond 64 bits");
  return result;
}

/// Both operands have one type.
Value Evaluator::compare(Operator op, Value left, Value right, Location at) {
  const Type *type = left.type, *result = types.get(Kind::Bool);
  bool isEquality = op == Operator::Equal || op == Operator::NotEqual;
  if (!type->isInteger() && !type->isFloat()) {
    bool hasEquality = type->isIdentifier() || type->isDsr() ||
                       llvm::is_contained({Kind::Bool, Kind::Enum, Kind::String,
                                           Kind::Direction, Kind::Type},
                                          type->kind);
    if (!isEquality || !hasEquality)
      failOperand(spell(op), type, at);
    if (type->is(Kind::Type) || type->isDsr())
      compilation.requireSdk210(at, "'" + spell(op) + "' on a " + type->name);
  }
  if (op == Operator::Greater || op == Operator::GreaterEqual) {
    std::swap(left, right);
    op = op == Operator::Greater ? Operator::Less : Operator::LessEqual;
  }
  // Equal, NotEqual, Less and LessEqual are in this order in each list.
  unsigned relation =
      static_cast<unsigned>(op) - static_cast<unsigned>(Operator::Equal);
  auto opFrom = [&](Op equal) {
    return static_cast<Op>(static_cast<unsigned>(equal) + relation);
  };
  if (type->is(Kind::ComptimeFloat)) {
    double a = left.real(), b = right.real();
    return boolean(std::array{a == b, a != b, a < b, a <= b}[relation]);
  }
  if (type->isFloat())
    return computeFloat({.op = opFrom(Op::FloatEqual), .cycles = 1}, result,
                        left, right, at);
  return compute(integerInstruction(opFrom(Op::Equal), type), result, left,
                 right, at);
}

static bool overflows(Operator op, int64_t a, int64_t b) {
  int64_t result = 0;
  switch (op) {
  case Operator::Add:
    return llvm::AddOverflow(a, b, result);
  case Operator::Subtract:
    return llvm::SubOverflow(a, b, result);
  case Operator::Multiply:
    return llvm::MulOverflow(a, b, result);
  default:
    return op == Operator::Divide && a == INT64_MIN && b == -1;
  }
}

Value Evaluator::applyOperator(Operator op, Value left, Value right,
                               Location at) {
  if (op == Operator::ShiftLeft || op == Operator::ShiftRight)
    return shift(op, std::move(left), right, at);
  const Type *type = peerType(left.type, right.type);
  if (!type)
    fail(at, "the operands of '" + spell(op) + "' have the types '" +
                 left.type->name + "' and '" + right.type->name + "'");
  if (left.type != type)
    left = coerce(std::move(left), type, at);
  if (right.type != type)
    right = coerce(std::move(right), type, at);
  if (op >= Operator::Equal)
    return compare(op, std::move(left), std::move(right), at);

  // Op lists its integer and its float arithmetic in the order of Operator.
  auto index = static_cast<unsigned>(op);
  bool divides = op == Operator::Divide || op == Operator::Remainder;
  uint8_t cycles = divides ? chip.cycles.divide : 1;
  if (type->isInteger()) {
    if (type->is(Kind::ComptimeInt) &&
        overflows(op, left.integer(), right.integer()))
      failNotModelled(at, "a comptime_int beyond 64 bits");
    Instruction instruction = integerInstruction(
        static_cast<Op>(static_cast<unsigned>(Op::Add) + index), type);
    if (!right.isKnown() || !llvm::isPowerOf2_64(right.bits))
      instruction.cycles = cycles;
    instruction.arithmetic = 1;
    return compute(instruction, type, left, right, at);
  }
  if (!type->isFloat() || op > Operator::Divide)
    failOperand(spell(op), type, at);

  Value result;
  if (type->is(Kind::ComptimeFloat)) {
    double a = left.real(), b = right.real();
    result = Value::real(type, std::array{a + b, a - b, a * b, a / b}[index]);
  } else {
    result = computeFloat(
        {.op = static_cast<Op>(static_cast<unsigned>(Op::FloatAdd) + index),
         .cycles = cycles,
         .arithmetic = 1},
        type, left, right, at);
  }
  if (result.isKnown() && divides && right.real() == 0)
    fail(at, "division by zero");
  if (result.isKnown() && std::isnan(result.real()))
    fail(at, "this gives a NaN at compile time");
  return result;
}
