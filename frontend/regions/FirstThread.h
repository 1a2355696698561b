// Recognises `if (omp_get_thread_num() == 0)`, however it is spelt.
#ifndef STENCIL_FRONTEND_REGIONS_FIRSTTHREAD_H
#define STENCIL_FRONTEND_REGIONS_FIRSTTHREAD_H

#include "clang/AST/Stmt.h"

namespace stencil::frontend {

/// If only the first thread of a team enters `branch`, and no thread's course
/// changes after it: the rest of its condition, as tests that must all hold.
std::optional<llvm::SmallVector<const clang::Expr *>>
testsBesideFirstThread(const clang::IfStmt *branch,
                       const clang::FunctionDecl *function);

} // namespace stencil::frontend

#endif // STENCIL_FRONTEND_REGIONS_FIRSTTHREAD_H
