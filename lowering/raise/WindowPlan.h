// Chooses which histories stay on the host, and how long their windows are.
#ifndef STENCIL_LOWERING_RAISE_WINDOWPLAN_H
#define STENCIL_LOWERING_RAISE_WINDOWPLAN_H

#include "lowering/raise/Histories.h"
#include "lowering/raise/Trials.h"

namespace stencil {

/// Starts with no windows. Only lowering shows what fits, and how much slower a
/// step is for want of room, so the plan learns from each attempt.
class WindowPlan {
public:
  llvm::ArrayRef<HistoryWindow> windows() const { return current; }

  /// Whether there are other windows to try, now that the present ones have
  /// given `trial`. `kernel` is ready to be raised, and has its arrays whole.
  bool revise(mlir::func::FuncOp kernel, const Trial &trial,
              const Options &options);

private:
  bool begin(mlir::func::FuncOp kernel, const Trial &trial,
             const Options &options);
  bool freeUp(double bytes);

  llvm::SmallVector<HistoryWindow> current;
  /// The best that have fitted, and their cycles with those of their stops.
  std::optional<llvm::SmallVector<HistoryWindow>> best;
  double leastCycles = HUGE_VAL;
  int64_t attempts = 0;
  bool isSettled = false;
};

} // namespace stencil

#endif // STENCIL_LOWERING_RAISE_WINDOWPLAN_H
