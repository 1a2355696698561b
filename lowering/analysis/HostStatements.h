// What the statements that the host runs mean for the code around them.
#ifndef STENCIL_LOWERING_ANALYSIS_HOSTSTATEMENTS_H
#define STENCIL_LOWERING_ANALYSIS_HOSTSTATEMENTS_H

#include "dialects/stencil/Stencil.h"

namespace stencil {

/// The number of a statement that is not the program's, but moves the window of
/// a history to start at the level that is its value.
constexpr int64_t kMovesWindow = INT32_MAX;

/// Those in or at `root`, in the order of the text.
llvm::SmallVector<HostOp> hostStatementsIn(mlir::Operation *root);

/// Whether the kernel may hand control back in or at `root`. The host may then
/// look at any argument.
bool stopsIn(mlir::Operation *root);

/// Whether a host statement in or at `root` may store to an array that `buffer`
/// can be.
bool hostMayWrite(mlir::Operation *root, mlir::Value buffer);

} // namespace stencil

#endif // STENCIL_LOWERING_ANALYSIS_HOSTSTATEMENTS_H
