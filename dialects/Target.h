// The facts about each chip and SDK release that the compiler relies on.
#ifndef STENCIL_DIALECTS_TARGET_H
#define STENCIL_DIALECTS_TARGET_H

#include "llvm/ADT/StringRef.h"

#include <cstdint>

namespace stencil {

enum class Chip { Wse2, Wse3 };
enum class Sdk { V1_4, V2_10 };

struct TargetFacts {
  llvm::StringLiteral name;
  /// The PEs that remain inside memcpy's border.
  int64_t width, height;
  /// Code and data together.
  int64_t memoryBytes;
  /// What memcpy's own code and data take on every PE, and the margin.
  int64_t systemBytes;
  /// f32 elements a cycle of an add or a move; multiplies take one a cycle.
  int64_t addsPerCycle, movesPerCycle;
  /// Whether adds reach that rate only from sources 8 bytes apart, modulo 16.
  bool addsNeedPairedBanks;
  /// Cycles to cross a router.
  int64_t hopCycles;
};

const TargetFacts &factsOf(Chip chip);
llvm::StringRef nameOf(Sdk sdk);
/// Kept free on every PE, since the sizes of code and stack are only estimates.
int64_t marginBytes();

} // namespace stencil

#endif // STENCIL_DIALECTS_TARGET_H
