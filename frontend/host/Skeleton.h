// The text in which the host runs its statements.
//
// A function that holds host statements gets a skeleton at the top of its own
// body: a copy of just those statements, each under a test of which one the
// device has reached. The device's variables that one names are declared before
// it. A call that leads to such a function is made with made-up arguments, only
// to get into its scope.
#ifndef STENCIL_FRONTEND_HOST_SKELETON_H
#define STENCIL_FRONTEND_HOST_SKELETON_H

#include "frontend/host/HostSite.h"

namespace stencil::frontend {

class HostLinks;

/// Whether a type can be written in a function that has a value of it.
bool isSpellable(QualType type);
/// Whether the end of a variable's life does more than free memory.
bool hasVisibleEnd(const clang::VarDecl *variable);
/// Whether the callee can be given a skeleton, and the host can call that.
bool canSteer(const clang::CallExpr *call,
              const clang::FunctionDecl *definition,
              ArrayRef<const Expr *> arguments, const ImportParts &parts);

/// Writes the region's skeleton, and the insertions for other functions.
void printSkeletons(ArrayRef<const HostSite *> sites, HostLinks &links,
                    const ImportParts &parts, Captures &captures);

} // namespace stencil::frontend

#endif // STENCIL_FRONTEND_HOST_SKELETON_H
