// Inlines calls from the AST, unless the library knows them by name.
#ifndef STENCIL_FRONTEND_IMPORT_CALLIMPORTER_H
#define STENCIL_FRONTEND_IMPORT_CALLIMPORTER_H

#include "frontend/import/ImportParts.h"

namespace stencil::frontend {

constexpr unsigned kMaxInlineDepth = 64;

class CallImporter {
public:
  explicit CallImporter(const ImportParts &parts)
      : ast(parts.ast), context(parts.context), ir(parts.ir),
        extents(parts.extents), tree(parts.tree), storage(parts.storage),
        aggregates(parts.aggregates), expressions(parts.expressions),
        initialisers(parts.initialisers), statements(parts.statements),
        library(parts.library), files(parts.files), host(parts.host),
        choices(parts.choices), sites(parts.sites) {}

  Operand evaluate(const clang::CallExpr *call);
  Operand inlineCall(const clang::FunctionDecl *callee,
                     std::optional<Address> object,
                     ArrayRef<const Expr *> arguments,
                     const clang::CallExpr *call = nullptr);
  /// Inlines a function on objects. The first is a method's `this`.
  void callOn(const clang::FunctionDecl *function, ArrayRef<Address> operands);
  /// Calls the function of a variable's `cleanup` attribute.
  void cleanUp(const clang::VarDecl *variable);
  void importReturn(const Expr *value);
  Operand resultOf(Frame &callee);

private:
  Operand valueReturned(const Expr *value);
  Operand callKnown(const clang::CallExpr *call,
                    const clang::FunctionDecl *callee);
  const clang::CXXMethodDecl *devirtualise(const clang::CXXMethodDecl *method,
                                           Address &object);
  Operand callMethod(const clang::CallExpr *call,
                     const clang::CXXMethodDecl *method,
                     ArrayRef<const Expr *> arguments);
  void checkDepth(const clang::FunctionDecl *callee);
  [[noreturn]] void refuseCallOn(QualType type);
  Operand callFunction(const clang::CallExpr *call,
                       const clang::FunctionDecl *callee,
                       std::optional<Address> object,
                       ArrayRef<const Expr *> arguments);

  clang::ASTContext &ast;
  ImportContext &context;
  KernelBuilder &ir;
  Extents &extents;
  ObjectTree &tree;
  ObjectStorage &storage;
  Aggregates &aggregates;
  ExpressionImporter &expressions;
  InitialiserImporter &initialisers;
  StatementImporter &statements;
  StandardLibrary &library;
  OtherFiles &files;
  HostView &host;
  LaunchChoices &choices;
  HostSites &sites;
};

} // namespace stencil::frontend

#endif // STENCIL_FRONTEND_IMPORT_CALLIMPORTER_H
