#include "frontend/import/InitialiserImporter.h"

#include "frontend/import/Aggregates.h"
#include "frontend/import/CallImporter.h"
#include "frontend/import/ExpressionImporter.h"
#include "frontend/import/Extents.h"
#include "frontend/import/ImportContext.h"
#include "frontend/import/KernelBuilder.h"
#include "frontend/import/ObjectStorage.h"
#include "frontend/import/ObjectTree.h"
#include "frontend/import/Pointers.h"
#include "frontend/import/VariableImporter.h"
#include "frontend/stdlib/StandardCode.h"
#include "frontend/stdlib/StandardLibrary.h"

using namespace clang;

namespace stencil::frontend {

Address InitialiserImporter::construct(const Expr *expression) {
  QualType type = expression->getType();
  if (shapeOf(type) == Shape::Opaque)
    context.refuseType(type);
  variables.checkDestructor(type);
  Address object = tree.addressOf(tree.makeLocal(type, expression));
  initialiseFrom(object, type, expression);
  return object;
}

/// Strips what does not change how an object is built.
static const Expr *constructionIn(const Expr *init) {
  const Expr *inner = init->IgnoreParens();
  const auto *cast = dyn_cast<CastExpr>(inner);
  if (const auto *full = dyn_cast<ExprWithCleanups>(inner))
    inner = full->getSubExpr();
  else if (const auto *bound = dyn_cast<CXXBindTemporaryExpr>(inner))
    inner = bound->getSubExpr();
  else if (const auto *use = dyn_cast<CXXDefaultInitExpr>(inner))
    inner = use->getExpr();
  else if (cast && cast->isPRValue() &&
           (cast->getCastKind() == CK_ConstructorConversion ||
            cast->getCastKind() == CK_NoOp))
    inner = cast->getSubExpr();
  else if (const auto *list = dyn_cast<InitListExpr>(inner);
           list && list->isTransparent())
    inner = list->getInit(0);
  return inner == init ? init : constructionIn(inner);
}

void InitialiserImporter::initialiseFrom(const Address &target, QualType type,
                                         const Expr *init) {
  if (type->isReferenceType())
    return storage.initialise(target, type, expressions.place(init));
  auto usingDefault = context.enterDefault(init);
  init = constructionIn(init);
  At at(ir, init);
  if (isa<NoInitExpr>(init))
    return;
  if (isa<ImplicitValueInitExpr, CXXScalarValueInitExpr>(init))
    return aggregates.zero(target, type);
  if (const auto *construction = dyn_cast<CXXConstructExpr>(init))
    return callConstructor(target, construction);
  if (const auto *list = dyn_cast<InitListExpr>(init))
    return initialiseFromList(target, type, list->inits(),
                              list->getArrayFiller());
  if (const auto *list = dyn_cast<CXXParenListInitExpr>(init))
    return initialiseFromList(target, type, list->getInitExprs(),
                              list->getArrayFiller());
  if (const auto *lambda = dyn_cast<LambdaExpr>(init)) {
    for (auto [part, captured] :
         llvm::zip(membersOf(type), lambda->capture_inits()))
      if (captured)
        initialiseFrom(storage.memberStorage(target, type, part), part.type,
                       captured);
    return;
  }
  if (const auto *list = dyn_cast<CXXStdInitializerListExpr>(init)) {
    const Expr *array = list->getSubExpr();
    return library.setContainer(target, type,
                                pointers.decay(expressions.place(array)),
                                extents.lengthOf(array->getType()));
  }
  if (const auto *copy = dyn_cast<ArrayInitLoopExpr>(init)) {
    if (!isMemberwise(type))
      context.refuseType(type);
    return aggregates.transfer(
        target, expressions.place(copy->getCommonExpr()->getSourceExpr()), type,
        CopyKind::CopyInit);
  }

  Operand value = expressions.valueOf(init);
  // A function without a prototype converts its arguments itself.
  if (bool(value.scalar) != (shapeOf(type) == Shape::Scalar))
    context.refuse("a value of type " + context.quote(init->getType()) +
                       " is passed as a " + context.quote(type),
                   "give the function a prototype");
  if (value.scalar)
    value = ir.convert(value.scalar, init->getType(), type);
  if (shapeOf(type) == Shape::Scalar || shapeOf(type) == Shape::Pointer)
    storage.initialise(target, type, value);
  else
    aggregates.transfer(target, value.address, type, CopyKind::MoveInit);
}

void InitialiserImporter::initialiseFromList(const Address &target,
                                             QualType type,
                                             ArrayRef<const Expr *> inits,
                                             const Expr *filler) {
  switch (shapeOf(type)) {
  case Shape::Scalar:
  case Shape::Pointer:
    return inits.empty() ? aggregates.zero(target, type)
                         : initialiseFrom(target, type, inits[0]);
  case Shape::Record:
    for (auto [part, init] : llvm::zip(membersOf(type), inits))
      context.tolerate([&] {
        llvm::SaveAndRestore outer(context.frame->initialising);
        if (isa<CXXDefaultInitExpr>(init))
          context.frame->initialising = target;
        initialiseFrom(storage.memberStorage(target, type, part), part.type,
                       init);
      });
    return;
  case Shape::Array:
    break;
  default:
    context.refuseType(type);
  }

  if (isComplex(type) && inits.size() == 1)
    return initialiseFrom(target, type, inits[0]);
  // The one member of a std::array is the array itself.
  if (type->isRecordType()) {
    if (extentOf(type) != 0)
      initialiseFrom(target, inits[0]->getType(), inits[0]);
    return;
  }
  QualType element = elementOf(type);
  Address first = pointers.decay(target);
  for (auto [position, init] : llvm::enumerate(inits))
    initialiseFrom(pointers.advance(first, element, ir.index(position)),
                   element, init);
  Value rest = ir.subtract(extents.lengthOf(type), ir.index(inits.size()));
  if (constantOf(rest) == 0)
    return;
  aggregates.forEachElement(
      pointers.advance(first, element, ir.index(inits.size())), element, rest,
      [&](ArrayRef<Address> each) {
        if (filler)
          initialiseFrom(each[0], element, filler);
        else
          aggregates.zero(each[0], element);
      });
}

void InitialiserImporter::callConstructor(
    const Address &target, const CXXConstructExpr *construction) {
  const CXXConstructorDecl *constructor = construction->getConstructor();
  ArrayRef<const Expr *> arguments(construction->getArgs(),
                                   construction->getNumArgs());
  auto constructOne = [&](auto &recurse, const Address &object,
                          QualType type) -> void {
    if (type->isArrayType())
      return aggregates.forEachElement(
          pointers.decay(object), elementOf(type), extents.lengthOf(type),
          [&](ArrayRef<Address> each) {
            recurse(recurse, each[0], elementOf(type));
          });
    if (construction->requiresZeroInitialization())
      aggregates.zero(object, type);
    if (constructor->isDefaultConstructor() &&
        (constructor->isTrivial() ||
         (shapeOf(type) == Shape::Opaque &&
          constructor->getParent()->isInStdNamespace())))
      return;
    if (isIterator(type))
      return storage.initialise(
          object, type,
          arguments.empty() ? Operand() : expressions.valueOf(arguments[0]));
    if (constructor->isCopyOrMoveConstructor() &&
        (constructor->isTrivial() ||
         (isMemberwise(type) &&
          (context.isModelling || !runsOwnCode(constructor)))))
      return aggregates.transfer(object, expressions.place(arguments[0]), type,
                                 constructor->isMoveConstructor()
                                     ? CopyKind::MoveInit
                                     : CopyKind::CopyInit);
    if (shapeOf(type) == Shape::Container)
      return library.constructContainer(object, construction);
    if (shapeOf(type) == Shape::Opaque ||
        constructor->isInheritingConstructor())
      context.refuseType(type);
    calls.inlineCall(constructor, object, arguments);
  };
  if (!constructor->isTrivial() || !constructor->isDefaultConstructor() ||
      construction->requiresZeroInitialization())
    constructOne(constructOne, target, construction->getType());
}

void InitialiserImporter::initialiseMembers(
    const CXXConstructorDecl *constructor) {
  QualType type = constructor->getFunctionObjectParameterType();
  Address object = variables.self();
  for (const CXXCtorInitializer *init : constructor->inits())
    context.tolerate([&] {
      if (init->isDelegatingInitializer())
        return initialiseFrom(object, type, init->getInit());
      if (init->isIndirectMemberInitializer() || shapeOf(type) != Shape::Record)
        context.refuseType(type);
      const Decl *declaration = init->getMember();
      Member part = memberOf(
          type, declaration ? declaration
                            : init->getBaseClass()->getAsCXXRecordDecl());
      initialiseFrom(storage.memberStorage(object, type, part), part.type,
                     init->getInit());
    });
}

} // namespace stencil::frontend
