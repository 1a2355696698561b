// Tells apart the instantiations that share the text of a region.
#ifndef STENCIL_FRONTEND_REGIONS_INSTANTIATIONS_H
#define STENCIL_FRONTEND_REGIONS_INSTANTIATIONS_H

#include "frontend/Frontend.h"

namespace stencil::frontend {

/// Sets each instance's condition. Fails if two cannot be told apart.
bool distinguishInstances(clang::ASTContext &ast, SourceRegion &region);

/// One that holds in this instantiation of a function, and in no other whose
/// template arguments can be named. Empty outside templates.
std::string conditionOf(const clang::FunctionDecl *function);

} // namespace stencil::frontend

#endif // STENCIL_FRONTEND_REGIONS_INSTANTIATIONS_H
