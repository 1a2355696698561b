// All that the compiler knows about each kind of reduction.
#ifndef STENCIL_DIALECTS_STENCIL_COMBINERS_H
#define STENCIL_DIALECTS_STENCIL_COMBINERS_H

#include "dialects/stencil/Stencil.h"

namespace stencil {

/// Which of its two operands a combiner gives, if it gives one of them.
enum class Keeps { Neither, Smaller, Larger };

/// One row of the table: a combiner on floats, or on integers.
struct CombinerRule {
  enum Domain { Floats, Signed, Unsigned };
  enum Identity { Zero, AllOnes, Least, Greatest };

  Combiner combiner;
  /// `Signed` also stands for integers whose sign does not matter.
  Domain domain;
  /// The op that combines two values.
  llvm::StringLiteral op;
  /// The op that combines the inverse of its second operand, if there is one.
  llvm::StringLiteral inverseOp;
  Identity identity;
  Keeps keeps;
  /// Whether the result depends on the order of the operands, by rounding.
  bool rounds;
  /// What a message calls the result.
  llvm::StringLiteral noun;
};

/// Null if `combiner` does not apply to `type`.
const CombinerRule *ruleOf(Combiner combiner, mlir::Type type);
/// The rule whose `op` this is, or null.
const CombinerRule *ruleOf(mlir::Operation *op);
/// The rule whose `inverseOp` this is, or null.
const CombinerRule *ruleInvertedBy(mlir::Operation *op);
/// The minimum or the maximum in `domain`.
Combiner extremeOf(Keeps keeps, CombinerRule::Domain domain);

/// The combiner that `op` computes, if any.
std::optional<Combiner> combinerOf(mlir::Operation *op);

mlir::TypedAttr identityOf(Combiner combiner, mlir::Type type);
mlir::Value buildIdentity(mlir::OpBuilder &builder, mlir::Location loc,
                          Combiner combiner, mlir::Type type);
mlir::Value buildCombination(mlir::OpBuilder &builder, mlir::Location loc,
                             Combiner combiner, mlir::Value accumulator,
                             mlir::Value contribution);

} // namespace stencil

#endif // STENCIL_DIALECTS_STENCIL_COMBINERS_H
