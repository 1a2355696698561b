// A store together with the load of the value that it replaces.
#ifndef STENCIL_LOWERING_ANALYSIS_ELEMENTUPDATE_H
#define STENCIL_LOWERING_ANALYSIS_ELEMENTUPDATE_H

#include "lowering/analysis/Dependence.h"

namespace stencil {

/// `a[i] += v` and its like, or any lone access. Where an address is split into
/// cases, the load must go with the store: only then do both plainly touch one
/// element.
class ElementUpdate {
public:
  explicit ElementUpdate(Access last);

  /// The load of the old value; null if there is none.
  Access old() const {
    return Access(steps.size() > 1 ? steps.front() : nullptr);
  }
  /// Copies it all, passes each new access to `readdress`, and gives the last.
  Access copy(mlir::OpBuilder &builder,
              llvm::function_ref<void(Access)> readdress) const;
  /// Erases the last access, and what only that needed.
  void erase();

private:
  /// The load, the arithmetic on its value, and the store.
  llvm::SmallVector<mlir::Operation *> steps;
};

} // namespace stencil

#endif // STENCIL_LOWERING_ANALYSIS_ELEMENTUPDATE_H
