// The constant bounds of integer values.
#ifndef STENCIL_LOWERING_ANALYSIS_RANGE_H
#define STENCIL_LOWERING_ANALYSIS_RANGE_H

#include "lowering/analysis/LinearForm.h"

#include <optional>

namespace stencil {

/// The integers from `min` to `max`, both included.
struct Interval {
  /// Stands for no bound; sums of a few of them do not overflow.
  static constexpr int64_t kInfinity = int64_t(1) << 60;

  int64_t min = -kInfinity, max = kInfinity;

  static Interval empty() { return {kInfinity, -kInfinity}; }
  bool isEmpty() const { return min > max; }
  bool isConstant() const { return min == max; }
  /// False if a bound is missing, or is no better than that of a 32-bit type.
  bool isBounded() const { return min > INT32_MIN / 2 && max < INT32_MAX / 2; }
  int64_t size() const { return isEmpty() ? 0 : max - min + 1; }
  bool contains(Interval other) const {
    return other.isEmpty() || (min <= other.min && other.max <= max);
  }
  Interval hull(Interval other) const {
    return {std::min(min, other.min), std::max(max, other.max)};
  }
  Interval intersect(Interval other) const {
    return {std::max(min, other.min), std::min(max, other.max)};
  }
  bool operator==(const Interval &) const = default;
};

/// Bounds that hold everywhere, by interval arithmetic alone. Cheap.
Interval intervalOf(const LinearForm &form);

/// Bounds that hold whenever `at` runs, under the loops, sweep and conditions
/// around it. They are tight for quasi-affine values, and empty if the analysis
/// finds that `at` never runs.
Interval rangeOf(const LinearForm &form, mlir::Operation *at);
Interval rangeOf(mlir::Value value, mlir::Operation *at);

/// Whether `form` provably lies in `allowed` at `at`. Cheaper than `rangeOf`.
bool isWithin(const LinearForm &form, Interval allowed, mlir::Operation *at);

/// The value that the `i1` `condition` provably has at `at`.
std::optional<bool> truthOf(mlir::Value condition, mlir::Operation *at);

} // namespace stencil

#endif // STENCIL_LOWERING_ANALYSIS_RANGE_H
