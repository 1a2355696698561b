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

/// The first `elements` values of an exported symbol, on a block of PEs. On the
/// host they are `[height][width][elements]`, one value to a 32-bit word.
struct SymbolWindow {
  std::string symbol;
  bool is16Bit = false;
  int64_t x = 0, y = 0, width = 1, height = 1, elements = 0;

  int64_t words() const { return width * height * elements; }
};

/// Zero where the device does not measure it.
struct Statistics {
  uint64_t cycles = 0, elementOps = 0, waveletsIn = 0, bytes = 0;
};

/// A wafer, which holds one kernel and keeps its memory from one run to the
/// next. Commands take effect in order, but perhaps only in `wait`: until then,
/// their words must stay where they are.
class Device {
public:
  virtual ~Device() = default;

  /// Replaces the kernel, which must outlive the device.
  virtual llvm::Error load(const Kernel &kernel) = 0;

  /// `words` are those of the whole window, or of one row of PEs to be repeated
  /// down it.
  virtual void write(SymbolWindow window, llvm::ArrayRef<uint32_t> words) = 0;
  /// Calls an exported function on every PE.
  virtual void run(std::string function) = 0;
  /// Like `run`, for a function that only helps with a copy. Its cycles are not
  /// counted.
  virtual void call(std::string function, std::vector<int32_t> arguments) = 0;
  virtual void read(SymbolWindow window,
                    llvm::MutableArrayRef<uint32_t> words) = 0;

  /// Waits for all commands, and gives the total statistics of the runs. After
  /// an error, a kernel must be loaded again.
  virtual llvm::Expected<Statistics> wait() = 0;

  /// Waits, in the middle of a launch.
  virtual llvm::Expected<Statistics> pause() { return wait(); }

  /// Starts a launch. Unless the limit is 0, a device that counts cycles fails
  /// a run that takes more.
  virtual void begin(uint64_t /*cycleLimit*/) {}
};

std::unique_ptr<Device> createSimDevice();
/// For both `sdk` and `appliance`.
std::unique_ptr<Device> createSdkDevice(const DeviceSettings &settings);

} // namespace stencil::runtime

#endif // STENCIL_RUNTIME_DEVICE_H
