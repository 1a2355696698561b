#include "frontend/host/SizeFinder.h"

#include "frontend/host/HostView.h"
#include "frontend/import/ExpressionImporter.h"
#include "frontend/import/Extents.h"
#include "frontend/import/ImportContext.h"
#include "frontend/import/InitialiserImporter.h"
#include "frontend/import/KernelBuilder.h"
#include "frontend/import/ObjectStorage.h"
#include "frontend/import/ObjectTree.h"
#include "frontend/regions/Uses.h"

using namespace clang;

namespace stencil::frontend {

void SizeFinder::resolveBindings() {
  isResolvingBindings = context.isInPrologue = true;
  llvm::StringMap<int64_t> bound;
  // Without earlier facts, each scalar of the host is simply its argument.
  llvm::SaveAndRestore noneAssigned(facts.assigned, {});
  for (const Binding &binding : context.instance.bindings) {
    At at(ir, binding.expression);
    auto refuseComputed = [&] {
      context.refuse("only a variable or a member can be bound",
                     "bind each of the variables that this is computed from");
    };
    Value value;
    try {
      value = expressions.scalar(binding.expression);
    } catch (const Retry &) {
      if (facts.assigned.empty())
        throw;
    }
    // Another try would forget what was assigned, and so never end.
    if (!facts.assigned.empty())
      context.isStale = false;
    if (!value)
      refuseComputed();
    while (isa_and_nonnull<arith::ExtSIOp, arith::ExtUIOp, arith::TruncIOp,
                           arith::IndexCastOp, arith::IndexCastUIOp>(
        value.getDefiningOp()))
      value = value.getDefiningOp()->getOperand(0);
    if (std::optional<int64_t> known = constantOf(value)) {
      if (*known != binding.value)
        context.refuse("this is the constant " + Twine(*known) +
                           ", so it cannot be bound to " + Twine(binding.value),
                       "remove the binding, or change the constant");
      continue;
    }
    auto argument = dyn_cast<mlir::BlockArgument>(value);
    if (!argument)
      refuseComputed();
    const Object &object = host.objectOf(argument);
    if (bound.try_emplace(object.key, binding.value).first->second !=
        binding.value)
      context.refuse("'" + object.name + "' is bound to two different values",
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

std::optional<int64_t> SizeFinder::sizeOf(Object &scalar) {
  if (isResolvingBindings || !scalar.type->isIntegralOrEnumerationType())
    return std::nullopt;
  std::optional<int64_t> value;
  if (auto bound = facts.bound.find(scalar.key); bound != facts.bound.end())
    value = bound->second;
  // The command line overrides the pragma, and a whole name a member's.
  for (bool isWhole : {false, true})
    for (const auto &[name, given] : context.options.bindings)
      if (isWhole ? scalar.name == name : matches(scalar.name, name))
        value = given;
  if (value) {
    unsigned width = ast.getIntWidth(scalar.type);
    if (isSigned(scalar.type) ? !llvm::isIntN(width, *value)
                              : *value < 0 || !llvm::isUIntN(width, *value))
      context.refuse("'" + scalar.name + "' is bound to " + Twine(*value) +
                         ", which a " + context.quote(scalar.type) +
                         " cannot hold",
                     "bind it to the value that it has when the region runs");
    return value;
  }

  Object *model = context.options.bindAtLaunch ? nullptr : modelOf(scalar);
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

Object *SizeFinder::modelOf(Object &object) {
  if (!object.parent)
    return object.variable ? modelOfVariable(object.variable) : nullptr;
  if (Object *pointer = object.parent->parent;
      object.isElement() && object.link == 0 && pointer &&
      pointer->shape == Shape::Pointer) {
    const Object *model = modelOf(*pointer);
    if (model && model->fixed && model->fixed->address.objects.size() == 1) {
      Object *target = model->fixed->address.objects[0];
      // If the model only read this same pointer, following it would recurse
      // for ever.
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
    context.frame->self = tree.addressOf(*object.parent);
    Object &member = tree.makeLocal(field->getType(), field);
    initialisers.initialiseFrom(tree.addressOf(member), field->getType(),
                                field->getInClassInitializer());
    model = &member;
  });
  return model;
}

Object *SizeFinder::modelOfVariable(const VarDecl *variable) {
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
    Object &object = tree.makeLocal(type, variable);
    initialisers.initialiseFrom(tree.addressOf(object), type, init);
    model = &object;
  });
  return variableModels[variable] = model;
}

void SizeFinder::buildModel(function_ref<void()> body) {
  host.inPrologue([&] {
    ir.moveToModels();
    llvm::SaveAndRestore modelling(context.isModelling, true);
    auto ownWrites = storage.hideWrites();
    llvm::SaveAndRestore ownLoops(context.enclosingLoops, {});
    auto ownExtents = extents.openScope();
    context.tolerate(body);
  });
}

} // namespace stencil::frontend
