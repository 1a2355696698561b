// Whether two loads or stores can touch one element.
#ifndef STENCIL_LOWERING_ANALYSIS_DEPENDENCE_H
#define STENCIL_LOWERING_ANALYSIS_DEPENDENCE_H

#include "lowering/analysis/IntegerSystem.h"

namespace stencil {

/// A `memref.load` or a `memref.store`.
class Access {
public:
  /// Null for any other op.
  explicit Access(mlir::Operation *op = nullptr);

  explicit operator bool() const { return op != nullptr; }
  mlir::Operation *operator->() const { return op; }
  mlir::Operation *operation() const { return op; }
  bool isStore() const { return op->getNumResults() == 0; }
  mlir::OpOperand &bufferOperand() const {
    return op->getOpOperand(isStore() ? 1 : 0);
  }
  mlir::Value buffer() const { return bufferOperand().get(); }
  mlir::MemRefType type() const {
    return mlir::cast<mlir::MemRefType>(buffer().getType());
  }
  mlir::OperandRange indices() const {
    return op->getOperands().drop_front(isStore() ? 2 : 1);
  }
  void setIndex(unsigned axis, mlir::Value index) const {
    op->setOperand(indices().getBeginOperandIndex() + axis, index);
  }

private:
  mlir::Operation *op;
};

/// The accesses in or at `root`, in the order of the text.
llvm::SmallVector<Access> accessesIn(mlir::Operation *root);

/// Whether `value` is defined inside `op`, as its counters are.
bool isDefinedIn(mlir::Value value, mlir::Operation *op);

/// The iteration of the second access, relative to that of the first.
enum class Iteration { Same, Later, Different, Any };

/// The assumptions under which `first`, at moment 0, and `second`, at moment 1,
/// touch one element during one run of `scope`; none if that is plainly
/// impossible. `scope` is any op around both, and must be an `scf.for` for
/// `Later` and `Different`. With `Same`, the loops inside it are still free.
std::optional<IntegerSystem> overlapOf(Access first, Access second,
                                       mlir::Operation *scope, Iteration when);

/// Whether those assumptions may hold.
bool mayOverlap(Access first, Access second, mlir::Operation *scope,
                Iteration when);

/// Whether `load` may see what the same point of `sweep` has stored.
bool mayReadOwnStore(Access load, mlir::Operation *sweep);

} // namespace stencil

#endif // STENCIL_LOWERING_ANALYSIS_DEPENDENCE_H
