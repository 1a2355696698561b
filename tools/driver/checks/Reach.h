// The parts of a program that a kernel was made from.
#ifndef STENCIL_TOOLS_DRIVER_CHECKS_REACH_H
#define STENCIL_TOOLS_DRIVER_CHECKS_REACH_H

#include "frontend/Frontend.h"

#include "llvm/ADT/SetVector.h"
#include "llvm/ADT/StringSet.h"

namespace stencil {

/// A region, what it calls, and the declarations of all that these name, but
/// nothing in a system header. It may hold more than the kernel needed.
struct Reach {
  /// Each lies in one file, outside any macro.
  std::vector<clang::SourceRange> ranges;
  /// Each before its parts.
  std::vector<const clang::Stmt *> statements;
  /// The types whose size, or whose members' offsets, the kernel may hold.
  llvm::SetVector<clang::QualType> layouts;

  /// Names whose meaning the kernel holds, and that code elsewhere could
  /// change: by an overload or a specialisation, by a store, or by pointing it
  /// elsewhere.
  llvm::StringSet<> overloadable, heldScalars, heldAggregates;

  static Reach of(clang::ASTContext &ast, const SourceRegion &region,
                  const Instance &instance, const Captures &captures);

  /// Whether a place in a file lies in one of the ranges.
  bool covers(clang::SourceLocation place) const;
};

/// Whether a place lies in a range of one file.
inline bool isWithin(clang::SourceLocation place, clang::SourceRange range) {
  return range.getBegin() <= place && place <= range.getEnd();
}

/// What an assignment, increment or decrement changes; null for anything else.
const clang::Expr *targetOf(const clang::Stmt *statement);

/// Visits a statement and all its parts, each before its own parts.
void forEachPart(const clang::Stmt *root,
                 llvm::function_ref<void(const clang::Stmt *)> visit);

} // namespace stencil

#endif // STENCIL_TOOLS_DRIVER_CHECKS_REACH_H
