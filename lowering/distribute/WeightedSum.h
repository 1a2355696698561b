// Floating-point expressions that are linear in what varies in a loop or sweep.
#ifndef STENCIL_LOWERING_DISTRIBUTE_WEIGHTEDSUM_H
#define STENCIL_LOWERING_DISTRIBUTE_WEIGHTEDSUM_H

#include "mlir/IR/Builders.h"

namespace stencil {

/// `factor` times `symbol`, which is null for a constant weight.
struct Weight {
  double factor = 1;
  mlir::Value symbol;

  bool isUnit() const { return std::abs(factor) == 1 && !symbol; }
  /// Whether both are the same, up to their signs.
  bool isLike(const Weight &other) const {
    return symbol == other.symbol &&
           float(std::abs(factor)) == float(std::abs(other.factor));
  }
};

struct WeightedTerm {
  /// Null for a term that is its weight alone.
  mlir::Value value;
  Weight weight;
};

/// Whether `value` may be what a loop accumulates in.
bool isCarried(mlir::Value value);

/// Takes sums apart and puts them together, for one loop or sweep. Weights are
/// computed ahead of it; those that end up unused are left to be cleaned away.
class WeightedSums {
public:
  /// A product with zero is a term of its own, unless zeros may be weights.
  explicit WeightedSums(mlir::Operation *scope, bool zerosAreWeights = false)
      : scope(scope), zerosAreWeights(zerosAreWeights), ahead(scope) {}

  /// The f32 ops of `block` that end a linear expression, in order.
  llvm::SmallVector<mlir::Operation *> rootsIn(mlir::Block &block) const;
  llvm::SmallVector<WeightedTerm> termsOf(mlir::Operation *root);
  /// Computes the sum of `terms` ahead of `root`.
  mlir::Value build(mlir::Operation *root, llvm::ArrayRef<WeightedTerm> terms);
  /// Replaces `root`, and erases what only it used.
  void replace(mlir::Operation *root, llvm::ArrayRef<WeightedTerm> terms);
  mlir::Value valueOf(Weight weight, mlir::Location loc);

private:
  bool isInvariant(mlir::Value value) const;
  bool isLinear(mlir::Operation *op) const;
  bool isInner(mlir::Operation *op, mlir::Block *block) const;
  Weight scaled(Weight weight, mlir::Value invariant, bool divide);
  void add(llvm::SmallVectorImpl<WeightedTerm> &terms, WeightedTerm term,
           mlir::Location loc);
  template <typename Op>
  mlir::Value compute(mlir::Location loc, mlir::Value left, mlir::Value right);

  mlir::Operation *scope;
  bool zerosAreWeights;
  mlir::OpBuilder ahead;
  /// Equal weights must be one value, so that their terms can be grouped.
  llvm::DenseMap<std::tuple<llvm::StringRef, mlir::Value, mlir::Value>,
                 mlir::Value>
      computed;
  llvm::DenseMap<mlir::Attribute, mlir::Value> constants;
};

} // namespace stencil

#endif // STENCIL_LOWERING_DISTRIBUTE_WEIGHTEDSUM_H
