// Walks the translation unit, and notes how each name is used.
#include "frontend/regions/Uses.h"

#include "frontend/Syntax.h"
#include "frontend/Types.h"

#include "clang/AST/ASTLambda.h"
#include "llvm/Support/SaveAndRestore.h"

using namespace clang;

namespace stencil::frontend {

static bool dropsConst(const CastExpr *cast) {
  if (cast->isTypeDependent() || cast->getSubExpr()->isTypeDependent())
    return false;
  auto isConst = [&](const Expr *side) {
    QualType type = side->getType();
    if (!cast->isGLValue())
      type = type->getPointeeType();
    return !type.isNull() && innermostOf(type).isConstQualified();
  };
  return cast->getCastKind() != CK_LValueToRValue &&
         (cast->isGLValue() || cast->getType()->isPointerType()) &&
         isConst(cast->getSubExpr()) && !isConst(cast);
}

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
      if (kind <= Kind::Borrow)
        result.readOnly.insert(mention.expression);
    }
    for (const VarDecl *global : globals)
      if (symbols.contains(global->getName()))
        result.uses[global->getCanonicalDecl()].push_back(
            {Kind::Escape, global->getLocation()});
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

  // A directive uses a variable only as its statement does.
  bool TraverseStmt(Stmt *statement) override {
    if (!isDirective(statement))
      return DynamicRecursiveASTVisitor::TraverseStmt(statement);
    for (const Stmt *part : partsOf(statement))
      TraverseStmt(const_cast<Stmt *>(part));
    return true;
  }

  bool VisitVarDecl(VarDecl *variable) override {
    if (variable->isFileVarDecl() && variable->getIdentifier())
      globals.push_back(variable);
    if (const auto *alias = variable->getAttr<AliasAttr>())
      symbols.insert(alias->getAliasee());
    if (const auto *label = variable->getAttr<AsmLabelAttr>())
      symbols.insert(label->getLabel());
    if (variable->hasAttr<CleanupAttr>() || variable->hasAttr<AliasAttr>() ||
        variable->hasAttr<AsmLabelAttr>())
      result.uses[variable->getCanonicalDecl()].push_back(
          {Kind::Escape, variable->getLocation()});
    return true;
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
    result.castsAwayConst |= dropsConst(cast);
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
  std::vector<const VarDecl *> globals;
  /// Those that an attribute gives a second name.
  llvm::StringSet<> symbols;
};

void Uses::collect(ASTContext &unit) {
  if (collected.insert(&unit).second)
    Collector(*this).run(unit);
}

} // namespace stencil::frontend
