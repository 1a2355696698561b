// Arrays that the time step indexes, such as snapshots. One that does not fit
// stays on the host, and the wafer holds a window of its levels.
#ifndef STENCIL_LOWERING_RAISE_HISTORIES_H
#define STENCIL_LOWERING_RAISE_HISTORIES_H

#include "mlir/Dialect/Func/IR/FuncOps.h"

namespace stencil {

struct HistoryWindow {
  unsigned argument = 0;
  /// Those of the array, those that one step needs, and those on the wafer.
  int64_t allLevels = 0, leastLevels = 0, levels = 0;
  /// For an array of a list, the points that each PE is to have room for.
  int64_t slots = 0;
  /// What a level takes on a PE.
  double levelBytes = 0;
};

/// The shortest window of each history of `kernel`, largest history first.
llvm::SmallVector<HistoryWindow> leastWindowsOf(mlir::func::FuncOp kernel);

/// Shortens each array to its window, and has the host move that whenever a
/// step needs a level outside it. Expects a kernel that is ready to be raised.
void streamHistories(mlir::func::FuncOp kernel,
                     llvm::ArrayRef<HistoryWindow> windows);

/// Tells the user of each.
void remarkOnWindows(mlir::func::FuncOp kernel,
                     llvm::ArrayRef<HistoryWindow> windows);

} // namespace stencil

#endif // STENCIL_LOWERING_RAISE_HISTORIES_H
