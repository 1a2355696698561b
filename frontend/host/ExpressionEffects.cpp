// The effects of the expressions in a host statement.
#include "frontend/host/EffectFinder.h"

#include "frontend/host/HostSites.h"
#include "frontend/host/KnownCalls.h"
#include "frontend/import/KernelBuilder.h"
#include "frontend/stdlib/StandardCode.h"

using namespace clang;

namespace stencil::frontend {

using enum HostAccess;

void EffectFinder::escape(const Expr *expression) {
  QualType type = expression->getType();
  if (!expression->isGLValue() && shapeOf(type) == Shape::Pointer &&
      !type->isNullPtrType()) {
    // A cast to `void *` does not make what was const writable.
    type = elementOf(type);
    if (QualType inner = expression->IgnoreParenImpCasts()->getType();
        inner->isArrayType() && inner.isConstQualified())
      type = inner;
  }
  walk(expression, innermostOf(type).isConstQualified() ? Read : Perhaps);
}

void EffectFinder::walk(const Expr *expression, Level level) {
  if (!expression || llvm::is_contained(supplied, expression))
    return;
  if (level && expression->isGLValue()) {
    if (const auto *record = expression->getType()->getAsCXXRecordDecl();
        record && record->isLambda())
      walkClosure(record);
    std::optional<Operand> known = attempt(expression);
    if (known && !known->address.inBuffer() &&
        llvm::none_of(known->address.objects, std::mem_fn(&Object::isElement)))
      return reach(known->address, *level);
    return use(expression, *level);
  }
  size_t first = effects.slices.size();
  std::optional<Operand> known = attempt(expression);
  if (!known)
    return walkParts(expression, level);
  if (known->scalar && active.empty())
    for (const HostSlice &slice : llvm::drop_begin(effects.slices, first))
      llvm::append_range(effects.elements[expression], slice.address.arrays);
  if (level && !known->scalar)
    reach(known->address, *level);
}

void EffectFinder::walkName(const ValueDecl *declaration) {
  const auto *variable = dyn_cast<VarDecl>(declaration);
  if (const auto *part = dyn_cast<BindingDecl>(declaration))
    variable = dyn_cast<VarDecl>(part->getDecomposedDecl());
  if (!variable)
    return;
  bool holdsPointers = mayHoldPointers(variable->getType());
  bool isHeld = facts.heldByHost.contains(keyOf(variable));
  clocks += timed.contains(variable) || (isHeld && !holdsPointers);
  bool isOutside =
      variable->hasGlobalStorage() || !probe.hidden.contains(variable);
  if (isHeld ||
      (isOutside && !holdsPointers && mayPointAtText(variable->getType())))
    effects.unfollowed.insert(variable);
  if (holdsPointers && isHeld) {
    effects.holders.insert(keyOf(variable));
  } else if (holdsPointers && isOutside) {
    effects.reachesEscaped = true;
    effects.untraced.push_back(variable);
  }
  effects.isQuiet &= !variable->getType().isVolatileQualified();
}

void EffectFinder::walkAssignment(const Expr *left, const Expr *right,
                                  bool isCompound) {
  unsigned clocksBefore = clocks, unknownsBefore = unknowns;
  QualType type = left->getType();
  const VarDecl *variable = asVariable(left);
  if (right && mayHoldPointers(type) && !isCompound) {
    escape(right);
    effects.keepsPointers |= !variable || variable->hasGlobalStorage() ||
                             !probe.hidden.contains(variable) ||
                             facts.heldByHost.contains(keyOf(variable));
  } else {
    walk(right);
  }
  if (clocks != clocksBefore ||
      (unknowns != unknownsBefore && type->isIntegerType() &&
       ast.getIntWidth(type) > 32))
    keepOnHost(left);
  bool isCopy =
      !isCompound && (bare(right)->isGLValue() || right->isEvaluatable(ast));
  llvm::SaveAndRestore computing(isComputing,
                                 loopDepth > 0 && !isCopy && !isMarked);
  use(left, Write);
}

void EffectFinder::walkLambda(const LambdaExpr *lambda) {
  for (const Expr *init : lambda->capture_inits())
    if (init && !init->isGLValue())
      escape(init);
  walkClosure(lambda->getLambdaClass());
}

/// The closure may be called at any time, with any arguments.
void EffectFinder::walkClosure(const CXXRecordDecl *closure) {
  const CXXMethodDecl *body = closure->getLambdaCallOperator();
  if (const FunctionTemplateDecl *generic =
          closure->getDependentLambdaCallOperator()) {
    for (const FunctionDecl *instance : generic->specializations())
      if (instance->hasBody())
        callOwn(instance, nullptr, {});
  } else {
    callOwn(body, nullptr, {});
  }
}

void EffectFinder::walkParts(const Expr *expression, Level level) {
  At at(ir, expression);
  if (const auto *name = dyn_cast<DeclRefExpr>(expression)) {
    if (const auto *function = dyn_cast<FunctionDecl>(name->getDecl());
        function && level && kindOfCall(function) == CallKind::Unknown)
      callUnknown(nullptr, {});
    return walkName(name->getDecl());
  }
  if (isa<UnaryExprOrTypeTraitExpr, CXXNoexceptExpr, OpaqueValueExpr>(
          expression))
    return;
  if (std::optional<IncrementForm> increment = asIncrement(expression)) {
    walkAssignment(increment->operand, nullptr, true);
    return level && !expression->isGLValue() ? walk(increment->operand, Read)
                                             : void();
  }
  if (std::optional<BinaryForm> binary = asBinary(expression)) {
    auto [kind, left, right] = *binary;
    if (BinaryOperator::isAssignmentOp(kind))
      return walkAssignment(left, right, kind != BO_Assign);
    bool leadsOn = shapeOf(expression->getType()) != Shape::Scalar ||
                   expression->isGLValue();
    walk(left, leadsOn && kind != BO_Comma ? level : Level());
    return walk(right, leadsOn ? level : Level());
  }
  if (const auto *cast = dyn_cast<CastExpr>(expression)) {
    const Expr *operand = cast->getSubExpr();
    if (cast->getCastKind() == CK_PointerToIntegral)
      return escape(operand);
    effects.reachesEscaped |= cast->getCastKind() == CK_IntegralToPointer &&
                              !operand->isEvaluatable(ast);
    if (cast->getCastKind() == CK_LValueToRValue)
      return level && shapeOf(cast->getType()) != Shape::Scalar
                 ? walk(operand, Read)
                 : use(operand, Read);
    bool isNumber =
        shapeOf(cast->getType()) == Shape::Scalar && !cast->isGLValue();
    return walk(operand, isNumber ? Level() : level);
  }
  if (const auto *choice = dyn_cast<ConditionalOperator>(expression)) {
    walk(choice->getCond());
    walk(choice->getTrueExpr(), level);
    return walk(choice->getFalseExpr(), level);
  }
  if (const auto *call = dyn_cast<CallExpr>(expression))
    return walkCall(call, level);
  if (const auto *construction = dyn_cast<CXXConstructExpr>(expression))
    return call(construction->getConstructor(), nullptr,
                {construction->getArgs(), construction->getNumArgs()});
  if (const auto *inherited = dyn_cast<CXXInheritedCtorInitExpr>(expression))
    return call(inherited->getConstructor(), nullptr, {});
  if (const auto *lambda = dyn_cast<LambdaExpr>(expression))
    return walkLambda(lambda);
  if (const auto *use = dyn_cast<CXXDefaultArgExpr>(expression))
    return walk(use->getExpr(), level);
  if (const auto *use = dyn_cast<CXXDefaultInitExpr>(expression))
    return walk(use->getExpr(), level);
  if (const auto *block = dyn_cast<StmtExpr>(expression)) {
    statement(block->getSubStmt());
    const Stmt *last = block->getSubStmt()->body_back();
    return level && isa_and_nonnull<Expr>(last) ? escape(cast<Expr>(last))
                                                : void();
  }
  if (const auto *unary = dyn_cast<UnaryOperator>(expression);
      unary && unary->getOpcode() == UO_AddrOf && level)
    if (const auto *element =
            dyn_cast<ArraySubscriptExpr>(bare(unary->getSubExpr())))
      return walkParts(element, level);
  // A member of something that the host holds is still that one object.
  if (const auto *access = dyn_cast<MemberExpr>(expression);
      access && !isa<FieldDecl>(access->getMemberDecl()))
    walkName(access->getMemberDecl());

  if (isa<CXXBindTemporaryExpr>(expression))
    destroy(expression->getType());
  if (const auto *deletion = dyn_cast<CXXDeleteExpr>(expression)) {
    destroy(deletion->getDestroyedType());
    // The object may be of a derived class, with a destructor of its own.
    if (const auto *record = deletion->getDestroyedType()->getAsCXXRecordDecl();
        record && record->hasDefinition() && record->isPolymorphic() &&
        !record->isEffectivelyFinal())
      callUnknown(nullptr, {});
  }
  if (isa<CXXThrowExpr, CXXDynamicCastExpr, CXXNewExpr, AtomicExpr>(expression))
    effects.isQuiet = false, effects.mayLeave = true;
  bool passesOn =
      isa<ParenExpr, FullExpr, UnaryOperator, ArraySubscriptExpr, MemberExpr,
          MaterializeTemporaryExpr, CXXBindTemporaryExpr, GenericSelectionExpr>(
          expression);
  for (const Stmt *part : partsOf(expression))
    if (const auto *operand = dyn_cast<Expr>(part))
      passesOn ? walk(operand, level) : escape(operand);
    else
      statement(part);
}

} // namespace stencil::frontend
