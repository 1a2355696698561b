// Specialises a kernel, at its launch, on tables such as `up` in `a[up[i]][j]`.
#ifndef STENCIL_TOOLS_DRIVER_NEIGHBOURTABLES_H
#define STENCIL_TOOLS_DRIVER_NEIGHBOURTABLES_H

#include "dialects/stencil/Captures.h"

#include "mlir/Dialect/Func/IR/FuncOps.h"

namespace stencil {

/// Adds an `int` argument that is bound at the launch to a C expression.
using AddBoundArgument = llvm::function_ref<mlir::Value(
    const std::string &name, const std::string &expression)>;

/// Rewrites each load from such a table in terms of facts that the launch finds
/// about it. Once those are bound, the index folds to one of three forms: the
/// counter plus a constant, except at the ends; a load that is known to lie
/// near the counter; or the original load.
void describeNeighbourTables(mlir::func::FuncOp kernel,
                             const Captures &captures, AddBoundArgument add);

} // namespace stencil

#endif // STENCIL_TOOLS_DRIVER_NEIGHBOURTABLES_H
