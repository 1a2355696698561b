// Divisions by constants, however they are spelt.
#ifndef STENCIL_LOWERING_ANALYSIS_QUOTIENT_H
#define STENCIL_LOWERING_ANALYSIS_QUOTIENT_H

#include "lowering/analysis/LinearForm.h"

#include <optional>

namespace stencil {

/// What a value is wherever `dividend` is not negative.
struct Quotient {
  LinearForm dividend;
  /// At least 2.
  int64_t divisor;
  bool isRemainder;

  static std::optional<Quotient> of(mlir::Value value);
};

} // namespace stencil

#endif // STENCIL_LOWERING_ANALYSIS_QUOTIENT_H
