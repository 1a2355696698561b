// Copies of the program's text, to stand earlier in the same function.
#ifndef STENCIL_FRONTEND_HOST_SOURCETEXT_H
#define STENCIL_FRONTEND_HOST_SOURCETEXT_H

#include "clang/AST/ASTContext.h"

namespace stencil::frontend {

/// Starts a new line, which the compiler takes for that of `location`.
std::string lineMarker(clang::SourceLocation location,
                       const clang::ASTContext &ast);

/// The characters of a statement, less its last semicolon. Invalid if it is
/// only part of a macro.
clang::CharSourceRange charactersOf(const clang::Stmt *code,
                                    const clang::ASTContext &ast);

/// Text that means at `destination` what `code` means, with some parts
/// replaced.
std::string
copyOfText(const clang::Stmt *code, clang::SourceLocation destination,
           llvm::ArrayRef<std::pair<const clang::Expr *, std::string>> replaced,
           const clang::ASTContext &ast);
std::string copyOfDeclaration(const clang::Decl *declaration);

} // namespace stencil::frontend

#endif // STENCIL_FRONTEND_HOST_SOURCETEXT_H
