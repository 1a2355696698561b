// Blocks, branches and jumps. A jump sets a flag that guards what it would
// skip; where a branch always jumps, the rest goes into the other branch.
#include "frontend/Importer.h"

#include "frontend/Attributes.h"
#include "frontend/Directives.h"

using namespace clang;

namespace stencil::frontend {

const Stmt *Importer::passLabels(const Stmt *statement) {
  for (; statement != withoutLabels(statement);
       statement = partsOf(statement).back())
    if (const auto *attributed = dyn_cast<AttributedStmt>(statement))
      refuseIf(unmodelledAttributeOf(attributed));
  return statement;
}

bool Importer::importStatement(const Stmt *statement) {
  statement = passLabels(statement);
  if (!statement || isa<NullStmt>(statement))
    return false;
  At at(*this, statement);
  if (const auto *block = dyn_cast<CompoundStmt>(statement))
    return importSequence(partsOf(block));
  if (const auto *branch = dyn_cast<IfStmt>(statement))
    return importIf(branch, {});
  if (isa<BreakStmt, ContinueStmt, ReturnStmt>(statement)) {
    jump(statement);
    return true;
  }

  if (const auto *expression = dyn_cast<Expr>(statement)) {
    discard(expression);
  } else if (const auto *group = dyn_cast<DeclStmt>(statement)) {
    if (!cleanedUpIn(group).empty())
      refuse("a variable with a 'cleanup' attribute cannot be declared here",
             "declare it in a block of its own");
    importDeclarations(group);
  } else if (const auto *openMp = dyn_cast<OMPExecutableDirective>(statement)) {
    importOpenMp(openMp);
  } else if (const auto *openAcc = dyn_cast<OpenACCConstructStmt>(statement)) {
    refuseIf(findAmbiguity(openAcc, frame->function->getBody()));
    importSequence(partsOf(openAcc));
  } else if (isLoop(statement)) {
    importLoop(statement);
  } else if (const auto *choice = dyn_cast<SwitchStmt>(statement)) {
    importSwitch(choice);
  } else if (isa<GotoStmt, IndirectGotoStmt>(statement)) {
    refuse("a jump by 'goto' is not supported in a region",
           "set a flag instead, and test it in the time loop or after the "
           "region");
  } else {
    refuse("this kind of statement is not supported in a region",
           "move it out of the region");
  }
  return false;
}

void Importer::importDeclarations(const DeclStmt *group) {
  for (const Decl *declaration : group->decls())
    if (const auto *variable = dyn_cast<VarDecl>(declaration))
      declare(variable);
    else if (const auto *alias = dyn_cast<TypedefNameDecl>(declaration))
      evaluateExtents(alias->getUnderlyingType());
    else if (!isa<TagDecl, FunctionDecl, StaticAssertDecl, BaseUsingDecl,
                  UsingDirectiveDecl, NamespaceAliasDecl, LabelDecl, EmptyDecl,
                  OMPDeclareReductionDecl, OMPAllocateDecl>(declaration))
      refuse("this kind of declaration is not supported in a region",
             "move it out of the region");
}

void Importer::cleanUp(const VarDecl *variable) {
  const auto *attribute = variable->getAttr<CleanupAttr>();
  SourceLocation location = attribute->getLocation();
  At at(*this, location, SourceRange());
  QualType type = variable->getType();
  Expr *name = DeclRefExpr::Create(ast, {}, {}, const_cast<VarDecl *>(variable),
                                   false, location, type, VK_LValue);
  const Expr *address =
      UnaryOperator::Create(ast, name, UO_AddrOf, ast.getPointerType(type),
                            VK_PRValue, OK_Ordinary, location, false, {});
  inlineCall(attribute->getFunctionDecl(), std::nullopt, address);
}

bool Importer::importSequence(ArrayRef<const Stmt *> statements) {
  JumpScope *scope = frame->scopes.empty() ? nullptr : frame->scopes.back();
  while (!statements.empty()) {
    const Stmt *statement = passLabels(statements.consume_front());
    // A jump only sets a flag, so every way out of the block passes its end.
    if (auto cleaned = cleanedUpIn(statement); !cleaned.empty()) {
      importDeclarations(cast<DeclStmt>(statement));
      bool jumps = importSequence(statements);
      for (const VarDecl *variable : llvm::reverse(cleaned))
        cleanUp(variable);
      return jumps;
    }
    const auto *branch = dyn_cast_or_null<IfStmt>(statement);
    if (branch &&
        (alwaysJumps(branch->getThen()) || alwaysJumps(branch->getElse())))
      return importIf(branch, statements);
    unsigned jumps = scope ? scope->jumps : 0;
    if (importStatement(statement))
      return true;
    if (scope && scope->jumps != jumps && !statements.empty()) {
      bool restJumps = false;
      emitIf(negate(loadSlot(scope->skipFlag)),
             [&] { restJumps = importSequence(statements); });
      return restJumps;
    }
  }
  return false;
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

bool Importer::importIf(const IfStmt *branch, ArrayRef<const Stmt *> rest) {
  At at(*this, branch);
  bool jumps = true;
  auto importBranch = [&](const Stmt *taken) {
    SmallVector<const Stmt *> sequence = {taken};
    llvm::append_range(sequence, rest);
    jumps &= importSequence(sequence);
  };
  if (isa<NullStmt>(branch->getThen()) && !branch->getInit() &&
      dropAssertion(branch->getCond(), branch->getElse()))
    return importSequence(rest);
  importStatement(branch->getInit());
  importStatement(branch->getConditionVariableDeclStmt());
  std::optional<const Stmt *> decided = branch->getNondiscardedCase(ast);
  if (branch->isConsteval())
    decided =
        branch->isNegatedConsteval() ? branch->getThen() : branch->getElse();
  if (decided) {
    importBranch(*decided);
    return jumps;
  }

  Value test = condition(branch->getCond());
  llvm::SaveAndRestore onData(underDataCondition,
                              underDataCondition ||
                                  (loops.size() > 1 && dependsOnData(test)));
  auto then = [&] { importBranch(branch->getThen()); };
  if (!branch->getElse() && rest.empty() && !constantOf(test)) {
    emitIf(test, then);
    return false;
  }
  emitIf(test, then, [&] { importBranch(branch->getElse()); });
  return jumps;
}

void Importer::importInScope(JumpScope scope, function_ref<void()> body) {
  llvm::SaveAndRestore enclosing(frame->scopes);
  frame->scopes.push_back(&scope);
  body();
}

Value Importer::makeFlag(mlir::Block *home) {
  Value flag =
      allocate(mlir::MemRefType::get({}, b.getI1Type()), home, "jumped");
  mlir::OpBuilder::InsertionGuard guard(b);
  b.setInsertionPointAfterValue(flag);
  storeSlot(boolean(false), flag);
  return flag;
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

void Importer::jump(const Stmt *statement) {
  using Kind = JumpScope::Kind;
  const auto *exit = dyn_cast<ReturnStmt>(statement);
  auto target =
      llvm::find_if(llvm::reverse(frame->scopes), [&](JumpScope *scope) {
        if (exit)
          return scope->kind == Kind::Function;
        return scope->kind == Kind::Loop ||
               (scope->kind == Kind::Switch && isa<BreakStmt>(statement));
      });
  if (target == frame->scopes.rend())
    refuse("this jump leaves the region",
           exit ? "set a flag and 'break' instead, or mark the whole function "
                  "with [[stencil::kernel]]"
                : "set a flag instead, and test it after the region");
  if (const auto *named = dyn_cast<LoopControlStmt>(statement);
      named && named->hasLabelTarget())
    refuse("a jump to a named loop is not supported in a region",
           "set a flag instead, and test it in the outer loop");
  if (exit && exit->getRetValue())
    importReturn(returnedBy(exit, ast));

  for (JumpScope *scope :
       llvm::make_range(frame->scopes.rbegin(), std::next(target))) {
    ++scope->jumps;
    if (!scope->skipFlag)
      scope->skipFlag = makeFlag(scope->home);
    storeSlot(boolean(true), scope->skipFlag);
    if (scope->kind == Kind::Loop && !isa<ContinueStmt>(statement))
      storeSlot(boolean(true), scope->leftFlag);
  }
}

} // namespace stencil::frontend
