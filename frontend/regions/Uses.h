// What the code around a region does with its variables.
#ifndef STENCIL_FRONTEND_REGIONS_USES_H
#define STENCIL_FRONTEND_REGIONS_USES_H

#include "frontend/Frontend.h"

namespace stencil::frontend {

/// Every answer errs towards "it may be changed" and "it may be read".
class Uses {
public:
  enum class Kind {
    Read,
    /// Its address is taken, as const.
    Borrow,
    /// It gets the value of another like it, as by std::swap.
    Swap,
    Write,
    /// A vector whose length may change.
    Resize,
    /// Its address is taken, so anything may happen to it at any time.
    Escape
  };

  struct Use {
    Kind kind;
    clang::SourceLocation location;
    /// Whether only a member or an element is used.
    bool isPartial;
    bool inLambda;
    bool inConstructor;
  };

  Uses(clang::ASTContext &ast, const SourceRegion &region,
       const Instance &instance);

  /// Takes in another of the program's files, once.
  void collect(clang::ASTContext &unit);

  /// Whether a variable keeps its first value for ever.
  bool isNeverModified(const clang::VarDecl *variable) const;
  /// The same, if `const` is never cast away. The launch must check that.
  bool seemsUnmodified(const clang::VarDecl *variable) const;
  /// Whether a variable that is not const is reached as if it were.
  bool isLent(const clang::VarDecl *variable) const;
  /// Whether this file's own text may change it.
  bool isSeenModified(const clang::VarDecl *variable) const;
  bool mayModify(const clang::Stmt *code, const clang::VarDecl *variable) const;
  /// Whether it holds its first value whenever the region starts.
  bool isUnchangedAtEntry(const clang::VarDecl *variable) const;
  /// Whether a field, or the length of a vector, may change after construction.
  bool isReplaced(const clang::ValueDecl *declaration) const;
  /// Whether any object may start with a value other than the field's default.
  bool overridesDefault(const clang::FieldDecl *field) const {
    return overridden.contains(field);
  }

  /// Whether the region subscripts this pointer by something not constant.
  bool isIndexed(const clang::VarDecl *pointer) const {
    return indexed.contains(pointer);
  }

  /// Whether it is a local that nothing reaches but by its name.
  bool isPrivate(const clang::VarDecl *variable) const;
  /// The same, for a local of any function.
  bool isOnlyNamed(const clang::VarDecl *variable) const;
  /// Whether it is a static array that no code but the region's can name.
  bool isNamedOnlyInRegion(const clang::VarDecl *variable) const;
  bool isLiveAfter(const clang::VarDecl *variable) const;
  /// Whether the region may need the value that it finds.
  bool isLiveAtEntry(const clang::VarDecl *variable) const;

  /// Whether an lvalue written before the region means the same at its start.
  bool isStablePlace(const clang::Expr *place) const;
  /// Whether an integer computed before the region is the same at its start.
  bool isStableInteger(const clang::Expr *value) const;

  /// Whether its name, written where the region starts, means this variable.
  bool isVisible(const clang::VarDecl *variable) const;
  bool isInRegion(clang::SourceLocation location) const;

private:
  class Collector;
  llvm::ArrayRef<Use> usesOf(const clang::ValueDecl *declaration) const;
  bool isBeforeRegion(clang::SourceLocation location) const;
  bool isOwnLocal(const clang::VarDecl *variable) const;
  /// Whether the region can run twice in one lifetime of the variable.
  bool repeatsFor(const clang::VarDecl *variable) const;

  const clang::ASTContext &ast;
  const clang::SourceManager &sources;
  const SourceRegion &region;
  const Instance &instance;
  /// The statements that enclose the region, outermost first, and its first.
  llvm::SmallVector<const clang::Stmt *> path;
  /// Whether a goto or an exception may take a path that the syntax hides.
  bool hasHiddenJumps = false;
  bool castsAwayConst = false;
  llvm::DenseSet<const clang::ASTContext *> collected;
  llvm::DenseSet<const clang::Expr *> readOnly;
  llvm::DenseMap<const clang::Decl *, llvm::SmallVector<Use, 2>> uses;
  llvm::DenseSet<const clang::FieldDecl *> overridden;
  llvm::DenseSet<const clang::Decl *> indexed;
};

} // namespace stencil::frontend

#endif // STENCIL_FRONTEND_REGIONS_USES_H
