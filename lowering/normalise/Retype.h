// Changing the types of a kernel's values in place.
#ifndef STENCIL_LOWERING_NORMALISE_RETYPE_H
#define STENCIL_LOWERING_NORMALISE_RETYPE_H

#include "lowering/analysis/ArrayGroups.h"

namespace stencil {

/// Replaces `from` in the type of every value in `root`, and drops the casts
/// that are left with nothing to do. Constants are the caller's to change.
void replaceElementType(mlir::Operation *root, mlir::Type from, mlir::Type to);

/// The first access to an array argument whose element type `matches`.
Access firstAccessToArgument(mlir::Operation *root,
                             llvm::function_ref<bool(mlir::Type)> matches);

/// These report that the device has no such elements.
mlir::LogicalResult refuseDoubleArray(Access access);
mlir::LogicalResult refuseWideArray(Access access);

} // namespace stencil

#endif // STENCIL_LOWERING_NORMALISE_RETYPE_H
