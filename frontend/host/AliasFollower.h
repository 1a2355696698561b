// Follows references, closures and pointers that were set up before the region
// to what they stand for, so that one object under two names stays one object.
#ifndef STENCIL_FRONTEND_HOST_ALIASFOLLOWER_H
#define STENCIL_FRONTEND_HOST_ALIASFOLLOWER_H

#include "frontend/import/ImportParts.h"

namespace stencil::frontend {

class AliasFollower {
public:
  explicit AliasFollower(const ImportParts &parts)
      : ast(parts.ast), uses(parts.uses), facts(parts.facts),
        context(parts.context), tree(parts.tree), storage(parts.storage),
        variables(parts.variables), expressions(parts.expressions),
        host(parts.host), library(parts.library) {}

  std::optional<Address> followReference(const clang::VarDecl *reference);
  std::optional<Address> followBinding(const clang::BindingDecl *part);
  std::optional<Address> followCapture(Object &closure,
                                       const clang::FieldDecl *field);
  std::optional<Address> followPointer(Object &pointer);
  /// Retries if one of these arrays is another under a second name.
  void mergeAliases(ArrayRef<Object *> arrays, bool anyOffset);
  /// Retries if pointers that trade places start at different offsets.
  void alignSwappedArrays();

private:
  clang::ASTContext &ast;
  const Uses &uses;
  Facts &facts;
  ImportContext &context;
  ObjectTree &tree;
  ObjectStorage &storage;
  VariableImporter &variables;
  ExpressionImporter &expressions;
  HostView &host;
  StandardLibrary &library;
};

} // namespace stencil::frontend

#endif // STENCIL_FRONTEND_HOST_ALIASFOLLOWER_H
