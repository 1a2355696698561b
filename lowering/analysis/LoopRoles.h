// What each loop of a kernel is for.
#ifndef STENCIL_LOWERING_ANALYSIS_LOOPROLES_H
#define STENCIL_LOWERING_ANALYSIS_LOOPROLES_H

#include "lowering/analysis/Dependence.h"

#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/Dialect/SCF/IR/SCF.h"

namespace stencil {

/// A counter that goes round an axis this short picks a time level.
constexpr int64_t kMostTimeLevels = 4;

enum class LoopRole {
  /// Outside the grid's nests: it repeats them, visits a list of points, or
  /// works on scalars.
  Control,
  /// Moves the addresses of a nest, and does not repeat a whole sweep.
  Grid,
  /// Any other loop of a nest, such as the iterations of a solver at a point.
  Small
};

/// The role of each loop, at any stage up to `stencil`; arrays need not have
/// their axes yet. Roles steer choices and messages. What is legal is for the
/// dependence analysis to decide.
class LoopRoles {
public:
  explicit LoopRoles(mlir::func::FuncOp kernel);

  LoopRole roleOf(mlir::Operation *loop) const;
  bool isGrid(mlir::Operation *loop) const { return grid.contains(loop); }
  /// The outermost grid loop or sweep around `op`, or null in control code.
  mlir::Operation *nestAround(mlir::Operation *op) const;
  /// Whether `value` may differ from one point of its nest to another.
  bool varies(mlir::Value value) const;

  /// Whether `loop` swaps buffers, or is an outermost control loop that holds a
  /// nest.
  bool isTimeLoop(mlir::Operation *loop) const { return time.contains(loop); }
  /// The time loops, in the order of the text.
  llvm::ArrayRef<mlir::Operation *> timeLoops() const {
    return time.getArrayRef();
  }
  /// The time loop whose counter picks the level, as in `u[t % 3][i]`, if any.
  mlir::Operation *levelPickerOf(Access access) const;
  /// Whether an axis that `loop` steps along, as in `rec[t]`, is a series and
  /// no part of the grid: most of the loop's work is on the same elements in
  /// each turn.
  bool stepsAlongSeries(mlir::scf::ForOp loop) const;

private:
  void findGridLoops(mlir::func::FuncOp kernel);

  /// With the sweeps.
  llvm::DenseSet<mlir::Operation *> grid;
  llvm::SetVector<mlir::Operation *> time;
  mutable llvm::DenseMap<mlir::Operation *, bool> series;
};

/// The loops that are control code only because they hold a host statement.
llvm::SmallVector<mlir::scf::ForOp>
gridLoopsHeldByHost(mlir::func::FuncOp kernel);

/// Whether `loop` is outermost, and makes each level of some array from earlier
/// ones, as in `u[t + 1][i][j] = ... u[t][i][j]`. That may be a time loop that
/// keeps every step, or the first loop of an ordered sweep.
bool fillsLevels(mlir::scf::ForOp loop);

/// Whether `loop` passes buffers from one turn to the next.
bool carriesBuffers(mlir::Operation *loop);

} // namespace stencil

#endif // STENCIL_LOWERING_ANALYSIS_LOOPROLES_H
