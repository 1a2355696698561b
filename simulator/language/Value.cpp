#include "simulator/language/Value.h"

#include "simulator/image/Image.h"

#include <cstring>

using namespace cslsim;

Value Value::aggregate(const Type *type, std::vector<Value> values) {
  Value result{type, 0, noRegister, llvm::makeIntrusiveRefCnt<Parts>()};
  result.parts->areKnown = llvm::all_of(values, std::mem_fn(&Value::isKnown));
  result.parts->values = std::move(values);
  return result;
}

Value Value::uniform(const Type *type, uint64_t (*bitsOf)(const Type *)) {
  if (!type->isAggregate())
    return known(type, bitsOf(type));
  if (!type->is(Kind::Struct))
    return aggregate(type, {uniform(type->element, bitsOf)});
  std::vector<Value> values;
  values.reserve(type->fields.size());
  for (const Field &field : type->fields)
    values.push_back(uniform(field.type, bitsOf));
  return aggregate(type, std::move(values));
}

Value Value::zero(const Type *type) {
  return uniform(type, [](const Type *) { return uint64_t{0}; });
}

Value Value::real(const Type *type, double value) {
  if (type->is(Kind::Half))
    return known(type, bitsOf(static_cast<_Float16>(value)));
  if (type->is(Kind::Float))
    return known(type, bitsOf(static_cast<float>(value)));
  return known(type, std::bit_cast<uint64_t>(value));
}

double Value::real() const {
  if (is(Kind::Half))
    return asHalf(bits);
  return is(Kind::Float) ? asFloat(bits) : std::bit_cast<double>(bits);
}

bool Value::sharesParts() const {
  return parts->UseCount() > 1 || parts->values.size() == 1;
}

Value &Value::mutablePart(int64_t index) {
  if (parts->UseCount() > 1)
    parts = llvm::makeIntrusiveRefCnt<Parts>(*parts);
  if (parts->values.size() == 1)
    parts->values.resize(type->count, Value(parts->values.front()));
  parts->hash = 0;
  return parts->values[index];
}

const Value *Value::field(StringRef name) const {
  std::optional<unsigned> index = type->findField(name);
  return index ? &part(*index) : nullptr;
}

bool Value::operator==(const Value &other) const {
  if (type != other.type || bits != other.bits)
    return false;
  if (parts == other.parts)
    return true;
  for (int64_t index = 0; index < type->count; ++index)
    if (part(index) != other.part(index))
      return false;
  return true;
}

size_t Value::hash() const {
  auto mix = [](size_t seed, size_t value) {
    return std::rotl(seed ^ value, 23) * 0x9e3779b97f4a7c15;
  };
  if (!parts)
    return mix(reinterpret_cast<uintptr_t>(type), bits);
  if (parts->hash == 0) {
    parts->hash = reinterpret_cast<uintptr_t>(type);
    for (int64_t index = 0; index < type->count; ++index)
      parts->hash = mix(parts->hash, part(index).hash());
  }
  return parts->hash;
}

std::string Value::str() const {
  if (type->isAggregate()) {
    std::string text = "{";
    for (int64_t index = 0; index < type->count; ++index) {
      text += index ? ", " : "";
      if (is(Kind::Struct) && !type->isTuple())
        text += type->fields[index].name.str() + " = ";
      text += part(index).str();
    }
    return text + "}";
  }
  if (type->isFloat())
    return formatv("{0:e}", real());
  if (is(Kind::Bool))
    return bits ? "true" : "false";
  if (is(Kind::String))
    return string().str();
  if (is(Kind::Type))
    return object<const Type>().name;
  if (is(Kind::Direction))
    return directionNames[bits].str();
  if (type->isInteger() || type->isIdentifier() || is(Kind::Enum))
    return std::to_string(integer());
  return "<" + type->name + ">";
}

void cslsim::forEachScalar(
    const Value &value, llvm::function_ref<void(const Value &, int64_t)> visit,
    int64_t offset) {
  if (value.type->isAggregate()) {
    for (int64_t index = 0; index < value.type->count; ++index)
      forEachScalar(value.part(index), visit,
                    offset + value.type->partOffset(index));
  } else if (!value.is(Kind::Void)) {
    visit(value, offset);
  }
}

Value cslsim::buildValue(const Type *type,
                         llvm::function_ref<Value(const Type *, int64_t)> make,
                         int64_t offset) {
  if (type->is(Kind::Void))
    return Value::known(type, 0);
  if (!type->isAggregate())
    return make(type, offset);
  std::vector<Value> parts;
  parts.reserve(type->count);
  for (int64_t index = 0; index < type->count; ++index)
    parts.push_back(buildValue(type->partType(index), make,
                               offset + type->partOffset(index)));
  return Value::aggregate(type, std::move(parts));
}

std::string cslsim::encode(const Value &value) {
  std::string bytes(value.type->size, '\0');
  forEachScalar(value, [&](const Value &scalar, int64_t offset) {
    std::memcpy(&bytes[offset], &scalar.bits, scalar.type->size);
  });
  return bytes;
}
