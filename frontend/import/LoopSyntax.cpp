#include "frontend/import/LoopSyntax.h"

#include "frontend/Types.h"

using namespace clang;

namespace stencil::frontend {

bool isSameVariable(const Expr *left, const Expr *right) {
  left = bare(left);
  right = bare(right);
  if (isa<DeclRefExpr>(left) && isa<DeclRefExpr>(right))
    return cast<DeclRefExpr>(left)->getDecl() ==
           cast<DeclRefExpr>(right)->getDecl();
  return isa<MemberExpr>(left) && Expr::isSameComparisonOperand(left, right);
}

static std::optional<CounterStep> asStep(const Expr *expression) {
  if (std::optional<IncrementForm> increment = asIncrement(expression))
    return CounterStep{expression, increment->operand, nullptr,
                       increment->amount};
  std::optional<BinaryForm> binary = asBinary(expression);
  if (!binary)
    return std::nullopt;
  if (binary->kind == BO_AddAssign || binary->kind == BO_SubAssign)
    return CounterStep{expression, binary->left, binary->right,
                       binary->kind == BO_AddAssign ? 1 : -1};
  std::optional<BinaryForm> sum =
      binary->kind == BO_Assign ? asBinary(bare(binary->right)) : std::nullopt;
  if (!sum || !BinaryOperator::isAdditiveOp(sum->kind))
    return std::nullopt;
  if (isSameVariable(sum->left, binary->left))
    return CounterStep{expression, binary->left, sum->right,
                       sum->kind == BO_Add ? 1 : -1};
  if (sum->kind == BO_Add && isSameVariable(sum->right, binary->left))
    return CounterStep{expression, binary->left, sum->left, 1};
  return std::nullopt;
}

/// Finds the steps that run whenever `statement` runs to its end.
static void collectSteps(const Stmt *statement,
                         SmallVectorImpl<CounterStep> &steps) {
  if (!isa_and_nonnull<Expr, CompoundStmt, DeclStmt>(statement) ||
      isa<AbstractConditionalOperator, LambdaExpr, UnaryExprOrTypeTraitExpr>(
          statement))
    return;
  if (const auto *binary = dyn_cast<BinaryOperator>(statement);
      binary && binary->isLogicalOp())
    return collectSteps(binary->getLHS(), steps);
  if (const auto *expression = dyn_cast<Expr>(statement))
    if (std::optional<CounterStep> step = asStep(expression))
      steps.push_back(*step);
  for (const Stmt *part : statement->children())
    collectSteps(part, steps);
}

/// Whether `side` moves exactly as the counter does.
static bool follows(const Expr *side, const CounterStep &step) {
  side = bare(side);
  if (side == step.whole || isSameVariable(side, step.counter))
    return true;
  if (const auto *cast = dyn_cast<ExplicitCastExpr>(side))
    return cast->getType()->isIntegerType() && !cast->getType()->isCharType() &&
           !cast->getType()->isBooleanType() &&
           !cast->getType()->isSpecificBuiltinType(BuiltinType::Short) &&
           !cast->getType()->isSpecificBuiltinType(BuiltinType::UShort) &&
           follows(cast->getSubExpr(), step);
  std::optional<BinaryForm> sum = asBinary(side);
  return sum && BinaryOperator::isAdditiveOp(sum->kind) &&
         shapeOf(sum->right->getType()) == Shape::Scalar &&
         (follows(sum->left, step) ||
          (sum->kind == BO_Add && follows(sum->right, step)));
}

/// Splits a condition into tests of one counter; fails if it has other parts.
static bool collectTests(const Expr *condition, const CounterStep &step,
                         SmallVectorImpl<CounterTest> &tests) {
  condition = bare(condition);
  std::optional<BinaryForm> binary = asBinary(condition);
  if (binary && binary->kind == BO_LAnd)
    return collectTests(binary->left, step, tests) &&
           collectTests(binary->right, step, tests);
  if (!binary || !(BinaryOperator::isRelationalOp(binary->kind) ||
                   binary->kind == BO_NE)) {
    tests.push_back({condition, BO_NE, nullptr});
    return condition->getType()->isIntegerType() && follows(condition, step);
  }
  if (follows(binary->left, step))
    tests.push_back({binary->left, binary->kind, binary->right});
  else if (follows(binary->right, step))
    tests.push_back({binary->right,
                     BinaryOperator::reverseComparisonOp(binary->kind),
                     binary->left});
  else
    return false;
  return !binary->left->getType()->isFloatingType();
}

std::optional<CounterSyntax> findCounter(const SourceLoop &loop) {
  SmallVector<CounterStep> steps;
  collectSteps(loop.condition, steps);
  size_t inCondition = steps.size();
  collectSteps(loop.increment, steps);
  if (!continuesLoop(loop.body))
    collectSteps(loop.body, steps);
  for (auto [position, step] : llvm::enumerate(steps)) {
    QualType type = step.counter->getType();
    bool stepsInTest = position < inCondition;
    SmallVector<CounterTest> tests;
    if ((type->isIntegerType() || shapeOf(type) == Shape::Pointer) &&
        isa<DeclRefExpr, MemberExpr>(bare(step.counter)) &&
        (!step.amount || step.amount->getType()->isIntegerType()) &&
        collectTests(loop.condition, step, tests) &&
        (!stepsInTest || tests.size() == 1))
      return CounterSyntax{step, tests, stepsInTest};
  }
  return std::nullopt;
}

} // namespace stencil::frontend
