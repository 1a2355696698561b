// Finds the files that a launch runs.
#ifndef STENCIL_RUNTIME_KERNELSTORE_H
#define STENCIL_RUNTIME_KERNELSTORE_H

#include "runtime/Device.h"
#include "runtime/__stencil_launch.h"

namespace stencil::runtime {

/// Names and values, for a kernel that is bound at the launch.
using Sizes = std::vector<std::pair<std::string, int64_t>>;

/// The kernels that this process has launched.
class KernelStore {
public:
  /// The embedded kernel, specialised for `sizes` if it is IR; or its twin
  /// under `tunedFolder`, if that is not empty.
  llvm::Expected<const Kernel &> find(const __stencil_kernel &embedded,
                                      const Sizes &sizes,
                                      const std::string &tunedFolder);

private:
  /// Keyed by content: an address can be reused once a library is unloaded.
  std::map<std::tuple<Files, Sizes, std::string>, Kernel> kernels;
};

} // namespace stencil::runtime

#endif // STENCIL_RUNTIME_KERNELSTORE_H
