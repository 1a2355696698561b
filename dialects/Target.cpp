#include "dialects/Target.h"

using namespace stencil;

/// Users of the SDK report 1,050 to 1,600 bytes for the code and stack of small
/// kernels. So the margin alone would hold such a kernel.
constexpr int64_t kMarginBytes = 1536;

int64_t stencil::marginBytes() { return kMarginBytes; }

const TargetFacts &stencil::factsOf(Chip chip) {
  static constexpr TargetFacts wse2{.name = "wse2",
                                    .width = 750,
                                    .height = 994,
                                    .memoryBytes = 49152,
                                    .systemBytes = 2850 + kMarginBytes,
                                    .addsPerCycle = 2,
                                    .movesPerCycle = 2,
                                    .addsNeedPairedBanks = true,
                                    .hopCycles = 1};
  static constexpr TargetFacts wse3{.name = "wse3",
                                    .width = 755,
                                    .height = 1170,
                                    .memoryBytes = 49152,
                                    .systemBytes = 4200 + kMarginBytes,
                                    .addsPerCycle = 2,
                                    .movesPerCycle = 4,
                                    .addsNeedPairedBanks = false,
                                    .hopCycles = 2};
  return chip == Chip::Wse2 ? wse2 : wse3;
}

llvm::StringRef stencil::nameOf(Sdk sdk) {
  return sdk == Sdk::V1_4 ? "1.4" : "2.10";
}
