// Finds the counter of a loop, from its text alone.
#ifndef STENCIL_FRONTEND_IMPORT_LOOPSYNTAX_H
#define STENCIL_FRONTEND_IMPORT_LOOPSYNTAX_H

#include "frontend/Syntax.h"

namespace stencil::frontend {

/// A `for`, `while` or `do` loop, after its initialiser.
struct SourceLoop {
  const clang::Stmt *statement;
  const clang::Expr *condition;
  const clang::Expr *increment;
  const clang::Stmt *body;
  bool testsFirst = true;
  /// Declared at the top of the body, as in a range loop.
  const clang::VarDecl *variable = nullptr;
};

/// An expression that adds `sign * amount` to a variable.
struct CounterStep {
  const clang::Expr *whole;
  const clang::Expr *counter;
  /// Null for 1.
  const clang::Expr *amount;
  int64_t sign;
};

/// `side kind bound`, where `side` is the counter plus a constant offset.
struct CounterTest {
  const clang::Expr *side;
  clang::BinaryOperatorKind kind;
  /// Null for 0.
  const clang::Expr *bound;
};

struct CounterSyntax {
  CounterStep step;
  llvm::SmallVector<CounterTest> tests;
  bool stepsInTest;
};

/// A variable that each iteration steps once, and that is all that the loop
/// tests.
std::optional<CounterSyntax> findCounter(const SourceLoop &loop);

bool isSameVariable(const clang::Expr *left, const clang::Expr *right);

} // namespace stencil::frontend

#endif // STENCIL_FRONTEND_IMPORT_LOOPSYNTAX_H
