// Scratch arrays that a region allocates for itself. They become local arrays,
// so freeing one does nothing.
#ifndef STENCIL_FRONTEND_STDLIB_HEAP_H
#define STENCIL_FRONTEND_STDLIB_HEAP_H

#include "frontend/stdlib/LibraryParts.h"

namespace stencil::frontend {

class Heap {
public:
  Heap(const ImportParts &parts, const LibraryParts &libraryParts)
      : ast(parts.ast), context(parts.context), ir(parts.ir),
        extents(parts.extents), tree(parts.tree), aggregates(parts.aggregates),
        variables(parts.variables), expressions(parts.expressions),
        containers(libraryParts.containers) {}

  Address allocateElements(QualType element, Value count, StringRef name);
  std::optional<Address> evaluateMalloc(const Expr *expression,
                                        QualType element);
  Address evaluateNew(const clang::CXXNewExpr *allocation);
  Address evaluateMakeUnique(const clang::CallExpr *call,
                             const clang::FunctionDecl *callee);
  void release(const Address &pointer);
  void checkAllocator(const clang::FunctionDecl *library);
  [[noreturn]] void refuseAllocation();

private:
  clang::ASTContext &ast;
  ImportContext &context;
  KernelBuilder &ir;
  Extents &extents;
  ObjectTree &tree;
  Aggregates &aggregates;
  VariableImporter &variables;
  ExpressionImporter &expressions;
  Containers &containers;
};

} // namespace stencil::frontend

#endif // STENCIL_FRONTEND_STDLIB_HEAP_H
