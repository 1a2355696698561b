// The syntax of stencil.access and csl_stencil.access: `%u[_, 1, 0] : type`.
#ifndef STENCIL_DIALECTS_STENCIL_ACCESSSYNTAX_H
#define STENCIL_DIALECTS_STENCIL_ACCESSSYNTAX_H

#include "dialects/stencil/Stencil.h"

namespace stencil {

/// Prints each offset at the place that `mapping`, if not null, gives it, and
/// `_` at the other places, of which there are at least `rank` in all.
void printAccess(mlir::OpAsmPrinter &printer, mlir::Operation *access,
                 IndexAttr offset, IndexAttr mapping, unsigned rank);

/// Adds the source to `state`. Leaves `mapping` alone if there is no `_`.
mlir::ParseResult parseAccess(mlir::OpAsmParser &parser,
                              mlir::OperationState &state, IndexAttr &offset,
                              IndexAttr &mapping);

} // namespace stencil

#endif // STENCIL_DIALECTS_STENCIL_ACCESSSYNTAX_H
