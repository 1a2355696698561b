#include "frontend/regions/FirstThread.h"

#include "frontend/Syntax.h"
#include "frontend/regions/Liveness.h"

#include "clang/AST/StmtOpenMP.h"

using namespace clang;

namespace stencil::frontend {

static bool asksThreadNumber(const Expr *value) {
  const auto *call = dyn_cast<CallExpr>(value->IgnoreParenCasts());
  const FunctionDecl *callee = call ? call->getDirectCallee() : nullptr;
  return callee && !callee->hasBody() &&
         callee->getNameAsString() == "omp_get_thread_num";
}

/// The innermost directive that starts a team round `code`.
static const Stmt *teamAround(const Stmt *code, const Stmt *body) {
  SmallVector<const Stmt *> path = pathTo(code, body);
  for (const Stmt *enclosing : llvm::reverse(path))
    if (const auto *directive = dyn_cast<OMPExecutableDirective>(enclosing);
        directive && isOpenMPParallelDirective(directive->getDirectiveKind()))
      return directive;
  return nullptr;
}

/// Whether `value` can be nothing but the number of a thread in its own team.
static bool isThreadNumber(const Expr *value, const Stmt *body) {
  const VarDecl *variable = asVariable(value);
  if (!variable)
    return asksThreadNumber(value);
  if (!variable->hasLocalStorage() || !declares(body, variable))
    return false;
  auto isName = [&](const Expr *code) {
    const auto *name = dyn_cast<DeclRefExpr>(code->IgnoreParens());
    return name && name->getDecl() == variable;
  };
  SmallVector<const Expr *> settings;
  if (variable->getInit())
    settings.push_back(variable->getInit());
  int64_t otherUses = 0;
  contains(body, [&](const Stmt *part) {
    otherUses += isa<DeclRefExpr>(part) && isName(cast<Expr>(part));
    if (const auto *read = dyn_cast<ImplicitCastExpr>(part))
      otherUses -= read->getCastKind() == CK_LValueToRValue &&
                   isName(read->getSubExpr());
    if (const auto *assignment = dyn_cast<BinaryOperator>(part);
        assignment && assignment->getOpcode() == BO_Assign &&
        isName(assignment->getLHS())) {
      settings.push_back(assignment->getRHS());
      --otherUses;
    }
    return false;
  });
  return (otherUses == 0 || variable->getType().isConstQualified()) &&
         !settings.empty() && llvm::all_of(settings, [&](const Expr *setting) {
           return asksThreadNumber(setting) &&
                  teamAround(setting, body) == teamAround(value, body);
         });
}

/// What `test` compares with 0 for equality; null if it is another test.
static const Expr *testedForZero(const Expr *test, const ASTContext &ast) {
  test = test->IgnoreParenImpCasts();
  if (const auto *negation = dyn_cast<UnaryOperator>(test);
      negation && negation->getOpcode() == UO_LNot)
    return negation->getSubExpr();
  const auto *equality = dyn_cast<BinaryOperator>(test);
  if (!equality || equality->getOpcode() != BO_EQ)
    return nullptr;
  auto isZero = [&](const Expr *side) {
    std::optional<llvm::APSInt> number = side->getIntegerConstantExpr(ast);
    return number && number->isZero();
  };
  return isZero(equality->getRHS())   ? equality->getLHS()
         : isZero(equality->getLHS()) ? equality->getRHS()
                                      : nullptr;
}

static void addConjuncts(const Expr *test, SmallVector<const Expr *> &tests) {
  const auto *both = dyn_cast<BinaryOperator>(test->IgnoreParenImpCasts());
  if (!both || both->getOpcode() != BO_LAnd)
    return tests.push_back(test);
  addConjuncts(both->getLHS(), tests);
  addConjuncts(both->getRHS(), tests);
}

std::optional<SmallVector<const Expr *>>
testsBesideFirstThread(const IfStmt *branch, const FunctionDecl *function) {
  if (!branch->getCond() || branch->getElse() || branch->getInit() ||
      branch->getConditionVariable() || leavesLoop(branch) ||
      continuesLoop(branch))
    return std::nullopt;
  const ASTContext &ast = function->getASTContext();
  SmallVector<const Expr *> tests;
  addConjuncts(branch->getCond(), tests);
  for (const Expr *const &test : tests) {
    if (const Expr *number = testedForZero(test, ast);
        number && isThreadNumber(number, function->getBody())) {
      tests.erase(&test);
      return tests;
    }
    // Every thread evaluates what comes first.
    if (test->HasSideEffects(ast))
      break;
  }
  return std::nullopt;
}

} // namespace stencil::frontend
