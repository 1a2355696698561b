// Moves a launch's data to the device and back, and keeps track of which kernel
// is loaded.
#ifndef STENCIL_RUNTIME_HOSTLINK_H
#define STENCIL_RUNTIME_HOSTLINK_H

#include "runtime/Device.h"

#include <sys/types.h>

namespace stencil::runtime {

/// What crosses to the device or back, one value to a 32-bit word.
struct LaunchData {
  /// By symbol, as `[height][width][elements]`. Only those that hold a written
  /// array come back.
  std::map<std::string, std::vector<uint32_t>> symbols;
  /// Which words the kernel stored to, for the symbols where that is known.
  std::map<std::string, std::vector<bool>> stored;
  std::vector<uint32_t> inputs;
  /// The fault word, then the outputs.
  std::vector<uint32_t> outputs;
};

struct LaunchCosts : Statistics {
  uint64_t copiedBytes = 0, loads = 0;
};

class HostLink {
public:
  /// Makes `kernel` the loaded one. It comes first, so that a kernel that
  /// cannot run is refused before its data is laid out. `location` is its
  /// region's.
  llvm::Error load(const Kernel &kernel, const DeviceSettings &wanted,
                   llvm::StringRef location, LaunchCosts &costs);

  /// Runs the loaded kernel once. A `cycleLimit` of 0 is none.
  llvm::Expected<LaunchData> launch(const LaunchData &sent, LaunchCosts &costs,
                                    uint64_t cycleLimit = 0);

  void close();

private:
  void warnIfAlternating(const Kernel &kernel, llvm::StringRef location);

  std::unique_ptr<Device> device;
  /// The settings and the process that `device` was made for.
  DeviceSettings settings;
  pid_t owner = 0;
  const Kernel *loaded = nullptr;
  /// How often each kernel has taken another's place.
  std::map<const Kernel *, int> turns;
  bool hasWarned = false;
};

} // namespace stencil::runtime

#endif // STENCIL_RUNTIME_HOSTLINK_H
