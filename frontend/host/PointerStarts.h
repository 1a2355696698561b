// Whether a file points a pointer at the start of an allocation, or inside one.
#ifndef STENCIL_FRONTEND_HOST_POINTERSTARTS_H
#define STENCIL_FRONTEND_HOST_POINTERSTARTS_H

#include "clang/AST/ASTContext.h"

namespace stencil::frontend {

class PointerStarts {
public:
  /// Of several values, the last of these that any has.
  enum class Place { AtStart, Unknown, Inside };

  /// For a variable, a field, or a function's result.
  Place placeOf(const clang::Decl *pointer);

private:
  class Collector;
  using Seen = llvm::SmallPtrSet<const clang::Decl *, 8>;

  Place placeOf(const clang::Decl *pointer, Seen &seen) const;
  Place placeOf(const clang::Expr *value, Seen &seen) const;

  llvm::SmallPtrSet<const clang::ASTContext *, 2> collected;
  /// What each is given, apart from null pointers. Null is an unknown value.
  llvm::DenseMap<const clang::Decl *, llvm::SmallVector<const clang::Expr *, 2>>
      values;
};

} // namespace stencil::frontend

#endif // STENCIL_FRONTEND_HOST_POINTERSTARTS_H
