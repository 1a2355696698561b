// One place in the kernel at which the host runs some of the program's code.
#ifndef STENCIL_FRONTEND_HOST_HOSTSITE_H
#define STENCIL_FRONTEND_HOST_HOSTSITE_H

#include "frontend/host/HostEffects.h"

#include <memory>

namespace stencil::frontend {

struct HostSite;
struct SteeredCall;

/// A variable of the device's that the host's text names.
struct NamedLocal {
  const clang::ValueDecl *declaration;
  /// For a reference, a pointer to what it means.
  Object *object;
  bool isReference;
};

/// What the host passes on its way from the region's start to a site. Just one
/// member is set.
struct PathStep {
  /// A type or a constant that is declared on the way.
  const clang::Decl *declaration = nullptr;
  /// A site that declared something of the host's, which is still alive.
  const HostSite *opener = nullptr;
  const SteeredCall *call = nullptr;

  bool operator==(const PathStep &) const = default;
};

/// A call that the host makes only to get into the callee's scope.
struct SteeredCall {
  unsigned id;
  const clang::CallExpr *expression;
  const clang::FunctionDecl *definition;
  SmallVector<const Expr *> arguments;
  /// A pointer to the object, if the call names one.
  Object *self = nullptr;
  /// The arguments that the host evaluates; it makes up the others.
  llvm::SmallPtrSet<const Expr *, 2> evaluated;
  /// Those that it copies for their types alone, and what they mention.
  SmallVector<const Expr *> closures;
  SmallVector<NamedLocal> names;
  /// Where it evaluates them, unless they are constant.
  const HostSite *site = nullptr;
};

struct HostSite {
  enum class Kind {
    Statements,
    /// An expression whose value goes to `result`.
    Value,
    /// The arguments of `call`.
    Arguments,
    /// The end of the lives of what the innermost opener declared.
    ScopeEnd
  };

  Kind kind;
  unsigned id;
  const clang::FunctionDecl *function;
  SmallVector<const Stmt *> code;
  std::vector<PathStep> path;
  HostNeed reason;
  clang::SourceLocation location;

  SmallVector<NamedLocal> names;
  /// The numbers that it declares, and that the device goes on to use.
  SmallVector<NamedLocal> declared;
  /// Parts of its text that the device computes.
  SmallVector<std::pair<const Expr *, Object *>> supplied;
  Object *result = nullptr;
  const SteeredCall *call = nullptr;
  bool isOpener = false;
  /// Whether it stands in the brackets of a loop or a branch.
  bool isInHeader = false;
  /// The pragma that asked for it, if any.
  const clang::IfStmt *pragma = nullptr;

  HostEffects effects;
  /// Variables that it sets before it reads them.
  llvm::SmallPtrSet<const Object *, 4> overwritten;
  /// The counters of unrolled loops, as they are here.
  SmallVector<std::pair<const Object *, Operand>> pinned;
  /// Stands for it in the IR until the import ends.
  mlir::Operation *marker = nullptr;

  /// Stays the same from one attempt to the next.
  std::pair<const Stmt *, int> key() const {
    return {code.front(), static_cast<int>(kind)};
  }
  /// Whether it is already clear that the device must wait for it.
  bool surelyStops() const;
};

} // namespace stencil::frontend

#endif // STENCIL_FRONTEND_HOST_HOSTSITE_H
