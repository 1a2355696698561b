// Declares the region's variables, and finds what a name means.
#ifndef STENCIL_FRONTEND_IMPORT_VARIABLEIMPORTER_H
#define STENCIL_FRONTEND_IMPORT_VARIABLEIMPORTER_H

#include "frontend/import/ImportParts.h"

namespace stencil::frontend {

class VariableImporter {
public:
  explicit VariableImporter(const ImportParts &parts)
      : ast(parts.ast), uses(parts.uses), facts(parts.facts),
        context(parts.context), ir(parts.ir), extents(parts.extents),
        tree(parts.tree), storage(parts.storage),
        expressions(parts.expressions), initialisers(parts.initialisers),
        host(parts.host), sites(parts.sites) {}

  Address lookUp(const clang::ValueDecl *declaration);
  Address self();
  /// A switch may skip the initialiser.
  void declare(const clang::VarDecl *variable, bool isSkipped = false);
  /// Gives a variable of `owner` its storage. `init` belongs to the current
  /// frame.
  void bind(Frame &owner, const clang::VarDecl *variable, const Expr *init);
  void checkDestructor(QualType type);

private:
  clang::ASTContext &ast;
  const Uses &uses;
  Facts &facts;
  ImportContext &context;
  KernelBuilder &ir;
  Extents &extents;
  ObjectTree &tree;
  ObjectStorage &storage;
  ExpressionImporter &expressions;
  InitialiserImporter &initialisers;
  HostView &host;
  HostSites &sites;
};

} // namespace stencil::frontend

#endif // STENCIL_FRONTEND_IMPORT_VARIABLEIMPORTER_H
