// Leaves to the host the checks in a loop over a list of points.
#ifndef STENCIL_LOWERING_RAISE_POINTCHECKS_H
#define STENCIL_LOWERING_RAISE_POINTCHECKS_H

#include "lowering/analysis/FormulaWriter.h"
#include "lowering/raise/PointBody.h"

namespace stencil {

/// A check for all of a point's window, as a formula.
struct PointCheck {
  int64_t formula;
  mlir::StringAttr message;
  mlir::Location at;
};

/// Calls `visit` with `formulas` set to each turn of the loops in `window`,
/// unless there are too many.
bool forEachTurn(PointBody &body, FormulaWriter &formulas,
                 llvm::ArrayRef<mlir::Operation *> window,
                 llvm::function_ref<void()> visit);

/// Removes the checks that the host can make, and the clamps that go with them.
llvm::SmallVector<PointCheck> takeChecks(PointBody &body,
                                         FormulaWriter &formulas);

/// Has `loop` skip a point unless the first of `checks` holds, and then report
/// which of the others fails. `word` reads a formula's value from the table.
void checkOnDevice(
    mlir::scf::ForOp loop, llvm::ArrayRef<PointCheck> checks,
    llvm::function_ref<mlir::Value(mlir::ImplicitLocOpBuilder &, int64_t)>
        word);

} // namespace stencil

#endif // STENCIL_LOWERING_RAISE_POINTCHECKS_H
