// Integer values as sums of the values that cannot be taken apart.
#ifndef STENCIL_LOWERING_ANALYSIS_LINEARFORM_H
#define STENCIL_LOWERING_ANALYSIS_LINEARFORM_H

#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/IR/Builders.h"
#include "mlir/IR/Value.h"

namespace stencil {

/// A constant plus multiples of atoms, in exact arithmetic. An atom stands for
/// its signed value, or for 0 or 1 if it is an `i1`. Terms keep the order in
/// which they were first met, and no coefficient is zero.
struct LinearForm {
  struct Term {
    mlir::Value atom;
    int64_t coefficient;
  };

  int64_t constant = 0;
  llvm::SmallVector<Term, 2> terms;

  LinearForm(int64_t constant = 0) : constant(constant) {}
  static LinearForm atom(mlir::Value value);

  bool isConstant() const { return terms.empty(); }
  int64_t coefficientOf(mlir::Value atom) const;
  /// This form with `replacement` in place of `atom`.
  LinearForm substitute(mlir::Value atom, const LinearForm &replacement) const;

  LinearForm &operator+=(const LinearForm &other);
  LinearForm operator+(const LinearForm &other) const;
  LinearForm operator-(const LinearForm &other) const;
  LinearForm operator*(int64_t factor) const;
  bool operator==(const LinearForm &other) const;

  /// Computes the form as an `index`. The constant is added last.
  mlir::Value build(mlir::OpBuilder &builder, mlir::Location loc) const;
};

/// The form of an integer or index, through casts, `stencil.subscript`, sums,
/// and products and shifts by constants. Arithmetic that may wrap and casts
/// that may change the value stay atoms. Given `at`, the form need only hold
/// there, which sees through `a[i - 1]` under `if (i > 0)` for an unsigned `i`.
LinearForm linearFormOf(mlir::Value value, mlir::Operation *at = nullptr);

/// The loop whose induction variable `value` is, or null. Upstream's
/// `getForInductionVarOwner` also answers for the values that a loop carries.
mlir::scf::ForOp loopOfCounter(mlir::Value value);

} // namespace stencil

#endif // STENCIL_LOWERING_ANALYSIS_LINEARFORM_H
