// Where it matters whether OpenMP is on. Without -fopenmp, Clang's tree has no
// trace of a directive, so these work from the text.
#ifndef STENCIL_TOOLS_DRIVER_CHECKS_OPENMPCHECKS_H
#define STENCIL_TOOLS_DRIVER_CHECKS_OPENMPCHECKS_H

#include "tools/driver/checks/MacroChecks.h"

namespace stencil {

/// Adds to `assumptions`, and to the checks of the launch.
void assumeSameOpenMp(clang::ASTContext &ast, const Reach &reach,
                      llvm::ArrayRef<Directive> directives,
                      llvm::ArrayRef<MacroChecks::Expansion> expanded,
                      Captures &captures, std::vector<Assumption> &assumptions);

} // namespace stencil

#endif // STENCIL_TOOLS_DRIVER_CHECKS_OPENMPCHECKS_H
