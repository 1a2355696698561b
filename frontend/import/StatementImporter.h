// Blocks, branches and jumps. A jump sets a flag that guards what it would
// skip; where a branch always jumps, the rest goes into the other branch.
#ifndef STENCIL_FRONTEND_IMPORT_STATEMENTIMPORTER_H
#define STENCIL_FRONTEND_IMPORT_STATEMENTIMPORTER_H

#include "frontend/import/ImportContext.h"

namespace stencil::frontend {

class StatementImporter {
public:
  explicit StatementImporter(const ImportParts &parts)
      : ast(parts.ast), context(parts.context), ir(parts.ir),
        extents(parts.extents), variables(parts.variables),
        expressions(parts.expressions), calls(parts.calls), loops(parts.loops),
        openMp(parts.openMp), sites(parts.sites) {}

  /// These tell whether the code always ends in a jump.
  bool import(const Stmt *statement);
  bool importSequence(ArrayRef<const Stmt *> statements);
  /// Those of the region, or of an inlined call.
  void importBody(ArrayRef<const Stmt *> statements);
  /// GNU's `({ ... })`.
  Operand evaluate(const clang::StmtExpr *block);
  void importInScope(JumpScope scope, function_ref<void()> body);

private:
  bool importOnDevice(const Stmt *statement);
  bool importOnHost(ArrayRef<const Stmt *> &statements);
  bool importUntilJump(ArrayRef<const Stmt *> statements);
  const Stmt *passLabels(const Stmt *statement);
  void importDeclarations(const clang::DeclStmt *group);
  bool importIf(const clang::IfStmt *branch, ArrayRef<const Stmt *> rest);
  void jump(const Stmt *statement);
  void leave(const Stmt *statement);
  void importSwitch(const clang::SwitchStmt *choice);

  clang::ASTContext &ast;
  ImportContext &context;
  KernelBuilder &ir;
  Extents &extents;
  VariableImporter &variables;
  ExpressionImporter &expressions;
  CallImporter &calls;
  LoopImporter &loops;
  OpenMpImporter &openMp;
  HostSites &sites;
};

} // namespace stencil::frontend

#endif // STENCIL_FRONTEND_IMPORT_STATEMENTIMPORTER_H
