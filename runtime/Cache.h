// Keeps what is slow to make: specialised kernels, and what cslc made of them.
#ifndef STENCIL_RUNTIME_CACHE_H
#define STENCIL_RUNTIME_CACHE_H

#include "runtime/Support.h"

namespace stencil::runtime {

/// Changes when the program is replaced.
llvm::Expected<std::string> identifyProgram(const std::string &path);

/// The files that `produce` leaves in an empty folder. It is called only if the
/// cache has no intact entry for `key`.
llvm::Expected<Files>
cachedFiles(const Files &key,
            llvm::function_ref<llvm::Error(const std::string &)> produce);

} // namespace stencil::runtime

#endif // STENCIL_RUNTIME_CACHE_H
