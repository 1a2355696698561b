// Specialises a kernel, at its launch, on tables such as `up` in `a[up[i]][j]`.
#ifndef STENCIL_TOOLS_DRIVER_NEIGHBOURTABLES_H
#define STENCIL_TOOLS_DRIVER_NEIGHBOURTABLES_H

#include "dialects/stencil/Captures.h"

#include "mlir/Dialect/Func/IR/FuncOps.h"

namespace stencil {

/// Adds an `int` argument that is bound at the launch to a C expression.
using AddBoundArgument = llvm::function_ref<mlir::Value(
    const std::string &name, const std::string &expression)>;

/// Rewrites each load from such a table in terms of what the launch finds in
/// it. Once that is bound, the index is the counter plus a constant but at the
/// ends, or lies near the counter, or is the load that it was.
void describeNeighbourTables(mlir::func::FuncOp kernel,
                             const Captures &captures, AddBoundArgument add);

} // namespace stencil

#endif // STENCIL_TOOLS_DRIVER_NEIGHBOURTABLES_H
