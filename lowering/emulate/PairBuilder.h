// Arithmetic on a double that is held as the sum of two floats.
#ifndef STENCIL_LOWERING_EMULATE_PAIRBUILDER_H
#define STENCIL_LOWERING_EMULATE_PAIRBUILDER_H

#include "dialects/csl/Routine.h"

#include "mlir/Dialect/Arith/IR/Arith.h"

namespace stencil {

struct FloatPair {
  /// Null stands for zero.
  mlir::Value high, low;
  /// 0 if `high` is the float nearest to the sum. Otherwise the pair is loose:
  /// it is the sum of this many terms, and only further sums may use it.
  unsigned looseTerms = 0;
  /// The form that the library takes, if that is at hand.
  mlir::Value packed;
};

/// The pair nearest to `number`.
std::array<float, 2> wordsOfDouble(double number);

class PairBuilder : public mlir::ImplicitLocOpBuilder {
public:
  using ImplicitLocOpBuilder::ImplicitLocOpBuilder;

  // Floats, each rounded as it is written. Null stands for zero.
  mlir::Value number(float value);
  mlir::Value orZero(mlir::Value value) { return value ? value : number(0); }
  mlir::Value plus(mlir::Value a, mlir::Value b);
  mlir::Value minus(mlir::Value a, mlir::Value b);
  mlir::Value times(mlir::Value a, mlir::Value b);
  mlir::Value negative(mlir::Value a);
  mlir::Value isFinite(mlir::Value a);
  /// `a + b` exactly, if `a` is the larger or a multiple of the last place of
  /// `b`.
  FloatPair orderedSum(mlir::Value a, mlir::Value b);

  // To and from an f64 that the emulation has yet to rewrite.
  FloatPair split(mlir::Value value);
  mlir::Value join(const FloatPair &x);

  // To and from an f64, with the precision of binary64.csl.
  FloatPair constant(double value);
  FloatPair fromExact(mlir::Value value);
  mlir::Value toExact(const FloatPair &x);

  /// These three give loose pairs. A loose sum is exact to 48 bits of its
  /// largest term.
  FloatPair looseSum(const FloatPair &x, const FloatPair &y);
  FloatPair product(const FloatPair &x, const FloatPair &y);
  FloatPair quotient(const FloatPair &x, const FloatPair &y);
  FloatPair settle(const FloatPair &x);

  /// Keeps its relative error, however much cancels.
  FloatPair sum(const FloatPair &x, const FloatPair &y);
  FloatPair root(const FloatPair &x);
  FloatPair negate(const FloatPair &x);
  FloatPair magnitude(const FloatPair &x);
  FloatPair copySign(const FloatPair &x, const FloatPair &sign);
  FloatPair select(mlir::Value condition, const FloatPair &x,
                   const FloatPair &y);
  mlir::Value compare(mlir::arith::CmpFPredicate predicate, const FloatPair &x,
                      const FloatPair &y);
  FloatPair call(const csl::Routine &routine,
                 llvm::ArrayRef<FloatPair> operands);

private:
  template <typename Op> mlir::Value asWritten(mlir::Value a, mlir::Value b);
  mlir::Value lessProduct(mlir::Value a, mlir::Value b, mlir::Value c);
  FloatPair exactSum(mlir::Value a, mlir::Value b);
  std::array<mlir::Value, 2> halvesOf(mlir::Value a);
  mlir::Value excessOf(mlir::Value product, mlir::Value a, mlir::Value b);
  mlir::Value residue(const FloatPair &x, mlir::Value a, const FloatPair &y);
};

} // namespace stencil

#endif // STENCIL_LOWERING_EMULATE_PAIRBUILDER_H
