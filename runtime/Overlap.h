// A kernel keeps a separate copy of each argument, so it is wrong if a change
// to one should have shown in another.
#ifndef STENCIL_RUNTIME_OVERLAP_H
#define STENCIL_RUNTIME_OVERLAP_H

#include "runtime/HostArray.h"

namespace stencil::runtime {

struct Variable {
  std::string name;
  const void *address = nullptr;
  int64_t bytes = 0;
  bool written = false;
};

/// Fails if any byte has two names, of which one is written. Arrays may
/// interleave.
llvm::Error refuseOverlap(llvm::ArrayRef<HostArray> arrays,
                          llvm::ArrayRef<Variable> variables);

} // namespace stencil::runtime

#endif // STENCIL_RUNTIME_OVERLAP_H
