// What a value is computed from.
#ifndef STENCIL_LOWERING_ANALYSIS_SLICES_H
#define STENCIL_LOWERING_ANALYSIS_SLICES_H

#include "dialects/stencil/Stencil.h"
#include "lowering/analysis/Dependence.h"

#include "mlir/Dialect/SCF/IR/SCF.h"
#include "llvm/ADT/SetVector.h"

namespace stencil {

/// How far a slice reaches.
enum class Through {
  /// Arithmetic that moves with its operands, and the start of a loop.
  Sums,
  /// Also conditions, the ends of loops and the divisors of remainders.
  Bounds,
  /// Also dividends, masks and the indices of loads.
  Everything
};

/// `values`, and the values that they are computed from.
llvm::SetVector<mlir::Value> sliceOf(mlir::ValueRange values, Through reach);

/// The loops whose counters are in that slice.
llvm::SmallVector<mlir::scf::ForOp> countersOf(mlir::ValueRange values,
                                               Through reach);

/// The integer arguments of the kernel that are in that slice, in order.
llvm::SmallVector<mlir::BlockArgument> argumentsOf(mlir::ValueRange values,
                                                   Through reach);

/// Whether `condition` compares only what is loaded, or floats. It then says
/// nothing of any counter. What is in `seen` is taken to have been looked at.
bool testsOnlyData(mlir::Value condition, llvm::DenseSet<mlir::Value> &seen);

/// Whether an index of an access in `scope` is computed from `value`.
bool formsAddress(mlir::Value value, mlir::Operation *scope);

/// Whether `value` can be computed outside `op`, given the values `known`.
bool isHoistable(mlir::Value value, mlir::Operation *op,
                 mlir::ValueRange known = {});
/// Computes such a value at the builder, with `mapping` for the known ones.
mlir::Value hoist(mlir::OpBuilder &builder, mlir::Value value,
                  mlir::Operation *op, mlir::IRMapping &mapping);
mlir::Value hoist(mlir::OpBuilder &builder, mlir::Value value,
                  mlir::Operation *op);

/// Computes `value` again at the builder with `mapping` applied, sharing all
/// that the mapping does not reach through pure integer arithmetic.
mlir::Value substitute(mlir::OpBuilder &builder, mlir::Value value,
                       mlir::IRMapping &mapping);

/// The atoms of a form.
llvm::SmallVector<mlir::Value> atomsOf(const LinearForm &form);

/// The conditions whose conjunction is `condition`.
llvm::SmallVector<mlir::Value> conjunctsOf(mlir::Value condition);

/// A `stencil.subscript` in an address, and the elements in one step of it.
struct DeclaredAxis {
  SubscriptOp subscript;
  int64_t stride;
  /// False if it reaches the address only through a choice or a loop.
  bool isDirect;
};
llvm::SmallVector<DeclaredAxis> declaredAxesOf(mlir::Value address);
bool hasConstantSubscriptsInBounds(mlir::Value address);

/// The value of an integer that is a constant in all but form.
std::optional<int64_t> constantOf(mlir::Value value);

/// The source's name for an argument, or for the arrays that a buffer may be,
/// in quotes.
std::string nameOf(mlir::Value value);

} // namespace stencil

#endif // STENCIL_LOWERING_ANALYSIS_SLICES_H
