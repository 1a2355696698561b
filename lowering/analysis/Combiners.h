// The arithmetic of each kind of reduction.
#ifndef STENCIL_LOWERING_ANALYSIS_COMBINERS_H
#define STENCIL_LOWERING_ANALYSIS_COMBINERS_H

#include "dialects/stencil/Stencil.h"

namespace stencil {

mlir::Value buildIdentity(mlir::OpBuilder &builder, mlir::Location loc,
                          Combiner combiner, mlir::Type type);
mlir::Value buildCombination(mlir::OpBuilder &builder, mlir::Location loc,
                             Combiner combiner, mlir::Value accumulator,
                             mlir::Value contribution);
/// The combiner that `op` computes, if any.
std::optional<Combiner> combinerOf(mlir::Operation *op);

} // namespace stencil

#endif // STENCIL_LOWERING_ANALYSIS_COMBINERS_H
