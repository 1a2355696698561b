#include "frontend/Uses.h"

#include "frontend/Syntax.h"
#include "frontend/Types.h"

#include "clang/AST/ASTLambda.h"
#include "llvm/Support/SaveAndRestore.h"

using namespace clang;

namespace stencil::frontend {

/// Each operator marks how it uses its operands. An unmarked name escapes.
class Uses::Collector : public DynamicRecursiveASTVisitor {
public:
  explicit Collector(Uses &result) : result(result) {
    ShouldVisitTemplateInstantiations = true;
    ShouldVisitImplicitCode = true;
  }

  void run(ASTContext &ast) {
    TraverseAST(ast);
    for (const Mention &mention : found) {
      if (ignored.contains(mention.expression))
        continue;
      bool isConst = mention.expression->getType().isConstQualified();
      auto [kind, isPartial] = marks.lookup_or(
          mention.expression,
          std::pair(isConst ? Kind::Borrow : Kind::Escape, false));
      const auto *name = dyn_cast<DeclRefExpr>(mention.expression);
      result.uses[mention.declaration->getCanonicalDecl()].push_back(
          {kind,
           result.sources.getExpansionLoc(mention.expression->getExprLoc()),
           isPartial, name && name->refersToEnclosingVariableOrCapture(),
           mention.inConstructor});
    }
  }

  bool TraverseDecl(Decl *declaration) override {
    if (!declaration ||
        result.sources.isInSystemHeader(declaration->getLocation()))
      return true;
    const auto *function = dyn_cast<FunctionDecl>(declaration);
    if (function &&
        (function->isDefaulted() ||
         (function->isDependentContext() && !isLambdaCallOperator(function))))
      return true;
    llvm::SaveAndRestore scope(inConstructor,
                               function ? isa<CXXConstructorDecl>(function)
                                        : inConstructor);
    return DynamicRecursiveASTVisitor::TraverseDecl(declaration);
  }

  bool VisitDeclRefExpr(DeclRefExpr *name) override {
    found.push_back({name, name->getDecl(), inConstructor});
    return true;
  }

  bool VisitMemberExpr(MemberExpr *access) override {
    found.push_back({access, access->getMemberDecl(), inConstructor});
    return true;
  }

  bool VisitArraySubscriptExpr(ArraySubscriptExpr *access) override {
    const auto *name = dyn_cast<DeclRefExpr>(bare(access->getBase()));
    if (name && !access->isValueDependent() && !access->isTypeDependent() &&
        result.isInRegion(access->getExprLoc()) &&
        !access->getIdx()->isEvaluatable(name->getDecl()->getASTContext()))
      result.indexed.insert(name->getDecl());
    return true;
  }

  bool VisitCastExpr(CastExpr *cast) override {
    if (cast->getCastKind() == CK_LValueToRValue ||
        cast->getCastKind() == CK_ToVoid)
      mark(cast->getSubExpr(), Kind::Read);
    else if (cast->getCastKind() == CK_NoOp &&
             cast->getType().isConstQualified())
      mark(cast->getSubExpr(), Kind::Borrow);
    return true;
  }

  bool VisitUnaryExprOrTypeTraitExpr(UnaryExprOrTypeTraitExpr *size) override {
    if (!size->isArgumentType())
      mark(size->getArgumentExpr(), Kind::Read);
    return true;
  }

  bool VisitExpr(Expr *expression) override {
    if (std::optional<IncrementForm> increment = asIncrement(expression))
      mark(increment->operand, Kind::Write);
    if (std::optional<BinaryForm> binary = asBinary(expression);
        binary && BinaryOperator::isAssignmentOp(binary->kind))
      mark(binary->left, Kind::Write);
    return true;
  }

  bool VisitCallExpr(CallExpr *call) override {
    if (libraryName(call->getDirectCallee()) == "swap")
      for (const Expr *argument : call->arguments())
        mark(argument, Kind::Swap);
    if (const auto *assignment = dyn_cast<CXXOperatorCallExpr>(call);
        assignment && assignment->getOperator() == OO_Equal)
      // One vector is mostly assigned to another of its own length.
      mark(call->getArg(0),
           hasSize(call->getType()) && call->getArg(1)->isLValue()
               ? Kind::Swap
               : Kind::Resize);
    const auto *method = dyn_cast<CXXMemberCallExpr>(call);
    if (method && method->getMethodDecl() &&
        llvm::is_contained<StringRef>(
            {"resize", "assign", "push_back", "emplace_back", "pop_back",
             "insert", "erase", "clear", "reset"},
            method->getMethodDecl()->getNameAsString()))
      mark(method->getImplicitObjectArgument(), Kind::Resize);
    return true;
  }

