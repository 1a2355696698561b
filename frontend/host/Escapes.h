// Which of the host's variables code without source can get at: by their
// symbols, through addresses that it has been given, or by calling back.
#ifndef STENCIL_FRONTEND_HOST_ESCAPES_H
#define STENCIL_FRONTEND_HOST_ESCAPES_H

#include "frontend/import/ImportParts.h"

#include "llvm/ADT/EquivalenceClasses.h"

namespace stencil::frontend {

class Escapes {
public:
  explicit Escapes(const ImportParts &parts) : context(parts.context) {}

  /// Also true if pointers may lead to `object` from one of `untraced`, where
  /// null stands for `this`.
  bool covers(const Object &object, ArrayRef<const clang::VarDecl *> untraced);

private:
  class Collector;

  ImportContext &context;
  llvm::SmallPtrSet<const clang::ASTContext *, 2> collected;
  /// Variables that may lead to the same memory. Null stands for the outside,
  /// and a function for its result.
  llvm::EquivalenceClasses<const clang::Decl *> classes;
};

} // namespace stencil::frontend

#endif // STENCIL_FRONTEND_HOST_ESCAPES_H
