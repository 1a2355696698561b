#include "frontend/host/EffectFinder.h"

#include "frontend/host/HostSites.h"
#include "frontend/host/KnownCalls.h"
#include "frontend/import/ExpressionImporter.h"
#include "frontend/import/Extents.h"
#include "frontend/import/KernelBuilder.h"
#include "frontend/import/LoopSyntax.h"
#include "frontend/import/ObjectStorage.h"
#include "frontend/import/ObjectTree.h"
#include "frontend/import/VariableImporter.h"
#include "frontend/regions/Markers.h"
#include "frontend/regions/Uses.h"
#include "frontend/stdlib/StandardCode.h"

using namespace clang;

namespace stencil::frontend {

using enum HostAccess;

EffectFinder::EffectFinder(const ImportParts &parts, mlir::Operation *scratch,
                           ArrayRef<const Expr *> supplied)
    : ast(parts.ast), uses(parts.uses), facts(parts.facts),
      context(parts.context), ir(parts.ir), extents(parts.extents),
      tree(parts.tree), storage(parts.storage), variables(parts.variables),
      expressions(parts.expressions), sites(parts.sites), parts(parts),
      supplied(supplied), slices(parts, scratch),
      probe{.frame = context.frame,
            .firstId = storage.now().firstId,
            .onLoad =
                [this](const Address &place, QualType type) {
                  touch(place, Read, extents.bytesOf(type));
                }},
      probing(context.probe, &probe), ownReads(storage.hideReads()),
      ownWrites(storage.hideWrites()), ownNames(context.frame->variables) {}

HostEffects EffectFinder::finish() {
  // In C, a variable of the device's has an address for one statement only.
  if ((effects.keepsPointers || effects.awaited) &&
      !probe.frame->function->getASTContext().getLangOpts().CPlusPlus)
    for (const HostReach &reached :
         effects.keepsPointers ? effects.objects : effects.awaited->objects)
      if (reached.isDeep && !reached.object->host &&
          reached.object->shape != Shape::Pointer)
        sites.handOver(*reached.object);
  for (Object *read : storage.readsSince({}))
    if (read->shape != Shape::Array && read->birth < probe.firstId) {
      effects.objects.push_back({read, Read, false});
      if (read->type->isIntegralOrEnumerationType())
        effects.inputs.push_back(read);
    }
  for (const HostReach &reached : effects.objects)
    for (const Object *input : effects.inputs)
      if (reached.access != Read && (reached.object == input || reached.isDeep))
        slices.distrust(*input);
  for (const Object *input : effects.inputs)
    if (effects.callsUnknown && input->host && sites.mayBeReached(*input))
      slices.distrust(*input);
  for (HostSlice &slice : effects.slices) {
    if (probe.isRecursive)
      slice.bytes = nullptr;
    slices.settle(slice);
  }
  return std::move(effects);
}

/// Whether the importer may be asked for its value.
static bool isPure(const Expr *expression, ArrayRef<const Expr *> supplied) {
  return !expression->getType()->isVoidType() &&
         !contains(expression, [&](const Stmt *part) {
           const auto *inner = dyn_cast<Expr>(part);
           if (!inner || llvm::is_contained(supplied, inner) ||
               isa<CXXNewExpr, CXXDeleteExpr, LambdaExpr>(inner) ||
               asIncrement(inner))
             return true;
           if (std::optional<BinaryForm> binary = asBinary(inner))
             return BinaryOperator::isAssignmentOp(binary->kind);
           // The elements that a loop reads are found better by walking it.
           const auto *call = dyn_cast<CallExpr>(inner);
           const FunctionDecl *callee =
               call ? call->getDirectCallee() : nullptr;
           return callee && contains(callee->getBody(), isLoop);
         });
}

std::optional<Operand> EffectFinder::attempt(const Expr *expression) {
  if (!isPure(expression, supplied))
    return std::nullopt;
  try {
    return expression->isGLValue() ? expressions.place(expression)
                                   : expressions.valueOf(expression);
  } catch (const Refusal &) {
    return std::nullopt;
  }
}

/// Null unless it is an integer that can be evaluated.
Value EffectFinder::attemptIndex(const Expr *expression) {
  std::optional<Operand> number;
  if (expression->getType()->isIntegralOrEnumerationType())
    number = attempt(expression);
  return number && number->scalar
             ? ir.toIndex(number->scalar, expression->getType())
             : Value();
}

static Object &rootOf(Object &object) {
  return object.parent ? rootOf(*object.parent) : object;
}

void EffectFinder::touch(Object &object, HostAccess access, bool isDeep) {
  if (object.constant && !object.table)
    return;
  // A copy that the region has made still points at the program's data.
  if (!object.host && isDeep && followed.insert({&object, access}).second) {
    if (object.shape == Shape::Pointer && !object.type->isNullPtrType())
      reach(object.fixed ? object.fixed->address : object.targets,
            elementOf(object.type).isConstQualified() ? Read : Perhaps);
    for (auto [link, child] : object.children)
      touch(*child, access, isDeep);
  }
  if (object.birth >= probe.firstId)
    return;
  if (access != Read)
    storage.checkWritable(object);
  if (const Object *held = sites.heldPartOf(object)) {
    bool holdsPointers = !held->type.isNull() && mayHoldPointers(held->type);
    if (holdsPointers)
      effects.holders.insert(held->key);
    clocks += !holdsPointers;
    return;
  }
  // The device holds no more of its own objects than their numbers.
  bool isClosure = object.shape == Shape::Record &&
                   object.type->getAsCXXRecordDecl() &&
                   object.type->getAsCXXRecordDecl()->isLambda();
  bool hasHiddenParts = object.shape == Shape::Opaque ||
                        (isDeep && object.shape == Shape::Record &&
                         object.type->getAsCXXRecordDecl() &&
                         object.type->getAsCXXRecordDecl()->isDynamicClass());
  if (!object.host && !object.constant &&
      (isClosure || hasHiddenParts || !object.buffers.empty() ||
       isOwner(object.type.isNull() ? ast.IntTy : object.type) ||
       (access != Read && rootOf(object).shape != Shape::Scalar)))
    sites.handOver(object);
  if (object.host && access == Write &&
      (object.shape == Shape::Pointer || object.shape == Shape::Container))
    sites.handOver(object);
  effects.objects.push_back({&object, access, isDeep});
}

void EffectFinder::touch(const Address &place, HostAccess access, Value bytes) {
  for (Object *object : place.objects)
    touch(*object, access,
          object->shape != Shape::Scalar && object->shape != Shape::Pointer);
  if (!place.inBuffer())
    return;
  Address kept = place;
  llvm::erase_if(kept.arrays, [&](Object *array) {
    if (access != Read)
      storage.checkWritable(*array);
    if (!array->host && !array->constant && array->birth < probe.firstId)
      sites.handOver(*array);
    return !array->host;
  });
  if (kept.arrays.size() != place.arrays.size())
    kept.buffers.assign(1, slices.unknown(place.buffers[0].getType()));
  if (!kept.arrays.empty())
    effects.slices.push_back(
        {std::move(kept), access, bytes, {}, isComputing && access == Write});
}

void EffectFinder::reach(const Address &pointer, HostAccess access) {
  if (pointer.inBuffer())
    return touch(pointer, access, Value());
  for (Object *object : pointer.objects) {
    // What is handed a number or a pointer by its address is meant to set it.
    bool isSingle = !object->isElement() && (object->shape == Shape::Scalar ||
                                             object->shape == Shape::Pointer);
    touch(object->isElement() ? *object->parent : *object,
          isSingle && access == Perhaps ? Write : access, true);
  }
}

void EffectFinder::use(const Expr *place, HostAccess access) {
  std::optional<Operand> known = attempt(place);
  if (!known)
    return walkParts(place, access);
  QualType type = place->getType();
  bool isSized = known->address.inBuffer() && isPlain(type) &&
                 !type->isIncompleteType() && !type->isVariablyModifiedType();
  touch(known->address, access, isSized ? extents.bytesOf(type) : Value());
}

/// A clock's reading needs more bits than the device has.
void EffectFinder::keepOnHost(const Expr *place) {
  std::optional<Operand> known = attempt(place);
  const VarDecl *variable = asVariable(place);
  if (!known && variable)
    timed.insert(variable);
  for (Object *object : known ? known->address.objects : ArrayRef<Object *>())
    if (object->birth < probe.firstId) {
      if (!facts.neededByNests.contains(object->key) &&
          !sites.heldPartOf(*object))
        sites.handOver(*object);
    } else if (variable) {
      timed.insert(variable);
      probe.hidden.insert(variable);
    }
}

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
  if (holdsPointers && isHeld)
    effects.holders.insert(keyOf(variable));
  else if (holdsPointers &&
           (variable->hasGlobalStorage() || !probe.hidden.contains(variable)))
    effects.reachesEscaped = true;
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
  llvm::SaveAndRestore computing(isComputing, loopDepth > 0 && !isCopy);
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
  if (const auto *deletion = dyn_cast<CXXDeleteExpr>(expression))
    destroy(deletion->getDestroyedType());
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
      !isa<DecompositionDecl>(variable) && isPure(init, supplied) &&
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
  if (std::optional<HostPragma> pragma = asHostPragma(code))
    return statement(pragma->marker->getElse());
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

void EffectFinder::listArrays(ArrayRef<const Expr *> reads,
                              ArrayRef<const Expr *> writes) {
  effects.slices.clear();
  effects.holders.clear();
  effects.reachesEscaped = false;
  effects.firstListed = effects.objects.size();
  for (auto [list, access] : {std::pair(reads, Read), {writes, Perhaps}})
    for (const Expr *array : list) {
      At at(ir, array);
      shapeOf(array->getType()) == Shape::Pointer
          ? reach(expressions.pointer(array), access)
          : use(array, access);
    }
}

} // namespace stencil::frontend
