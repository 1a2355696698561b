// Clang's trees and MLIR's regions are walked by recursion, here and in those
// libraries, and a generated program can nest far deeper than 8 MiB allows.
#ifndef STENCIL_TOOLS_DRIVER_LARGESTACK_H
#define STENCIL_TOOLS_DRIVER_LARGESTACK_H

#include "llvm/ADT/STLFunctionalExtras.h"

#include <pthread.h>
#include <sys/resource.h>

namespace stencil {

/// Only the pages that are reached take memory.
/// Under a `ulimit` that allows no such thread, the usual stack must do.
inline void runOnLargeStack(llvm::function_ref<void()> work) {
  constexpr size_t kBytes = 512 << 20;
  rlimit memory{};
  getrlimit(RLIMIT_AS, &memory);
  pthread_attr_t attributes;
  pthread_attr_init(&attributes);
  pthread_attr_setstacksize(&attributes, kBytes);
  auto start = [](void *task) -> void * {
    (*static_cast<decltype(work) *>(task))();
    return nullptr;
  };
  pthread_t thread;
  if (memory.rlim_cur / 8 >= kBytes &&
      pthread_create(&thread, &attributes, start, &work) == 0)
    pthread_join(thread, nullptr);
  else
    work();
  pthread_attr_destroy(&attributes);
}

} // namespace stencil

#endif // STENCIL_TOOLS_DRIVER_LARGESTACK_H
