// The `linalg.generic` ops that each stand for one DSD operation.
#ifndef STENCIL_LOWERING_ANALYSIS_VECTOROPS_H
#define STENCIL_LOWERING_ANALYSIS_VECTOROPS_H

#include "mlir/IR/Builders.h"

namespace stencil {

/// MultiplyAdd gives `a + b * c`. Maximum must not be given a NaN.
enum class VectorKind {
  Move,
  Add,
  Subtract,
  Multiply,
  MultiplyAdd,
  Negate,
  Magnitude,
  Maximum
};

struct VectorOp {
  VectorKind kind;
  /// With rank 0, every element of the one operand is folded onto it.
  mlir::Value destination;
  /// Scalars, or views of one shape.
  llvm::SmallVector<mlir::Value, 3> operands;

  bool folds() const;
  /// The inverse of `build`.
  static std::optional<VectorOp> match(mlir::Operation *op);
  void build(mlir::OpBuilder &builder, mlir::Location loc) const;
};

/// The kind that computes the scalar `op` on every element, if there is one.
std::optional<VectorKind> vectorKindOf(mlir::Operation *op);

} // namespace stencil

#endif // STENCIL_LOWERING_ANALYSIS_VECTOROPS_H
