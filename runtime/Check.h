// STENCIL_CHECK: compares what the device gave with what the original code did.
#ifndef STENCIL_RUNTIME_CHECK_H
#define STENCIL_RUNTIME_CHECK_H

#include "runtime/HostArray.h"

namespace stencil::runtime {

struct Tolerance {
  double relative = 1e-4;
  /// Added to a value's own magnitude, so that one near zero can agree.
  double typical = 0;

  bool admits(HostType type, const void *expected, uint32_t word) const;
};

/// The median magnitude of the finite elements other than zero.
double typicalMagnitude(const HostArray &array);

llvm::Error compareValue(llvm::StringRef name, HostType type,
                         const void *expected, uint32_t word,
                         Tolerance tolerance);

/// Fails with the first element that differs.
llvm::Error compareArray(const HostArray &array, const Transfer &transfer,
                         double relativeTolerance);

} // namespace stencil::runtime

#endif // STENCIL_RUNTIME_CHECK_H
