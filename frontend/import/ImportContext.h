// What one attempt at an import is given, where in the source it has got to,
// and how it gives up.
#ifndef STENCIL_FRONTEND_IMPORT_IMPORTCONTEXT_H
#define STENCIL_FRONTEND_IMPORT_IMPORTCONTEXT_H

#include "frontend/Refusal.h"
#include "frontend/import/ImportParts.h"

namespace stencil::frontend {

/// A Refusal or a Retry is thrown, and caught in importKernel. None is ever
/// thrown through a frame of Clang or MLIR, which are built without exceptions.
struct Retry {};

/// The body of a loop, a switch or a function, which a jump may cut short.
struct JumpScope {
  enum class Kind { Loop, Switch, Function };
  Kind kind;
  mlir::Block *home;
  /// For a loop that can be left, the flag that says that it has been.
  Value leftFlag;
  /// The flag that skips the rest of the body.
  Value skipFlag;
  unsigned jumps = 0;
};

/// The region's function, or one inlined call.
struct Frame {
  const clang::FunctionDecl *function;
  Frame *caller = nullptr;
  clang::SourceLocation callSite;
  /// The call site, with those of its callers.
  mlir::LocationAttr callLocation;
  std::optional<Address> self;
  /// The aggregate whose default member initialiser is being imported.
  std::optional<Address> initialising;
  /// Where a default argument or initialiser that is being imported is used.
  const Expr *defaultUse = nullptr;
  llvm::DenseMap<const clang::Decl *, Address> variables{};
  llvm::SmallVector<JumpScope *> scopes;
  /// What a return that ends the function's own block gave.
  std::optional<Operand> returned;
  /// Where any other return leaves its value.
  Object *result = nullptr;
  Moment start;
  /// Whether the host can get into this call's scope.
  bool isSteered = false;
  /// Whether an operand of a host statement is being imported.
  bool isSupplying = false;
  /// Whether a lambda names the variables round it, and not its captures.
  bool sharesVariables = false;
};

/// Code that the host runs is being evaluated, only to see what it touches.
struct Probe {
  /// Where that code stands.
  const Frame *frame;
  /// Objects before this one must not be written.
  size_t firstId;
  std::function<void(const Address &, QualType)> onLoad;
  /// Its variables whose values cannot be followed.
  llvm::DenseSet<const clang::Decl *> hidden{};
  bool isRecursive = false;
};

struct ActiveLoop {
  const Stmt *statement;
  /// Set if the loop could be unrolled.
  Object *counter = nullptr;
  /// Set if it could be once its end, which is not a constant, is bound.
  Object *listCounter = nullptr;
  Value end;
};

class ImportContext {
public:
  ImportContext(const ImportParts &parts, const SourceRegion &region,
                const Instance &instance, const FrontendOptions &options)
      : region(region), instance(instance), options(options),
        point(region.location), regionFrame{instance.function}, ast(parts.ast) {
  }

  [[noreturn]] void refuse(const Twine &message, const Twine &remedy);
  /// Refuses, unless the host can run a statement round this place.
  [[noreturn]] void needHost(const Twine &message, const Twine &remedy);
  HostNeed describeNeed(const Twine &message, const Twine &remedy);
  [[noreturn]] void refuseType(QualType type);
  void refuseIf(const std::optional<Refusal> &found);
  void refuseIf(const clang::Attr *unmodelled);
  /// Starts a new attempt; the caller has added to the facts.
  [[noreturn]] void retry();
  /// While modelling, skips what cannot be imported.
  void tolerate(function_ref<void()> body);
  std::string quote(QualType type) const;
  /// Warns, once, that the kernel leaves out something other than a value.
  void noteOmission(StringRef message);
  void noteRemark(clang::SourceLocation location, std::string message);
  /// Prints the remarks and the warnings that the two functions above saved.
  void reportOmissions() const;
  /// If `use` is a default argument or initialiser, and is not inside another,
  /// `__builtin_LINE` gives its line until the returned guard is destroyed.
  llvm::SaveAndRestore<const Expr *> enterDefault(const Expr *use);

  const SourceRegion &region;
  const Instance &instance;
  const FrontendOptions &options;

  /// What a refusal points at. `At` moves these.
  clang::SourceLocation point;
  clang::SourceRange range;
  Frame regionFrame;
  Frame *frame = &regionFrame;
  SmallVector<ActiveLoop> enclosingLoops;
  /// Whether a branch on an array's data encloses the code, inside a loop.
  bool underDataCondition = false;
  /// Whether the code runs before the region's first statement.
  bool isInPrologue = false;
  /// Whether it ran before the launch, and is imported only for its sizes.
  bool isModelling = false;
  /// Whether this attempt has built on something that proved wrong.
  bool isStale = false;
  Probe *probe = nullptr;

private:
  clang::ASTContext &ast;

  llvm::MapVector<StringRef, clang::SourceLocation> omissions;
  std::set<std::pair<clang::SourceLocation, std::string>> remarks;
};

} // namespace stencil::frontend

#endif // STENCIL_FRONTEND_IMPORT_IMPORTCONTEXT_H
