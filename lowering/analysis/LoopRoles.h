// Which loops range over the grid, judged before any array has axes.
#ifndef STENCIL_LOWERING_NORMALISE_ROLES_H
#define STENCIL_LOWERING_NORMALISE_ROLES_H

#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/Dialect/SCF/IR/SCF.h"

namespace stencil {

/// A grid loop moves an address and does not repeat a sweep. This only steers
/// choices and messages: legality is for the dependence analysis to decide.
class LoopRoles {
public:
  explicit LoopRoles(mlir::func::FuncOp kernel);

  bool isGrid(mlir::Operation *loop) const { return grid.contains(loop); }
  /// The outermost grid loop around `op`, or null in control code.
  mlir::Operation *nestAround(mlir::Operation *op) const;
  /// Whether `value` may differ from one point of its nest to another.
  bool varies(mlir::Value value) const;

private:
  llvm::DenseSet<mlir::Operation *> grid;
};

} // namespace stencil

#endif // STENCIL_LOWERING_NORMALISE_ROLES_H
