// Finds the values of the host's integers: from bindings, or from the
// initialisers of variables that nothing seems to change. The launch checks
// every value that is found here.
#ifndef STENCIL_FRONTEND_HOST_SIZEFINDER_H
#define STENCIL_FRONTEND_HOST_SIZEFINDER_H

#include "frontend/import/ImportParts.h"

namespace stencil::frontend {

class SizeFinder {
public:
  explicit SizeFinder(const ImportParts &parts)
      : ast(parts.ast), uses(parts.uses), facts(parts.facts),
        context(parts.context), ir(parts.ir), extents(parts.extents),
        tree(parts.tree), storage(parts.storage),
        expressions(parts.expressions), initialisers(parts.initialisers),
        host(parts.host) {}

  /// Notes in the facts which of the host's scalars the pragma binds.
  void resolveBindings();
  /// Nothing if it must be an argument.
  std::optional<int64_t> sizeOf(Object &scalar);

private:
  /// The object as its initialiser would have left it.
  Object *modelOf(Object &object);
  Object *modelOfVariable(const clang::VarDecl *variable);
  /// Imports code that ran before the region, only to see what it computes.
  void buildModel(function_ref<void()> body);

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

  bool isResolvingBindings = false;
  llvm::DenseMap<const clang::VarDecl *, Object *> variableModels;
};

} // namespace stencil::frontend

#endif // STENCIL_FRONTEND_HOST_SIZEFINDER_H
