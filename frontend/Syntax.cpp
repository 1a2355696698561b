#include "frontend/Syntax.h"

#include "frontend/Types.h"
#include "frontend/stdlib/StandardCode.h"

#include "clang/AST/StmtCXX.h"
#include "clang/AST/StmtOpenACC.h"
#include "clang/AST/StmtOpenMP.h"

using namespace clang;

namespace stencil::frontend {

bool isDirective(const Stmt *statement) {
  return isa_and_nonnull<OMPExecutableDirective, OpenACCConstructStmt>(
      statement);
}

const Stmt *withoutLabels(const Stmt *statement) {
  return statement ? statement->stripLabelLikeStatements() : nullptr;
}

const Stmt *withoutDirectives(const Stmt *statement) {
  statement = withoutLabels(statement);
  if (!isDirective(statement))
    return statement;
  SmallVector<const Stmt *> parts = partsOf(statement);
  return parts.empty() ? nullptr : withoutDirectives(parts[0]);
}

SmallVector<const Stmt *> partsOf(const Stmt *statement) {
  SmallVector<const Stmt *> parts;
  const auto *openMp = dyn_cast<OMPExecutableDirective>(statement);
  if (!openMp)
    llvm::append_range(parts, statement->children());
  else if (!openMp->isStandaloneDirective())
    parts.push_back(openMp->getRawStmt());
  llvm::erase(parts, nullptr);
  return parts;
}

bool contains(const Stmt *statement,
              llvm::function_ref<bool(const Stmt *)> predicate) {
  SmallVector<const Stmt *, 32> pending;
  if (statement)
    pending.push_back(statement);
  while (!pending.empty()) {
    statement = pending.pop_back_val();
    if (predicate(statement))
      return true;
    SmallVector<const Stmt *> parts = partsOf(statement);
    pending.append(parts.rbegin(), parts.rend());
  }
  return false;
}

std::string describeKind(const Stmt *statement) {
  if (const auto *binary = dyn_cast<BinaryOperator>(statement))
    return ("this use of '" + binary->getOpcodeStr() + "'").str();
  if (const auto *unary = dyn_cast<UnaryOperator>(statement))
    return ("this use of '" + UnaryOperator::getOpcodeStr(unary->getOpcode()) +
            "'")
        .str();
  auto called = [](const char *name) { return [=](auto *) { return name; }; };
  return llvm::TypeSwitch<const Stmt *, std::string>(statement)
      .Case<AsmStmt>(called("inline assembly"))
      .Case<CXXTryStmt>(called("a 'try' block"))
      .Case<CoroutineBodyStmt, CoreturnStmt, CoroutineSuspendExpr>(
          called("a coroutine"))
      .Case<AtomicExpr>(called("an atomic operation"))
      .Case<CXXTypeidExpr>(called("'typeid'"))
      .Case<VAArgExpr>(called("'va_arg'"))
      .Case<AddrLabelExpr>(called("the address of a label"))
      .Case<DesignatedInitUpdateExpr>(
          called("an initialiser that overrides part of another"))
      .Case<OffsetOfExpr>(called("'offsetof' with a variable index"))
      .Default([](const Stmt *other) {
        return std::string("what Clang calls a ") + other->getStmtClassName();
      });
}

bool isLoop(const Stmt *statement) {
  return isa<ForStmt, WhileStmt, DoStmt, CXXForRangeStmt>(statement);
}

bool alwaysJumps(const Stmt *statement) {
  statement = withoutDirectives(statement);
  if (const auto *block = dyn_cast_or_null<CompoundStmt>(statement))
    return llvm::any_of(block->body(), alwaysJumps);
  if (const auto *branch = dyn_cast_or_null<IfStmt>(statement))
    return alwaysJumps(branch->getThen()) && alwaysJumps(branch->getElse());
  return isa_and_nonnull<BreakStmt, ContinueStmt, ReturnStmt>(statement);
}

/// Whether there is a `Jump` that is not inside any of the `Barriers`.
template <class Jump, class... Barriers>
static bool reaches(const Stmt *statement) {
  if (isa<LambdaExpr, Barriers...>(statement))
    return false;
  return isa<Jump>(statement) ||
         llvm::any_of(partsOf(statement), reaches<Jump, Barriers...>);
}

bool leavesLoop(const Stmt *body) {
  return reaches<ReturnStmt>(body) ||
         reaches<BreakStmt, ForStmt, WhileStmt, DoStmt, CXXForRangeStmt,
                 SwitchStmt>(body);
}

bool continuesLoop(const Stmt *body) {
  return reaches<ContinueStmt, ForStmt, WhileStmt, DoStmt, CXXForRangeStmt>(
      body);
}

/// What a statement evaluates besides its parts: the `n` of `float (*)[n]`, and
/// the sizes of tiles.
static SmallVector<const Expr *> extentsIn(const Stmt *statement) {
  SmallVector<const Expr *> extents;
  auto add = [&](QualType type) {
    for (; !type.isNull() && type->isVariablyModifiedType();
         type = elementOf(type))
      if (const auto *array =
              dyn_cast_or_null<VariableArrayType>(type->getAsArrayTypeUnsafe()))
        extents.push_back(array->getSizeExpr());
  };
  if (const auto *group = dyn_cast<DeclStmt>(statement)) {
    for (const Decl *declaration : group->decls())
      if (const auto *variable = dyn_cast<VarDecl>(declaration))
        add(variable->getType());
      else if (const auto *alias = dyn_cast<TypedefNameDecl>(declaration))
        add(alias->getUnderlyingType());
  } else if (isa<ExplicitCastExpr, CompoundLiteralExpr>(statement)) {
    add(cast<Expr>(statement)->getType());
  } else if (const auto *size = dyn_cast<UnaryExprOrTypeTraitExpr>(statement)) {
    add(size->getTypeOfArgument());
  } else if (const auto *openMp = dyn_cast<OMPExecutableDirective>(statement)) {
    if (const auto *sizes = openMp->getSingleClause<OMPSizesClause>())
      llvm::append_range(extents, sizes->getSizesRefs());
  }
  return extents;
}

bool mentions(const Stmt *statement, const Decl *declaration) {
  return contains(statement, [&](const Stmt *part) {
    if (const auto *reference = dyn_cast<DeclRefExpr>(part))
      return reference->getDecl() == declaration;
    return llvm::any_of(extentsIn(part), [&](const Expr *extent) {
      return mentions(extent, declaration);
    });
  });
}

bool declares(const Stmt *statement, const Decl *declaration) {
  return contains(statement, [&](const Stmt *part) {
    const auto *group = dyn_cast<DeclStmt>(part);
    return group && llvm::is_contained(group->decls(), declaration);
  });
}

SmallVector<const VarDecl *, 1> cleanedUpIn(const Stmt *statement) {
  SmallVector<const VarDecl *, 1> variables;
  if (const auto *group = dyn_cast_or_null<DeclStmt>(withoutLabels(statement)))
    for (const Decl *declaration : group->decls())
      if (declaration->hasAttr<CleanupAttr>())
        variables.push_back(cast<VarDecl>(declaration));
  return variables;
}

const VarDecl *asVariable(const Expr *expression) {
  const auto *name = dyn_cast<DeclRefExpr>(expression->IgnoreParenCasts());
  return name ? dyn_cast<VarDecl>(name->getDecl()) : nullptr;
}

const Expr *bare(const Expr *expression) {
  const Expr *inner = expression->IgnoreImplicit()->IgnoreParens();
  if (const auto *cast = dyn_cast<CastExpr>(inner);
      cast && cast->getCastKind() == CK_ToVoid)
    inner = cast->getSubExpr();
  return inner == expression ? inner : bare(inner);
}

static const CXXOperatorCallExpr *asIteratorOperator(const Expr *expression) {
  const auto *call = dyn_cast<CXXOperatorCallExpr>(expression);
  if (!call || call->getNumArgs() > 2 ||
      llvm::none_of(call->arguments(), [](const Expr *argument) {
        return isIterator(argument->getType());
      }))
    return nullptr;
  // The program may have operators of its own that take an iterator.
  const FunctionDecl *callee = call->getDirectCallee();
  return !callee || isStandard(callee) ? call : nullptr;
}

std::optional<BinaryForm> asBinary(const Expr *expression) {
  if (const auto *binary = dyn_cast<BinaryOperator>(expression))
    return BinaryForm{binary->getOpcode(), binary->getLHS(), binary->getRHS()};
  if (const auto *rewritten = dyn_cast<CXXRewrittenBinaryOperator>(expression);
      rewritten && isIterator(rewritten->getLHS()->getType()))
    return BinaryForm{rewritten->getOpcode(), rewritten->getLHS(),
                      rewritten->getRHS()};
  const CXXOperatorCallExpr *call = asIteratorOperator(expression);
  // Clang counts a postfix `++` as binary, for its dummy argument.
  if (!call || !call->isInfixBinaryOp() || asIncrement(call))
    return std::nullopt;
  return BinaryForm{BinaryOperator::getOverloadedOpcode(call->getOperator()),
                    call->getArg(0), call->getArg(1)};
}

std::optional<IncrementForm> asIncrement(const Expr *expression) {
  if (const auto *unary = dyn_cast<UnaryOperator>(expression);
      unary && unary->isIncrementDecrementOp())
    return IncrementForm{unary->getSubExpr(), unary->isIncrementOp() ? 1 : -1,
                         unary->isPrefix()};
  const CXXOperatorCallExpr *call = asIteratorOperator(expression);
  if (!call ||
      !llvm::is_contained({OO_PlusPlus, OO_MinusMinus}, call->getOperator()))
    return std::nullopt;
  return IncrementForm{call->getArg(0),
                       call->getOperator() == OO_PlusPlus ? 1 : -1,
                       call->getNumArgs() == 1};
}

StringRef libraryName(const FunctionDecl *function) {
  if (!function || !function->getIdentifier() || isa<CXXMethodDecl>(function))
    return {};
  if (!isStandard(function) ||
      !(function->isInStdNamespace() || function->isExternC() ||
        function->getDeclContext()->getRedeclContext()->isTranslationUnit()))
    return {};
  StringRef name = function->getName();
  name.consume_front("__builtin_");
  return name;
}

} // namespace stencil::frontend
