// Begins the lives of objects: lists, constructors and closures.
#include "frontend/Importer.h"

using namespace clang;

namespace stencil::frontend {

Address Importer::construct(const Expr *expression) {
  QualType type = expression->getType();
  if (shapeOf(type) == Shape::Opaque)
    refuseType(type);
  checkDestructor(type);
  Address object = addressOf(makeLocal(type, expression));
  initialiseFrom(object, type, expression);
  return object;
}

Address Importer::memberStorage(const Address &record, QualType type,
                                const Member &part) {
  if (!part.type->isReferenceType())
    return member(record, type, part.declaration);
  return addressOf(memberObject(*record.objects.front(), part));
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

void Importer::initialiseFrom(const Address &target, QualType type,
                              const Expr *init) {
  if (type->isReferenceType())
    return initialise(target, type, place(init));
  init = constructionIn(init);
  At at(*this, init);
  if (isa<NoInitExpr>(init))
    return;
  if (isa<ImplicitValueInitExpr, CXXScalarValueInitExpr>(init))
    return zero(target, type);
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
        initialiseFrom(memberStorage(target, type, part), part.type, captured);
    return;
  }
  if (const auto *list = dyn_cast<CXXStdInitializerListExpr>(init)) {
    const Expr *array = list->getSubExpr();
    return setContainer(target, type, decay(place(array)),
                        lengthOf(array->getType()));
  }
  if (const auto *copy = dyn_cast<ArrayInitLoopExpr>(init)) {
    if (!isMemberwise(type))
      refuseType(type);
    return transfer(target, place(copy->getCommonExpr()->getSourceExpr()), type,
                    Transfer::CopyInit);
  }

  Operand value = valueOf(init);
  if (shapeOf(type) == Shape::Scalar || shapeOf(type) == Shape::Pointer)
    initialise(target, type, value);
  else
    transfer(target, value.address, type, Transfer::MoveInit);
}

void Importer::initialiseFromList(const Address &target, QualType type,
                                  ArrayRef<const Expr *> inits,
                                  const Expr *filler) {
  switch (shapeOf(type)) {
  case Shape::Scalar:
  case Shape::Pointer:
    return inits.empty() ? zero(target, type)
                         : initialiseFrom(target, type, inits[0]);
  case Shape::Record:
    for (auto [part, init] : llvm::zip(membersOf(type), inits))
      tolerate([&] {
        llvm::SaveAndRestore outer(frame->initialising);
        if (isa<CXXDefaultInitExpr>(init))
          frame->initialising = target;
        initialiseFrom(memberStorage(target, type, part), part.type, init);
      });
    return;
  case Shape::Array:
    break;
  default:
    refuseType(type);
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
  Address first = decay(target);
  for (auto [position, init] : llvm::enumerate(inits))
    initialiseFrom(advance(first, element, index(position)), element, init);
  Value rest = subtract(lengthOf(type), index(inits.size()));
  if (constantOf(rest) == 0)
    return;
  forEachElement(advance(first, element, index(inits.size())), element, rest,
                 [&](ArrayRef<Address> each) {
                   if (filler)
                     initialiseFrom(each[0], element, filler);
                   else
                     zero(each[0], element);
                 });
}

void Importer::zero(const Address &target, QualType type) {
  switch (shapeOf(type)) {
  case Shape::Scalar:
    return initialise(target, type, zeroOf(type));
  case Shape::Pointer:
    return initialise(target, type, Address());
  case Shape::Array:
    return forEachElement(
        decay(target), elementOf(type), lengthOf(type),
        [&](ArrayRef<Address> each) { zero(each[0], elementOf(type)); });
  case Shape::Container:
    return setContainer(target, type, Address(), index(0));
  case Shape::Record:
    for (const Member &part : membersOf(type))
      zero(memberStorage(target, type, part), part.type);
    return;
  case Shape::Opaque:
    return;
  }
}

void Importer::callConstructor(const Address &target,
                               const CXXConstructExpr *construction) {
  const CXXConstructorDecl *constructor = construction->getConstructor();
  ArrayRef<const Expr *> arguments(construction->getArgs(),
                                   construction->getNumArgs());
  auto constructOne = [&](auto &recurse, const Address &object,
                          QualType type) -> void {
    if (type->isArrayType())
      return forEachElement(decay(object), elementOf(type), lengthOf(type),
                            [&](ArrayRef<Address> each) {
                              recurse(recurse, each[0], elementOf(type));
                            });
    if (construction->requiresZeroInitialization())
      zero(object, type);
    if (constructor->isDefaultConstructor() &&
        (constructor->isTrivial() ||
         (shapeOf(type) == Shape::Opaque &&
          constructor->getParent()->isInStdNamespace())))
      return;
    if (isIterator(type))
      return initialise(object, type,
                        arguments.empty() ? Operand() : valueOf(arguments[0]));
    if (constructor->isCopyOrMoveConstructor() &&
        (constructor->isTrivial() ||
         (isMemberwise(type) && (isModelling || !runsOwnCode(constructor)))))
      return transfer(object, place(arguments[0]), type,
                      constructor->isMoveConstructor() ? Transfer::MoveInit
                                                       : Transfer::CopyInit);
    if (shapeOf(type) == Shape::Container)
      return constructContainer(object, construction);
    if (shapeOf(type) == Shape::Opaque ||
        constructor->isInheritingConstructor())
      refuseType(type);
    inlineCall(constructor, object, arguments);
  };
  if (!constructor->isTrivial() || !constructor->isDefaultConstructor() ||
      construction->requiresZeroInitialization())
    constructOne(constructOne, target, construction->getType());
}

void Importer::initialiseMembers(const CXXConstructorDecl *constructor) {
  QualType type = constructor->getFunctionObjectParameterType();
  Address object = self();
  for (const CXXCtorInitializer *init : constructor->inits())
    tolerate([&] {
      if (init->isDelegatingInitializer())
        return initialiseFrom(object, type, init->getInit());
      if (init->isIndirectMemberInitializer() || shapeOf(type) != Shape::Record)
        refuseType(type);
      const Decl *declaration = init->getMember();
      Member part = memberOf(
          type, declaration ? declaration
                            : init->getBaseClass()->getAsCXXRecordDecl());
      initialiseFrom(memberStorage(object, type, part), part.type,
                     init->getInit());
    });
}

} // namespace stencil::frontend
