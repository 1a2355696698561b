// Arithmetic on pointers, and choices between them.
#include "frontend/Importer.h"

#include "dialects/stencil/Stencil.h"

using namespace clang;

namespace stencil::frontend {

/// The most pointers among which a variable index chooses; a longer array of
/// them is a table of rows.
constexpr int64_t kMaxChosenPointers = 4;

Value Importer::lengthOf(QualType array) {
  if (std::optional<int64_t> extent = extentOf(array))
    return index(*extent);
  const VariableArrayType *variable = ast.getAsVariableArrayType(array);
  if (!variable || !variable->getSizeExpr())
    refuse("the length of " + quote(array) + " is not known", "declare it");
  const Expr *size = variable->getSizeExpr();
  if (!extents.contains(size)) {
    // The type was declared before the region.
    if (!isStableInteger(size) && !checkedExtents.contains(size))
      refuse("the length of " + quote(array) +
                 " is computed from a variable that may have changed since",
             "declare the type inside the region");
    Value extent;
    inPrologue([&] { extent = indexOf(size); });
    extents[size] = extent;
  }
  return extents[size];
}

Value Importer::strideOf(QualType type) {
  if (shapeOf(type) == Shape::Array)
    return multiply(lengthOf(type), strideOf(elementOf(type)));
  SmallVector<Strand> strands = strandsOf(type);
  if (type->isVoidType())
    refuse("arithmetic on a 'void *' is not supported in a region",
           "cast it to the type of the elements first");
  return index(strands.size() == 1
                   ? ast.getTypeSize(type) / ast.getTypeSize(strands[0].scalar)
                   : 1);
}

Address Importer::decay(const Address &array) {
  if (array.inBuffer())
    return array;
  return choose(array,
                [&](Object &object) -> Operand {
                  return addressOf(elementObject(object, 0));
                })
      .address;
}

void Importer::needBuffer(const Address &pointer, QualType element) {
  for (Object *object : pointer.objects) {
    identify(*object);
    Object *array = object->shape == Shape::Array && !object->isElement()
                        ? object
                        : object->parent;
    if (!array || array->shape != Shape::Array)
      refuse("'" + object->name + "' is not an array, but is used as one",
             "declare it as an array, or use it by its name");
    QualType type = array->element->isVoidType() && !element.isNull()
                        ? element
                        : array->element;
    if (!tableShapeOf(type) || facts.buffered.contains(array->key) ||
        (isModelling && array->host))
      refuse("'" + array->name + "', an array of " + quote(type) +
                 ", can only be indexed by a constant in a region",
             "take a reference to the element before the region");
    facts.buffered[array->key] = type;
    retry();
  }
  refuse("this pointer is null, or points at a function",
         "point it at an array");
}

Address Importer::inBuffer(const Address &pointer) {
  if (!pointer.inBuffer())
    needBuffer(pointer);
  return pointer;
}

Address Importer::advance(const Address &pointer, QualType pointee,
                          Value count) {
  if (pointer.inBuffer()) {
    Address moved = pointer;
    moved.offset = add(pointer.offset, multiply(count, strideOf(pointee)));
    return moved;
  }
  std::optional<int64_t> known = constantOf(count);
  if (known == 0)
    return pointer;
  if (!known)
    return advanceByVariable(pointer, count);
  return choose(pointer,
                [&](Object &object) -> Operand {
                  int64_t position = object.link + *known;
                  // The end of an array of objects needs no buffer.
                  bool isEnd = object.isElement() && !isPlain(pointee) &&
                               position == object.parent->extent;
                  if (!object.isElement() || position < 0 ||
                      position - isEnd >= object.parent->extent.value_or(
                                              isPlain(pointee)
                                                  ? kMaxSeparateScalars
                                                  : kMaxSeparateObjects))
                    needBuffer(addressOf(object));
                  return addressOf(elementObject(*object.parent, position));
                })
      .address;
}

Address Importer::advanceByVariable(const Address &pointer, Value count) {
  if (pointer.objects.size() != 1 || !pointer.objects[0]->isElement())
    needBuffer(pointer);
  Object &first = *pointer.objects[0];
  Object &array = *first.parent;
  bool isFew = array.extent && *array.extent <= kMaxChosenPointers;
  bool isSeparate = !tableShapeOf(array.element) ||
                    (!isPlain(array.element) && (isFew || !array.host));
  // The extents and strides of a view must stay known, one by one.
  bool holdsSizes = isFew && array.element->isIntegerType() && !array.constant;
  if (isSeparate || holdsSizes)
    unrollLoopOf(count);
  std::optional<int64_t> extent = array.extent;
  if (Object *data = array.parent; !extent && data && data->isInContainer() &&
                                   isSeparate && hasSize(data->parent->type))
    extent = constantOf(countOf(addressOf(*data->parent), data->parent->type));
  if (!tableShapeOf(array.element) && extent > kMaxSeparateObjects)
    refuse("a variable chooses among more than " + Twine(kMaxSeparateObjects) +
               " objects that hold pointers here, which is the limit",
           "take a reference to the element before the region");
  if (!isSeparate || !extent || *extent > kMaxSeparateObjects)
    needBuffer(pointer);

  Value position = add(index(first.link), count);
  Operand chosen = addressOf(elementObject(array, *extent - 1));
  for (int64_t other = *extent - 2; other >= 0; --other) {
    Value isOther = compare(BO_EQ, position, index(other), true);
    chosen = select(isOther, addressOf(elementObject(array, other)), chosen);
  }
  return chosen.address;
}

Address Importer::subscript(const Address &array, QualType type,
                            Value position) {
  Address first = decay(array);
  bool isOpenEnded = type->isIncompleteArrayType() ||
                     (first.inBuffer() && first.arrays[0]->type == type &&
                      !first.arrays[0]->extent && extentOf(type));
  if (first.inBuffer() && !isOpenEnded)
    position =
        SubscriptOp::create(b, b.getIndexType(), position, lengthOf(type));
  if (!first.inBuffer() && constantOf(position) && !isOpenEnded &&
      constantOf(position) == first.objects[0]->parent->extent)
    needBuffer(first);
  return advance(first, elementOf(type), position);
}

Address Importer::castPointer(const Address &pointer, QualType from,
                              QualType to) {
  if (pointer.isNull() || pointer.function || to->isVoidType() ||
      (!from->isVoidType() && ast.hasSimilarType(from, to)))
    return pointer;
  if (!pointer.inBuffer()) {
    if (llvm::all_of(pointer.objects, [&](Object *object) {
          return ast.hasSimilarType(object->type, to) ||
                 (to->isVoidPointerType() && object->type->isPointerType());
        }))
      return pointer;
    if (isPlain(to) && (pointer.objects[0]->isElement() ||
                        pointer.objects[0]->shape == Shape::Array))
      needBuffer(pointer, to);
  } else {
    // Signed and unsigned integers of one width share a buffer's type.
    SmallVector<Strand> strands = strandsOf(to);
    auto buffer = cast<mlir::MemRefType>(pointer.buffers[0].getType());
    if (pointer.rows.size() + 1 == buffer.getShape().size() &&
        strands.size() == pointer.buffers.size() &&
        (strands.size() == 1
             ? convertType(strands[0].scalar) == buffer.getElementType()
             : ast.hasSimilarType(innermostOf(pointer.arrays[0]->element),
                                  innermostOf(to))))
      return pointer;
  }
  refuse("this cast reads memory as " + quote(to) +
             ", which is not the type that it holds",
         "cast the pointer before the region, and use only the result in it");
}

Value Importer::selectorOf(const Address &address) {
  return address.objects.size() == 1
             ? integer(address.objects[0]->id, b.getI32Type())
             : address.selector;
}

Operand Importer::choose(const Address &address,
                         function_ref<Operand(Object &)> each) {
  if (address.objects.empty())
    refuse("this reads through a null pointer", "set the pointer first");
  Operand chosen = each(*address.objects.back());
  for (Object *object : llvm::drop_end(address.objects)) {
    Value isThis = compare(BO_EQ, address.selector,
                           integer(object->id, b.getI32Type()), true);
    chosen = select(isThis, each(*object), chosen);
  }
  return chosen;
}

Operand Importer::select(Value condition, const Operand &ifTrue,
                         const Operand &ifFalse) {
  auto selectValue = [&](Value left, Value right) {
    if (constantOf(left) && constantOf(left) == constantOf(right))
      return left;
    return b.createOrFold<arith::SelectOp>(condition, left, right);
  };
  if (ifTrue.scalar)
    return selectValue(ifTrue.scalar, ifFalse.scalar);
  if (ifTrue.address.isNull() || ifFalse.address.isNull())
    refuse("a choice between pointers includes a null one",
           "point each of them at an array");
  Address targets = ifTrue.address;
  widen(targets, ifFalse.address);
  SmallVector<Value> left = pack(ifTrue.address), right = pack(ifFalse.address);
  for (auto [value, other] : llvm::zip(left, right))
    value = selectValue(value, other);
  return unpack(targets, left);
}

bool Importer::widen(Address &targets, const Address &value) {
  if (value.function || targets.function)
    refuse("the function that is called must be known when translating",
           "call it by its name, or pass it as a template argument");
  if (value.isNull())
    return !std::exchange(targets.mayBeNull, true);
  if (targets.isNull()) {
    bool mayBeNull = targets.mayBeNull;
    targets = value;
    targets.mayBeNull |= mayBeNull;
    return true;
  }
  if (targets.inBuffer() != value.inBuffer())
    needBuffer(value.inBuffer() ? targets : value);
  if (targets.rows.size() != value.rows.size() ||
      targets.buffers.size() != value.buffers.size())
    refuse("one pointer takes turns at '" + targets.arrays[0]->name +
               "' and '" + value.arrays[0]->name +
               "', which are stored in different ways",
           "use a separate pointer for each");

  bool isWider = value.mayBeNull && !std::exchange(targets.mayBeNull, true);
  auto merge = [&](auto &known, const auto &more) {
    for (Object *object : more)
      if (!llvm::is_contained(known, object)) {
        known.push_back(object);
        isWider = true;
      }
  };
  merge(targets.objects, value.objects);
  merge(targets.arrays, value.arrays);
  return isWider;
}

SmallVector<Value> Importer::pack(const Address &address) {
  if (address.isNull())
    return {};
  if (!address.inBuffer())
    return {selectorOf(address)};
  SmallVector<Value> values;
  for (Value buffer : address.buffers) {
    auto type = cast<mlir::MemRefType>(buffer.getType());
    if (type.hasStaticShape())
      buffer = memref::CastOp::create(
          b, type.clone({mlir::ShapedType::kDynamic}), buffer);
    values.push_back(buffer);
  }
  llvm::append_range(values, address.rows);
  values.push_back(address.offset);
  return values;
}

Address Importer::unpack(const Address &targets, ArrayRef<Value> values) {
  Address address = targets;
  if (values.empty())
    return address;
  if (!address.inBuffer()) {
    address.selector = values[0];
    return address;
  }
  address.buffers.assign(values.take_front(targets.buffers.size()));
  address.rows.assign(values.drop_front(targets.buffers.size()).drop_back());
  address.offset = values.back();
  return address;
}

/// The arrays that a pointer may point into, or the objects that it may mean.
static SmallVector<Object *> originsOf(const Address &pointer) {
  SmallVector<Object *> origins(pointer.arrays.begin(), pointer.arrays.end());
  for (Object *object : pointer.objects)
    origins.push_back(object->isElement() ? object->parent : object);
  return origins;
}

Value Importer::isNonNull(const Address &pointer) {
  if (pointer.isNull())
    return boolean(false);
  if (pointer.mayBeNull || !pointer.rows.empty())
    refuse("whether this pointer is null is not known when translating",
           "test a separate flag instead");
  if (pointer.function && pointer.function->isWeak())
    addCheck(pointer.function->getNameAsString() + " != NULL",
             "&" + HostPlace::of(pointer.function).getText() + " != 0", 1);
  for (Object *origin : originsOf(pointer))
    if (origin->host && origin->type.isNull())
      addCheck(origin->name + " != NULL", origin->host->start() + " != 0", 1);
    else if (origin->host && origin->variable && origin->variable->isWeak())
      addCheck("&" + origin->name + " != NULL",
               HostPlace::of(origin->variable).address() + " != 0", 1);
  return boolean(true);
}

Value Importer::distance(const Address &from, const Address &to) {
  inBuffer(from);
  inBuffer(to);
  if (llvm::none_of(from.arrays, [&](Object *array) {
        return llvm::is_contained(to.arrays, array);
      })) {
    mergeAliases({from.arrays[0], to.arrays[0]}, /*anyOffset=*/true);
    refuse("'" + from.arrays[0]->name + "' and '" + to.arrays[0]->name +
               "' are not known to point into the same array",
           "derive one pointer from the other inside the region");
  }
  if (from.rows != to.rows && from.rows.size() == to.rows.size())
    for (auto [left, right] : llvm::zip(from.rows, to.rows))
      if (constantOf(left) && constantOf(right))
        require(compare(BO_EQ, left, right, true),
                "both pointers are in one row");
  return subtract(to.offset, from.offset);
}

Value Importer::comparePointers(BinaryOperatorKind kind, const Address &left,
                                const Address &right) {
  if (kind == BO_NE)
    return negate(comparePointers(BO_EQ, left, right));
  if (kind != BO_EQ)
    return compare(kind, index(0), distance(left, right), true);
  if (left.isNull() || right.isNull())
    return negate(isNonNull(left.isNull() ? right : left));

  // A snapshot has the value of what it was chosen from, but not the address.
  for (auto [one, other] : {std::pair(&left, &right), std::pair(&right, &left)})
    for (const Object *copy : one->objects)
      for (const Object *object :
           llvm::concat<Object *const>(other->objects, other->arrays))
        if (copy->snapshot && copy != object &&
            (object->snapshot || copy->snapshot->sources.contains(object)))
          identify(*copy);

  // Two of the host's pointers count as different; the launch makes sure.
  SmallVector<Object *> origins = originsOf(left);
  llvm::append_range(origins, originsOf(right));
  mergeAliases(origins, /*anyOffset=*/true);
  bool mayMeet = false;
  for (Object *one : originsOf(left))
    mayMeet |= llvm::is_contained(originsOf(right), one);
  auto startOf = [](Object *origin) {
    return origin->type.isNull() ? origin->host->start()
                                 : origin->host->address();
  };
  for (Object *one : originsOf(left))
    for (Object *other : originsOf(right)) {
      if (one == other || !one->host || !other->host ||
          (!one->isIndirect && !other->isIndirect))
        continue;
      if (!mayMeet && (left.inBuffer() || right.inBuffer())) {
        // An assignment that tests for itself then writes one and reads the
        // other, so the launch checks that they do not overlap.
        if (frame->function->getOverloadedOperator() == OO_Equal)
          continue;
        distance(left, right);
      }
      addCheck(one->name + " != " + other->name,
               startOf(one) + " != " + startOf(other), 1);
    }
  if (!mayMeet)
    return boolean(false);
  if (!left.inBuffer() && !right.inBuffer())
    return compare(BO_EQ, selectorOf(left), selectorOf(right), true);

  Value same =
      compare(BO_EQ, inBuffer(left).offset, inBuffer(right).offset, true);
  auto alsoEqual = [&](Value one, Value other) {
    same =
        b.createOrFold<arith::AndIOp>(compare(BO_EQ, one, other, true), same);
  };
  for (auto [one, other] : llvm::zip(left.rows, right.rows))
    alsoEqual(one, other);
  if (left.arrays.size() > 1 || right.arrays.size() > 1)
    alsoEqual(
        memref::ExtractAlignedPointerAsIndexOp::create(b, left.buffers[0]),
        memref::ExtractAlignedPointerAsIndexOp::create(b, right.buffers[0]));
  return same;
}

} // namespace stencil::frontend
