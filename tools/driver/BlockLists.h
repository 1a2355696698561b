// Specialises a kernel, at its launch, on lists whose entries give the bounds
// of its loops, as in `for (j = block[n].low; j < block[n].high; j++)`.
#ifndef STENCIL_TOOLS_DRIVER_BLOCKLISTS_H
#define STENCIL_TOOLS_DRIVER_BLOCKLISTS_H

#include "dialects/stencil/Captures.h"

#include "mlir/Dialect/Func/IR/FuncOps.h"

#include <map>

namespace stencil {

/// Marks the loads from such lists, and has the launch bind their values.
/// Returns whether there are any.
bool describeBlockLists(mlir::func::FuncOp kernel, Captures &captures);

/// Replaces each loop over a list by loops over tiles, which normalising then
/// merges. A binding is a list of integers in brackets.
mlir::LogicalResult
expandBlockLists(mlir::func::FuncOp kernel,
                 const std::map<std::string, std::string> &bindings);

} // namespace stencil

#endif // STENCIL_TOOLS_DRIVER_BLOCKLISTS_H
