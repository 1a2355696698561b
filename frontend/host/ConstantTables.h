// Variables whose values are known when translating, and so become part of the
// kernel.
#ifndef STENCIL_FRONTEND_HOST_CONSTANTTABLES_H
#define STENCIL_FRONTEND_HOST_CONSTANTTABLES_H

#include "frontend/import/ImportParts.h"

namespace stencil::frontend {

class ConstantTables {
public:
  explicit ConstantTables(const ImportParts &parts)
      : ast(parts.ast), uses(parts.uses), facts(parts.facts), ir(parts.ir),
        tree(parts.tree), host(parts.host) {}

  /// Nothing unless its value is known.
  std::optional<Address> constantVariable(const clang::VarDecl *variable);
  Address constantObject(const clang::ValueDecl *declaration,
                         const clang::APValue &value,
                         const clang::VarDecl *table = nullptr);
  void emitTable(Object &array);

private:
  void checkTable(const clang::VarDecl *table, const clang::APValue &value);

  clang::ASTContext &ast;
  const Uses &uses;
  Facts &facts;
  KernelBuilder &ir;
  ObjectTree &tree;
  HostView &host;
};

} // namespace stencil::frontend

#endif // STENCIL_FRONTEND_HOST_CONSTANTTABLES_H
