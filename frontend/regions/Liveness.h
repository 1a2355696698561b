// Whether code may read the value that a variable has, judged by its name in
// the text of one function.
#ifndef STENCIL_FRONTEND_REGIONS_LIVENESS_H
#define STENCIL_FRONTEND_REGIONS_LIVENESS_H

#include "clang/AST/Stmt.h"

namespace stencil::frontend {

/// What happens first to a variable in some code.
enum class FirstAccess { None, Overwrites, MayRead };

FirstAccess firstAccess(llvm::ArrayRef<const clang::Stmt *> sequence,
                        const clang::VarDecl *variable);

/// The statements from `outer` down to `inner`; empty if that is not in it.
llvm::SmallVector<const clang::Stmt *> pathTo(const clang::Stmt *inner,
                                              const clang::Stmt *outer);

/// Whether a read may follow the statement that `path` leads to, or `last`,
/// which is that or a later statement of its block.
bool isReadAfter(llvm::ArrayRef<const clang::Stmt *> path,
                 const clang::Stmt *last, const clang::VarDecl *variable);

} // namespace stencil::frontend

#endif // STENCIL_FRONTEND_REGIONS_LIVENESS_H
