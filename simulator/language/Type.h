// The types of CSL. Equal types are the same object.
#ifndef STENCIL_SIMULATOR_LANGUAGE_TYPE_H
#define STENCIL_SIMULATOR_LANGUAGE_TYPE_H

#include "simulator/language/Ast.h"

#include "llvm/ADT/StringMap.h"

#include <array>
#include <optional>

namespace cslsim {

// clang-format off
enum class Kind : uint8_t {
  // Kinds with one type each. The type of `return` and `break` is NoReturn.
  Void, NoReturn, Bool, ComptimeInt, ComptimeFloat, String, Type, Module,
  AnyType, AnyOpaque, AnyStruct, GenericFunction, Half, Float, Direction, Color,
  LocalTaskId, DataTaskId, ControlTaskId, InputQueue, OutputQueue, Microthread,
  Mem1d, Mem4d, FabIn, FabOut, Fifo, DsrDest, DsrSrc0, DsrSrc1, Xdsr, Sr,
  // Kinds with many.
  Int, Enum, Pointer, Function, Array, Struct, Range,
};
// clang-format on
constexpr unsigned simpleKindCount = static_cast<unsigned>(Kind::Int);

struct Field {
  /// Empty in a tuple and for the parameter of a function.
  StringRef name;
  const Type *type = nullptr;
  /// The byte offset in a struct, or the value in an enum.
  int64_t value = 0;
};

struct Type {
  Kind kind = Kind::Void;
  /// The width of a scalar.
  unsigned bits = 0;
  bool isSigned = false, isConst = false, isMany = false, isTask = false;
  /// What a pointer, array or range holds, the integer under an enum, or the
  /// result of a function.
  const Type *element = nullptr;
  std::vector<int64_t> dimensions;
  std::vector<Field> fields;
  /// Where a named struct or an enum is defined.
  const Node *definition = nullptr;

  // Derived by TypeTable.
  std::string name;
  bool isComptimeOnly = false;
  /// The elements or fields of an aggregate, and the scalars in all.
  int64_t count = 0, scalars = 1;
  /// Like `scalars`, but what is empty counts too: the work of a visit.
  int64_t leaves = 1;
  /// In the simulator's memory and in a chip's.
  int64_t size = 0, alignment = 1, chipSize = 0;
  unsigned depth = 0;

  bool is(Kind other) const { return kind == other; }
  bool isInteger() const { return is(Kind::Int) || is(Kind::ComptimeInt); }
  bool isFloat() const {
    return is(Kind::Half) || is(Kind::Float) || is(Kind::ComptimeFloat);
  }
  bool isAggregate() const { return kind >= Kind::Array; }
  bool isFunction() const {
    return is(Kind::Function) || is(Kind::GenericFunction);
  }
  bool isMemoryDsd() const { return is(Kind::Mem1d) || is(Kind::Mem4d); }
  bool isDsd() const { return kind >= Kind::Mem1d && kind <= Kind::Fifo; }
  bool isDsr() const { return kind >= Kind::DsrDest && kind <= Kind::DsrSrc1; }
  bool isIdentifier() const {
    return kind >= Kind::Color && kind <= Kind::Microthread;
  }
  bool isTuple() const {
    return is(Kind::Struct) && (fields.empty() || fields[0].name.empty());
  }
  bool pointsTo(Kind other) const {
    return is(Kind::Pointer) && element->is(other);
  }
  /// Whether it is a number of 16 or 32 bits.
  bool isWord() const {
    return (is(Kind::Int) || is(Kind::Half) || is(Kind::Float)) &&
           (bits == 16 || bits == 32);
  }
  bool holds(int64_t value) const;
  const Type *partType(int64_t index) const {
    return is(Kind::Struct) ? fields[index].type : element;
  }
  int64_t partOffset(int64_t index) const {
    return is(Kind::Struct) ? fields[index].value : index * element->size;
  }
  std::optional<unsigned> findField(StringRef field) const;
};

class TypeTable {
public:
  TypeTable();

  const Type *get(Kind kind) const {
    return simple[static_cast<unsigned>(kind)];
  }
  /// The type with one of these names, or null.
  const Type *findSimple(StringRef name) const;
  const Type *integer(unsigned bits, bool isSigned);
  const Type *pointer(const Type *element, bool isConst, bool isMany = false);
  const Type *array(const Type *element, std::vector<int64_t> dimensions,
                    Location at);
  const Type *tuple(const Type *element, size_t count);
  const Type *intern(Type type, Location at = {});

private:
  llvm::StringMap<Type> types;
  std::array<const Type *, simpleKindCount> simple{};

public:
  const Type *i8, *u8, *i16, *u16, *i32, *u32, *i64;
};

} // namespace cslsim

#endif // STENCIL_SIMULATOR_LANGUAGE_TYPE_H
