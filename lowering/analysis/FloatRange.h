// The bounds of a float, as far as clamps and rounding give them.
#ifndef STENCIL_LOWERING_ANALYSIS_FLOATRANGE_H
#define STENCIL_LOWERING_ANALYSIS_FLOATRANGE_H

#include "lowering/analysis/LinearForm.h"

#include <cmath>

namespace stencil {

/// A float lies from `base + min` to `base + max`, unless it is a NaN.
struct FloatRange {
  LinearForm base;
  double min = -INFINITY, max = INFINITY;
  bool mayBeNan = true;

  bool isFinite() const { return std::isfinite(max - min); }
  /// The same range, measured from `origin`.
  FloatRange from(const LinearForm &origin) const;
};

FloatRange floatRangeOf(mlir::Value value);

} // namespace stencil

#endif // STENCIL_LOWERING_ANALYSIS_FLOATRANGE_H
