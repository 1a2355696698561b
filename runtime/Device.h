// The things that can run a kernel's CSL.
#ifndef STENCIL_RUNTIME_DEVICE_H
#define STENCIL_RUNTIME_DEVICE_H

#include "runtime/Environment.h"
#include "runtime/Manifest.h"
#include "runtime/Support.h"

#include <memory>

namespace stencil::runtime {

struct Kernel {
  Files files;
  Manifest manifest;
  /// Whether the user may have edited it.
  bool isTuned = false;
};

/// What crosses to the device and back, one value to a 32-bit word.
struct Transfer {
  /// By symbol, as `[height][width][elements]`. A launch replaces those that
  /// hold a written array.
  std::map<std::string, std::vector<uint32_t>> symbols;
  std::vector<uint32_t> inputs;
  /// The fault word, then the outputs.
  std::vector<uint32_t> outputs;
};

/// Zero where the device does not measure it.
struct Statistics {
  uint64_t cycles = 0, elementOps = 0, waveletsIn = 0, bytes = 0;
};

/// Runs one kernel at a time. A kernel outlives the device.
class Device {
public:
  virtual ~Device() = default;
  /// Comes before each launch, so that a kernel that cannot run is refused
  /// before its data is laid out. A device that can will give up after
  /// `cycleLimit`, unless that is 0.
  virtual llvm::Error load(const Kernel &kernel, uint64_t cycleLimit) = 0;
  virtual llvm::Expected<Statistics> launch(const Kernel &kernel,
                                            Transfer &transfer) = 0;
};

std::unique_ptr<Device> createSimDevice();
/// For both `sdk` and `appliance`.
std::unique_ptr<Device> createSdkDevice(const Environment &environment);

} // namespace stencil::runtime

#endif // STENCIL_RUNTIME_DEVICE_H
