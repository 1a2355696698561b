// What the host exchanges with a kernel; see docs/kernel-format.md.
#ifndef STENCIL_LOWERING_LOWER_HOSTINTERFACE_H
#define STENCIL_LOWERING_LOWER_HOSTINTERFACE_H

#include "lowering/analysis/ArrayGroups.h"

#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"

namespace stencil {

/// Where a buffer lies. An array that the kernel never touches has no global.
struct Placement {
  mlir::memref::GlobalOp global;
  int64_t offset = 0;
};
using Placements = llvm::DenseMap<mlir::Value, Placement>;

/// Passes the scalar arguments, the results and the failed checks of `function`
/// through exported arrays, exports its arrays, and gives the manifest.
mlir::DictionaryAttr connectToHost(mlir::func::FuncOp function,
                                   const Placements &placements);

} // namespace stencil

#endif // STENCIL_LOWERING_LOWER_HOSTINTERFACE_H
