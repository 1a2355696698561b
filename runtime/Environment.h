// The STENCIL_* variables, which each launch reads afresh.
#ifndef STENCIL_RUNTIME_ENVIRONMENT_H
#define STENCIL_RUNTIME_ENVIRONMENT_H

#include "llvm/Support/Error.h"

#include <optional>
#include <string>

namespace stencil::runtime {

/// A change to any of these calls for a new device.
struct DeviceSettings {
  /// `sim`, `sdk`, `appliance` or `host`.
  std::string name;
  std::string systemAddress;
  /// `W,H` of a real system whose fabric is not the usual one.
  std::string fabricDims;
  /// STENCIL_APPLIANCE, as the keyword arguments of Cerebras's client in JSON.
  std::string clientOptions;
  bool applianceSimulates = false;

  bool operator==(const DeviceSettings &) const = default;
};

struct Environment {
  DeviceSettings device;
  std::string kernelFolder, reportFile;
  bool check = false;
  /// STENCIL_TOLERANCE. If it is not set, each type has its own default.
  std::optional<double> tolerance;

  static llvm::Expected<Environment> read();
};

} // namespace stencil::runtime

#endif // STENCIL_RUNTIME_ENVIRONMENT_H
