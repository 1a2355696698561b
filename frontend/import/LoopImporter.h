// Loops of every kind. One that can be counted becomes an scf.for, and any
// other an scf.while.
#ifndef STENCIL_FRONTEND_IMPORT_LOOPIMPORTER_H
#define STENCIL_FRONTEND_IMPORT_LOOPIMPORTER_H

#include "frontend/import/ImportParts.h"
#include "frontend/import/LoopSyntax.h"

namespace stencil::frontend {

class LoopImporter {
public:
  explicit LoopImporter(const ImportParts &parts)
      : ast(parts.ast), facts(parts.facts), context(parts.context),
        ir(parts.ir), tree(parts.tree), storage(parts.storage),
        aggregates(parts.aggregates), variables(parts.variables),
        expressions(parts.expressions), statements(parts.statements),
        library(parts.library), parts(parts) {}

  void import(const Stmt *statement);
  /// The flag that a jump out of the loop sets; null if there is none.
  Value makeLeftFlag(const Stmt *body);
  void unlessLeft(Value leftFlag, function_ref<void()> body);
  void importBody(const SourceLoop &loop, Value leftFlag);
  /// Starts again with this loop as an scf.while.
  [[noreturn]] void retryUncounted(const SourceLoop &loop);

private:
  void importOnce(const Stmt *statement);
  void importWhile(const SourceLoop &loop);
  bool importCountingIterator(const SourceLoop &loop);
  void importRangeLoop(const clang::CXXForRangeStmt *loop);
  bool importCounted(const SourceLoop &loop);

  clang::ASTContext &ast;
  Facts &facts;
  ImportContext &context;
  KernelBuilder &ir;
  ObjectTree &tree;
  ObjectStorage &storage;
  Aggregates &aggregates;
  VariableImporter &variables;
  ExpressionImporter &expressions;
  StatementImporter &statements;
  StandardLibrary &library;
  /// For CountedLoop.
  const ImportParts &parts;
};

} // namespace stencil::frontend

#endif // STENCIL_FRONTEND_IMPORT_LOOPIMPORTER_H
