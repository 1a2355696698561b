// The parts of the C and C++ libraries that are known by name. Any other call
// is inlined like one of the user's own. The rest of the importer reaches this
// folder's models through this class alone.
#ifndef STENCIL_FRONTEND_STDLIB_STANDARDLIBRARY_H
#define STENCIL_FRONTEND_STDLIB_STANDARDLIBRARY_H

#include "frontend/stdlib/Algorithms.h"
#include "frontend/stdlib/Containers.h"
#include "frontend/stdlib/Heap.h"
#include "frontend/stdlib/MathFunctions.h"
#include "frontend/stdlib/Ownership.h"

namespace stencil::frontend {

class StandardLibrary {
public:
  explicit StandardLibrary(const ImportParts &parts)
      : ast(parts.ast), context(parts.context), ir(parts.ir), tree(parts.tree),
        pointers(parts.pointers), aggregates(parts.aggregates),
        expressions(parts.expressions), complexes(parts.complexes),
        libraryParts{containers, ownership, algorithms, heap},
        containers(parts, libraryParts), ownership(parts, libraryParts),
        algorithms(parts, libraryParts), heap(parts, libraryParts),
        mathFunctions(parts, libraryParts) {}

  /// Gives nothing for a call whose definition must be inlined.
  std::optional<Operand> call(const clang::CallExpr *call,
                              const clang::FunctionDecl *callee,
                              StringRef name);

  /// The first element and the length of an array or a container.
  Address beginOf(const Address &range, QualType type) {
    return containers.beginOf(range, type);
  }
  Value countOf(const Address &range, QualType type) {
    return containers.countOf(range, type);
  }
  void setContainer(const Address &container, QualType type,
                    const Address &data, Value count) {
    containers.setContainer(container, type, data, count);
  }
  void constructContainer(const Address &place,
                          const clang::CXXConstructExpr *construction) {
    containers.constructContainer(place, construction);
  }
  Operand callContainer(const clang::CallExpr *call, StringRef name,
                        const Address &object, QualType type,
                        ArrayRef<const Expr *> arguments) {
    return containers.callContainer(call, name, object, type, arguments);
  }
  /// Whether this unused expression calls `at`, which then only checks its
  /// index.
  bool checkDiscardedAt(const Expr *expression) {
    return containers.checkDiscardedAt(expression);
  }
  void checkMovesInLoops() { ownership.checkMovesInLoops(); }
  void transferContainer(const Address &to, const Address &from, QualType type,
                         CopyKind how,
                         const clang::FunctionDecl *library = nullptr) {
    ownership.transferContainer(to, from, type, how, library);
  }
  void exchangeContainers(const Address &left, const Address &right,
                          QualType type, bool byCopying) {
    ownership.exchangeContainers(left, right, type, byCopying);
  }
  std::optional<Address> evaluateMalloc(const Expr *expression,
                                        QualType element) {
    return heap.evaluateMalloc(expression, element);
  }
  Address evaluateNew(const clang::CXXNewExpr *allocation) {
    return heap.evaluateNew(allocation);
  }
  void release(const Address &pointer) { heap.release(pointer); }
  /// `*std::max_element(...)` as a reduction; null for any other expression.
  Value evaluateExtremeElement(const Expr *expression) {
    return mathFunctions.evaluateExtremeElement(expression);
  }

private:
  std::optional<Operand> callHint(const clang::CallExpr *call, StringRef name);
  std::optional<Operand> callUtility(const clang::CallExpr *call,
                                     const clang::FunctionDecl *callee,
                                     StringRef name);

  clang::ASTContext &ast;
  ImportContext &context;
  KernelBuilder &ir;
  ObjectTree &tree;
  Pointers &pointers;
  Aggregates &aggregates;
  ExpressionImporter &expressions;
  ComplexImporter &complexes;

  const LibraryParts libraryParts;
  Containers containers;
  Ownership ownership;
  Algorithms algorithms;
  Heap heap;
  MathFunctions mathFunctions;
};

} // namespace stencil::frontend

#endif // STENCIL_FRONTEND_STDLIB_STANDARDLIBRARY_H
