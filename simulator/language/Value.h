// The result of evaluating an expression: known now, or in a register.
#ifndef STENCIL_SIMULATOR_LANGUAGE_VALUE_H
#define STENCIL_SIMULATOR_LANGUAGE_VALUE_H

#include "simulator/image/Bytecode.h"
#include "simulator/language/Type.h"

#include "llvm/ADT/IntrusiveRefCntPtr.h"

namespace cslsim {

struct Parts;

struct Value {
  const Type *type = nullptr;
  /// A known scalar, as a register would hold it. A comptime_float is a double,
  /// and a type, string, function or module is the address of its object.
  uint64_t bits = 0;
  Register where = noRegister;
  /// The elements or fields of an aggregate, each known or not.
  llvm::IntrusiveRefCntPtr<Parts> parts = nullptr;

  static Value known(const Type *type, uint64_t bits) { return {type, bits}; }
  template <typename T> static Value of(const Type *type, const T *object) {
    return {type, reinterpret_cast<uintptr_t>(object)};
  }
  static Value inRegister(const Type *type, Register where) {
    return {type, 0, where};
  }
  /// A single part stands for all the elements of an array.
  static Value aggregate(const Type *type, std::vector<Value> parts);
  /// Every scalar has the bits that `bitsOf` gives for its type.
  static Value uniform(const Type *type, uint64_t (*bitsOf)(const Type *));
  static Value zero(const Type *type);
  /// Rounds to a float type.
  static Value real(const Type *type, double value);

  bool is(Kind kind) const { return type->is(kind); }
  bool isKnown() const;
  int64_t integer() const { return static_cast<int64_t>(bits); }
  double real() const;
  template <typename T> T &object() const { return *std::bit_cast<T *>(bits); }
  StringRef string() const { return object<const std::string>(); }
  Value as(const Type *other) const { return {other, bits, where, parts}; }

  const Value &part(int64_t index) const;
  /// Whether mutablePart() would have to make a copy of the parts.
  bool sharesParts() const;
  Value &mutablePart(int64_t index);
  const Value *field(StringRef name) const;

  /// These three are for known values.
  bool operator==(const Value &other) const;
  size_t hash() const;
  std::string str() const;
};

struct Parts : llvm::RefCountedBase<Parts> {
  std::vector<Value> values;
  bool areKnown = true;
  /// 0 until it is first asked for.
  size_t hash = 0;
};

struct ValueHash {
  size_t operator()(const Value &value) const { return value.hash(); }
};

inline bool Value::isKnown() const {
  return parts ? parts->areKnown : where == noRegister;
}

inline const Value &Value::part(int64_t index) const {
  return parts->values[parts->values.size() == 1 ? 0 : index];
}

/// Calls `visit` on each scalar with its byte offset.
void forEachScalar(const Value &value,
                   llvm::function_ref<void(const Value &, int64_t)> visit,
                   int64_t offset = 0);
/// Builds a value from what `make` gives for each scalar type and byte offset.
Value buildValue(const Type *type,
                 llvm::function_ref<Value(const Type *, int64_t)> make,
                 int64_t offset = 0);
/// The bytes of a known value in the simulator's memory.
std::string encode(const Value &value);

} // namespace cslsim

#endif // STENCIL_SIMULATOR_LANGUAGE_VALUE_H
