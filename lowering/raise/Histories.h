// Arrays that the time step indexes, such as snapshots. One that does not fit
// stays on the host, and the wafer holds a window of its levels.
#ifndef STENCIL_LOWERING_RAISE_HISTORIES_H
#define STENCIL_LOWERING_RAISE_HISTORIES_H

#include "lowering/model/Options.h"

#include "mlir/Dialect/Func/IR/FuncOps.h"

namespace stencil {

struct HistoryWindow {
  unsigned argument = 0;
  /// Those of the array, those that one step needs, and those on the wafer.
  int64_t allLevels = 0, leastLevels = 0, levels = 0;
};

/// The fewest windows, of the largest histories, with which the data of
/// `kernel` fits; each as long as memory allows. None if that does not help.
llvm::SmallVector<HistoryWindow> chooseWindows(mlir::func::FuncOp kernel,
                                               const Options &options);

/// Shortens each array to its window, and has the host move that whenever a
/// step needs a level outside it. Expects a kernel that is ready to be raised.
void streamHistories(mlir::func::FuncOp kernel,
                     llvm::ArrayRef<HistoryWindow> windows);

/// Tells the user of each.
void remarkOnWindows(mlir::func::FuncOp kernel,
                     llvm::ArrayRef<HistoryWindow> windows);

} // namespace stencil

#endif // STENCIL_LOWERING_RAISE_HISTORIES_H
