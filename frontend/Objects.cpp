// Builds the tree of objects as it is used, and loads and stores its leaves.
#include "frontend/Importer.h"

#include "dialects/stencil/SourceNames.h"
#include "dialects/stencil/Stencil.h"
#include "frontend/Attributes.h"

using namespace clang;

namespace stencil::frontend {

Object &Importer::makeObject(QualType type, std::string key, std::string name) {
  Object &object = objects.emplace_back(
      Object{.shape = type.isNull() ? Shape::Array : shapeOf(type),
             .type = type,
             .id = static_cast<unsigned>(objects.size() + 1),
             .key = std::move(key),
             .name = std::move(name),
             .firstUse = point,
             .home = &kernel.front()});
  if (object.shape == Shape::Array && !type.isNull()) {
    object.element = elementOf(type);
    object.extent = extentOf(type);
  }
  return object;
}

Object &Importer::makeLocal(QualType type, const void *origin, StringRef name) {
  Object &object = makeObject(
      type, llvm::formatv("{0}{1}", isModelling ? "model " : "", origin),
      name.str());
  object.birth = object.id;
  object.home = b.getBlock();
  return object;
}

Object &Importer::makeChild(Object &parent, intptr_t link, QualType type,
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

Object &Importer::memberObject(Object &record, const Member &member) {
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
    child.host = record.host->member(member, instance.function);
  if (record.constant && record.constant->isStruct())
    child.constant =
        field ? &record.constant->getStructField(field->getFieldIndex())
              : &record.constant->getStructBase(llvm::count_if(
                    membersOf(record.type), [&](const Member &other) {
                      return other.byteOffset < member.byteOffset;
                    }));
  return child;
}

Object &Importer::elementObject(Object &array, int64_t position) {
  if (Object *known = findChild(array, position))
    return *known;
  if (array.element->isIncompleteType() && !array.element->isVoidType() &&
      position != 0)
    refuseType(array.element);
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
  return child;
}

Object &Importer::containerPart(Object &container, intptr_t part) {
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
  if (container.host)
    child.host =
        container.host->call(isSize ? "size" : dataMethodOf(container.type));
  return child;
}

Object &Importer::pointeeOf(Object &pointer) {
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

void Importer::openArray(Object &array) {
  if (std::exchange(array.isOpen, true))
    return;
  auto buffered = facts.buffered.find(array.key);
  if (buffered != facts.buffered.end())
    array.element = buffered->second;
  else if (startsSeparate(array, uses))
    return;

  if (array.constant)
    return emitConstantTable(array);
  if (!array.host)
    return allocateBuffers(array, lengthOf(array.type));

  std::optional<TableShape> table = tableShapeOf(array.element);
  if (!table)
    refuseType(array.element);
  SmallVector<int64_t> shape(table->levels.size() + 1,
                             mlir::ShapedType::kDynamic);
  std::optional<int64_t> count;
  if (array.extent && table->levels.empty() &&
      !array.type->isVariablyModifiedType())
    count = constantOf(strideOf(array.type));
  for (auto [position, strand] : llvm::enumerate(strandsOf(table->data))) {
    if (count)
      shape.back() = *count * strand.run;
    array.buffers.push_back(addArgument(
        array, mlir::MemRefType::get(shape, convertType(strand.scalar)),
        position));
  }
}

void Importer::allocateBuffers(Object &array, Value count) {
  if (!isPlain(array.element))
    refuse("an array of " + quote(array.element) +
               " that is this long, or is indexed by a variable, cannot be "
               "created in a region",
           "create it before the region");
  array.isOpen = true;
  Value units = multiply(count, strideOf(array.element));
  for (const Strand &strand : strandsOf(array.element)) {
    Value size = multiply(units, index(strand.run));
    std::optional<int64_t> known = constantOf(size);
    if (known && *known < 0)
      refuse("the array has a negative length", "check its size");
    auto type =
        mlir::MemRefType::get({known.value_or(mlir::ShapedType::kDynamic)},
                              convertType(strand.scalar));
    std::string name = array.name + strand.suffix;
    if (known) {
      array.buffers.push_back(allocate(type, array.home, name));
      continue;
    }
    auto allocation = memref::AllocaOp::create(b, type, size);
    allocation->setAttr(attr::kName, b.getStringAttr(name));
    array.buffers.push_back(allocation);
  }
}

Address Importer::addressOf(Object &object) {
  if (object.shape == Shape::Array)
    openArray(object);
  if (object.buffers.empty())
    return {.objects = {&object}};
  return {.buffers = object.buffers,
          .offset = index(-facts.origins.lookup(object.key)),
          .arrays = {&object}};
}

Address Importer::member(const Address &record, QualType type,
                         const Decl *declaration) {
  if (shapeOf(type) != Shape::Record)
    refuseType(type);
  refuseIf(unmodelledAttributeOf(type->getAsRecordDecl()));
  refuseIf(unmodelledAttributeOf(declaration));
  Member wanted = memberOf(type, declaration);
  if (!record.inBuffer())
    return choose(record,
                  [&](Object &object) -> Operand {
                    if (object.shape != Shape::Record ||
                        !ast.hasSameUnqualifiedType(object.type, type))
                      refuse("'" + object.name + "' is used as a " +
                                 quote(type) +
                                 ", which it is not declared to be",
                             "cast the pointer before the region");
                    const auto *field = dyn_cast<FieldDecl>(declaration);
                    if (std::optional<Address> original =
                            field ? followCapture(object, field) : std::nullopt)
                      return *original;
                    Address held = addressOf(memberObject(object, wanted));
                    return wanted.type->isReferenceType()
                               ? referent(held, wanted.type)
                               : held;
                  })
        .address;

  Address result = record;
  SmallVector<Strand> strands = strandsOf(type);
  if (strands.size() == 1) {
    int64_t bytes = ast.getTypeSizeInChars(strands[0].scalar).getQuantity();
    result.offset = add(record.offset, index(wanted.byteOffset / bytes));
    return result;
  }
  size_t first = llvm::count_if(strands, [&](const Strand &strand) {
    return strand.byteOffset < wanted.byteOffset;
  });
  result.buffers.assign(
      ArrayRef(record.buffers).slice(first, strandsOf(wanted.type).size()));
  if (result.buffers.size() == 1)
    result.offset = multiply(record.offset, index(strands[first].run));
  return result;
}

Address Importer::referent(const Address &reference, QualType type) {
  Address target = load(reference, type).address;
  // The host's object goes by the reference's own name.
  for (Object *object : target.objects)
    if (object->isElement() && object->parent->parent == reference.objects[0])
      object->name = object->parent->name;
  return target;
}

Address Importer::derived(const Address &base, QualType baseType,
                          QualType type) {
  if (base.inBuffer() || shapeOf(type) != Shape::Record)
    refuseType(type);
  Member part = memberOf(type, baseType->getAsCXXRecordDecl());
  auto link = reinterpret_cast<intptr_t>(part.declaration);
  return choose(base,
                [&](Object &object) -> Operand {
                  if (object.parent && object.link == link)
                    return addressOf(*object.parent);
                  if (!object.host)
                    refuseType(type);
                  // The host's object was only known by its base until now.
                  Object &whole =
                      makeObject(type, object.key + "/derived", object.name);
                  whole.host = object.host->atOffset(-part.byteOffset, type);
                  whole.variable = object.variable;
                  whole.isIndirect = true;
                  whole.children[link] = &object;
                  object.parent = &whole;
                  object.link = link;
                  return addressOf(whole);
                })
      .address;
}

static SmallVector<Value> indicesOf(const Address &place) {
  SmallVector<Value> indices(place.rows.begin(), place.rows.end());
  indices.push_back(place.offset);
  return indices;
}

static bool isInTable(const Address &place) {
  return place.rows.size() + 1 <
         cast<mlir::MemRefType>(place.buffers[0].getType()).getShape().size();
}

Operand Importer::load(const Address &place, QualType type) {
  if (shapeOf(type) == Shape::Opaque || type.hasAddressSpace())
    refuseType(type);
  if (!place.inBuffer())
    return choose(place, [&](Object &object) { return loadObject(object); });
  if (isInTable(place)) {
    Address row = place;
    row.rows.push_back(place.offset);
    row.offset = index(0);
    return row;
  }
  llvm::append_range(reads, place.arrays);
  return memref::LoadOp::create(b, place.buffers[0], indicesOf(place))
      .getResult();
}

void Importer::store(const Address &place, QualType type,
                     const Operand &value) {
  if (shapeOf(type) == Shape::Opaque || type.hasAddressSpace())
    refuseType(type);
  if (place.isNull())
    refuse("this writes through a null pointer", "set the pointer first");
  if (!place.inBuffer()) {
    for (Object *object : place.objects)
      emitIf(compare(BO_EQ, selectorOf(place),
                     integer(object->id, b.getI32Type()), true),
             [&] { storeObject(*object, value); });
    return;
  }
  if (isInTable(place))
    refuse(
        "the table of pointers '" + place.arrays[0]->name +
            "' is indexed by a variable, so it cannot be changed in a region",
        "swap whole tables, or give each buffer its own pointer variable");
  for (const Object *array : place.arrays)
    checkWritable(*array);
  llvm::append_range(writes, place.arrays);
  memref::StoreOp::create(b, value.scalar, place.buffers[0], indicesOf(place));
}

void Importer::initialise(const Address &place, QualType type,
                          const Operand &value) {
  Object *object = place.objects.size() == 1 ? place.objects[0] : nullptr;
  if (object)
    noteAssignment(value.scalar, object->name);
  if (object && object->shape != Shape::Opaque &&
      !facts.assigned.contains(object->key) && object->slots.empty())
    object->fixed = value;
  else
    store(place, type, value);
}

Operand Importer::loadObject(Object &object) {
  if (object.shape != Shape::Scalar && object.shape != Shape::Pointer)
    refuse("'" + object.name +
               "' is a bit-field or has a type that is not "
               "supported in a region",
           "copy it to a variable before the region");
  if (object.isOutdated)
    refuse("'" + object.name +
               "' points into a vector that has been swapped with, or moved "
               "from, a temporary one",
           "declare both vectors outside the loop");
  checkSnapshot(object);
  open(object);
  reads.push_back(&object);
  object.isRead |= !isModelling;
  if (object.fixed)
    return *object.fixed;
  if (object.shape == Shape::Scalar) {
    if (object.slots.empty())
      object.slots = {
          allocate(mlir::MemRefType::get({}, convertType(object.type)),
                   object.home, object.name)};
    return loadSlot(object.slots[0]);
  }
  // What was just stored is known better than all that the pointer may hold.
  mlir::Block *block = b.getBlock();
  while (block != object.latestIn && isa<scf::IfOp>(block->getParentOp()))
    block = block->getParentOp()->getBlock();
  if (block == object.latestIn && !isInPrologue)
    return object.latest;
  if (object.targets.isNull() && !object.targets.mayBeNull)
    refuse("the pointer '" + object.name + "' is used before it is set",
           "give it a value where it is declared");
  SmallVector<Value> values;
  for (Value slot : object.slots)
    values.push_back(loadSlot(slot));
  return unpack(object.targets, values);
}

/// Whether `outer` is `inner` or encloses it.
static bool encloses(mlir::Block *outer, mlir::Block *inner) {
  return outer->getParent()->isAncestor(inner->getParent());
}

void Importer::checkWritable(const Object &object) {
  if (object.table && !isInPrologue &&
      facts.changedTables.insert(object.table).second)
    retry();
}

void Importer::storeObject(Object &object, const Operand &value) {
  checkWritable(object);
  if (object.shape != Shape::Scalar && object.shape != Shape::Pointer)
    refuse("'" + object.name + "' cannot be assigned in a region",
           "assign to a variable, and copy that after the region");
  identify(object);
  if (isModelling && object.host)
    refuse("an initialiser changes '" + object.name + "'", "");
  noteAssignment(value.scalar, object.name);
  open(object);
  if (object.fixed) {
    // Views that trade places mostly have the same sizes, which stay constant.
    std::optional<int64_t> old = constantOf(object.fixed->scalar);
    if (old && old == constantOf(value.scalar))
      return;
    isStale |= facts.assigned.insert(object.key).second;
    object.targets = object.fixed->address;
    object.fixed.reset();
  } else if (isModelling && object.slots.empty() &&
             object.home == b.getBlock() &&
             !facts.assigned.contains(object.key)) {
    // A constructor's body may be what initialises a member.
    object.fixed = value;
    return;
  }
  writes.push_back(&object);
  object.isWritten = true;

  SmallVector<Value> values = {value.scalar};
  if (object.shape == Shape::Pointer) {
    for (Object *target : value.address.objects)
      if (!encloses(target->home, object.home))
        refuse("the pointer '" + object.name + "' outlives '" + target->name +
                   "', whose address it is given",
               "declare the two in the same block");
    // Containers and pointers to numbers only move between buffers.
    if (!value.address.objects.empty() && object.host &&
        (object.isInContainer() ||
         value.address.objects[0]->shape == Shape::Scalar))
      needBuffer(value.address);
    if (widen(object.targets, value.address) && object.isRead)
      widened.push_back(object.birth);
    if (object.targets.arrays.size() == 1)
      object.firstOffset = constantOf(value.address.offset);
    values = pack(value.address);
    if (!isInPrologue) {
      object.latest = value.address;
      object.latestIn = b.getBlock();
    }
  }
  for (auto [position, part] : llvm::enumerate(values)) {
    if (position == object.slots.size())
      object.slots.push_back(allocate(mlir::MemRefType::get({}, part.getType()),
                                      object.home, object.name));
    storeSlot(part, object.slots[position]);
  }
}

} // namespace stencil::frontend
