// The functions of <cmath>, and std::min, max and clamp.
#ifndef STENCIL_FRONTEND_STDLIB_MATHFUNCTIONS_H
#define STENCIL_FRONTEND_STDLIB_MATHFUNCTIONS_H

#include "frontend/stdlib/LibraryParts.h"

namespace stencil::frontend {

class MathFunctions {
public:
  MathFunctions(const ImportParts &parts, const LibraryParts &libraryParts)
      : ast(parts.ast), context(parts.context), ir(parts.ir), tree(parts.tree),
        pointers(parts.pointers), storage(parts.storage),
        aggregates(parts.aggregates), expressions(parts.expressions),
        containers(libraryParts.containers) {}

  std::optional<Operand> call(const clang::CallExpr *call, StringRef name);
  Operand callMinMax(const clang::CallExpr *call, StringRef name);
  /// `*std::max_element(...)` as a reduction; null for any other expression.
  Value evaluateExtremeElement(const Expr *expression);

private:
  clang::ASTContext &ast;
  ImportContext &context;
  KernelBuilder &ir;
  ObjectTree &tree;
  Pointers &pointers;
  ObjectStorage &storage;
  Aggregates &aggregates;
  ExpressionImporter &expressions;
  Containers &containers;
};

} // namespace stencil::frontend

#endif // STENCIL_FRONTEND_STDLIB_MATHFUNCTIONS_H
