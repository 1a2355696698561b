// Implicit coercions, and the conversions of @as.
#include "simulator/language/Evaluator.h"

using namespace cslsim;

bool Evaluator::widens(const Type *from, const Type *to) const {
  if (from->is(Kind::Int) && to->is(Kind::Int))
    return to->bits > from->bits && (to->isSigned || !from->isSigned);
  return from->is(Kind::Half) && to->is(Kind::Float);
}

bool Evaluator::pointerCoerces(const Type *from, const Type *to) const {
  if (!from->is(Kind::Pointer) || !to->is(Kind::Pointer) ||
      (from->isConst && !to->isConst))
    return false;
  if (from->element == to->element && from->isMany == to->isMany)
    return true;
  if (to->pointsTo(Kind::AnyOpaque))
    return !from->element->isFunction();
  if (from->isMany)
    return false;
  // The documents ask for an array of rank one here, but Cerebras's programs
  // coerce any.
  if (to->isMany)
    return from->pointsTo(Kind::Array) && from->element->element == to->element;
  return to->pointsTo(Kind::Array) && to->element->count == 1 &&
         to->element->element == from->element &&
         compilation.options.sdk != SdkRelease::V1_4;
}

std::optional<Value> Evaluator::coerceStruct(const Value &value,
                                             const Type *type, Location at) {
  if (value.type->count != type->count ||
      value.type->isTuple() != type->isTuple())
    return std::nullopt;
  std::vector<Value> parts;
  parts.reserve(type->count);
  for (auto [index, field] : llvm::enumerate(type->fields)) {
    const Value *part = value.type->fields[index].name == field.name
                            ? &value.part(static_cast<int64_t>(index))
                            : value.field(field.name);
    if (!part)
      return std::nullopt;
    parts.push_back(coerce(*part, field.type, at));
  }
  return Value::aggregate(type, std::move(parts));
}

Value Evaluator::coerce(Value value, const Type *type, Location at) {
  const Type *from = value.type;
  if (from == type || type->is(Kind::AnyType))
    return value;

  if (value.isKnown() && from->isInteger() && type->isInteger()) {
    bool isHuge = from->is(Kind::Int) && !from->isSigned && value.integer() < 0;
    if (isHuge || !type->holds(value.integer()))
      fail(at, "'" + type->name + "' cannot hold the value " + value.str());
    return value.as(type);
  }
  if (from->is(Kind::ComptimeFloat) && type->isFloat()) {
    Value rounded = Value::real(type, value.real());
    if (std::isinf(rounded.real()) && !std::isinf(value.real()))
      fail(at, "'" + type->name + "' cannot hold the value " + value.str());
    return rounded;
  }
  if (widens(from, type)) {
    compilation.requireSdk210(at, "implicit widening of '" + from->name +
                                      "' to '" + type->name + "'");
    return convert(value, type, at);
  }
  if (pointerCoerces(from, type))
    return value.as(type);
  if (type->is(Kind::Pointer) && type->element == from && from->isFunction() &&
      type->isConst && !type->isMany)
    return Value::known(type, routineOf(value.object<Function>(), at) + 1);
  if (from->is(Kind::Struct) && type->is(Kind::AnyStruct) && value.isKnown())
    return value;
  if (from->is(Kind::Struct) && !from->definition && type->is(Kind::Struct)) {
    if (type->definition)
      compilation.requireSdk210(at, "coercion to a named struct");
    if (std::optional<Value> result = coerceStruct(value, type, at))
      return *result;
  }
  fail(at, "expected type '" + type->name + "', got '" + from->name + "'");
}

const Type *Evaluator::peerType(const Type *a, const Type *b) {
  if (a == b)
    return a;
  for (auto [from, to] : {std::pair{a, b}, {b, a}}) {
    if ((from->is(Kind::ComptimeInt) && to->is(Kind::Int)) ||
        (from->is(Kind::ComptimeFloat) && to->isFloat()) ||
        (widens(from, to) && compilation.options.sdk != SdkRelease::V1_4) ||
        pointerCoerces(from, to))
      return to;
  }
  if (a->pointsTo(Kind::Array) && b->pointsTo(Kind::Array) &&
      a->element->element == b->element->element &&
      compilation.options.sdk != SdkRelease::V1_4)
    return types.pointer(a->element->element, a->isConst || b->isConst,
                         /*isMany=*/true);
  return nullptr;
}

static bool isNumeric(const Type *type) {
  return type->isInteger() || type->isFloat() || type->is(Kind::Bool) ||
         type->is(Kind::Enum);
}

Value Evaluator::convert(const Value &value, const Type *type, Location at) {
  const Type *from = value.type;
  if (from == type)
    return value;
  if (!isNumeric(from) || !isNumeric(type) ||
      (from->is(Kind::Enum) && type->is(Kind::Enum)))
    fail(at, "cannot convert '" + from->name + "' to '" + type->name + "'");
  if (type->isComptimeOnly && !value.isKnown())
    fail(at, "a run-time value cannot become a '" + type->name + "'");

  if (from->is(Kind::Enum))
    return convert(value.as(from->element), type, at);
  if (type->is(Kind::Enum))
    return convert(value, type->element, at).as(type);
  if (from->is(Kind::Bool))
    return convert(value.as(types.u8), type, at);
  if (type->is(Kind::Bool))
    return compare(Operator::NotEqual, value, Value::zero(from), at);

  if (value.isKnown() && type->isFloat()) {
    bool isUnsigned = from->is(Kind::Int) && !from->isSigned;
    return Value::real(type, from->isFloat() ? value.real()
                             : isUnsigned
                                 ? static_cast<double>(value.bits)
                                 : static_cast<double>(value.integer()));
  }
  if (value.isKnown() && from->isFloat()) {
    if (!(std::fabs(value.real()) < 0x1p63))
      fail(at, "'" + type->name + "' cannot hold the value " + value.str());
    return coerce(integer(static_cast<int64_t>(value.real())), type, at);
  }
  if (from->is(Kind::ComptimeInt) || type->is(Kind::ComptimeInt))
    return coerce(value, type, at);

  auto step = [&](Op op, const Value &operand, const Type *result,
                  const Type *integerType) {
    return compute({.op = op,
                    .bits = static_cast<uint8_t>(integerType->bits),
                    .isSigned = integerType->isSigned,
                    .cycles = 1},
                   result, operand, operand, at);
  };
  const Type *single = types.get(Kind::Float);
  if (from->is(Kind::Int) && type->is(Kind::Int))
    return widens(from, type) ? value.as(type)
                              : step(Op::Wrap, value, type, type);
  Value real = from->is(Kind::Int) ? step(Op::IntToFloat, value, single, from)
               : from->is(Kind::Half)
                   ? step(Op::HalfToFloat, value, single, from)
                   : value;
  if (type->is(Kind::Float))
    return real;
  return step(type->is(Kind::Half) ? Op::FloatToHalf : Op::FloatToInt, real,
              type, type);
}
