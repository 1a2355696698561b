// Keeps what is slow to make: specialised kernels, and what cslc made of them.
#ifndef STENCIL_RUNTIME_CACHE_H
#define STENCIL_RUNTIME_CACHE_H

#include "runtime/Support.h"

namespace stencil::runtime {

/// An empty folder in the cache, for as long as this lives. If the process is
/// killed, the next on the same machine removes it.
class ScratchFolder {
public:
  static llvm::Expected<std::unique_ptr<ScratchFolder>> make();
  ScratchFolder(const ScratchFolder &) = delete;
  ~ScratchFolder();

  const std::string &path() const { return folder; }

private:
  explicit ScratchFolder(std::string folder);

  std::string folder;
  /// Locked while the folder is in use.
  int descriptor;
};

/// Changes when the program is replaced.
llvm::Expected<std::string> identifyProgram(const std::string &path);

/// The files that `produce` leaves in an empty folder. It is called only if the
/// cache has no intact entry for `key`.
llvm::Expected<Files>
cachedFiles(const Files &key,
            llvm::function_ref<llvm::Error(const std::string &)> produce);

} // namespace stencil::runtime

#endif // STENCIL_RUNTIME_CACHE_H
