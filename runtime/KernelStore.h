// Finds the files that a launch runs.
#ifndef STENCIL_RUNTIME_KERNELSTORE_H
#define STENCIL_RUNTIME_KERNELSTORE_H

#include "runtime/Device.h"
#include "runtime/HostArray.h"
#include "runtime/__stencil_launch.h"

namespace stencil::runtime {

/// Names and values, for a kernel that is bound at the launch.
using Sizes = std::vector<std::pair<std::string, std::string>>;

/// The kernels that this process has launched.
class KernelStore {
public:
  /// The embedded kernel; or its twin under `tunedFolder`, if that is not
  /// empty. One that is IR is specialised for `sizes`, and for those of its
  /// arrays that are one array.
  llvm::Expected<const Kernel &>
  find(const __stencil_kernel &embedded, const Sizes &sizes,
       llvm::function_ref<const Buffer *(int64_t argument)> bufferAt,
       const std::string &tunedFolder);

private:
  /// As for `--bind`.
  using Bindings = std::vector<std::string>;

  llvm::Expected<const Kernel &> findBound(llvm::StringRef name,
                                           const Files &files,
                                           const Bindings &bindings,
                                           const std::string &tunedFolder);

  /// Keyed by content: an address can be reused once a library is unloaded.
  std::map<std::tuple<Files, Bindings, std::string>, Kernel> kernels;
};

} // namespace stencil::runtime

#endif // STENCIL_RUNTIME_KERNELSTORE_H
