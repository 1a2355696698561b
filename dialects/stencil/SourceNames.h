// The source's names for values and loop counters. They ride on locations,
// which rewrites keep, and serve only to make printed code readable.
#ifndef STENCIL_DIALECTS_STENCIL_SOURCENAMES_H
#define STENCIL_DIALECTS_STENCIL_SOURCENAMES_H

#include "mlir/IR/Value.h"

namespace stencil {

/// Notes that `value` is assigned to the variable `name`; the first such name
/// stays. So does the first that is computed from a loop's counter.
void noteAssignment(mlir::Value value, llvm::StringRef name);

/// `loc` for a value called `name`, whatever it was called before.
mlir::Location withName(mlir::Location loc, const llvm::Twine &name);
/// `loc` for a loop whose counter is called `name`.
mlir::Location withCounterName(mlir::Location loc, const llvm::Twine &name);

/// Both are empty if `loc` has no such name.
llvm::StringRef nameIn(mlir::Location loc);
llvm::StringRef counterNameIn(mlir::Location loc);

} // namespace stencil

#endif // STENCIL_DIALECTS_STENCIL_SOURCENAMES_H
