// The loops that visit sources or receivers.
#ifndef STENCIL_LOWERING_ANALYSIS_POINTLISTS_H
#define STENCIL_LOWERING_ANALYSIS_POINTLISTS_H

#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/Dialect/SCF/IR/SCF.h"

namespace stencil {

/// A sinc window has 8 or 9 points along each axis.
constexpr int64_t kWidestLoneWindow = 9;

/// The most turns of loops whose bounds are not constant.
using MostTrips = llvm::DenseMap<mlir::Operation *, int64_t>;

/// The loops that read a place from an array in each turn, and touch a small
/// window of a field there. Other loops sweep that field, and none sweeps the
/// arrays that the list's counter steps along. Arrays need not have their axes.
/// A window's loops have constant lengths, or those in `mostTrips`.
llvm::SmallVector<mlir::scf::ForOp>
pointListsOf(mlir::func::FuncOp kernel,
             const MostTrips &mostTrips = MostTrips());

/// Whether such a loop is the window itself, as when a list of one point has
/// lost its loop.
bool isLoneWindow(mlir::scf::ForOp loop,
                  const MostTrips &mostTrips = MostTrips());

/// The loop with `stencil.list` that is or holds `op`; null if there is none.
mlir::scf::ForOp listAround(mlir::Operation *op);

/// Says of each list that could not be given to its owners why that is.
void warnOfUnservedLists(mlir::func::FuncOp kernel);

/// The arguments that nothing in `kernel` writes, and that the host can read
/// by the kernel's indices.
llvm::DenseSet<mlir::Value> steadyArraysOf(mlir::func::FuncOp kernel);

/// Removes the code that formulas have made needless. An array that only they
/// still read is left with one element.
void leaveArraysOnHost(mlir::func::FuncOp kernel);

/// Reads word `place` of a slot from a list's table, as a value of `type`.
mlir::Value loadWord(mlir::ImplicitLocOpBuilder &builder, mlir::Value table,
                     mlir::Value slot, int64_t place, int64_t words,
                     mlir::Type type);

/// How often a condition in a loop over a list holds. The source's own guards
/// are taken to hold always.
double likelihoodOf(mlir::Value condition);

} // namespace stencil

#endif // STENCIL_LOWERING_ANALYSIS_POINTLISTS_H
