// Tells apart the instantiations that share the text of a region.
#ifndef STENCIL_FRONTEND_REGIONS_INSTANTIATIONS_H
#define STENCIL_FRONTEND_REGIONS_INSTANTIATIONS_H

#include "frontend/Frontend.h"

namespace stencil::frontend {

/// Sets each instance's condition. Fails if two cannot be told apart.
bool distinguishInstances(clang::ASTContext &ast, SourceRegion &region);

} // namespace stencil::frontend

#endif // STENCIL_FRONTEND_REGIONS_INSTANTIATIONS_H
