// Stores whose distance from their point varies. Each case of such a store has
// one distance, so the owner of the element can run it.
#ifndef STENCIL_LOWERING_RAISE_NEIGHBOURSTORES_H
#define STENCIL_LOWERING_RAISE_NEIGHBOURSTORES_H

#include "lowering/analysis/Dependence.h"

#include "mlir/Dialect/Func/IR/FuncOps.h"

namespace stencil {

/// Whenever `position` lies in `positions`, a store's index is `index`.
struct StoreCase {
  LinearForm position;
  Interval positions;
  LinearForm index;
};

/// Replaces `store` by a guarded copy for each case of its index on `axis`, and
/// gives the copies. Each loads the old value for itself.
llvm::SmallVector<Access> splitStore(Access store, unsigned axis,
                                     llvm::ArrayRef<StoreCase> cases);

/// Splits each store that the data sends to one of a few nearby points along a
/// distributed axis.
void splitChosenStores(mlir::func::FuncOp function);

} // namespace stencil

#endif // STENCIL_LOWERING_RAISE_NEIGHBOURSTORES_H
