// The `linalg.generic` ops that each stand for one DSD operation.
#ifndef STENCIL_LOWERING_ANALYSIS_VECTOROPS_H
#define STENCIL_LOWERING_ANALYSIS_VECTOROPS_H

#include "mlir/IR/Builders.h"

namespace stencil {

/// Marks a linalg op that is to run one element at a time, whatever its form.
constexpr llvm::StringLiteral kByLaneAttr = "csl.by_lane";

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

/// Whether a DSD can hold values of `type`.
bool fitsElement(mlir::Type type);

/// Whether `op` is a linalg op that only reduces views onto scalars, and that
/// CSL's `@map` can run. That saves the loop, whatever the arithmetic is.
bool isMappableReduction(mlir::Operation *op);

/// The kind that computes the scalar `op` on every element, if there is one.
std::optional<VectorKind> vectorKindOf(mlir::Operation *op);

} // namespace stencil

#endif // STENCIL_LOWERING_ANALYSIS_VECTOROPS_H
