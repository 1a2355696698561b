// What the host computes from a kernel's scalar arguments; see
// docs/kernel-format.md.
#ifndef STENCIL_RUNTIME_EVALUATEFORMULAS_H
#define STENCIL_RUNTIME_EVALUATEFORMULAS_H

#include "runtime/HostType.h"

#include "llvm/ADT/ArrayRef.h"

#include <vector>

namespace stencil::runtime {

struct Formula {
  /// `argument`, `constant`, `convert`, or an operator or function of C.
  std::string op;
  HostType type;
  /// The earlier formulas that are its operands.
  std::vector<int64_t> of;
  /// The text of a constant.
  std::string value;
  /// The name and position of an argument.
  std::string name;
  int64_t argument = 0;
};

/// A value of a formula's type, in its first bytes.
struct TypedValue {
  HostType type;
  uint64_t bits = 0;
};

/// Evaluates any formula but an `argument` as C would, given the values of the
/// `earlier` ones. Where C's result is undefined, this still gives some number.
/// It gives nothing only if the formula is malformed.
std::optional<TypedValue> evaluate(const Formula &formula,
                                   llvm::ArrayRef<TypedValue> earlier);

} // namespace stencil::runtime

#endif // STENCIL_RUNTIME_EVALUATEFORMULAS_H
