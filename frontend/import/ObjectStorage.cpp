#include "frontend/import/ObjectStorage.h"

#include "dialects/stencil/SourceNames.h"
#include "frontend/host/HostSites.h"
#include "frontend/host/HostView.h"
#include "frontend/import/Attributes.h"
#include "frontend/import/ImportContext.h"
#include "frontend/import/KernelBuilder.h"
#include "frontend/import/ObjectTree.h"
#include "frontend/import/Pointers.h"
#include "frontend/program/SameType.h"

using namespace clang;

namespace stencil::frontend {

Address ObjectStorage::member(const Address &record, QualType type,
                              const Decl *declaration) {
  if (shapeOf(type) != Shape::Record)
    context.refuseType(type);
  context.refuseIf(unmodelledAttributeOf(type->getAsRecordDecl()));
  context.refuseIf(unmodelledAttributeOf(declaration));
  Member wanted = memberOf(type, declaration);
  if (!record.inBuffer())
    return pointers
        .choose(
            record,
            [&](Object &object) -> Operand {
              tree.complete(object, type);
              if (object.shape != Shape::Record ||
                  !isSameType(object.type, type))
                context.refuse("'" + object.name + "' is used as a " +
                                   context.quote(type) +
                                   ", which it is not declared to be",
                               "cast the pointer before the region");
              const auto *field = dyn_cast<FieldDecl>(declaration);
              if (std::optional<Address> original =
                      field ? host.followCapture(object, field) : std::nullopt)
                return *original;
              Address held = tree.addressOf(tree.memberObject(object, wanted));
              return wanted.type->isReferenceType()
                         ? referent(held, wanted.type)
                         : held;
            })
        .address;

  Address result = record;
  SmallVector<Strand> strands = strandsOf(type);
  if (strands.size() == 1) {
    int64_t bytes = ast.getTypeSizeInChars(strands[0].scalar).getQuantity();
    result.offset = ir.add(record.offset, ir.index(wanted.byteOffset / bytes));
    return result;
  }
  size_t first = llvm::count_if(strands, [&](const Strand &strand) {
    return strand.byteOffset < wanted.byteOffset;
  });
  result.buffers.assign(
      ArrayRef(record.buffers).slice(first, strandsOf(wanted.type).size()));
  if (result.buffers.size() == 1)
    result.offset = ir.multiply(record.offset, ir.index(strands[first].run));
  return result;
}

Address ObjectStorage::referent(const Address &reference, QualType type) {
  Address target = load(reference, type).address;
  // The host's object goes by the reference's own name.
  for (Object *object : target.objects)
    if (object->isElement() && object->parent->parent == reference.objects[0])
      object->name = object->parent->name;
  return target;
}

Address ObjectStorage::derived(const Address &base, QualType baseType,
                               QualType type) {
  if (base.inBuffer() || shapeOf(type) != Shape::Record)
    context.refuseType(type);
  Member part = memberOf(type, baseType->getAsCXXRecordDecl());
  auto link = reinterpret_cast<intptr_t>(part.declaration);
  return pointers
      .choose(base,
              [&](Object &object) -> Operand {
                if (Object *whole = object.parent;
                    whole &&
                    (object.link == link ||
                     (whole->shape == Shape::Record &&
                      isSameType(whole->type, type) &&
                      object.link ==
                          reinterpret_cast<intptr_t>(
                              counterpartIn(whole->type, part).declaration))))
                  return tree.addressOf(*object.parent);
                if (!object.host)
                  context.refuseType(type);
                // The host's object was only known by its base until now.
                Object &whole =
                    tree.makeObject(type, object.key + "/derived", object.name);
                whole.host = object.host->atOffset(-part.byteOffset, type);
                whole.variable = object.variable;
                whole.isIndirect = true;
                whole.children[link] = &object;
                object.parent = &whole;
                object.link = link;
                return tree.addressOf(whole);
              })
      .address;
}

Address ObjectStorage::memberStorage(const Address &record, QualType type,
                                     const Member &part) {
  if (!part.type->isReferenceType())
    return member(record, type, part.declaration);
  return tree.addressOf(tree.memberObject(*record.objects.front(), part));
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

Operand ObjectStorage::load(const Address &place, QualType type) {
  if (shapeOf(type) == Shape::Opaque || type.hasAddressSpace())
    context.refuseType(type);
  if (!place.inBuffer())
    return pointers.choose(place,
                           [&](Object &object) { return loadObject(object); });
  for (const Object *array : place.arrays)
    sites.checkOwner(*array);
  if (isInTable(place)) {
    Address row = place;
    row.rows.push_back(place.offset);
    row.offset = ir.index(0);
    return row;
  }
  llvm::append_range(reads, place.arrays);
  if (context.probe)
    context.probe->onLoad(place, type);
  return memref::LoadOp::create(ir, place.buffers[0], indicesOf(place))
      .getResult();
}

void ObjectStorage::store(const Address &place, QualType type,
                          const Operand &value) {
  if (shapeOf(type) == Shape::Opaque || type.hasAddressSpace())
    context.refuseType(type);
  if (place.isNull())
    context.refuse("this writes through a null pointer",
                   "set the pointer first");
  if (!place.inBuffer()) {
    for (Object *object : place.objects)
      ir.emitIf(ir.compare(BO_EQ, pointers.selectorOf(place),
                           ir.integer(object->id, ir.getI32Type()), true),
                [&] { storeObject(*object, value); });
    return;
  }
  if (isInTable(place))
    context.refuse(
        "the table of pointers '" + place.arrays[0]->name +
            "' is indexed by a variable, so it cannot be changed in a region",
        "swap whole tables, or give each buffer its own pointer variable");
  for (const Object *array : place.arrays)
    checkChangeable(*array);
  llvm::append_range(writes, place.arrays);
  memref::StoreOp::create(ir, value.scalar, place.buffers[0], indicesOf(place));
}

void ObjectStorage::initialise(const Address &place, QualType type,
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

Address ObjectStorage::temporary(QualType type, const void *origin,
                                 const Operand &value) {
  if (shapeOf(type) != Shape::Scalar && shapeOf(type) != Shape::Pointer)
    return value.address;
  Address address = tree.addressOf(tree.makeLocal(type, origin));
  initialise(address, type, value);
  return address;
}

Operand ObjectStorage::loadObject(Object &object) {
  if (object.shape != Shape::Scalar && object.shape != Shape::Pointer)
    context.needHost("'" + object.name +
                         "' is a bit-field or has a type that is not "
                         "supported in a region",
                     "copy it to a variable before the region");
  if (object.isOutdated)
    context.refuse(
        "'" + object.name +
            "' points into a vector that has been swapped with, or moved "
            "from, a temporary one",
        "declare both vectors outside the loop");
  sites.checkOwner(object);
  checkSnapshot(object);
  host.open(object);
  reads.push_back(&object);
  object.isRead |= !context.isModelling;
  if (object.fixed)
    return *object.fixed;
  if (object.shape == Shape::Scalar) {
    if (object.slots.empty())
      object.slots = {
          ir.allocate(mlir::MemRefType::get({}, ir.convertType(object.type)),
                      object.home, object.name)};
    return ir.loadSlot(object.slots[0]);
  }
  // Use the pointer's latest value if it is known. That is more precise than
  // the set of everything it may point at.
  mlir::Block *block = ir.getBlock();
  while (block != object.latestIn && isa<scf::IfOp>(block->getParentOp()))
    block = block->getParentOp()->getBlock();
  if (block == object.latestIn && !context.isInPrologue)
    return object.latest;
  if (object.targets.isNull() && !object.targets.mayBeNull)
    context.refuse("the pointer '" + object.name + "' is used before it is set",
                   "give it a value where it is declared");
  SmallVector<Value> values;
  for (Value slot : object.slots)
    values.push_back(ir.loadSlot(slot));
  return pointers.unpack(object.targets, values);
}

/// Whether `outer` is `inner` or encloses it.
static bool encloses(mlir::Block *outer, mlir::Block *inner) {
  return outer->getParent()->isAncestor(inner->getParent());
}

void ObjectStorage::checkWritable(const Object &object) {
  if (object.table && !context.isInPrologue &&
      facts.changedTables.insert(object.table).second)
    context.retry();
}

void ObjectStorage::checkChangeable(const Object &object) {
  sites.checkOwner(object);
  if (context.probe && object.birth < context.probe->firstId)
    context.refuse("a host statement changes '" + object.name + "'", "");
  checkWritable(object);
}

void ObjectStorage::storeObject(Object &object, const Operand &value) {
  checkChangeable(object);
  if (object.shape != Shape::Scalar && object.shape != Shape::Pointer)
    context.needHost("'" + object.name + "' cannot be assigned in a region",
                     "assign to a variable, and copy that after the region");
  tree.identify(object);
  if (context.isModelling && object.host)
    context.refuse("an initialiser changes '" + object.name + "'", "");
  noteAssignment(value.scalar, object.name);
  host.open(object);
  if (object.fixed) {
    // Views that trade places mostly have the same sizes, which stay constant.
    std::optional<int64_t> old = constantOf(object.fixed->scalar);
    if (old && old == constantOf(value.scalar))
      return;
    context.isStale |= facts.assigned.insert(object.key).second;
    object.targets = object.fixed->address;
    object.fixed.reset();
  } else if (context.isModelling && object.slots.empty() &&
             object.home == ir.getBlock() &&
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
        context.refuse("the pointer '" + object.name + "' outlives '" +
                           target->name + "', whose address it is given",
                       "declare the two in the same block");
    // Containers and pointers to numbers only move between buffers.
    if (!value.address.objects.empty() && object.host &&
        (object.isInContainer() ||
         value.address.objects[0]->shape == Shape::Scalar))
      tree.needBuffer(value.address);
    if (pointers.widen(object.targets, value.address) && object.isRead)
      widened.push_back(object.birth);
    if (object.targets.arrays.size() == 1)
      object.firstOffset = constantOf(value.address.offset);
    values = pointers.pack(value.address);
    if (!context.isInPrologue) {
      object.latest = value.address;
      object.latestIn = ir.getBlock();
    }
  }
  for (auto [position, part] : llvm::enumerate(values)) {
    if (position == object.slots.size())
      object.slots.push_back(ir.allocate(
          mlir::MemRefType::get({}, part.getType()), object.home, object.name));
    ir.storeSlot(part, object.slots[position]);
  }
}

} // namespace stencil::frontend
