#include "frontend/host/HostView.h"

#include "frontend/host/AliasFollower.h"
#include "frontend/host/ConstantTables.h"
#include "frontend/host/HostSites.h"
#include "frontend/host/LaunchChoices.h"
#include "frontend/host/Signature.h"
#include "frontend/host/SizeFinder.h"
#include "frontend/import/Attributes.h"
#include "frontend/import/Extents.h"
#include "frontend/import/ImportContext.h"
#include "frontend/import/KernelBuilder.h"
#include "frontend/import/ObjectStorage.h"
#include "frontend/import/ObjectTree.h"
#include "frontend/import/Pointers.h"
#include "frontend/program/OtherFiles.h"
#include "frontend/regions/Uses.h"

#include "mlir/IR/TypeUtilities.h"
#include "clang/AST/ASTLambda.h"

using namespace clang;

namespace stencil::frontend {

/// The program itself has reached `object` before the region, so the launch
/// may too, even if it is first met in the loop over a list that is empty.
static void dropGuards(Object *object) {
  for (; object; object = object->parent)
    object->guard.clear();
}

Address HostView::variable(const ValueDecl *declaration) {
  declaration = files.representativeOf(declaration);
  const Decl *canonical = declaration->getCanonicalDecl();
  if (auto found = hostVariables.find(canonical); found != hostVariables.end())
    return found->second;
  const auto *variable = dyn_cast<VarDecl>(declaration);
  std::string name = declaration->getNameAsString();

  context.refuseIf(unmodelledAttributeOf(declaration));
  std::optional<Address> address;
  inPrologue([&] {
    if (const auto *part = dyn_cast<BindingDecl>(declaration))
      address = aliases.followBinding(part);
    else if (variable)
      address = variable->getType()->isReferenceType()
                    ? aliases.followReference(variable)
                    : constants.constantVariable(variable);
  });
  if (address) {
    llvm::for_each(address->objects, dropGuards);
    llvm::for_each(address->arrays, dropGuards);
    return hostVariables[canonical] = *address;
  }

  std::optional<HostPlace> place;
  if (variable ? uses.isVisible(variable) : isa<BindingDecl>(declaration))
    place = HostPlace::of(declaration);
  else if (variable)
    place = files.placeOf(variable);
  if (!place)
    context.needHost(
        "'" + name + "' cannot be named where the region starts",
        "declare it before the region, and hide it with no other '" + name +
            "'");
  QualType type = declaration->getType().getNonReferenceType();
  if (type.isVolatileQualified())
    context.needHost("'" + name +
                         "' is volatile, and a kernel cannot watch it change",
                     "copy it to a plain variable before the region");
  if (variable)
    extents.checkAtLaunch(variable);
  Object &object = tree.makeObject(
      type, llvm::formatv("{0}", static_cast<const void *>(canonical)), name);
  object.host = place;
  object.variable = variable;
  object.isIndirect = !variable || variable->getType()->isReferenceType();
  inPrologue([&] { address = tree.addressOf(object); });
  return hostVariables[canonical] = *address;
}

Address HostView::self() {
  if (!hostVariables.contains(nullptr)) {
    const DeclContext *scope = context.instance.function;
    while (isLambdaCallOperator(scope))
      scope = scope->getParent()->getParent();
    const auto *method = dyn_cast<CXXMethodDecl>(scope);
    if (!method || !method->isInstance())
      context.refuse("'this' cannot be reached from the region",
                     "pass it by name");
    Object &object = tree.makeObject(method->getFunctionObjectParameterType(),
                                     "this", "this");
    object.host = HostPlace::named("(*this)", ast);
    object.isIndirect = true;
    hostVariables[nullptr] = tree.addressOf(object);
  }
  return hostVariables[nullptr];
}

/// The function that a pointer variable is given once and for all.
static const FunctionDecl *functionIn(const Object &pointer, const Uses &uses) {
  const VarDecl *variable = pointer.parent ? nullptr : pointer.variable;
  if (!variable || isa<ParmVarDecl>(variable) || !variable->getInit() ||
      !pointer.type->isFunctionPointerType() || !uses.isNeverModified(variable))
    return nullptr;
  const APValue *value = variable->evaluateValue();
  return value && value->isLValue()
             ? dyn_cast_or_null<FunctionDecl>(
                   value->getLValueBase().dyn_cast<const ValueDecl *>())
             : nullptr;
}

void HostView::open(Object &object) {
  // `p->x` uses an element with no subscript. The list in whose loop `p` was
  // first met may be empty.
  if (object.host && object.shape == Shape::Pointer)
    for (Object *target :
         (object.fixed ? object.fixed->address : object.targets).objects)
      if (target->isElement() && (object.fixed || target->link == 0))
        parts.choices.noteElement(*target, /*isNew=*/false);
  if (parts.choices.entries.open(object) ||
      (!object.host && !object.constant) || object.isOpen)
    return;
  // The prologue reads what the region's text does not mention.
  if (!context.isInPrologue && object.variable && !object.parent &&
      !object.isIndirect && !facts.bound.contains(object.key) &&
      (!object.slots.empty() || !uses.isLiveAtEntry(object.variable)))
    return;
  object.isOpen = true;

  inPrologue([&] {
    Operand value;
    if (object.constant) {
      value = arith::ConstantOp::create(
                  ir, ir.convertConstant(*object.constant, object.type))
                  .getResult();
    } else if (object.shape == Shape::Scalar) {
      mlir::Type type = ir.convertType(object.type);
      object.assumed = sizes.sizeOf(object);
      value = object.assumed ? ir.integer(*object.assumed, type)
                             : addArgument(object, type);
    } else if (std::optional<Address> original =
                   aliases.followPointer(object)) {
      for (Object *target :
           llvm::concat<Object *const>(original->objects, original->arrays))
        dropGuards(target->parent);
      value = *original;
    } else if (const FunctionDecl *function = functionIn(object, uses);
               function && !isa<CXXMethodDecl>(function)) {
      value = Address{.function = function};
    } else {
      if (object.type->isNullPtrType())
        context.refuseType(object.type);
      value = pointers.decay(tree.addressOf(tree.pointeeOf(object)));
    }
    llvm::SaveAndRestore forReal(context.isModelling, false);
    auto ownWrites = storage.hideWrites();
    llvm::SaveAndRestore unwritten(object.isWritten);
    storage.initialise({.objects = {&object}}, object.type, value);
  });
}

void HostView::openBuffers(Object &array) {
  if (array.constant)
    return constants.emitTable(array);
  std::optional<TableShape> table = tableShapeOf(array.element);
  if (!table)
    context.refuseType(array.element);
  SmallVector<int64_t> shape(table->levels.size() + 1,
                             mlir::ShapedType::kDynamic);
  std::optional<int64_t> count;
  if (array.extent && table->levels.empty() &&
      !array.type->isVariablyModifiedType())
    count = constantOf(extents.strideOf(array.type));
  for (auto [position, strand] : llvm::enumerate(strandsOf(table->data))) {
    if (count)
      shape.back() = *count * strand.run;
    array.buffers.push_back(addArgument(
        array, mlir::MemRefType::get(shape, ir.convertType(strand.scalar)),
        position));
  }
}

Value HostView::addArgument(Object &object, mlir::Type type, unsigned strand) {
  arguments.emplace_back(&object, strand);
  return ir.getKernel().front().addArgument(
      type, ir.convertLocation(object.firstUse));
}

void HostView::inPrologue(function_ref<void()> body) {
  mlir::OpBuilder::InsertionGuard guard(ir);
  ir.moveToPrologue();
  Frame outside{context.instance.function};
  llvm::SaveAndRestore inFrame(context.frame, &outside);
  auto ownReads = storage.hideReads();
  llvm::SaveAndRestore prologue(context.isInPrologue, true);
  llvm::SaveAndRestore<Probe *> forReal(context.probe, nullptr);
  body();
}

void HostView::addCheck(std::string name, std::string expression,
                        int64_t expected, std::string failure) {
  if (!context.isModelling &&
      llvm::none_of(captures.checks, [&](const Captures::Check &check) {
        return check.expression == expression;
      }))
    captures.checks.push_back(
        {std::move(name), std::move(expression), expected, std::move(failure)});
}

void HostView::assumeDistinct(const Object &read, const Object &written) {
  captures.needsDistinctArrays |= read.host && written.host &&
                                  !read.buffers.empty() &&
                                  !written.buffers.empty() &&
                                  getElementTypeOrSelf(read.buffers[0]) ==
                                      getElementTypeOrSelf(written.buffers[0]);
}

Captures HostView::finish() {
  parts.sites.finish(captures);
  Signature(parts, aliases, captures, arguments).complete();
  parts.choices.entries.finish(captures);
  return std::move(captures);
}

} // namespace stencil::frontend