  // A capture by reference does nothing; the lambda's body shows the uses.
  bool VisitLambdaExpr(LambdaExpr *lambda) override {
    for (auto [capture, init] :
         llvm::zip(lambda->captures(), lambda->capture_inits()))
      if (capture.getCaptureKind() == LCK_ByRef &&
          !lambda->isInitCapture(&capture))
        ignored.insert(init);
    return true;
  }

  bool VisitCXXConstructorDecl(CXXConstructorDecl *constructor) override {
    for (const CXXCtorInitializer *init : constructor->inits())
      if (init->isWritten() && init->isMemberInitializer())
        result.overridden.insert(init->getMember());
    return true;
  }

  bool VisitInitListExpr(InitListExpr *list) override {
    if (list->isSemanticForm() && !list->isTransparent() &&
        !list->getType().isNull() && !list->isTypeDependent() &&
        shapeOf(list->getType()) == Shape::Record)
      for (auto [member, init] :
           llvm::zip(membersOf(list->getType()), list->inits()))
        if (!isa_and_nonnull<CXXDefaultInitExpr>(init))
          result.overridden.insert(dyn_cast<FieldDecl>(member.declaration));
    return true;
  }

private:
  struct Mention {
    const Expr *expression;
    const ValueDecl *declaration;
    bool inConstructor;
  };

  void mark(const Expr *place, Kind kind, bool isPartial = false) {
    place = place->IgnoreParens();
    marks.try_emplace(place, kind, isPartial);
    if (const auto *access = dyn_cast<MemberExpr>(place)) {
      if (!access->isArrow())
        mark(access->getBase(), kind, /*isPartial=*/true);
    } else if (const auto *subscript = dyn_cast<ArraySubscriptExpr>(place)) {
      const auto *decay = dyn_cast<ImplicitCastExpr>(subscript->getBase());
      if (decay && decay->getCastKind() == CK_ArrayToPointerDecay)
        mark(decay->getSubExpr(), kind, /*isPartial=*/true);
    } else if (const auto *choice = dyn_cast<ConditionalOperator>(place);
               choice && choice->isGLValue()) {
      mark(choice->getTrueExpr(), kind, isPartial);
      mark(choice->getFalseExpr(), kind, isPartial);
    }
  }

