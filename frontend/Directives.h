// What the text of an OpenMP or OpenACC directive says. Clang parses these only
// under -fopenmp, -fopenmp-simd or -fopenacc; otherwise they mean nothing, here
// as in the compiler.
#ifndef STENCIL_FRONTEND_DIRECTIVES_H
#define STENCIL_FRONTEND_DIRECTIVES_H

#include "frontend/Diagnostics.h"

#include "clang/AST/DeclOpenMP.h"
#include "clang/AST/StmtOpenACC.h"
#include "clang/AST/StmtOpenMP.h"

#include <optional>

namespace stencil::frontend {

class Uses;

/// The variable that a list item, or any other place, is all or part of.
const clang::VarDecl *variableIn(const clang::Expr *place);

/// Whether a clause of one of these kinds lists the variable.
bool isListedBy(const clang::OMPExecutableDirective *directive,
                llvm::ArrayRef<clang::OpenMPClauseKind> kinds,
                const clang::VarDecl *variable);
bool isReducedBy(const clang::OMPExecutableDirective *directive,
                 const clang::VarDecl *variable);

/// The counters of the directive's loops whose last values are lost.
llvm::SmallVector<const clang::VarDecl *>
privateCountersOf(const clang::OMPExecutableDirective *directive);
/// Whether the directive's code works on a copy that is then dropped.
bool hasCopyIn(const clang::OMPExecutableDirective *directive,
               const clang::VarDecl *variable);

/// Whether `body` uses the variable only to fold values into it with
/// `combiner`, which is spelt as in a reduction clause. It then needs no copy.
bool onlyAccumulates(const clang::Stmt *body, const clang::VarDecl *variable,
                     llvm::StringRef combiner);

/// Whether the directive asks for a team of one.
bool startsOneThread(const clang::OMPExecutableDirective *directive,
                     const clang::ASTContext &ast);

/// A part of the directive whose meaning is not modelled.
std::optional<Refusal>
findUnmodelled(const clang::OMPExecutableDirective *directive,
               const clang::ASTContext &ast);

/// An update whose result tells how many threads there are.
std::optional<Refusal>
findCountOfThreads(const clang::OMPExecutableDirective *directive,
                   const Uses &uses);

/// Under -fopenmp-simd, Clang obeys `private` on any directive and GCC only on
/// `simd`. This finds a place where the two would differ.
std::optional<Refusal>
findAmbiguity(const clang::OMPExecutableDirective *directive,
              const clang::Stmt *functionBody);

/// Clang ignores OpenACC, and other compilers obey it. This finds a place where
/// the two would differ; elsewhere, the directive can be passed over.
std::optional<Refusal>
findAmbiguity(const clang::OpenACCConstructStmt *directive,
              const clang::Stmt *functionBody);

} // namespace stencil::frontend

#endif // STENCIL_FRONTEND_DIRECTIVES_H
