// What the text of an OpenMP or OpenACC directive says. Clang parses these only
// under -fopenmp, -fopenmp-simd or -fopenacc; otherwise they mean nothing, here
// as in the compiler.
#ifndef STENCIL_FRONTEND_REGIONS_DIRECTIVESYNTAX_H
#define STENCIL_FRONTEND_REGIONS_DIRECTIVESYNTAX_H

#include "clang/AST/DeclOpenMP.h"
#include "clang/AST/StmtOpenACC.h"
#include "clang/AST/StmtOpenMP.h"

#include <optional>

namespace stencil::frontend {

/// The variable that a list item, or any other place, is all or part of.
const clang::VarDecl *variableIn(const clang::Expr *place);

/// The place that an assignment or an increment changes; null for any other.
const clang::Expr *targetOf(const clang::Stmt *statement);
/// The value of a clause's expression, if it is a constant.
std::optional<int64_t> integerIn(const clang::Expr *expression,
                                 const clang::ASTContext &ast);

bool lists(clang::Stmt::const_child_range items,
           const clang::VarDecl *variable);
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

/// Whether a statement is one such fold.
bool isFold(const clang::Stmt *statement, const clang::VarDecl *variable,
            llvm::StringRef combiner);

/// Whether the directive asks for a team of one.
bool startsOneThread(const clang::OMPExecutableDirective *directive,
                     const clang::ASTContext &ast);

} // namespace stencil::frontend

#endif // STENCIL_FRONTEND_REGIONS_DIRECTIVESYNTAX_H
