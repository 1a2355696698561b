#include "frontend/import/ObjectTree.h"

#include "dialects/stencil/Stencil.h"
#include "frontend/host/HostView.h"
#include "frontend/host/LaunchChoices.h"
#include "frontend/import/Extents.h"
#include "frontend/import/ImportContext.h"
#include "frontend/import/KernelBuilder.h"
#include "frontend/program/SameType.h"
#include "frontend/regions/Uses.h"

using namespace clang;

namespace stencil::frontend {

Object &ObjectTree::makeObject(QualType type, std::string key,
                               std::string name) {
  Object &object = objects.emplace_back(
      Object{.shape = type.isNull() ? Shape::Array : shapeOf(type),
             .type = type,
             .id = static_cast<unsigned>(objects.size() + 1),
             .key = std::move(key),
             .name = std::move(name),
             .firstUse = context.point,
             .home = &ir.getKernel().front()});
  if (object.shape == Shape::Array && !type.isNull()) {
    object.element = elementOf(type);
    object.extent = extentOf(type);
  }
  return object;
}

Object &ObjectTree::makeLocal(QualType type, const void *origin,
                              StringRef name) {
  Object &object = makeObject(
      type,
      llvm::formatv("{0}{1}", context.isModelling ? "model " : "", origin),
      name.str());
  object.birth = object.id;
  object.home = ir.getBlock();
  return object;
}

Object &ObjectTree::makeChild(Object &parent, intptr_t link, QualType type,
                              const Twine &suffix) {
  Object &child = makeObject(type, parent.key + "/" + std::to_string(link),
                             (parent.name + suffix).str());
  child.birth = parent.birth;
  child.home = parent.home;
  child.parent = &parent;
  child.link = link;
  child.variable = parent.variable;
  child.table = parent.table;
  child.isIndirect = parent.isIndirect || parent.shape == Shape::Pointer;
  parent.children[link] = &child;
  return child;
}

static Object *findChild(Object &parent, intptr_t link) {
  auto found = parent.children.find(link);
  return found == parent.children.end() ? nullptr : found->second;
}

/// "a.x", "p->x", or "x" for a member of `this`.
static std::string nameOfField(const Object &record, StringRef field) {
  StringRef owner = record.name;
  if (owner == "this" || owner.empty())
    return field.str();
  bool isPointee =
      record.isElement() && record.parent->type.isNull() &&
      !(record.parent->parent && record.parent->parent->isInContainer() &&
        hasSize(record.parent->parent->parent->type)) &&
      owner.consume_back("[0]");
  return (owner + (isPointee ? "->" : ".") + field).str();
}

Object &ObjectTree::memberObject(Object &record, const Member &named) {
  Member member = counterpartIn(record.type, named);
  auto link = reinterpret_cast<intptr_t>(member.declaration);
  if (Object *known = findChild(record, link))
    return *known;
  Object &child = makeChild(record, link, member.type, "");
  const auto *field = dyn_cast<FieldDecl>(member.declaration);
  if (field && field->getIdentifier())
    child.name = nameOfField(record, field->getName());
  if (field && field->isBitField())
    child.shape = Shape::Opaque;
  // An array of one element at the end of a struct may stand for more.
  if (child.shape == Shape::Array && child.extent <= 1 && record.host &&
      member.type->isArrayType() &&
      member.declaration == membersOf(record.type).back().declaration)
    child.extent.reset();
  if (record.host)
    child.host = record.host->member(member, context.instance.function);
  if (record.constant && record.constant->isStruct())
    child.constant =
        field ? &record.constant->getStructField(field->getFieldIndex())
              : &record.constant->getStructBase(llvm::count_if(
                    membersOf(record.type), [&](const Member &other) {
                      return other.byteOffset < member.byteOffset;
                    }));
  return child;
}

void ObjectTree::complete(Object &object, QualType type) {
  if (!object.host || !object.isElement() || shapeOf(type) != Shape::Record ||
      !object.type->isIncompleteType() ||
      !(object.type->isVoidType() ? !isPlain(type)
                                  : isSameType(object.type, type)))
    return;
  object.type = object.parent->element = type;
  object.shape = Shape::Record;
}

Object &ObjectTree::elementObject(Object &array, int64_t position) {
  if (Object *known = findChild(array, position)) {
    choices.noteElement(*known, /*isNew=*/false);
    return *known;
  }
  if (array.element->isIncompleteType() && !array.element->isVoidType() &&
      position != 0)
    context.refuseType(array.element);
  Object &child =
      makeChild(array, position, array.element, "[" + Twine(position) + "]");
  if (array.host && !array.type.isNull() && isComplex(array.type))
    child.host = array.host->atOffset(
        position * ast.getTypeSizeInChars(array.element).getQuantity(),
        array.element);
  else if (array.host)
    child.host = array.host->element(position, array.element);
  if (array.constant)
    child.constant = constantElement(*array.constant, position, ast);
  choices.noteElement(child, /*isNew=*/true);
  return child;
}

Object &ObjectTree::containerPart(Object &container, intptr_t part) {
  if (Object *known = findChild(container, part))
    return *known;
  bool isSize = part == Object::kSize;
  Object &child =
      makeChild(container, part,
                isSize ? ast.getSizeType()
                       : ast.getPointerType(elementOf(container.type)),
                "");
  if (isSize)
    child.name = nameOfField(container, "size()");
  if (!container.host)
    return child;
  if (!container.host->isNamed() && !HostPlace::hasUsualLayout(container.type))
    context.refuse("the launch cannot reach into '" + container.name +
                       "', whose type the region cannot name",
                   "use the standard allocator and deleter, or declare it in "
                   "a header that the region's file includes");
  child.host = isSize ? container.host->sizeOf(container.type)
                      : container.host->dataOf(container.type);
  return child;
}

Object &ObjectTree::pointeeOf(Object &pointer) {
  if (Object *known = findChild(pointer, Object::kPointee))
    return *known;
  Object &array = makeChild(pointer, Object::kPointee, QualType(), "");
  array.element = elementOf(pointer.type);
  if (pointer.host)
    array.host = pointer.host->pointee(pointer.type);
  return array;
}

/// Whether an array's elements can be objects until something says otherwise.
static bool startsSeparate(const Object &array, const Uses &uses) {
  // This saves an attempt for each grid.
  if (array.type.isNull() && array.element->isFloatingType() &&
      !array.parent->parent && uses.isIndexed(array.variable))
    return false;
  if (shapeOf(array.element) == Shape::Array && isPlain(array.element))
    return false;
  if (!array.extent)
    return array.type.isNull() || !array.type->isVariableArrayType();
  return *array.extent <= kMaxSeparateScalars || !tableShapeOf(array.element);
}

void ObjectTree::openArray(Object &array) {
  if (std::exchange(array.isOpen, true))
    return;
  auto buffered = facts.buffered.find(array.key);
  if (buffered != facts.buffered.end())
    array.element = buffered->second;
  else if (startsSeparate(array, uses))
    return;

  choices.entries.needRealObject(array);
  if (array.constant || array.host)
    host.openBuffers(array);
  else
    allocateBuffers(array, extents.lengthOf(array.type));
}

void ObjectTree::allocateBuffers(Object &array, Value count) {
  if (!isPlain(array.element))
    context.refuse(
        "an array of " + context.quote(array.element) +
            " that is this long, or is indexed by a variable, cannot be "
            "created in a region",
        "create it before the region");
  array.isOpen = true;
  Value units = ir.multiply(count, extents.strideOf(array.element));
  for (const Strand &strand : strandsOf(array.element)) {
    Value size = ir.multiply(units, ir.index(strand.run));
    std::optional<int64_t> known = constantOf(size);
    if (known && *known < 0)
      context.refuse("the array has a negative length", "check its size");
    auto type =
        mlir::MemRefType::get({known.value_or(mlir::ShapedType::kDynamic)},
                              ir.convertType(strand.scalar));
    std::string name = array.name + strand.suffix;
    if (known) {
      array.buffers.push_back(ir.allocate(type, array.home, name));
      continue;
    }
    auto allocation = memref::AllocaOp::create(ir, type, size);
    allocation->setAttr(attr::kName, ir.getStringAttr(name));
    array.buffers.push_back(allocation);
  }
}

Address ObjectTree::addressOf(Object &object) {
  if (object.shape == Shape::Array)
    openArray(object);
  if (object.buffers.empty())
    return {.objects = {&object}};
  return {.buffers = object.buffers,
          .offset = ir.index(-facts.origins.lookup(object.key)),
          .arrays = {&object}};
}

void ObjectTree::needBuffer(const Address &pointer, QualType element) {
  for (Object *object : pointer.objects) {
    identify(*object);
    Object *array = object->shape == Shape::Array && !object->isElement()
                        ? object
                        : object->parent;
    if (!array || array->shape != Shape::Array)
      context.refuse("'" + object->name +
                         "' is not an array, but is used as one",
                     "declare it as an array, or use it by its name");
    QualType type = array->element->isVoidType() && !element.isNull()
                        ? element
                        : array->element;
    if (!tableShapeOf(type) || facts.buffered.contains(array->key) ||
        (context.isModelling && array->host))
      context.refuse("'" + array->name + "', an array of " +
                         context.quote(type) +
                         ", can only be indexed by a constant in a region",
                     "take a reference to the element before the region");
    facts.buffered[array->key] = type;
    context.retry();
  }
  context.refuse("this pointer is null, or points at a function",
                 "point it at an array");
}

Address ObjectTree::inBuffer(const Address &pointer) {
  if (!pointer.inBuffer())
    needBuffer(pointer);
  return pointer;
}

void ObjectTree::identify(const Object &object) {
  if (object.snapshot && facts.identified.insert(object.key).second)
    context.retry();
}

bool ObjectTree::needsIdentity(const void *origin) const {
  return facts.identified.contains(llvm::formatv("{0}", origin).str());
}

} // namespace stencil::frontend
