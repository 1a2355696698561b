// Complex numbers. One is held as an array of its two parts, and std::complex
// is a class round that, inlined like any other.
#ifndef STENCIL_FRONTEND_IMPORT_COMPLEXIMPORTER_H
#define STENCIL_FRONTEND_IMPORT_COMPLEXIMPORTER_H

#include "frontend/import/ImportParts.h"

namespace stencil::frontend {

class ComplexImporter {
public:
  explicit ComplexImporter(const ImportParts &parts)
      : ast(parts.ast), ir(parts.ir), storage(parts.storage),
        aggregates(parts.aggregates), expressions(parts.expressions),
        parts(parts) {}

  Value isNonZero(const Expr *number);
  Operand evaluateBinary(const clang::BinaryOperator *binary);
  /// Gives nothing for an expression that needs no complex arithmetic.
  std::optional<Operand> evaluate(const Expr *expression);
  std::optional<Operand> call(const clang::CallExpr *call, StringRef name);

private:
  clang::ASTContext &ast;
  KernelBuilder &ir;
  ObjectStorage &storage;
  Aggregates &aggregates;
  ExpressionImporter &expressions;
  /// For ComplexMath.
  const ImportParts &parts;
};

} // namespace stencil::frontend

#endif // STENCIL_FRONTEND_IMPORT_COMPLEXIMPORTER_H
