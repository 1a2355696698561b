// Which attributes the importer understands. Any other is an error.
#ifndef STENCIL_FRONTEND_IMPORT_ATTRIBUTES_H
#define STENCIL_FRONTEND_IMPORT_ATTRIBUTES_H

#include "clang/AST/Attr.h"

namespace stencil::frontend {

/// These give the first attribute whose meaning is not modelled, or null.
const clang::Attr *unmodelledAttributeOf(const clang::Decl *declaration);
const clang::Attr *
unmodelledAttributeOf(const clang::AttributedStmt *statement);

} // namespace stencil::frontend

#endif // STENCIL_FRONTEND_IMPORT_ATTRIBUTES_H
