// Finds the effects of a host statement, and of all that it calls.
//
// The importer evaluates each part that has no side effect, into a block that
// is thrown away. That tells which objects and elements are meant. Where a
// pointer goes out of sight, all that it leads to counts as touched there, so
// its later uses need no account.
#ifndef STENCIL_FRONTEND_HOST_EFFECTFINDER_H
#define STENCIL_FRONTEND_HOST_EFFECTFINDER_H

#include "frontend/host/HostEffects.h"
#include "frontend/host/SliceBuilder.h"
#include "frontend/import/ImportContext.h"

namespace stencil::frontend {

class EffectFinder {
public:
  /// The builder must be inside `scratch`. The device computes `supplied`.
  EffectFinder(const ImportParts &parts, mlir::Operation *scratch,
               ArrayRef<const Expr *> supplied);

  void statement(const Stmt *code);
  void value(const Expr *expression) { walk(expression); }
  /// The value goes where it cannot be followed.
  void escape(const Expr *expression);
  /// A variable that outlives the statement that declares it.
  void declaration(const clang::VarDecl *variable);
  void parameter(const clang::VarDecl *variable, const Expr *argument);
  void endOfLife(const clang::VarDecl *variable);
  /// Replaces the arrays found so far by those that the user lists.
  void listArrays(ArrayRef<const Expr *> reads, ArrayRef<const Expr *> writes);
  HostEffects finish();

private:
  using Level = std::optional<HostAccess>;

  // Objects and elements.
  /// Whether the importer may be asked for its value.
  bool isPure(const Expr *expression) const;
  std::optional<Operand> attempt(const Expr *expression);
  Value attemptIndex(const Expr *expression);
  void touch(const Address &place, HostAccess access, Value bytes);
  void touch(Object &object, HostAccess access, bool isDeep);
  void reach(const Address &pointer, HostAccess access);
  void use(const Expr *place, HostAccess access);
  void keepOnHost(const Expr *place);

  // Expressions.
  /// With a level, what the expression is or points at is touched.
  void walk(const Expr *expression, Level level = {});
  void walkParts(const Expr *expression, Level level);
  void walkName(const clang::ValueDecl *declaration);
  void walkAssignment(const Expr *left, const Expr *right, bool isCompound);
  void walkLambda(const clang::LambdaExpr *lambda);
  void walkClosure(const clang::CXXRecordDecl *closure);

  // Statements.
  void block(ArrayRef<const Stmt *> statements);
  void loop(const clang::ForStmt *loop);
  void bind(Frame &owner, const clang::VarDecl *variable, const Expr *init);
  Address makeNumber(const clang::VarDecl *variable, Value value);

  // Calls.
  void walkCall(const clang::CallExpr *call, Level level);
  void call(const clang::FunctionDecl *callee, const Expr *object,
            ArrayRef<const Expr *> arguments, Level level = {});
  void callOwn(const clang::FunctionDecl *definition, const Expr *object,
               ArrayRef<const Expr *> arguments);
  void callLibrary(const clang::FunctionDecl *callee, const Expr *object,
                   ArrayRef<const Expr *> arguments, Level level);
  void callMessage(const clang::FunctionDecl *callee,
                   ArrayRef<const Expr *> arguments);
  void callUnknown(const Expr *object, ArrayRef<const Expr *> arguments);
  void destroy(QualType type);

  clang::ASTContext &ast;
  const Uses &uses;
  Facts &facts;
  ImportContext &context;
  KernelBuilder &ir;
  Extents &extents;
  ObjectTree &tree;
  ObjectStorage &storage;
  VariableImporter &variables;
  ExpressionImporter &expressions;
  HostSites &sites;
  const ImportParts &parts;

  ArrayRef<const Expr *> supplied;
  HostEffects effects;
  SliceBuilder slices;
  Probe probe;
  llvm::SaveAndRestore<Probe *> probing;
  llvm::SaveAndRestore<std::vector<Object *>> ownReads, ownWrites;
  llvm::SaveAndRestore<llvm::DenseMap<const clang::Decl *, Address>> ownNames;

  llvm::SmallPtrSet<const clang::FunctionDecl *, 8> active;
  llvm::DenseSet<std::pair<const Object *, HostAccess>> followed;
  /// Variables of the code itself that hold a clock's reading.
  llvm::DenseSet<const clang::Decl *> timed;
  /// These count the clocks, and the unknown functions, that have been met.
  unsigned clocks = 0, unknowns = 0;
  unsigned loopDepth = 0;
  bool isComputing = false;
  /// Under `#pragma stencil host`, loops may compute elements.
  bool isMarked = false;
};

} // namespace stencil::frontend

#endif // STENCIL_FRONTEND_HOST_EFFECTFINDER_H
