// Clang's trees and MLIR's regions are walked by recursion, here and in those
// libraries, and a generated program can nest far deeper than 8 MiB allows.
#ifndef STENCIL_TOOLS_DRIVER_LARGESTACK_H
#define STENCIL_TOOLS_DRIVER_LARGESTACK_H

#include "llvm/ADT/STLFunctionalExtras.h"
#include "llvm/Support/thread.h"

namespace stencil {

/// Only the pages that are reached take memory.
inline void runOnLargeStack(llvm::function_ref<void()> work) {
  constexpr std::optional<unsigned> kBytes = 512 << 20;
  llvm::thread(kBytes, work).join();
}

} // namespace stencil

#endif // STENCIL_TOOLS_DRIVER_LARGESTACK_H
