// std::vector, array, span, the smart pointers and their iterators.
#ifndef STENCIL_FRONTEND_STDLIB_CONTAINERS_H
#define STENCIL_FRONTEND_STDLIB_CONTAINERS_H

#include "frontend/stdlib/LibraryParts.h"

namespace stencil::frontend {

class Containers {
public:
  Containers(const ImportParts &parts, const LibraryParts &libraryParts)
      : ast(parts.ast), context(parts.context), ir(parts.ir),
        extents(parts.extents), tree(parts.tree), pointers(parts.pointers),
        storage(parts.storage), aggregates(parts.aggregates),
        expressions(parts.expressions), calls(parts.calls), host(parts.host),
        ownership(libraryParts.ownership), algorithms(libraryParts.algorithms),
        heap(libraryParts.heap) {}

  Address partOf(const Address &container, intptr_t part);
  /// The first element and the length of an array or a container.
  Address beginOf(const Address &range, QualType type);
  Value countOf(const Address &range, QualType type);
  /// The length of its buffer, even if a move has emptied it.
  Value capacityOf(const Address &range, QualType type);
  void setContainer(const Address &container, QualType type,
                    const Address &data, Value count);
  void constructContainer(const Address &place,
                          const clang::CXXConstructExpr *construction);
  Operand callContainer(const clang::CallExpr *call, StringRef name,
                        const Address &object, QualType type,
                        ArrayRef<const Expr *> arguments);
  bool checkDiscardedAt(const Expr *expression);

private:
  Value rowLength(const Address &row);
  Address takeSubspan(const clang::CallExpr *call, StringRef name,
                      const Address &span, QualType type);
  void assignContainer(const clang::CXXMethodDecl *assignment,
                       const Address &to, const Address &from, QualType type);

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
  HostView &host;
  Ownership &ownership;
  Algorithms &algorithms;
  Heap &heap;
};

} // namespace stencil::frontend

#endif // STENCIL_FRONTEND_STDLIB_CONTAINERS_H
