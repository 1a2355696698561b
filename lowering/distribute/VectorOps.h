// The `linalg.generic` ops that each stand for one DSD operation.
#ifndef STENCIL_LOWERING_DISTRIBUTE_VECTOROPS_H
#define STENCIL_LOWERING_DISTRIBUTE_VECTOROPS_H

#include "mlir/IR/Builders.h"

namespace stencil {

/// MultiplyAdd gives `a + b * c`. Sum adds every element of its operand onto
/// its destination, which has rank 0.
enum class VectorKind {
  Move,
  Add,
  Subtract,
  Multiply,
  MultiplyAdd,
  Negate,
  Magnitude,
  Sum
};

struct VectorOp {
  VectorKind kind;
  mlir::Value destination;
  /// Scalars, or views with the destination's shape.
  llvm::SmallVector<mlir::Value, 3> operands;

  /// The inverse of `build`.
  static std::optional<VectorOp> match(mlir::Operation *op);
  void build(mlir::OpBuilder &builder, mlir::Location loc) const;
};

/// The kind that computes the scalar `op` on every element, if there is one.
std::optional<VectorKind> vectorKindOf(mlir::Operation *op);

} // namespace stencil

#endif // STENCIL_LOWERING_DISTRIBUTE_VECTOROPS_H
