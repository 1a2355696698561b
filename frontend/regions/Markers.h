// How the pragmas and the attribute show in the AST.
//
// Clang itself parses the clauses, so macros, constants and template
// parameters work in them:
//
//   #pragma stencil name(heat) bind(nx = 8)
//     if (0) { (void)"stencil"; (void)"heat"; (void)(nx); (void)(8); } else
//   #pragma stencil host reads(u)
//     if (0) { (void)"stencil host"; (void)"reads"; (void)(u); } else
//   #pragma scop       (void)"stencil scop";
//   #pragma endscop    (void)"stencil endscop";
//
// An attribute on the loop would not parse in front of `#pragma omp`.
#ifndef STENCIL_FRONTEND_REGIONS_MARKERS_H
#define STENCIL_FRONTEND_REGIONS_MARKERS_H

#include "clang/AST/Attr.h"
#include "clang/AST/Stmt.h"

#include <optional>

namespace stencil::frontend {

struct StencilPragma {
  const clang::IfStmt *marker;
  llvm::StringRef name;
  /// Both sides of each binding.
  llvm::SmallVector<std::pair<const clang::Expr *, const clang::Expr *>> binds;
};

struct HostPragma {
  const clang::IfStmt *marker;
  bool hasLists = false;
  llvm::SmallVector<const clang::Expr *> reads{}, writes{};
};

std::optional<HostPragma> asHostPragma(const clang::Stmt *statement);
std::optional<StencilPragma> asStencilPragma(const clang::Stmt *statement);
bool isScopPragma(const clang::Stmt *statement);
bool isEndScopPragma(const clang::Stmt *statement);
bool isKernelAttribute(const clang::Attr *attribute);

} // namespace stencil::frontend

#endif // STENCIL_FRONTEND_REGIONS_MARKERS_H
