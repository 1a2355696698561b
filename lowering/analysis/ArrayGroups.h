// The arrays of a kernel, grouped by the values in which they can meet.
#ifndef STENCIL_LOWERING_ANALYSIS_ARRAYGROUPS_H
#define STENCIL_LOWERING_ANALYSIS_ARRAYGROUPS_H

#include "lowering/analysis/Dependence.h"

#include "mlir/Dialect/Func/IR/FuncOps.h"

namespace stencil {

/// Arrays that can meet in one value, and so have one type.
struct ArrayGroup {
  /// The arguments and allocations, and every value that may be one of them.
  llvm::SmallVector<mlir::Value> roots, values;
  llvm::SmallVector<Access> accesses;

  mlir::MemRefType type() const {
    return mlir::cast<mlir::MemRefType>(roots.front().getType());
  }
  /// The op in whose body the arrays are declared.
  mlir::Operation *scope() const {
    return mlir::Value(roots.front()).getParentBlock()->getParentOp();
  }
  bool isWritten() const;
  /// Whether it holds a constant table, whose type cannot change.
  bool isTable() const;
  /// Also updates the function's signature.
  void setType(mlir::MemRefType type) const;
};

/// The order is the same for a function and its clones.
std::vector<ArrayGroup> arrayGroupsOf(mlir::func::FuncOp function);

/// The source's name for an argument or an allocation.
std::string sourceNameOf(mlir::Value buffer);

/// Every argument and result in `root`, in the order of the text.
llvm::SmallVector<mlir::Value> valuesIn(mlir::Operation *root);

/// Gives `kernel` the signature that its arguments and returned values have.
void updateSignature(mlir::func::FuncOp kernel);

} // namespace stencil

#endif // STENCIL_LOWERING_ANALYSIS_ARRAYGROUPS_H
