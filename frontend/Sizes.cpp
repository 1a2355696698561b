// Finds the values of the host's integers: from bindings, or from the
// initialisers of variables that nothing seems to change. The launch checks
// every value that is found here.
#include "frontend/Importer.h"

using namespace clang;

namespace stencil::frontend {

void Importer::resolveBindings() {
  isResolvingBindings = isInPrologue = true;
  llvm::StringMap<int64_t> bound;
  // Without earlier facts, each scalar of the host is simply its argument.
  llvm::SaveAndRestore noneAssigned(facts.assigned, {});
  for (const Binding &binding : instance.bindings) {
    At at(*this, binding.expression);
    Value value = scalar(binding.expression);
    while (isa_and_nonnull<arith::ExtSIOp, arith::ExtUIOp, arith::TruncIOp,
                           arith::IndexCastOp, arith::IndexCastUIOp>(
        value.getDefiningOp()))
      value = value.getDefiningOp()->getOperand(0);
    if (std::optional<int64_t> known = constantOf(value)) {
      if (*known != binding.value)
        refuse("this is the constant " + Twine(*known) +
                   ", so it cannot be bound to " + Twine(binding.value),
               "remove the binding, or change the constant");
      continue;
    }
    auto argument = dyn_cast<mlir::BlockArgument>(value);
    if (!argument)
      refuse("only a variable or a member can be bound",
             "bind each of the variables that this is computed from");
    const Object &object = *arguments[argument.getArgNumber()].first;
    if (bound.try_emplace(object.key, binding.value).first->second !=
        binding.value)
      refuse("'" + object.name + "' is bound to two different values",
             "remove one of the bindings");
  }
  facts.bound = std::move(bound);
}

/// Whether `name` is the wanted name, or that of a member so named.
static bool matches(StringRef name, StringRef wanted) {
  return name.consume_back(wanted) &&
         (name.empty() || name.ends_with(".") || name.ends_with("->"));
}

/// The field that an object is, if it is one.
static const FieldDecl *fieldOf(const Object &object) {
  if (!object.parent || object.parent->shape != Shape::Record)
    return nullptr;
  for (const Member &member : membersOf(object.parent->type))
    if (reinterpret_cast<intptr_t>(member.declaration) == object.link)
      return dyn_cast<FieldDecl>(member.declaration);
  return nullptr;
}

std::optional<int64_t> Importer::sizeOf(Object &scalar) {
  if (isResolvingBindings || !scalar.type->isIntegralOrEnumerationType())
    return std::nullopt;
  std::optional<int64_t> value;
  if (auto bound = facts.bound.find(scalar.key); bound != facts.bound.end())
    value = bound->second;
  // The command line overrides the pragma, and a whole name a member's.
  for (bool isWhole : {false, true})
    for (const auto &[name, given] : options.bindings)
      if (isWhole ? scalar.name == name : matches(scalar.name, name))
        value = given;
  if (value) {
    unsigned width = ast.getIntWidth(scalar.type);
    if (isSigned(scalar.type) ? !llvm::isIntN(width, *value)
                              : *value < 0 || !llvm::isUIntN(width, *value))
      refuse("'" + scalar.name + "' is bound to " + Twine(*value) +
                 ", which a " + quote(scalar.type) + " cannot hold",
             "bind it to the value that it has when the region runs");
    return value;
  }

  Object *model = options.bindAtLaunch ? nullptr : modelOf(scalar);
  llvm::APInt bits;
  if (!model || !model->fixed || !model->fixed->scalar ||
      !mlir::matchPattern(model->fixed->scalar, mlir::m_ConstantInt(&bits)))
    return std::nullopt;
  // A container that starts empty is filled somewhere out of sight.
  if (scalar.isInContainer() && bits.isZero())
    return std::nullopt;
  return isSigned(scalar.type) ? bits.getSExtValue()
                               : static_cast<int64_t>(bits.getZExtValue());
}

Object *Importer::modelOf(Object &object) {
  if (!object.parent)
    return object.variable ? modelOfVariable(object.variable) : nullptr;
  if (Object *pointer = object.parent->parent;
      object.isElement() && object.link == 0 && pointer &&
      pointer->shape == Shape::Pointer) {
    const Object *model = modelOf(*pointer);
    if (model && model->fixed && model->fixed->address.objects.size() == 1) {
      Object *target = model->fixed->address.objects[0];
      // A model that read the pointer itself leads straight back here.
      if (target->variable != object.variable || !target->host)
        return target->host ? modelOf(*target) : target;
    }
  }
  const FieldDecl *field = fieldOf(object);
  if (field && uses.isReplaced(field))
    return nullptr;
  if (Object *parent = modelOf(*object.parent)) {
    auto child = parent->children.find(object.link);
    return child == parent->children.end() ? nullptr : child->second;
  }
  if (!field || !field->getInClassInitializer() || uses.overridesDefault(field))
    return nullptr;
  Object *model = nullptr;
  buildModel([&] {
    frame->self = addressOf(*object.parent);
    Object &member = makeLocal(field->getType(), field);
    initialiseFrom(addressOf(member), field->getType(),
                   field->getInClassInitializer());
    model = &member;
  });
  return model;
}

Object *Importer::modelOfVariable(const VarDecl *variable) {
  auto [known, isNew] = variableModels.try_emplace(variable);
  if (!isNew)
    return known->second;
  QualType type = variable->getType();
  bool isAggregate =
      shapeOf(type) == Shape::Record || shapeOf(type) == Shape::Container;
  const Expr *init = variable->getAnyInitializer();
  auto seemsUnchanged = [&](const VarDecl *one) {
    return uses.seemsUnmodified(one) || uses.isUnchangedAtEntry(one);
  };
  if (!init || isa<ParmVarDecl>(variable) || type->isReferenceType() ||
      (!seemsUnchanged(variable) &&
       (!isAggregate || uses.isReplaced(variable) ||
        (variable->isFileVarDecl() && variable->isExternallyVisible()))))
    return nullptr;
  // What the initialiser read may have changed since.
  if (contains(init, [&](const Stmt *part) {
        const auto *name = dyn_cast<DeclRefExpr>(part);
        const auto *read = name ? dyn_cast<VarDecl>(name->getDecl()) : nullptr;
        return read && read->isLocalVarDeclOrParm() &&
               read->getType()->isIntegerType() && !seemsUnchanged(read);
      }))
    return nullptr;

  Object *model = nullptr;
  buildModel([&] {
    Object &object = makeLocal(type, variable);
    initialiseFrom(addressOf(object), type, init);
    model = &object;
  });
  return variableModels[variable] = model;
}

void Importer::buildModel(function_ref<void()> body) {
  inPrologue([&] {
    b.setInsertionPointToEnd(&models.getRegion().front());
    llvm::SaveAndRestore modelling(isModelling, true);
    llvm::SaveAndRestore ownWrites(writes, {});
    llvm::SaveAndRestore ownLoops(loops, {});
    llvm::SaveAndRestore ownExtents(extents);
    tolerate(body);
  });
}

void Importer::tolerate(function_ref<void()> body) {
  try {
    body();
  } catch (const Refusal &) {
    if (!isModelling)
      throw;
  }
}

} // namespace stencil::frontend
