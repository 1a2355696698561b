#include "frontend/host/AliasFollower.h"

#include "frontend/host/HostView.h"
#include "frontend/import/ExpressionImporter.h"
#include "frontend/import/ImportContext.h"
#include "frontend/import/ObjectStorage.h"
#include "frontend/import/ObjectTree.h"
#include "frontend/import/VariableImporter.h"
#include "frontend/regions/Uses.h"
#include "frontend/stdlib/StandardLibrary.h"

using namespace clang;

namespace stencil::frontend {

std::optional<Address>
AliasFollower::followReference(const VarDecl *reference) {
  const Expr *init = reference->getInit();
  if (isa<ParmVarDecl>(reference) || !init ||
      reference->getDeclContext() != context.instance.function ||
      reference->isStaticLocal() ||
      contains(init, llvm::IsaPred<MaterializeTemporaryExpr>) ||
      !uses.isStablePlace(init))
    return std::nullopt;
  // The slices of one array are better off as separate buffers.
  if (isa<ArraySubscriptExpr>(bare(init)) && init->getType()->isArrayType())
    return std::nullopt;
  return expressions.place(init);
}

std::optional<Address> AliasFollower::followBinding(const BindingDecl *part) {
  const auto *whole = cast<DecompositionDecl>(part->getDecomposedDecl());
  if (whole->getDeclContext() != context.instance.function ||
      whole->isStaticLocal())
    return std::nullopt;
  const auto *tie = dyn_cast<CallExpr>(bare(whole->getInit()));
  if (tie && libraryName(tie->getDirectCallee()) == "tie") {
    const Expr *tied = tie->getArg(llvm::find(whole->bindings(), part) -
                                   whole->bindings().begin());
    return uses.isStablePlace(tied) ? std::optional(expressions.place(tied))
                                    : std::nullopt;
  }
  // A class's own `get` ran before the region, and might give another result if
  // it were called again.
  const VarDecl *holder = part->getHoldingVar();
  const auto *get =
      holder ? dyn_cast<CallExpr>(holder->getInit()->IgnoreImpCasts())
             : nullptr;
  if (!whole->getType()->isReferenceType() ||
      (holder && (!get || libraryName(get->getDirectCallee()) != "get")))
    return std::nullopt;
  std::optional<Address> original = followReference(whole);
  if (!original)
    return std::nullopt;
  context.frame->variables[whole] = *original;
  return expressions.place(holder ? holder->getInit() : part->getBinding());
}

std::optional<Address> AliasFollower::followCapture(Object &closure,
                                                    const FieldDecl *field) {
  const auto *record = dyn_cast<CXXRecordDecl>(field->getParent());
  if (!record || !record->isLambda())
    return std::nullopt;
  const LambdaCapture &capture = *record->getCapture(field->getFieldIndex());
  const auto *variable = capture.capturesVariable()
                             ? dyn_cast<VarDecl>(capture.getCapturedVar())
                             : nullptr;
  bool isByReference = field->getType()->isReferenceType();

  if (closure.host && record->getDeclContext() == context.instance.function) {
    Address original;
    if (capture.capturesThis() && field->getType()->isPointerType()) {
      host.inPrologue([&] {
        original = storage.temporary(field->getType(), field, variables.self());
      });
      return original;
    }
    if (variable && !variable->isInitCapture() && uses.isVisible(variable) &&
        (isByReference || (uses.isNeverModified(variable) &&
                           record->getLambdaCallOperator()->isConst())))
      return host.variable(variable);
  }
  Object &held = tree.memberObject(
      closure, memberOf(ast.getCanonicalTagType(record), field));
  if (variable)
    held.name = variable->getName();
  if (closure.host && !context.isModelling)
    host.requireClang();
  if (!isByReference)
    return tree.addressOf(held);
  return storage.referent(tree.addressOf(held), field->getType());
}

namespace {

/// How a pointer was initialised: from a place, perhaps moved along it.
struct PointerOrigin {
  /// An array, a container or another pointer.
  const Expr *root;
  bool isMoved = false;
  SmallVector<const Expr *> offsets;
};

std::optional<PointerOrigin> originOf(const Expr *pointer) {
  pointer = pointer->IgnoreParenCasts();
  auto moved = [](const Expr *base, const Expr *offset) {
    std::optional<PointerOrigin> origin = originOf(base);
    if (origin && offset) {
      const auto *literal = dyn_cast<IntegerLiteral>(bare(offset));
      origin->isMoved |= !literal || !literal->getValue().isZero();
      origin->offsets.push_back(offset);
    }
    return origin;
  };
  if (const auto *sum = dyn_cast<BinaryOperator>(pointer))
    return sum->isAdditiveOp() && sum->getLHS()->getType()->isPointerType()
               ? moved(sum->getLHS(), sum->getRHS())
               : std::nullopt;
  if (const auto *unary = dyn_cast<UnaryOperator>(pointer);
      unary && unary->getOpcode() == UO_AddrOf) {
    const auto *access =
        dyn_cast<ArraySubscriptExpr>(bare(unary->getSubExpr()));
    return access ? moved(access->getBase(), access->getIdx()) : std::nullopt;
  }
  if (const auto *access = dyn_cast<ArraySubscriptExpr>(pointer);
      access && access->getType()->isArrayType())
    return moved(access->getBase(), access->getIdx());
  if (const auto *call = dyn_cast<CXXMemberCallExpr>(pointer)) {
    const Expr *object = call->getImplicitObjectArgument();
    if (shapeOf(object->getType()) == Shape::Container &&
        call->getMethodDecl()->getNameAsString() ==
            dataMethodOf(object->getType()))
      return PointerOrigin{object->IgnoreParenImpCasts()};
  }
  if (isa<DeclRefExpr, MemberExpr>(pointer))
    return PointerOrigin{pointer};
  return std::nullopt;
}

/// The variable whose own value is the pointer that leads to this array.
const VarDecl *pointerVariableOf(const Object &array) {
  return array.host && array.type.isNull() && !array.parent->parent &&
                 !array.parent->isIndirect
             ? array.variable
             : nullptr;
}

} // namespace

std::optional<Address> AliasFollower::followPointer(Object &object) {
  if (object.parent || !facts.aliases.contains(object.variable))
    return std::nullopt;
  const Expr *init = object.variable->getInit();
  const Expr *root = originOf(init)->root;
  const VarDecl *source = asVariable(root);
  // A member or a container may have been pointed elsewhere since.
  if (!root->getType()->isArrayType() &&
      !(source && source->getType()->isPointerType())) {
    std::string text;
    llvm::raw_string_ostream stream(text);
    init->printPretty(stream, nullptr, ast.getPrintingPolicy());
    host.addCheck(
        "(" + object.name + " == " + text + ")",
        llvm::formatv("(void *){0} == (void *)({1})", object.name, text), 1);
  }
  return expressions.pointer(init);
}

void AliasFollower::mergeAliases(ArrayRef<Object *> arrays, bool anyOffset) {
  // Each array, by the first of the names from which it is derived.
  struct Name {
    Object *array;
    const VarDecl *pointer;
    Object *root;
    bool isMoved;
  };
  SmallVector<Name> names;
  for (Object *array :
       llvm::SetVector<Object *>(arrays.begin(), arrays.end())) {
    Name &name = names.emplace_back(Name{array, nullptr, array, false});
    const VarDecl *variable = pointerVariableOf(*array);
    if (!variable || isa<ParmVarDecl>(variable) || !variable->getInit() ||
        variable->getDeclContext() != context.instance.function ||
        variable->isStaticLocal() || !uses.isUnchangedAtEntry(variable))
      continue;
    std::optional<PointerOrigin> origin = originOf(variable->getInit());
    if (!origin || !uses.isStablePlace(origin->root) ||
        !llvm::all_of(origin->offsets, [&](const Expr *offset) {
          return uses.isStableInteger(offset);
        }))
      continue;
    const VarDecl *source = asVariable(origin->root);
    if (source && source->getType()->isPointerType() &&
        !uses.isUnchangedAtEntry(source))
      continue;
    // Slices of one allocation are better off as separate buffers.
    QualType type = origin->root->getType();
    if (origin->isMoved && !anyOffset && !type->isArrayType())
      continue;
    Address start;
    host.inPrologue([&] {
      Address root = expressions.place(origin->root);
      start = shapeOf(type) == Shape::Pointer ? storage.load(root, type).address
                                              : library.beginOf(root, type);
    });
    Object *root = start.inBuffer()        ? start.arrays[0]
                   : start.objects.empty() ? nullptr
                                           : start.objects[0]->parent;
    if (root)
      name = {array, variable, root, origin->isMoved};
  }

  bool found = false;
  for (const Name &name : names)
    for (const Name &other : names)
      if (&name != &other && name.pointer &&
          (name.root == other.root || name.root == other.array) &&
          (anyOffset || !other.pointer || (!name.isMoved && !other.isMoved)))
        found |= facts.aliases.insert(name.pointer).second;
  if (found)
    context.retry();
}

/// Later stages give arrays that trade places the same range of positions. With
/// `p = a + 8` swapped for `q = b`, that would reach 8 past the end of `b`, so
/// the kernel is given `a + 8` as its argument.
void AliasFollower::alignSwappedArrays() {
  llvm::DenseMap<const Object *, int64_t> offsets;
  for (const Object &pointer : tree.all())
    if (pointer.firstOffset && pointer.targets.arrays.size() > 1)
      offsets[pointer.targets.arrays[0]] = *pointer.firstOffset;
  // A container's length is checked from its start.
  auto canMove = [](const Object *array) {
    return array->host && array->type.isNull() &&
           !array->parent->isInContainer() &&
           strandsOf(array->element).size() == 1;
  };
  bool found = false;
  for (const Object &pointer : tree.all()) {
    ArrayRef<Object *> arrays = pointer.targets.arrays;
    if (arrays.empty() || !llvm::all_of(arrays, [&](const Object *array) {
          return offsets.contains(array);
        }))
      continue;
    const auto *anchor = llvm::find_if_not(arrays, canMove);
    int64_t common =
        anchor == arrays.end() ? offsets[arrays[0]] : offsets[*anchor];
    for (const Object *array : arrays)
      if (canMove(array) && offsets[array] != common)
        found |= facts.origins.try_emplace(array->key, offsets[array] - common)
                     .second;
    if (found)
      context.retry();
  }
}

} // namespace stencil::frontend
