// Begins the lives of objects: lists, constructors and closures.
#ifndef STENCIL_FRONTEND_IMPORT_INITIALISERIMPORTER_H
#define STENCIL_FRONTEND_IMPORT_INITIALISERIMPORTER_H

#include "frontend/import/ImportParts.h"

namespace stencil::frontend {

class InitialiserImporter {
public:
  explicit InitialiserImporter(const ImportParts &parts)
      : context(parts.context), ir(parts.ir), extents(parts.extents),
        tree(parts.tree), pointers(parts.pointers), storage(parts.storage),
        aggregates(parts.aggregates), variables(parts.variables),
        expressions(parts.expressions), calls(parts.calls),
        library(parts.library) {}

  Address construct(const Expr *expression);
  void initialiseFrom(const Address &place, QualType type, const Expr *init);
  void initialiseMembers(const clang::CXXConstructorDecl *constructor);

private:
  void initialiseFromList(const Address &place, QualType type,
                          ArrayRef<const Expr *> inits, const Expr *filler);
  void callConstructor(const Address &place,
                       const clang::CXXConstructExpr *construction);

  ImportContext &context;
  KernelBuilder &ir;
  Extents &extents;
  ObjectTree &tree;
  Pointers &pointers;
  ObjectStorage &storage;
  Aggregates &aggregates;
  VariableImporter &variables;
  ExpressionImporter &expressions;
  CallImporter &calls;
  StandardLibrary &library;
};

} // namespace stencil::frontend

#endif // STENCIL_FRONTEND_IMPORT_INITIALISERIMPORTER_H
