#include "simulator/language/Type.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/MathExtras.h"

using namespace cslsim;

constexpr int64_t scalarLimit = 1 << 22;
constexpr unsigned typeDepthLimit = 100;

/// In the order of Kind. Names with a space cannot be written in a program.
static constexpr llvm::StringLiteral simpleNames[simpleKindCount] = {
    "void",
    "no value",
    "bool",
    "comptime_int",
    "comptime_float",
    "comptime_string",
    "type",
    "imported_module",
    "anytype",
    "anyopaque",
    "comptime_struct",
    "generic function",
    "f16",
    "f32",
    "direction",
    "color",
    "local_task_id",
    "data_task_id",
    "control_task_id",
    "input_queue",
    "output_queue",
    "ut_id",
    "mem1d_dsd",
    "mem4d_dsd",
    "fabin_dsd",
    "fabout_dsd",
    "fifo_dsd",
    "dsr_dest",
    "dsr_src0",
    "dsr_src1",
    "xdsr",
    "sr"};

bool Type::holds(int64_t value) const {
  if (is(Kind::ComptimeInt))
    return true;
  return isSigned ? llvm::isIntN(bits, value)
                  : value >= 0 && llvm::isUIntN(bits, value);
}

std::optional<unsigned> Type::findField(StringRef field) const {
  for (unsigned index = 0; index < fields.size(); ++index)
    if (fields[index].name == field)
      return index;
  return std::nullopt;
}

static std::string spellFields(const Type &type) {
  std::string text;
  for (const Field &field : type.fields) {
    if (text.size() > 200)
      return text + ", ...";
    text += text.empty() ? "" : ", ";
    text += field.name;
    if (field.type)
      text += (field.name.empty() ? "" : ": ") + field.type->name;
  }
  return text;
}

static std::string spell(const Type &type) {
  switch (type.kind) {
  case Kind::Int:
    return (type.isSigned ? "i" : "u") + std::to_string(type.bits);
  case Kind::Enum:
    return "enum {" + spellFields(type) + "}";
  case Kind::Pointer:
    return std::string(type.isMany ? "[*]" : "*") +
           (type.isConst ? "const " : "") + type.element->name;
  case Kind::Function:
    return (type.isTask ? "task(" : "fn(") + spellFields(type) + ") " +
           type.element->name;
  case Kind::Array:
    return formatv("[{0}]{1}", llvm::iterator_range(type.dimensions),
                   type.element->name);
  case Kind::Struct:
    return (type.definition ? "struct {" : "{") + spellFields(type) + "}";
  case Kind::Range:
    return "range of " + type.element->name;
  default:
    return simpleNames[static_cast<unsigned>(type.kind)].str();
  }
}

static void layOutScalar(Type &type) {
  type.isComptimeOnly =
      type.is(Kind::Function) ||
      (type.kind <= Kind::GenericFunction && !type.is(Kind::Bool));
  if (type.is(Kind::Enum)) {
    type.bits = type.element->bits;
    type.isSigned = type.element->isSigned;
  } else if (type.is(Kind::Bool)) {
    type.bits = 1;
  } else if (type.isDsd()) {
    type.bits = 64;
  } else if (type.is(Kind::Float) || type.is(Kind::Pointer)) {
    type.bits = 32;
  } else if (!type.is(Kind::Int)) {
    type.bits = 16;
  }
  type.scalars = type.is(Kind::Void) ? 0 : 1;
  type.size = std::max<int64_t>(llvm::PowerOf2Ceil(type.bits) / 8, 1);
  type.alignment = std::min<int64_t>(type.size, 4);
  type.chipSize = type.is(Kind::Pointer) || type.is(Kind::Bool) ? 2
                  : type.is(Kind::Mem4d)                        ? 20
                                                                : type.size;
}

