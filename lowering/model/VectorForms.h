// Which scalar ops take several DSD operations, and roughly what those cost.
#ifndef STENCIL_LOWERING_MODEL_VECTORFORMS_H
#define STENCIL_LOWERING_MODEL_VECTORFORMS_H

#include "mlir/IR/Operation.h"

namespace stencil {

/// Whether the integer `value`, taken as signed, always fits 16 bits.
bool fitsWord(mlir::Value value);
/// Whether their difference does, in either order.
bool differByWord(mlir::Value left, mlir::Value right);
/// Whether `value` fits 16 bits, or nothing looks at its others.
bool isHeldInWord(mlir::Value value);
/// Whether a shift to the right needs only the low 16 bits of its operand.
bool shiftsWord(mlir::Operation *shift);

namespace model {

struct FormCost {
  /// For each element, on the WSE-3.
  double cycles;
  int operations;
};

/// For a division, a root or an elementary function whose last digits may
/// differ from the C library's: `--fp=fast` is the caller's to check.
std::optional<FormCost> functionCostOf(mlir::Operation *op);
/// For a power that is cheaper as a root times `x` to the `n`: that `n`.
std::optional<int> factorsBesideRoot(const llvm::APFloat &exponent);
/// For a comparison, a choice or integer arithmetic, done on 16-bit words.
std::optional<FormCost> wordCostOf(mlir::Operation *op);
/// For any op on floats or integers, in a long vector.
double cyclesInVector(mlir::Operation *op);

/// Notes that the condition which `test` gives holds only for unusual values,
/// or that a quotient is wanted only for those.
mlir::Value markRare(mlir::Operation *test);
/// The model takes it that such a condition, or a test for a NaN, never holds.
bool isRare(mlir::Value condition);

} // namespace model
} // namespace stencil

#endif // STENCIL_LOWERING_MODEL_VECTORFORMS_H
