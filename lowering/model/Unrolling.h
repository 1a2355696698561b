// A loop of short steps is unrolled only after the predictions, which count its
// turns as steps. Until then it says how it will be.
#ifndef STENCIL_LOWERING_MODEL_UNROLLING_H
#define STENCIL_LOWERING_MODEL_UNROLLING_H

#include "mlir/Dialect/SCF/IR/SCF.h"

namespace stencil {

/// On an `scf.for` of step 1: the copies of its body that each turn will run.
constexpr llvm::StringLiteral kCopiesAttr = "csl.copies";

/// 1 for any op but such a loop.
int64_t copiesOfBody(mlir::Operation *loop);

/// After how many turns of its loop `variable` has its first value again, if it
/// only trades places with others, and all start as constants. Otherwise 0.
int64_t periodOf(mlir::Value variable);

/// Whether cslc will be able to work `value` out, once loops are unrolled.
bool willBeComptime(mlir::Value value);

/// The share of the turns of `loop` that will end in a jump back.
double shareOfJumps(mlir::Operation *loop);

/// What it will take, once, to count and run the steps that are left over.
double cyclesOfLeftovers(mlir::scf::ForOp loop);

} // namespace stencil

#endif // STENCIL_LOWERING_MODEL_UNROLLING_H
