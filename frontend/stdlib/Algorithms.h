// The algorithms that are known by name, and what they do to each element. One
// whose conditions do not hold gives nothing, and its definition is inlined.
//
// A parameter `library` is the function that the importer stands in for.
#ifndef STENCIL_FRONTEND_STDLIB_ALGORITHMS_H
#define STENCIL_FRONTEND_STDLIB_ALGORITHMS_H

#include "frontend/stdlib/LibraryParts.h"
#include "frontend/stdlib/StandardCode.h"

namespace stencil::frontend {

class Algorithms {
public:
  Algorithms(const ImportParts &parts, const LibraryParts &libraryParts)
      : ast(parts.ast), context(parts.context), ir(parts.ir),
        extents(parts.extents), tree(parts.tree), pointers(parts.pointers),
        storage(parts.storage), aggregates(parts.aggregates),
        expressions(parts.expressions), calls(parts.calls),
        ownership(libraryParts.ownership) {}

  /// Does to each of `count` elements what `library` does, with their own code.
  /// Its operands are one from each of the pointers, and then `value`.
  void applyToElements(const clang::FunctionDecl *library,
                       ElementOperation operation, ArrayRef<Address> starts,
                       QualType element, Value count,
                       const Address *value = nullptr);
  void fill(const clang::FunctionDecl *library, ElementOperation operation,
            const Address &first, QualType element, Value count,
            const Expr *value);
  std::optional<Operand> call(const clang::CallExpr *call,
                              const clang::FunctionDecl *callee,
                              StringRef name);

  Operand callMemory(const clang::CallExpr *call, StringRef name);

private:
  Address rotateObjects(const clang::FunctionDecl *library,
                        ArrayRef<const Expr *> arguments, QualType element);

  clang::ASTContext &ast;
  ImportContext &context;
  KernelBuilder &ir;
  Extents &extents;
  ObjectTree &tree;
  Pointers &pointers;
  ObjectStorage &storage;
  Aggregates &aggregates;
  ExpressionImporter &expressions;
  CallImporter &calls;
  Ownership &ownership;
};

} // namespace stencil::frontend

#endif // STENCIL_FRONTEND_STDLIB_ALGORITHMS_H
