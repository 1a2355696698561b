#include "frontend/import/StatementImporter.h"

#include "frontend/host/HostSites.h"
#include "frontend/import/Attributes.h"
#include "frontend/import/CallImporter.h"
#include "frontend/import/DirectiveChecks.h"
#include "frontend/import/ExpressionImporter.h"
#include "frontend/import/Extents.h"
#include "frontend/import/ImportContext.h"
#include "frontend/import/KernelBuilder.h"
#include "frontend/import/LoopImporter.h"
#include "frontend/import/OpenMpImporter.h"
#include "frontend/import/VariableImporter.h"

using namespace clang;

namespace stencil::frontend {

bool StatementImporter::import(const Stmt *statement) {
  statement = passLabels(statement);
  if (!statement || isa<NullStmt>(statement))
    return false;
  if (ArrayRef<const Stmt *> run = statement; sites.isHosts(statement))
    return importOnHost(run);
  At at(ir, statement);
  return sites.attempt(statement, [&] { return importOnDevice(statement); });
}

bool StatementImporter::importOnHost(ArrayRef<const Stmt *> &statements) {
  const Stmt *exit = sites.importRun(statements);
  if (exit)
    leave(exit);
  return exit;
}

bool StatementImporter::importOnDevice(const Stmt *statement) {
  if (const auto *block = dyn_cast<CompoundStmt>(statement))
    return importSequence(partsOf(block));
  if (const auto *branch = dyn_cast<IfStmt>(statement))
    return !openMp.importIfFirstThread(branch) && importIf(branch, {});
  if (isa<BreakStmt, ContinueStmt, ReturnStmt>(statement)) {
    jump(statement);
    return true;
  }

  if (const auto *expression = dyn_cast<Expr>(statement)) {
    expressions.discard(expression);
  } else if (const auto *group = dyn_cast<DeclStmt>(statement)) {
    if (!cleanedUpIn(group).empty())
      context.refuse(
          "a variable with a 'cleanup' attribute cannot be declared here",
          "declare it in a block of its own");
    importDeclarations(group);
  } else if (const auto *directive =
                 dyn_cast<OMPExecutableDirective>(statement)) {
    openMp.import(directive);
  } else if (const auto *openAcc = dyn_cast<OpenACCConstructStmt>(statement)) {
    context.refuseIf(
        findAmbiguity(openAcc, context.frame->function->getBody()));
    importSequence(partsOf(openAcc));
  } else if (isLoop(statement)) {
    loops.import(statement);
  } else if (const auto *choice = dyn_cast<SwitchStmt>(statement)) {
    importSwitch(choice);
  } else if (isa<GotoStmt, IndirectGotoStmt>(statement)) {
    context.refuse(
        "a jump by 'goto' is not supported in a region",
        "set a flag instead, and test it in the time loop or after the "
        "region");
  } else {
    context.needHost(describeKind(statement) + " is not supported in a region",
                     "move it out of the region");
  }
  return false;
}

bool StatementImporter::importSequence(ArrayRef<const Stmt *> statements) {
  HostSites::Mark start = sites.mark();
  bool jumps = importUntilJump(statements);
  sites.closeScope(start);
  return jumps;
}

bool StatementImporter::importUntilJump(ArrayRef<const Stmt *> statements) {
  HostSites::Gap gap;
  JumpScope *scope =
      context.frame->scopes.empty() ? nullptr : context.frame->scopes.back();
  while (!statements.empty()) {
    const Stmt *statement = passLabels(statements.front());
    HostSites::Mark start = sites.mark();
    if (sites.isHosts(statement)) {
      if (importOnHost(statements))
        return true;
      sites.bridge(gap, statement, start);
      continue;
    }
    statements.consume_front();
    // A jump only sets a flag, so every way out of the block passes its end.
    if (auto cleaned = cleanedUpIn(statement); !cleaned.empty()) {
      sites.attempt(statement, [&] {
        return importDeclarations(cast<DeclStmt>(statement)), false;
      });
      bool jumps = importSequence(statements);
      sites.attempt(statement, [&] {
        for (const VarDecl *variable : llvm::reverse(cleaned))
          calls.cleanUp(variable);
        return false;
      });
      return jumps;
    }
    const auto *branch = dyn_cast_or_null<IfStmt>(statement);
    if (branch && !branch->getInit() && !branch->getConditionVariable() &&
        (alwaysJumps(branch->getThen()) || alwaysJumps(branch->getElse())))
      return importIf(branch, statements);
    unsigned jumps = scope ? scope->jumps : 0;
    if (import(statement))
      return true;
    sites.bridge(gap, statement, start);
    if (scope && scope->jumps != jumps && !statements.empty()) {
      bool restJumps = false;
      ir.emitIf(ir.negate(ir.loadSlot(scope->skipFlag)),
                [&] { restJumps = importSequence(statements); });
      return restJumps;
    }
  }
  return false;
}

Operand StatementImporter::evaluate(const StmtExpr *block) {
  if (leavesLoop(block) || continuesLoop(block))
    context.refuse("a jump out of an expression is not supported in a region",
                   "move the statements into a function");
  SmallVector<const Stmt *> body = partsOf(block->getSubStmt());
  Operand result;
  if (block->getType()->isVoidType()) {
    importSequence(body);
    return result;
  }
  const auto *last = cast<Expr>(passLabels(body.pop_back_val()));
  // A struct would be read only after its cleanup.
  bool mayCleanUp = !block->getType()->isRecordType();
  SmallVector<const VarDecl *> cleaned;
  for (const Stmt *statement : body) {
    if (mayCleanUp && !cleanedUpIn(statement).empty())
      importDeclarations(cast<DeclStmt>(passLabels(statement)));
    else
      import(statement);
    llvm::append_range(cleaned, cleanedUpIn(statement));
  }
  result = expressions.valueOf(last);
  for (const VarDecl *variable : llvm::reverse(cleaned))
    calls.cleanUp(variable);
  return result;
}

void StatementImporter::importBody(ArrayRef<const Stmt *> statements) {
  importInScope({JumpScope::Kind::Function, ir.getBlock()},
                [&] { importSequence(statements); });
}

const Stmt *StatementImporter::passLabels(const Stmt *statement) {
  for (const Stmt *inner = withoutLabels(statement); statement != inner;
       statement = partsOf(statement).back())
    if (const auto *attributed = dyn_cast<AttributedStmt>(statement))
      context.refuseIf(unmodelledAttributeOf(attributed));
  return statement;
}

void StatementImporter::importDeclarations(const DeclStmt *group) {
  for (const Decl *declaration : group->decls()) {
    if (const auto *variable = dyn_cast<VarDecl>(declaration))
      variables.declare(variable);
    else if (const auto *alias = dyn_cast<TypedefNameDecl>(declaration))
      extents.evaluate(alias->getUnderlyingType());
    else if (!isa<TagDecl, FunctionDecl, StaticAssertDecl, BaseUsingDecl,
                  UsingDirectiveDecl, NamespaceAliasDecl, LabelDecl, EmptyDecl,
                  OMPDeclareReductionDecl, OMPAllocateDecl>(declaration))
      context.refuse("this kind of declaration is not supported in a region",
                     "move it out of the region");
    sites.noteDeclaration(declaration);
  }
}

/// Whether a value is computed from an element of an array.
static bool dependsOnData(Value value) {
  llvm::SetVector<mlir::Operation *> pending;
  auto visit = [&](Value operand) {
    if (mlir::Operation *definition = operand.getDefiningOp())
      pending.insert(definition);
  };
  visit(value);
  bool found = false;
  for (size_t i = 0; i < pending.size() && !found; ++i)
    pending[i]->walk([&](mlir::Operation *op) {
      auto load = dyn_cast<memref::LoadOp>(op);
      found |= load && !load.getIndices().empty();
      llvm::for_each(op->getOperands(), visit);
    });
  return found;
}

bool StatementImporter::importIf(const IfStmt *branch,
                                 ArrayRef<const Stmt *> rest) {
  At at(ir, branch);
  bool jumps = true;
  auto importBranch = [&](const Stmt *taken) {
    SmallVector<const Stmt *> sequence = {taken};
    llvm::append_range(sequence, rest);
    jumps &= importSequence(sequence);
  };
  if (isa<NullStmt>(branch->getThen()) && !branch->getInit() &&
      sites.importAssertion(branch->getCond(), branch->getElse()))
    return importSequence(rest);
  import(branch->getInit());
  import(branch->getConditionVariableDeclStmt());
  std::optional<const Stmt *> decided = branch->getNondiscardedCase(ast);
  if (branch->isConsteval())
    decided =
        branch->isNegatedConsteval() ? branch->getThen() : branch->getElse();
  if (decided) {
    importBranch(*decided);
    return jumps;
  }

  Value test = sites.condition(branch->getCond());
  llvm::SaveAndRestore onData(
      context.underDataCondition,
      context.underDataCondition ||
          (context.enclosingLoops.size() > 1 && dependsOnData(test)));
  auto then = [&] { importBranch(branch->getThen()); };
  if (!branch->getElse() && rest.empty() && !constantOf(test)) {
    ir.emitIf(test, then);
    return false;
  }
  ir.emitIf(test, then, [&] { importBranch(branch->getElse()); });
  return jumps;
}

void StatementImporter::importInScope(JumpScope scope,
                                      function_ref<void()> body) {
  llvm::SaveAndRestore enclosing(context.frame->scopes);
  context.frame->scopes.push_back(&scope);
  body();
}

/// What a `return` gives. Compilers make no copy of a local that they can build
/// in the caller's place, which shows if the class copies in its own way.
static const Expr *returnedBy(const ReturnStmt *exit, const ASTContext &ast) {
  const auto *copy = dyn_cast<CXXConstructExpr>(bare(exit->getRetValue()));
  const VarDecl *local = exit->getNRVOCandidate();
  return copy && copy->getConstructor()->isUserProvided() && local &&
                 local->isNRVOVariable() && ast.getLangOpts().ElideConstructors
             ? copy->getArg(0)
             : exit->getRetValue();
}

void StatementImporter::jump(const Stmt *statement) {
  const auto *exit = dyn_cast<ReturnStmt>(statement);
  if (exit && !context.frame->caller &&
      context.region.kind != SourceRegion::Kind::Function)
    context.needHost("this jump leaves the region",
                     "set a flag and 'break' instead, or mark the whole "
                     "function with [[stencil::kernel]]");
  if (exit && exit->getRetValue())
    calls.importReturn(returnedBy(exit, ast));
  leave(statement);
}

void StatementImporter::leave(const Stmt *statement) {
  using Kind = JumpScope::Kind;
  const auto *exit = dyn_cast<ReturnStmt>(statement);
  auto target = llvm::find_if(
      llvm::reverse(context.frame->scopes), [&](JumpScope *scope) {
        if (exit)
          return scope->kind == Kind::Function;
        return scope->kind == Kind::Loop ||
               (scope->kind == Kind::Switch && isa<BreakStmt>(statement));
      });
  if (target == context.frame->scopes.rend())
    context.refuse("this jump leaves the region",
                   "set a flag instead, and test it after the region");
  if (const auto *named = dyn_cast<LoopControlStmt>(statement);
      named && named->hasLabelTarget())
    context.refuse("a jump to a named loop is not supported in a region",
                   "set a flag instead, and test it in the outer loop");

  for (JumpScope *scope :
       llvm::make_range(context.frame->scopes.rbegin(), std::next(target))) {
    ++scope->jumps;
    if (!scope->skipFlag)
      scope->skipFlag = ir.makeFlag(scope->home);
    ir.storeSlot(ir.boolean(true), scope->skipFlag);
    if (scope->kind == Kind::Loop && !isa<ContinueStmt>(statement))
      ir.storeSlot(ir.boolean(true), scope->leftFlag);
  }
}

} // namespace stencil::frontend
