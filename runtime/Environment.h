// The STENCIL_* variables, which each launch reads afresh.
#ifndef STENCIL_RUNTIME_ENVIRONMENT_H
#define STENCIL_RUNTIME_ENVIRONMENT_H

#include "llvm/Support/Error.h"

#include <string>

namespace stencil::runtime {

struct Environment {
  /// `sim`, `sdk`, `appliance` or `host`.
  std::string device;
  std::string systemAddress, kernelFolder, reportFile;
  /// `W,H` of a real system whose fabric is not the usual one.
  std::string fabricDims;
  bool check = false;
  double tolerance = 1e-4;

  static llvm::Expected<Environment> read();
};

} // namespace stencil::runtime

#endif // STENCIL_RUNTIME_ENVIRONMENT_H
