// Writes the vector form of a band.
#ifndef STENCIL_LOWERING_LOWER_VECTORCODE_H
#define STENCIL_LOWERING_LOWER_VECTORCODE_H

#include "dialects/Target.h"
#include "lowering/analysis/LinearForm.h"
#include "lowering/lower/Band.h"

namespace stencil {

/// A run of iterations of a band's outermost loop.
struct Strip {
  LinearForm first;
  mlir::Value count;
  /// The most that `count` can be.
  int64_t capacity;
};

/// Marks a loop around vectors so short that its own overhead matters.
constexpr llvm::StringLiteral kUnrollAttr = "csl.unroll";

struct VectorCode {
  llvm::SmallVector<mlir::Value> accumulators;
  double cycles;
};

VectorCode buildVectorCode(mlir::OpBuilder &builder, const Band &band,
                           const Strip &strip, mlir::ValueRange accumulators,
                           const TargetFacts &facts, bool strict);

/// The iterations of a loop from `lower` to `upper`; not positive if none.
mlir::Value buildCount(mlir::OpBuilder &builder, mlir::Location loc,
                       mlir::Value lower, mlir::Value upper, int64_t step);

/// The modelled time of running `op` once, as scalar code.
double scalarCyclesOf(mlir::Operation *op);
constexpr double kBackEdgeCycles = 10;

} // namespace stencil

#endif // STENCIL_LOWERING_LOWER_VECTORCODE_H
