// Rewrites that several passes use as steps of their own work.
#ifndef STENCIL_LOWERING_NORMALISE_REWRITES_H
#define STENCIL_LOWERING_NORMALISE_REWRITES_H

#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/Dialect/SCF/IR/SCF.h"

namespace stencil {

/// These do the work of the passes of the same names.
void promoteSlots(mlir::func::FuncOp kernel);
void simplify(mlir::func::FuncOp kernel);
void countLoops(mlir::func::FuncOp kernel);
void exposeRows(mlir::func::FuncOp kernel);

/// Makes each number that is read before it is set 0.
void defineNumbers(mlir::func::FuncOp kernel);

/// Removes ops, arguments and results that nothing observes, even in cycles.
void removeDeadValues(mlir::func::FuncOp kernel);

/// Removes each `stencil.require` that the analyses show to hold.
void dropProvedChecks(mlir::func::FuncOp kernel);

/// Gives formulae to the integers that `loop` steps or rotates, and to final
/// values. Returns whether it changed anything; may leave slots.
bool closeForms(mlir::Operation *loop);

/// The number of times that the test of `loop` holds, if constants decide it
/// within `limit` iterations.
std::optional<int64_t> simulateTrips(mlir::scf::WhileOp loop, int64_t limit);

/// Replaces each local array that has only constant indices by values. Returns
/// whether there was one.
bool scalariseArrays(mlir::func::FuncOp kernel);

} // namespace stencil

#endif // STENCIL_LOWERING_NORMALISE_REWRITES_H
