// Copies, moves and swaps of containers, and what a move leaves behind.
//
// A move empties its source. Mostly the source then dies, or is refilled in the
// same block, and the importer only remembers where that was. If the program
// may see it otherwise, the import starts again with a flag that says whether
// it is empty. Its size stays that of its buffer.
//
// A parameter `library` is the function that the importer stands in for.
#ifndef STENCIL_FRONTEND_STDLIB_OWNERSHIP_H
#define STENCIL_FRONTEND_STDLIB_OWNERSHIP_H

#include "frontend/stdlib/LibraryParts.h"

namespace stencil::frontend {

class Ownership {
public:
  Ownership(const ImportParts &parts, const LibraryParts &libraryParts)
      : ast(parts.ast), facts(parts.facts), context(parts.context),
        ir(parts.ir), tree(parts.tree), pointers(parts.pointers),
        storage(parts.storage), aggregates(parts.aggregates),
        containers(libraryParts.containers),
        algorithms(libraryParts.algorithms), heap(libraryParts.heap) {}

  Value isEmptied(const Address &container);
  void requireElements(const Address &container);
  /// A vector is about to get `count` new elements in the buffer that it has.
  void prepareToOverwrite(const Address &vector, QualType type, Value count,
                          StringRef expectation);
  void checkMovesInLoops();
  void transferContainer(const Address &to, const Address &from, QualType type,
                         CopyKind how,
                         const clang::FunctionDecl *library = nullptr);
  void exchangeContainers(const Address &left, const Address &right,
                          QualType type, bool byCopying);

private:
  Value emptyFlagOf(Object &container);
  void markEmptied(Object &container, bool keepsBuffer);
  void markRefilled(Object &container);
  bool movesByCopying(const Address &to, const Address &from, CopyKind how);
  void copyVector(const Address &to, const Address &from, QualType type,
                  CopyKind how, const clang::FunctionDecl *library);
  void outdatePointersInto(const Address &left, const Address &right,
                           QualType type);

  clang::ASTContext &ast;
  Facts &facts;
  ImportContext &context;
  KernelBuilder &ir;
  ObjectTree &tree;
  Pointers &pointers;
  ObjectStorage &storage;
  Aggregates &aggregates;
  Containers &containers;
  Algorithms &algorithms;
  Heap &heap;
};

} // namespace stencil::frontend

#endif // STENCIL_FRONTEND_STDLIB_OWNERSHIP_H
