// The accesses to the grid in a loop over a list of points.
#ifndef STENCIL_LOWERING_DISTRIBUTE_OWNEDACCESS_H
#define STENCIL_LOWERING_DISTRIBUTE_OWNEDACCESS_H

#include "dialects/csl_stencil/CslStencil.h"
#include "dialects/stencil/Stencil.h"
#include "lowering/analysis/LinearForm.h"

#include "mlir/Dialect/Func/IR/FuncOps.h"

namespace stencil {

/// A `stencil.load_owned` or a `stencil.store_owned`.
struct OwnedAccess {
  mlir::Operation *op;

  bool isStore() const { return mlir::isa<StoreOwnedOp>(op); }
  mlir::Value array() const { return op->getOperand(isStore() ? 1 : 0); }
  mlir::OperandRange indices() const {
    return op->getOperands().drop_front(isStore() ? 2 : 1);
  }
  csl_stencil::TileAttr tile() const;
  /// Null along a dimension of one PE.
  mlir::Value indexAlong(unsigned dim) const;
  /// Where `index` lies among the PE's own points.
  LinearForm placeOf(mlir::ImplicitLocOpBuilder &builder,
                     const LinearForm &index, unsigned dim) const;
  bool isInLineWith(OwnedAccess other, unsigned dim) const;
  /// Makes this an access to the tile, which must hold the cell.
  void pointAtTile() const;
};

llvm::SmallVector<OwnedAccess> ownedAccessesIn(mlir::Operation *root);

/// The loops over a PE's slots, and the table that one of them counts by.
llvm::SmallVector<mlir::scf::ForOp> slotLoopsOf(mlir::func::FuncOp kernel);
mlir::BlockArgument tableOf(mlir::scf::ForOp loop);

/// The list's entry for kernel.json, as far as it is known.
mlir::DictionaryAttr entryOf(mlir::BlockArgument table);

/// Along the folded line, if there is one.
int64_t pesAlong(mlir::func::FuncOp kernel, unsigned dim);

/// The points on the busiest PE, if they lie evenly at one depth.
int64_t likelyPointsOf(mlir::BlockArgument table);
/// The most slots that are worth having.
int64_t mostSlotsOf(mlir::BlockArgument table);

/// How many lines of the grid a point of that list touches along `dim`, and on
/// how many PEs they lie on average.
struct WindowSpread {
  double lines, pes;
};
WindowSpread spreadOf(mlir::BlockArgument table, unsigned dim);

} // namespace stencil

#endif // STENCIL_LOWERING_DISTRIBUTE_OWNEDACCESS_H
