#include "frontend/host/EffectFinder.h"

#include "frontend/host/HostSites.h"
#include "frontend/host/KnownCalls.h"
#include "frontend/import/ExpressionImporter.h"
#include "frontend/import/Extents.h"
#include "frontend/import/KernelBuilder.h"
#include "frontend/import/ObjectStorage.h"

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
  // In C, the host's copy of a device variable lasts for one statement only, so
  // no pointer to it may be kept.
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

bool EffectFinder::isPure(const Expr *expression) const {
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
  if (!isPure(expression))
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
    // A function that is given the address of a single number or pointer is
    // assumed to set it.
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

void EffectFinder::listArrays(ArrayRef<const Expr *> reads,
                              ArrayRef<const Expr *> writes) {
  effects.slices.clear();
  effects.holders.clear();
  effects.reachesEscaped = false;
  effects.untraced.clear();
  effects.unfollowed.clear();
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
