// The lengths and strides of arrays. That of a variable-length array is fixed
// where its type is declared.
#ifndef STENCIL_FRONTEND_IMPORT_EXTENTS_H
#define STENCIL_FRONTEND_IMPORT_EXTENTS_H

#include "frontend/import/ImportParts.h"

namespace stencil::frontend {

class Extents {
public:
  explicit Extents(const ImportParts &parts)
      : ast(parts.ast), uses(parts.uses), context(parts.context), ir(parts.ir),
        expressions(parts.expressions), host(parts.host) {}

  Value lengthOf(QualType array);
  /// The offset from one element of this type to the next.
  Value strideOf(QualType type);
  Value bytesOf(QualType type);
  /// Fixes the extents of a type that is being declared.
  void evaluate(QualType type);
  /// Has the launch check those of the host's variable.
  void checkAtLaunch(const clang::VarDecl *variable);
  /// Forgets the extents that are evaluated while its result lives.
  auto openScope() { return llvm::SaveAndRestore(known); }

private:
  clang::ASTContext &ast;
  const Uses &uses;
  ImportContext &context;
  KernelBuilder &ir;
  ExpressionImporter &expressions;
  HostView &host;

  llvm::DenseMap<const Expr *, Value> known;
  /// Those that may have changed before the region, and that the launch checks.
  llvm::DenseSet<const Expr *> checked;
};

} // namespace stencil::frontend

#endif // STENCIL_FRONTEND_IMPORT_EXTENTS_H
