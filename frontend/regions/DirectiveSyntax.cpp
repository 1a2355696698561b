#include "frontend/regions/DirectiveSyntax.h"

#include "frontend/Syntax.h"

using namespace clang;
using namespace llvm::omp;

namespace stencil::frontend {

static const DeclRefExpr *nameIn(const Expr *place) {
  place = place->IgnoreParenImpCasts();
  if (const auto *element = dyn_cast<ArraySubscriptExpr>(place))
    return nameIn(element->getBase());
  if (const auto *section = dyn_cast<ArraySectionExpr>(place))
    return nameIn(section->getBase());
  if (const auto *member = dyn_cast<MemberExpr>(place))
    return nameIn(member->getBase());
  return dyn_cast<DeclRefExpr>(place);
}

const VarDecl *variableIn(const Expr *place) {
  const DeclRefExpr *name = nameIn(place);
  return name ? dyn_cast<VarDecl>(name->getDecl()) : nullptr;
}

const Expr *targetOf(const Stmt *statement) {
  const auto *expression = dyn_cast<Expr>(statement);
  if (!expression)
    return nullptr;
  if (std::optional<IncrementForm> increment = asIncrement(expression))
    return increment->operand;
  std::optional<BinaryForm> binary = asBinary(expression);
  return binary && BinaryOperator::isAssignmentOp(binary->kind) ? binary->left
                                                                : nullptr;
}

bool lists(Stmt::const_child_range items, const VarDecl *variable) {
  return llvm::any_of(items, [&](const Stmt *item) {
    return item && variableIn(cast<Expr>(item)) == variable;
  });
}

bool isListedBy(const OMPExecutableDirective *directive,
                ArrayRef<OpenMPClauseKind> kinds, const VarDecl *variable) {
  return llvm::any_of(directive->clauses(), [&](const OMPClause *clause) {
    return llvm::is_contained(kinds, clause->getClauseKind()) &&
           lists(clause->children(), variable);
  });
}

bool isReducedBy(const OMPExecutableDirective *directive,
                 const VarDecl *variable) {
  return isListedBy(directive,
                    {OMPC_reduction, OMPC_task_reduction, OMPC_in_reduction},
                    variable);
}

SmallVector<const VarDecl *>
privateCountersOf(const OMPExecutableDirective *directive) {
  SmallVector<const VarDecl *> counters;
  const auto *loop = dyn_cast<OMPLoopDirective>(directive);
  OpenMPDirectiveKind kind = directive->getDirectiveKind();
  if (!loop || isOpenMPSimdDirective(kind) ||
      isOpenMPGenericLoopDirective(kind))
    return counters;
  for (const Expr *counter : loop->counters())
    if (const VarDecl *variable = counter ? variableIn(counter) : nullptr;
        variable && !isListedBy(directive, {OMPC_lastprivate}, variable))
      counters.push_back(variable);
  return counters;
}

bool hasCopyIn(const OMPExecutableDirective *directive,
               const VarDecl *variable) {
  return llvm::is_contained(privateCountersOf(directive), variable) ||
         (isListedBy(directive, {OMPC_private, OMPC_firstprivate}, variable) &&
          !isListedBy(directive, {OMPC_lastprivate}, variable));
}

static size_t countMentions(const Stmt *body, const VarDecl *variable) {
  size_t count = 0;
  contains(body, [&](const Stmt *part) {
    const auto *name = dyn_cast<DeclRefExpr>(part);
    count += name && name->getDecl() == variable;
    return false;
  });
  return count;
}

static bool isLike(BinaryOperatorKind kind, StringRef combiner) {
  return BinaryOperator::isAdditiveOp(kind)
             ? combiner == "+" || combiner == "-"
             : BinaryOperator::getOpcodeStr(kind) == combiner;
}

/// Whether `value` is the variable, combined with other things.
static bool extends(const Expr *value, const VarDecl *variable,
                    StringRef combiner) {
  std::optional<BinaryForm> binary = asBinary(bare(value));
  if (!binary)
    return variableIn(value) == variable;
  return isLike(binary->kind, combiner) &&
         (extends(binary->left, variable, combiner) ||
          (binary->kind != BO_Sub &&
           extends(binary->right, variable, combiner)));
}

/// Whether taking a value when `test` holds may keep the larger of it and the
/// variable, or else the smaller. `fabs(v) > fabs(m)` does neither.
static bool mayKeep(const Expr *test, const VarDecl *variable, bool larger) {
  std::optional<BinaryForm> binary = asBinary(bare(test));
  if (binary && binary->kind == BO_LAnd)
    return mayKeep(binary->left, variable, larger) &&
           mayKeep(binary->right, variable, larger);
  if (!binary || !BinaryOperator::isRelationalOp(binary->kind) ||
      !mentions(test, variable))
    return true;
  bool isRight = variableIn(binary->right) == variable;
  bool isGreater = binary->kind == BO_GT || binary->kind == BO_GE;
  return (isRight || variableIn(binary->left) == variable) &&
         (isGreater == isRight) == larger;
}

/// Whether `value` may be the extreme that the clause names. With any other, it
/// matters what the private copy starts from.
static bool mayBeExtreme(const Expr *value, const VarDecl *variable,
                         StringRef combiner) {
  bool larger = combiner == "max";
  if (const auto *choice = dyn_cast<ConditionalOperator>(value))
    return mayKeep(choice->getCond(), variable,
                   larger != (variableIn(choice->getTrueExpr()) == variable));
  const auto *call = dyn_cast<CallExpr>(value);
  const FunctionDecl *callee = call ? call->getDirectCallee() : nullptr;
  if (!callee || !callee->getIdentifier())
    return call != nullptr;
  return callee->getName().contains_insensitive(combiner) ||
         !callee->getName().contains_insensitive(larger ? "min" : "max");
}

bool isFold(const Stmt *statement, const VarDecl *variable,
            StringRef combiner) {
  bool isExtreme = combiner == "min" || combiner == "max";
  auto isSet = [&](const Stmt *part) {
    return targetOf(part) && variableIn(targetOf(part)) == variable;
  };
  if (const auto *branch = dyn_cast<IfStmt>(statement))
    return isExtreme && !branch->getElse() &&
           mentions(branch->getCond(), variable) &&
           mayKeep(branch->getCond(), variable, combiner == "max") &&
           contains(branch->getThen(), isSet);
  if (!isSet(statement))
    return false;
  std::optional<BinaryForm> binary = asBinary(cast<Expr>(statement));
  if (!binary)
    return isLike(BO_Add, combiner);
  size_t reads = countMentions(binary->right, variable);
  if (binary->kind != BO_Assign)
    return reads == 0 &&
           isLike(BinaryOperator::getOpForCompoundAssignment(binary->kind),
                  combiner);
  if (isExtreme)
    return reads && mayBeExtreme(bare(binary->right), variable, combiner);
  return reads == 1 && extends(binary->right, variable, combiner);
}

bool onlyAccumulates(const Stmt *body, const VarDecl *variable,
                     StringRef combiner) {
  if (const auto *name = dyn_cast<DeclRefExpr>(body))
    return name->getDecl() != variable;
  return isFold(body, variable, combiner) ||
         llvm::all_of(partsOf(body), [&](const Stmt *part) {
           return onlyAccumulates(part, variable, combiner);
         });
}

std::optional<int64_t> integerIn(const Expr *expression,
                                 const ASTContext &ast) {
  // Clang keeps a clause's expression in a variable of its own.
  if (const auto *held =
          dyn_cast_or_null<OMPCapturedExprDecl>(variableIn(expression)))
    expression = held->getInit();
  Expr::EvalResult result;
  if (!expression->EvaluateAsInt(result, ast))
    return std::nullopt;
  return result.Val.getInt().tryExtValue();
}

bool startsOneThread(const OMPExecutableDirective *directive,
                     const ASTContext &ast) {
  if (isOpenMPTeamsDirective(directive->getDirectiveKind()))
    return false;
  return llvm::any_of(directive->clauses(), [&](const OMPClause *clause) {
    if (const auto *count = dyn_cast<OMPNumThreadsClause>(clause))
      return integerIn(count->getNumThreads(), ast) == 1;
    const auto *test = dyn_cast<OMPIfClause>(clause);
    return test && integerIn(test->getCondition(), ast) == 0 &&
           llvm::is_contained({OMPD_unknown, OMPD_parallel},
                              test->getNameModifier());
  });
}

} // namespace stencil::frontend
