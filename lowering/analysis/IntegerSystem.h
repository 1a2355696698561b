// Questions about integer values, answered by Presburger arithmetic.
#ifndef STENCIL_LOWERING_ANALYSIS_INTEGERSYSTEM_H
#define STENCIL_LOWERING_ANALYSIS_INTEGERSYSTEM_H

#include "lowering/analysis/FormEvaluator.h"

#include <array>
#include <functional>
#include <vector>

namespace stencil {

/// A set of assumptions about the values of a function. A value brings its
/// definition with it, as far as that is quasi-affine, and is otherwise free.
///
/// A system can speak of two moments of one run, numbered 0 and 1. Values for
/// which `differs` holds are separate at the two; the others are shared.
class IntegerSystem {
public:
  /// A constant, then the coefficient of each variable of the system.
  struct Sum {
    llvm::SmallVector<int64_t, 8> numbers;

    Sum(int64_t constant = 0) : numbers{constant} {}
    Sum operator+(const Sum &other) const;
    Sum operator-(const Sum &other) const { return *this + other * -1; }
    Sum operator*(int64_t factor) const;
  };

  explicit IntegerSystem(std::function<bool(mlir::Value)> differs = nullptr)
      : differs(std::move(differs)) {}

  Sum sumOf(const LinearForm &form, unsigned moment = 0);
  Sum sumOf(mlir::Value value, unsigned moment = 0) {
    return sumOf(evaluator.form(value), moment);
  }

  /// Assumes the bounds and conditions of everything around `op`.
  void assumeReached(mlir::Operation *op, unsigned moment = 0);
  void assume(mlir::Value condition, bool truth, unsigned moment = 0);
  void assumeWithin(const Sum &sum, Interval range);
  void assumeOutside(const Sum &sum, Interval range) {
    assumeAnyOutside({{sum, range}});
  }
  void assumeAnyOutside(llvm::ArrayRef<std::pair<Sum, Interval>> bounds);

  /// False only if the assumptions provably contradict each other.
  bool mayHold() const;
  /// Narrows `bounds`, which must hold, to the values that `sum` can take.
  Interval rangeOf(const Sum &sum, Interval bounds) const;

private:
  struct Formula {
    enum class Kind { NotNegative, Zero, All, Any } kind;
    Sum sum;
    std::vector<Formula> parts;
  };
  class Search;

  static Formula atLeast(const Sum &left, const Sum &right);
  static Formula equal(const Sum &left, const Sum &right);
  static Formula within(const Sum &sum, Interval range);
  static Formula all(std::vector<Formula> parts);
  static Formula any(std::vector<Formula> parts);

  Sum newVariable();
  Sum variableOf(mlir::Value atom, unsigned moment);
  void defineArgument(mlir::BlockArgument argument, const Sum &self,
                      unsigned moment);
  Formula defineResult(mlir::OpResult result, const Sum &self, unsigned moment);
  Formula defineBinary(mlir::Operation *op, const Sum &self, unsigned moment);
  Formula formulaOf(mlir::Value condition, bool truth, unsigned moment);
  Formula compare(mlir::Operation *op, bool truth, unsigned moment);

  std::function<bool(mlir::Value)> differs;
  FormEvaluator evaluator;
  std::array<llvm::DenseMap<mlir::Value, Sum>, 2> variables;
  unsigned variableCount = 0;
  /// Limits how far conditions are taken apart, since they may share operands.
  unsigned connectivesLeft = 512;
  std::vector<Formula> facts;
};

} // namespace stencil

#endif // STENCIL_LOWERING_ANALYSIS_INTEGERSYSTEM_H
