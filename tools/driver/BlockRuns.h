// Finds the loops that a program ran when it filled a list with tiles.
#ifndef STENCIL_TOOLS_DRIVER_BLOCKRUNS_H
#define STENCIL_TOOLS_DRIVER_BLOCKRUNS_H

#include "llvm/ADT/STLFunctionalExtras.h"

#include <cstdint>
#include <vector>

namespace stencil {

/// The integers of one entry of the list.
using BlockEntry = std::vector<int64_t>;

/// Consecutive entries, as a nest of loops. Each entry is the first plus an
/// offset from each axis, so a run says exactly what the list does.
struct BlockRun {
  /// What each trip adds.
  using Axis = std::vector<BlockEntry>;

  BlockEntry first;
  /// From the innermost.
  std::vector<Axis> axes{};
};

/// Joins entries that lie side by side. They may differ only where `mayVary`,
/// and `isLength` says whether a block is that long along some axis.
std::vector<BlockRun>
findBlockRuns(const std::vector<BlockEntry> &entries,
              const std::vector<bool> &mayVary,
              llvm::function_ref<bool(const BlockEntry &, int64_t)> isLength);

} // namespace stencil

#endif // STENCIL_TOOLS_DRIVER_BLOCKRUNS_H
