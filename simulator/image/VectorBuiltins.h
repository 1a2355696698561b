// The builtins that work on DSDs: their operand forms, widths and arithmetic.
#ifndef STENCIL_SIMULATOR_IMAGE_VECTORBUILTINS_H
#define STENCIL_SIMULATOR_IMAGE_VECTORBUILTINS_H

#include "llvm/ADT/ArrayRef.h"
#include "llvm/ADT/StringRef.h"

#include <array>
#include <cstdint>

namespace cslsim {

/// Integers may be signed or unsigned.
enum class Element : uint8_t { Int16, Int32, F16, F32 };

inline unsigned bytesOf(Element element) {
  return element == Element::Int16 || element == Element::F16 ? 2 : 4;
}

/// A stretch of an operation in which each operand, the destination first,
/// moves by a fixed number of bytes. Elements are computed one after another.
struct Stretch {
  std::array<uint8_t *, 3> data;
  std::array<int64_t, 3> step;
  int64_t count;
  /// The last operand of a multiply-add, or the carry of @addc16.
  uint32_t *scalar;
  bool roundsTwice = false;
  /// Set by a maximum that meets a NaN.
  bool comparedNaN = false;
};

struct VectorBuiltin {
  llvm::StringLiteral name;
  /// The legal operands, one word for each form: `d` is a DSD, `v` a scalar
  /// and `p` a pointer to a scalar.
  llvm::StringLiteral forms;
  /// The destination, then the sources.
  std::array<Element, 3> elements;
  /// The greatest SIMD width on the WSE-2 and on the WSE-3.
  std::array<uint8_t, 2> width;
  void (*run)(Stretch &);
};

const VectorBuiltin *findVectorBuiltin(llvm::StringRef name);

} // namespace cslsim

#endif // STENCIL_SIMULATOR_IMAGE_VECTORBUILTINS_H