  Uses &result;
  bool inConstructor = false;
  std::vector<Mention> found;
  llvm::DenseMap<const Expr *, std::pair<Kind, bool>> marks;
  llvm::DenseSet<const Expr *> ignored;
};

namespace {

/// What happens first to a variable in some code.
enum class Access { None, Overwrites, MayRead };

Access firstAccess(const Stmt *statement, const VarDecl *variable);

Access firstAccess(ArrayRef<const Stmt *> sequence, const VarDecl *variable) {
  bool mayHaveJumped = false;
  for (const Stmt *statement : sequence) {
    Access access = firstAccess(statement, variable);
    if (access == Access::Overwrites && mayHaveJumped)
      return Access::None;
    if (access != Access::None)
      return access;
    mayHaveJumped |=
        statement && (leavesLoop(statement) || continuesLoop(statement));
  }
  return Access::None;
}

/// For code of which only the first `certain` parts are sure to run, and whose
/// other parts may run in any order.
Access firstAccessOfBranches(ArrayRef<const Stmt *> parts, size_t certain,
                             const VarDecl *variable) {
  Access access = firstAccess(parts.take_front(certain), variable);
  if (access == Access::None &&
      llvm::any_of(parts.drop_front(certain), [&](const Stmt *part) {
        return firstAccess(part, variable) == Access::MayRead;
      }))
    return Access::MayRead;
  return access;
}

Access firstAccess(const Stmt *statement, const VarDecl *variable) {
  statement = withoutDirectives(statement);
  if (!mentions(statement, variable))
    return Access::None;
  if (isa<CompoundStmt>(statement))
    return firstAccess(partsOf(statement), variable);
  if (const auto *loop = dyn_cast<ForStmt>(statement);
      loop && !loop->getConditionVariable())
    return firstAccessOfBranches(
        {loop->getInit(), loop->getCond(), loop->getBody(), loop->getInc()}, 2,
        variable);
  if (isa<IfStmt, WhileStmt, DoStmt>(statement))
    return firstAccessOfBranches(partsOf(statement), 0, variable);
  const auto *binary = dyn_cast<BinaryOperator>(statement);
  if (binary && binary->isCommaOp())
    return firstAccess(partsOf(binary), variable);
  if (binary && binary->getOpcode() == BO_Assign &&
      isa<DeclRefExpr>(binary->getLHS()->IgnoreParens()) &&
      !mentions(binary->getRHS(), variable))
    return Access::Overwrites;
  return Access::MayRead;
}

bool findPath(const Stmt *from, const Stmt *to,
              SmallVectorImpl<const Stmt *> &path) {
  path.push_back(from);
  if (from == to || llvm::any_of(partsOf(from), [&](const Stmt *part) {
        return findPath(part, to, path);
      }))
    return true;
  path.pop_back();
  return false;
}

bool modifies(const Uses::Use &use) { return use.kind > Uses::Kind::Borrow; }

} // namespace

Uses::Uses(ASTContext &ast, const SourceRegion &region,
           const Instance &instance)
    : sources(ast.getSourceManager()), region(region), instance(instance) {
  Collector(*this).run(ast);
  const Stmt *body = instance.function->getBody();
  if (!instance.statements.empty())
    findPath(body, instance.statements.front(), path);
  hasHiddenJumps = contains(body, llvm::IsaPred<LabelStmt, CXXTryStmt>);
}

ArrayRef<Uses::Use> Uses::usesOf(const ValueDecl *declaration) const {
  auto found = uses.find(declaration->getCanonicalDecl());
  return found == uses.end() ? ArrayRef<Use>() : found->second;
}

bool Uses::isBeforeRegion(SourceLocation location) const {
  return sources.isBeforeInTranslationUnit(sources.getExpansionLoc(location),
                                           region.body.getBegin());
}

bool Uses::isInRegion(SourceLocation location) const {
  return !isBeforeRegion(location) &&
         sources.isBeforeInTranslationUnit(sources.getExpansionLoc(location),
                                           region.body.getEnd());
}

bool Uses::isOwnLocal(const VarDecl *variable) const {
  return variable->hasLocalStorage() && !variable->isInitCapture() &&
         declaresSameEntity(cast<Decl>(variable->getDeclContext()),
                            instance.function);
}

bool Uses::repeatsFor(const VarDecl *variable) const {
  return hasHiddenJumps ||
         llvm::any_of(ArrayRef(path).drop_back(!path.empty()),
                      [&](const Stmt *enclosing) {
                        return isLoop(enclosing) &&
                               sources.isBeforeInTranslationUnit(
                                   variable->getLocation(),
                                   partsOf(enclosing).back()->getBeginLoc());
                      }) ||
         llvm::any_of(ArrayRef(path).drop_back(!path.empty()),
                      llvm::IsaPred<DoStmt>);
}

bool Uses::isNeverModified(const VarDecl *variable) const {
  QualType type = variable->getType();
  if (type.isVolatileQualified() || type->isReferenceType())
    return false;
  if (const CXXRecordDecl *record = innermostOf(type)->getAsCXXRecordDecl();
      record && record->hasDefinition() && record->hasMutableFields())
    return false;
  if (type.isConstant(variable->getASTContext()))
    return true;
  return !sources.isInSystemHeader(variable->getLocation()) &&
         (variable->isLocalVarDeclOrParm()
              ? !variable->hasExternalStorage()
              : !variable->isExternallyVisible()) &&
         llvm::none_of(usesOf(variable), modifies);
}

bool Uses::isUnchangedAtEntry(const VarDecl *variable) const {
  if (isNeverModified(variable))
    return true;
  return isPrivate(variable) && !repeatsFor(variable) &&
         llvm::none_of(usesOf(variable), [&](const Use &use) {
           return modifies(use) && isBeforeRegion(use.location);
         });
}

bool Uses::isReplaced(const ValueDecl *declaration) const {
  bool isAggregate = shapeOf(declaration->getType()) == Shape::Record ||
                     shapeOf(declaration->getType()) == Shape::Container;
  return llvm::any_of(usesOf(declaration), [&](const Use &use) {
    if (use.kind == Kind::Resize && isInRegion(use.location))
      return false;
    if (use.kind == Kind::Write)
      return !use.inConstructor && !(isAggregate && use.isPartial);
    if (use.kind == Kind::Resize)
      return !use.inConstructor && !use.isPartial;
    return use.kind == Kind::Escape && !isAggregate;
  });
}

bool Uses::isPrivate(const VarDecl *variable) const {
  return isOwnLocal(variable) && !variable->getType()->isReferenceType() &&
         !variable->hasAttr<CleanupAttr>() &&
         llvm::all_of(usesOf(variable), [&](const Use &use) {
           return isInRegion(use.location) ||
                  (!use.inLambda && use.kind != Kind::Escape &&
                   use.kind != Kind::Borrow);
         });
}

bool Uses::isLiveAfter(const VarDecl *variable) const {
  if (!isPrivate(variable) || variable->getType().isDestructedType())
    return true;
  if (region.kind == SourceRegion::Kind::Function)
    return false;
  if (hasHiddenJumps)
    return true;
  bool mayHaveJumped = false;
  for (size_t depth = path.size() - 1; depth-- > 0;) {
    SmallVector<const Stmt *> parts = partsOf(path[depth]);
    if (isLoop(path[depth])) {
      if (firstAccessOfBranches(parts, 0, variable) == Access::MayRead)
        return true;
    } else if (isa<CompoundStmt>(path[depth])) {
      const Stmt *last = depth + 2 == path.size() ? instance.statements.back()
                                                  : path[depth + 1];
      ArrayRef<const Stmt *> rest(llvm::find(parts, last) + 1, parts.end());
      Access access = firstAccess(rest, variable);
      if (access == Access::MayRead)
        return true;
      if (access == Access::Overwrites && !mayHaveJumped)
        return false;
      mayHaveJumped |=
          llvm::any_of(rest, leavesLoop) || llvm::any_of(rest, continuesLoop);
    } else if (isa<Expr>(path[depth])) {
      return true;
    }
  }
  return false;
}

bool Uses::isLiveAtEntry(const VarDecl *variable) const {
  if (!isPrivate(variable))
    return true;
  if (!variable->hasInit() && !isa<ParmVarDecl>(variable) &&
      isUnchangedAtEntry(variable))
    return false;
  Access access = firstAccess(instance.statements, variable);
  return access == Access::MayRead ||
         (access == Access::None && isLiveAfter(variable));
}

bool Uses::isVisible(const VarDecl *variable) const {
  if (!isBeforeRegion(variable->getFirstDecl()->getLocation()) &&
      !variable->isStaticDataMember())
    return false;
  // C++ reaches a global by its qualified name.
  if (!variable->isLocalVarDeclOrParm() &&
      variable->getASTContext().getLangOpts().CPlusPlus)
    return variable->getAccess() == AS_none ||
           variable->getAccess() == AS_public ||
           variable->getDeclContext()->Encloses(instance.function);

  const Decl *meaning = nullptr;
  auto consider = [&](const Decl *candidate) {
    const auto *named = dyn_cast<NamedDecl>(candidate);
    if (named && named->getDeclName() == variable->getDeclName())
      meaning = named;
  };
  llvm::for_each(instance.function->parameters(), consider);
  for (size_t depth = 0; depth + 1 < path.size(); ++depth)
    for (const Stmt *part : partsOf(path[depth])) {
      if (part == path[depth + 1])
        break;
      if (const auto *group = dyn_cast<DeclStmt>(part))
        llvm::for_each(group->decls(), consider);
    }
  if (meaning)
    return declaresSameEntity(meaning, variable);
  const DeclContext *owner = variable->getDeclContext();
  return !variable->isLocalVarDeclOrParm() ||
         (!isOwnLocal(variable) && owner->Encloses(instance.function));
}

} // namespace stencil::frontend
