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
  /// Whether two variables may lead to the same memory. Null is `this`, here
  /// and below.
  bool mayShare(const clang::VarDecl *one, const clang::VarDecl *other);
  /// Whether the program keeps a pointer that sees its data as characters.
  bool isViewedAsBytes(const clang::VarDecl *variable) {
    return isAmong(variable, derived.viewed);
  }
  /// Whether the program keeps a pointer into the middle of its data.
  bool isSliced(const clang::VarDecl *variable) {
    return isAmong(variable, derived.sliced);
  }

  /// The variables from which such pointers are made.
  struct Derived {
    llvm::SmallPtrSet<const clang::Decl *, 4> viewed, sliced;
  };

private:
  class Collector;

  void collect(clang::ASTContext &file);
  /// Its member of `classes`, once its file has been read.
  const clang::Decl *nodeOf(const clang::VarDecl *variable);
  bool isAmong(const clang::VarDecl *variable,
               const llvm::SmallPtrSetImpl<const clang::Decl *> &sources);

  ImportContext &context;
  llvm::SmallPtrSet<const clang::ASTContext *, 2> collected;
  /// Variables that may lead to the same memory. Null stands for the outside,
  /// and a function for its result.
  llvm::EquivalenceClasses<const clang::Decl *> classes;
  Derived derived;
};

} // namespace stencil::frontend

#endif // STENCIL_FRONTEND_HOST_ESCAPES_H
