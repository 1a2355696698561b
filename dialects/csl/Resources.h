// The colours, queues, microthreads and tasks that the CSL library works with.
#ifndef STENCIL_DIALECTS_CSL_RESOURCES_H
#define STENCIL_DIALECTS_CSL_RESOURCES_H

#include "dialects/Target.h"

#include "llvm/ADT/Bitset.h"
#include "llvm/ADT/SmallVector.h"

#include <vector>

namespace csl {

/// A part of the library that holds resources for as long as a kernel runs.
/// Routines share a service, since all PEs call them in one order.
enum Service : unsigned {
  /// Four directions of travel between adjacent PEs.
  Channels,
  /// From the middle PE to all others.
  Fan,
  /// From each PE to its four neighbours at once.
  Cross,
  /// The tasks that go on after a routine has suspended the kernel.
  Tasks
};
constexpr unsigned kServices = Tasks + 1;
using Services = llvm::Bitset<kServices>;

/// What one service is given on every PE.
struct Grant {
  llvm::StringRef service;
  bool isUsed = false;
  llvm::SmallVector<int64_t> colours, inputQueues, outputQueues, microthreads,
      tasks;
};

/// A grant for each service, in order. Those that are `used` keep clear of
/// memcpy and of each other; the rest hold numbers only so as to compile.
std::vector<Grant> grantResources(Services used, stencil::Chip chip);

} // namespace csl

#endif // STENCIL_DIALECTS_CSL_RESOURCES_H
