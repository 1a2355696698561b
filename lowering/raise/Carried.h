// Takes the scalars that grid loops carry out of the loops' arguments.
#ifndef STENCIL_LOWERING_RAISE_CARRIED_H
#define STENCIL_LOWERING_RAISE_CARRIED_H

#include "lowering/raise/Arrays.h"

#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/SCF/IR/SCF.h"

namespace stencil {

/// While a nest is raised, each contribution to a reduction is a
/// `memref.atomic_rmw` on a replicated array. It is then a statement of its
/// own, like a store, which can be moved to a sweep.
using Contribution = mlir::memref::AtomicRMWOp;

Combiner combinerOf(Contribution contribution);

/// Rewrites the reductions and the last values among the results of `loop`,
/// which are left without uses. Other results stay as they are.
void extractCarriedScalars(mlir::scf::ForOp loop);

/// Rewrites `accesses` as contributions if they only ever reduce into their
/// array, as `profile[k] += u[i][j][k]` does.
void extractArrayReduction(llvm::ArrayRef<Access> accesses);

/// Stores `next`, into which `old` and contributions like this one were
/// combined.
void storeReduced(mlir::OpBuilder &builder, Contribution contribution,
                  mlir::Value old, mlir::Value next, mlir::ValueRange indices);

/// Rewrites a contribution that stayed in control code as a load and a store.
void expandContribution(Contribution contribution);

} // namespace stencil

#endif // STENCIL_LOWERING_RAISE_CARRIED_H
