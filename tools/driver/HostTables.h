// What the launch can find out about a table that the kernel only reads.
#ifndef STENCIL_TOOLS_DRIVER_HOSTTABLES_H
#define STENCIL_TOOLS_DRIVER_HOSTTABLES_H

#include "dialects/stencil/Captures.h"
#include "lowering/analysis/LinearForm.h"

namespace stencil {

bool isKernelArgument(mlir::Value value);
bool isOnlyLoaded(mlir::Value buffer);
/// Whether the launch may read `table` in the kernel's place. The table is then
/// no longer checked for overlaps, so no array that the kernel writes may be
/// able to overlap it.
bool isSteadyTable(mlir::BlockArgument table);
/// A form in the kernel's arguments, as an expression of the launch's.
std::string hostTextOf(const LinearForm &form, const Captures &captures);

} // namespace stencil

#endif // STENCIL_TOOLS_DRIVER_HOSTTABLES_H
