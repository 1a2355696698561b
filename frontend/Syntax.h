// Questions about the shape of statements and expressions.
#ifndef STENCIL_FRONTEND_SYNTAX_H
#define STENCIL_FRONTEND_SYNTAX_H

#include "clang/AST/ExprCXX.h"

#include <optional>

namespace stencil::frontend {

/// Of OpenMP or OpenACC.
bool isDirective(const clang::Stmt *statement);
/// Looks through attributes and labels, a switch's too.
const clang::Stmt *withoutLabels(const clang::Stmt *statement);
/// Looks through directives as well. Null for one that stands alone.
const clang::Stmt *withoutDirectives(const clang::Stmt *statement);

/// The parts of a statement, with a directive's statement as its only part.
llvm::SmallVector<const clang::Stmt *> partsOf(const clang::Stmt *statement);

/// Whether `statement` or anything in it satisfies `predicate`.
bool contains(const clang::Stmt *statement,
              llvm::function_ref<bool(const clang::Stmt *)> predicate);

/// What a programmer calls it: "a 'try' block".
std::string describeKind(const clang::Stmt *statement);

bool isLoop(const clang::Stmt *statement);
/// Whether every path through `statement` ends in a jump.
bool alwaysJumps(const clang::Stmt *statement);
/// Whether the body of a loop can leave it by `break` or `return`.
bool leavesLoop(const clang::Stmt *body);
/// Whether the body of a loop holds a `continue` for that loop.
bool continuesLoop(const clang::Stmt *body);
bool mentions(const clang::Stmt *statement, const clang::Decl *declaration);
bool declares(const clang::Stmt *statement, const clang::Decl *declaration);
/// The variables with a `cleanup` attribute, if this is a declaration.
llvm::SmallVector<const clang::VarDecl *, 1>
cleanedUpIn(const clang::Stmt *statement);

/// The variable that an expression names, through any casts; or null.
const clang::VarDecl *asVariable(const clang::Expr *expression);

/// Strips parentheses, implicit casts and temporaries.
const clang::Expr *bare(const clang::Expr *expression);

/// A built-in binary operator, or one on the iterators of a standard container.
struct BinaryForm {
  clang::BinaryOperatorKind kind;
  const clang::Expr *left;
  const clang::Expr *right;
};
std::optional<BinaryForm> asBinary(const clang::Expr *expression);

/// `++` or `--`, built in or on such an iterator.
struct IncrementForm {
  const clang::Expr *operand;
  int64_t amount;
  bool isPrefix;
};
std::optional<IncrementForm> asIncrement(const clang::Expr *expression);

/// The name of a function of the C or C++ library, without `__builtin_`; empty
/// for any other function and for members.
llvm::StringRef libraryName(const clang::FunctionDecl *function);

} // namespace stencil::frontend

#endif // STENCIL_FRONTEND_SYNTAX_H
