// Double arithmetic that the host does before a launch; see
// docs/kernel-format.md.
#ifndef STENCIL_LOWERING_NORMALISE_HOSTFORMULAS_H
#define STENCIL_LOWERING_NORMALISE_HOSTFORMULAS_H

#include "mlir/Dialect/Func/IR/FuncOps.h"

namespace stencil {

/// The scalars that a formula can give: those that follow from the scalar
/// arguments and constants alone.
llvm::DenseSet<mlir::Value> invariantsOf(mlir::func::FuncOp kernel);

/// Replaces each invariant that takes double arithmetic by a new argument with
/// a formula. A check of one, outside all loops and branches, moves too.
void computeOnHost(mlir::func::FuncOp kernel);

} // namespace stencil

#endif // STENCIL_LOWERING_NORMALISE_HOSTFORMULAS_H