static void layOutAggregate(Type &type, Location at) {
  type.scalars = type.leaves = 0;
  auto append = [&](const Type &part, int64_t count) {
    type.isComptimeOnly |= part.isComptimeOnly;
    type.alignment = std::max(type.alignment, part.alignment);
    auto offset =
        static_cast<int64_t>(llvm::alignTo(type.size, part.alignment));
    type.scalars += part.scalars * count;
    type.leaves +=
        std::max<int64_t>(part.leaves, 1) * std::max<int64_t>(count, 1);
    type.size = offset + part.size * count;
    type.chipSize += part.chipSize * count;
    if (type.leaves > scalarLimit)
      fail(at, "a type may hold at most " + Twine(scalarLimit) + " scalars");
    return offset;
  };
  if (type.is(Kind::Struct)) {
    type.count = static_cast<int64_t>(type.fields.size());
    for (Field &field : type.fields)
      field.value = append(*field.type, 1);
  } else {
    type.count = type.is(Kind::Range) ? 3 : 1;
    for (int64_t dimension : type.dimensions)
      type.count = std::min(type.count * std::min(dimension, scalarLimit + 1),
                            scalarLimit + 1);
    append(*type.element, type.count);
  }
  type.size = static_cast<int64_t>(llvm::alignTo(type.size, type.alignment));
}

const Type *TypeTable::intern(Type type, Location at) {
  llvm::SmallString<128> key;
  auto add = [&](auto value) {
    auto bytes = std::bit_cast<std::array<char, sizeof(value)>>(value);
    key.append(bytes.begin(), bytes.end());
  };
  add(std::array<uint8_t, 6>{static_cast<uint8_t>(type.kind),
                             static_cast<uint8_t>(type.bits), type.isSigned,
                             type.isConst, type.isMany, type.isTask});
  add(reinterpret_cast<uintptr_t>(type.element));
  add(reinterpret_cast<uintptr_t>(type.definition));
  for (int64_t dimension : type.dimensions)
    add(dimension);
  for (const Field &field : type.fields) {
    add(reinterpret_cast<uintptr_t>(field.type));
    add(field.value);
    add(field.name.size());
    key += field.name;
  }
  if (auto found = types.find(key); found != types.end())
    return &found->second;

  type.depth = type.element ? type.element->depth + 1 : 0;
  for (const Field &field : type.fields)
    if (field.type)
      type.depth = std::max(type.depth, field.type->depth + 1);
  if (type.depth > typeDepthLimit)
    fail(at, "types may nest " + Twine(typeDepthLimit) + " levels deep");
  type.name = spell(type);
  if (type.isAggregate())
    layOutAggregate(type, at);
  else
    layOutScalar(type);
  return &types.try_emplace(key, std::move(type)).first->second;
}

TypeTable::TypeTable() {
  for (unsigned kind = 0; kind < simpleKindCount; ++kind)
    simple[kind] = intern({.kind = static_cast<Kind>(kind)});
  i8 = integer(8, true);
  u8 = integer(8, false);
  i16 = integer(16, true);
  u16 = integer(16, false);
  i32 = integer(32, true);
  u32 = integer(32, false);
  i64 = integer(64, true);
}

const Type *TypeTable::findSimple(StringRef name) const {
  for (const Type *type : simple)
    if (type->name == name)
      return type;
  return nullptr;
}

const Type *TypeTable::integer(unsigned bits, bool isSigned) {
  return intern({.kind = Kind::Int, .bits = bits, .isSigned = isSigned});
}

const Type *TypeTable::pointer(const Type *element, bool isConst, bool isMany) {
  return intern({.kind = Kind::Pointer,
                 .isConst = isConst,
                 .isMany = isMany,
                 .element = element});
}

const Type *TypeTable::array(const Type *element,
                             std::vector<int64_t> dimensions, Location at) {
  return intern({.kind = Kind::Array,
                 .element = element,
                 .dimensions = std::move(dimensions)},
                at);
}

const Type *TypeTable::tuple(const Type *element, size_t count) {
  return intern({.kind = Kind::Struct,
                 .fields = std::vector<Field>(count, {.type = element})});
}
