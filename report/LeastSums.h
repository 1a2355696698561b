// The fewest operations that weighted sums need, if they share what they can.
#ifndef STENCIL_REPORT_LEASTSUMS_H
#define STENCIL_REPORT_LEASTSUMS_H

#include "llvm/ADT/ArrayRef.h"
#include "llvm/ADT/SmallVector.h"

namespace stencil::report {

struct SumTerm {
  /// Equal for terms that are one formula, at whatever point. Null for a term
  /// that is the same at all points.
  const void *kind;
  /// Where it lies along each axis, if it is an element of an array.
  llvm::SmallVector<int64_t, 4> offsets;
  double weight;
};

struct SumWork {
  /// A product takes an addition along where it can; those are not counted.
  int products = 0, additions = 0;

  double cycles(double addsPerCycle) const {
    return products + additions / addsPerCycle;
  }
};

/// Whether two weights are the same but for rounding.
bool areClose(double first, double second);

/// With `hasFreeWeight`, a common factor is left to other operations.
SumWork workOfSum(llvm::ArrayRef<SumTerm> terms, bool hasFreeWeight);

/// The same if each row of terms along an axis is summed first, and rows that
/// are alike at neighbouring points are summed once, as a box filter allows.
SumWork workOfSumByRows(llvm::ArrayRef<SumTerm> terms, bool hasFreeWeight,
                        bool fromLastAxis);

} // namespace stencil::report

#endif // STENCIL_REPORT_LEASTSUMS_H
