// The effects of the declarations, blocks and loops in a host statement.
#include "frontend/host/EffectFinder.h"

#include "frontend/host/HostSites.h"
#include "frontend/host/KnownCalls.h"
#include "frontend/import/KernelBuilder.h"
#include "frontend/import/LoopSyntax.h"
#include "frontend/import/ObjectTree.h"
#include "frontend/import/VariableImporter.h"
#include "frontend/regions/Markers.h"
#include "frontend/regions/Uses.h"

using namespace clang;

namespace stencil::frontend {

using enum HostAccess;

Address EffectFinder::makeNumber(const VarDecl *variable, Value value) {
  Object &number = tree.makeLocal(variable->getType(), &probe);
  number.fixed = value ? value : slices.unknown(ir.convertType(number.type));
  return tree.addressOf(number);
}

void EffectFinder::bind(Frame &owner, const VarDecl *variable,
                        const Expr *init) {
  QualType type = variable->getType();
  bool isStable = type->isReferenceType() || uses.isNeverModified(variable);
  probe.hidden.erase(variable);
  timed.erase(variable);
  if (init && isStable && variable->hasLocalStorage() &&
      !isa<DecompositionDecl>(variable) && isPure(init) &&
      !facts.heldByHost.contains(keyOf(variable))) {
    try {
      return variables.bind(owner, variable, init);
    } catch (const Refusal &) {
      owner.variables.erase(variable);
    }
  }
  unsigned clocksBefore = clocks;
  if (init)
    shapeOf(type) == Shape::Scalar ? walk(init) : escape(init);
  if (!type->isReferenceType())
    endOfLife(variable);
  if (clocks != clocksBefore)
    timed.insert(variable);
  if (shapeOf(type) == Shape::Scalar && clocks == clocksBefore) {
    owner.variables[variable] = makeNumber(variable, Value());
    return;
  }
  probe.hidden.insert(variable);
  if (const auto *whole = dyn_cast<DecompositionDecl>(variable))
    probe.hidden.insert_range(whole->bindings());
}

void EffectFinder::declaration(const VarDecl *variable) {
  const Expr *init = variable->getInit();
  QualType type = variable->getType();
  bool isHeld = facts.heldByHost.contains(keyOf(variable));
  if (isHeld && mayHoldPointers(type)) {
    effects.holders.insert(keyOf(variable));
    effects.keepsPointers = true;
  }
  // What a closure does is found where it is called.
  if (const auto *lambda = init ? dyn_cast<LambdaExpr>(bare(init)) : nullptr) {
    for (const Expr *captured : lambda->capture_inits())
      if (captured && !captured->isGLValue())
        escape(captured);
    return;
  }
  unsigned clocksBefore = clocks, unknownsBefore = unknowns;
  if (init)
    shapeOf(type) == Shape::Scalar ? walk(init) : escape(init);
  if (isHeld)
    return;
  Object &number = *context.frame->variables[variable].objects[0];
  if (!facts.neededByNests.contains(number.key) &&
      (clocks != clocksBefore ||
       (unknowns != unknownsBefore && type->isIntegerType() &&
        ast.getIntWidth(type) > 32)))
    sites.handOver(number);
  touch(number, Write, false);
}

void EffectFinder::parameter(const VarDecl *variable, const Expr *argument) {
  if (mayHoldPointers(variable->getType())) {
    effects.holders.insert(keyOf(variable));
    effects.keepsPointers = true;
  }
  shapeOf(variable->getType()) == Shape::Scalar ? walk(argument)
                                                : escape(argument);
}

void EffectFinder::endOfLife(const VarDecl *variable) {
  if (facts.heldByHost.contains(keyOf(variable)))
    walkName(variable);
  destroy(variable->getType());
  if (const auto *cleanup = variable->getAttr<CleanupAttr>())
    call(cleanup->getFunctionDecl(), nullptr, {});
}

/// The integer variable that a statement sets, and its new value.
static std::pair<const VarDecl *, const Expr *> asSetting(const Stmt *code) {
  if (const auto *group = dyn_cast_or_null<DeclStmt>(code))
    if (const auto *variable = dyn_cast<VarDecl>(*group->decl_begin());
        variable && variable->getType()->isIntegerType() && variable->getInit())
      return {variable, variable->getInit()};
  const auto *binary = dyn_cast_or_null<BinaryOperator>(code);
  const VarDecl *variable = binary && binary->getOpcode() == BO_Assign
                                ? asVariable(binary->getLHS())
                                : nullptr;
  if (!variable || !variable->getType()->isIntegerType())
    return {};
  return {variable, binary->getRHS()};
}

/// An index that is first put in a variable is followed until that changes.
void EffectFinder::block(ArrayRef<const Stmt *> statements) {
  llvm::SmallDenseMap<const VarDecl *, std::optional<Address>> shadowed;
  auto &meanings = context.frame->variables;
  auto forget = [&](const VarDecl *variable) {
    if (std::optional<Address> own = shadowed[variable])
      meanings[variable] = *own;
    else
      meanings.erase(variable);
    shadowed.erase(variable);
  };
  for (const Stmt *code : statements) {
    for (const VarDecl *variable :
         llvm::to_vector(llvm::make_first_range(shadowed)))
      if (uses.mayModify(code, variable) || withoutLabels(code) != code)
        forget(variable);
    statement(code);
    auto [variable, init] = asSetting(code);
    if (!variable || !uses.isOnlyNamed(variable))
      continue;
    std::optional<Operand> known = attempt(init);
    if (!known || !known->scalar)
      continue;
    auto own = meanings.find(variable);
    shadowed[variable] =
        own == meanings.end() ? std::nullopt : std::optional(own->second);
    meanings[variable] = makeNumber(variable, known->scalar);
  }
  while (!shadowed.empty())
    forget(shadowed.begin()->first);
}

void EffectFinder::loop(const ForStmt *loop) {
  statement(loop->getInit());
  statement(loop->getConditionVariableDeclStmt());
  llvm::SaveAndRestore deeper(loopDepth, loopDepth + 1);
  walk(loop->getCond());
  walk(loop->getInc());

  auto [variable, init] = asSetting(loop->getInit());
  std::optional<CounterSyntax> syntax;
  if (variable && loop->getCond() && loop->getInc() &&
      uses.isOnlyNamed(variable) && !uses.mayModify(loop->getBody(), variable))
    syntax =
        findCounter({loop, loop->getCond(), loop->getInc(), loop->getBody()});
  if (!syntax || asVariable(syntax->step.counter) != variable ||
      bare(loop->getInc()) != syntax->step.whole)
    return statement(loop->getBody());
  const CounterTest &test = syntax->tests.front();
  const Expr *amount = syntax->step.amount;
  int64_t step = syntax->step.sign *
                 (amount ? constantOf(attemptIndex(amount)).value_or(0) : 1);
  Value first = attemptIndex(init),
        end = test.bound ? attemptIndex(test.bound) : ir.index(0);
  bool bounds = step > 0 ? test.kind == BO_LT || test.kind == BO_LE ||
                               (test.kind == BO_NE && step == 1)
                         : test.kind == BO_GT || test.kind == BO_GE;
  if (step == 0 || !first || !end || !bounds ||
      !isSameVariable(test.side, syntax->step.counter))
    return statement(loop->getBody());
  if (test.kind == BO_LE || test.kind == BO_GE)
    end = ir.add(end, ir.index(step > 0 ? 1 : -1));
  llvm::SaveAndRestore outside(context.frame->variables);
  context.frame->variables[variable] =
      makeNumber(variable, slices.counter(ir.convertType(variable->getType()),
                                          first, end, step));
  statement(loop->getBody());
}

void EffectFinder::statement(const Stmt *code) {
  if (!code)
    return;
  if (const auto *expression = dyn_cast<Expr>(code))
    return walk(expression);
  At at(ir, code);
  if (std::optional<HostPragma> pragma = asHostPragma(code)) {
    llvm::SaveAndRestore marked(isMarked, true);
    return statement(pragma->marker->getElse());
  }
  if (isa<CompoundStmt>(code))
    return block(partsOf(code));
  if (const auto *counted = dyn_cast<ForStmt>(code))
    return loop(counted);
  if (const auto *group = dyn_cast<DeclStmt>(code)) {
    for (const Decl *declared : group->decls())
      if (const auto *variable = dyn_cast<VarDecl>(declared);
          variable && !variable->hasExternalStorage())
        bind(*context.frame, variable, variable->getInit());
    return;
  }
  if (const auto *exit = dyn_cast<ReturnStmt>(code)) {
    if (active.empty())
      effects.isQuiet = false, effects.mayLeave = true;
    return exit->getRetValue() ? escape(exit->getRetValue()) : void();
  }
  if (const auto *handler = dyn_cast<CXXCatchStmt>(code);
      handler && handler->getExceptionDecl())
    probe.hidden.insert(handler->getExceptionDecl());
  if (const auto *assembly = dyn_cast<AsmStmt>(code)) {
    for (const Expr *output : assembly->outputs())
      use(output, Write);
    return callUnknown(nullptr, llvm::to_vector(assembly->inputs()));
  }
  llvm::SaveAndRestore deeper(loopDepth, loopDepth + isLoop(code));
  for (const Stmt *part : partsOf(code))
    statement(part);
}

} // namespace stencil::frontend
