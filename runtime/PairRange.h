// Arrays of doubles that the device holds as pairs of floats have only float's
// range; see docs/numbers.md.
#ifndef STENCIL_RUNTIME_PAIRRANGE_H
#define STENCIL_RUNTIME_PAIRRANGE_H

#include "runtime/HostArray.h"

namespace stencil::runtime {

class PairRange {
public:
  /// Refuses an array that the kernel reads, if an element is too large for a
  /// pair or all are too small.
  static llvm::Expected<PairRange> check(llvm::ArrayRef<HostArray> arrays);

  /// Refuses an infinity or a NaN that the kernel stored, unless it was given
  /// one.
  llvm::Error checkFinite(const HostArray &array, const LaunchData &sent,
                          const LaunchData &received) const;
  /// Does so for each array, and warns of one that the kernel has made too
  /// small. `location` is the region's.
  llvm::Error checkResults(llvm::ArrayRef<HostArray> arrays,
                           const LaunchData &sent, const LaunchData &received,
                           llvm::StringRef location) const;

private:
  bool hadInfinity = false, hadNan = false;
};

} // namespace stencil::runtime

#endif // STENCIL_RUNTIME_PAIRRANGE_H
