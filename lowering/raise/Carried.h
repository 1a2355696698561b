// Takes the scalars that grid loops carry out of the loops' arguments.
#ifndef STENCIL_LOWERING_RAISE_CARRIED_H
#define STENCIL_LOWERING_RAISE_CARRIED_H

#include "lowering/raise/Arrays.h"

#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/SCF/IR/SCF.h"

namespace stencil {

/// Rewrites the reductions and the last values among the results of `loop` with
/// `stencil.reduce`, and leaves them without uses. Other results stay.
void extractCarriedScalars(mlir::scf::ForOp loop);

/// Rewrites `accesses` as contributions if they only ever reduce into their
/// array, as `profile[k] += u[i][j][k]` does.
void extractArrayReduction(llvm::ArrayRef<Access> accesses);

/// Stores `next`, into which `old` and contributions like this one were
/// combined.
void storeReduced(mlir::OpBuilder &builder, ReduceOp contribution,
                  mlir::Value old, mlir::Value next, mlir::ValueRange indices);

/// Rewrites a contribution that stayed in control code as a load and a store.
void expandContribution(ReduceOp contribution);

} // namespace stencil

#endif // STENCIL_LOWERING_RAISE_CARRIED_H
