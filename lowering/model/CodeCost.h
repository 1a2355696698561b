// The time of a PE's code before it is lowered, to choose between its forms.
#ifndef STENCIL_LOWERING_MODEL_CODECOST_H
#define STENCIL_LOWERING_MODEL_CODECOST_H

#include "lowering/analysis/VectorOps.h"
#include "lowering/model/Costs.h"

namespace stencil::model {

/// Gives the cycles of an op that the caller knows better than the model.
using KnownCycles =
    llvm::function_ref<std::optional<double>(mlir::Operation *)>;

/// One run of `op` and all that it holds, on the PE where its loops and views
/// are longest. A branch takes its longer arm, but no value is a NaN.
double cyclesOf(mlir::Operation *op, Chip chip, KnownCycles known = nullptr);

/// Whether `op` is a reduction that `@map` can run, and runs quicker than a
/// loop.
bool isQuickerAsMap(mlir::Operation *op, Chip chip);

/// An op with no region, on single values.
double cyclesOfScalar(mlir::Operation *op);

/// `operands` start with the destination.
double cyclesOfVector(VectorKind kind, llvm::ArrayRef<DsdOperand> operands,
                      Chip chip);

} // namespace stencil::model

#endif // STENCIL_LOWERING_MODEL_CODECOST_H
