#include "frontend/import/Pointers.h"

#include "dialects/stencil/Stencil.h"
#include "frontend/host/HostView.h"
#include "frontend/host/KnownCalls.h"
#include "frontend/host/LaunchChoices.h"
#include "frontend/import/Extents.h"
#include "frontend/import/ImportContext.h"
#include "frontend/import/KernelBuilder.h"
#include "frontend/import/ObjectTree.h"
#include "frontend/program/SameType.h"
#include "frontend/stdlib/StandardLibrary.h"

using namespace clang;

namespace stencil::frontend {

/// The most pointers among which a variable index chooses; a longer array of
/// them is a table of rows.
constexpr int64_t kMaxChosenPointers = 4;

Address Pointers::decay(const Address &array) {
  if (array.inBuffer())
    return array;
  return choose(array,
                [&](Object &object) -> Operand {
                  return tree.addressOf(tree.elementObject(object, 0));
                })
      .address;
}

Address Pointers::advance(const Address &pointer, QualType pointee,
                          Value count) {
  if (pointer.inBuffer()) {
    Address moved = pointer;
    moved.offset =
        ir.add(pointer.offset, ir.multiply(count, extents.strideOf(pointee)));
    return moved;
  }
  for (Object *object : pointer.objects)
    tree.complete(*object, pointee);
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
                    tree.needBuffer(tree.addressOf(object));
                  return tree.addressOf(
                      tree.elementObject(*object.parent, position));
                })
      .address;
}

void Pointers::unrollLoopOf(Value position, const Object &array) {
  auto read = splitOffset(position).first.getDefiningOp<memref::LoadOp>();
  for (const ActiveLoop &loop : context.enclosingLoops)
    if (read && loop.counter &&
        llvm::is_contained(loop.counter->slots, read.getMemRef()) &&
        facts.unrolled.insert(loop.statement).second)
      context.retry();
    else if (read && loop.listCounter &&
             llvm::is_contained(loop.listCounter->slots, read.getMemRef()))
      choices.needList(loop.statement, loop.end, array);
}

Address Pointers::advanceByVariable(const Address &pointer, Value count) {
  if (pointer.objects.size() != 1 || !pointer.objects[0]->isElement())
    tree.needBuffer(pointer);
  Object &first = *pointer.objects[0];
  Object &array = *first.parent;
  if (std::optional<Address> entry = choices.entries.entryAt(first, count))
    return *entry;
  bool isFew = array.extent && *array.extent <= kMaxChosenPointers;
  bool isSeparate = !tableShapeOf(array.element) ||
                    (!isPlain(array.element) && (isFew || !array.host));
  // The extents and strides of a view must stay known, one by one.
  bool holdsSizes = isFew && array.element->isIntegerType() && !array.constant;
  if (isSeparate || holdsSizes)
    unrollLoopOf(count, array);
  std::optional<int64_t> extent = array.extent;
  if (Object *data = array.parent; !extent && data && data->isInContainer() &&
                                   isSeparate && hasSize(data->parent->type))
    extent = constantOf(
        library.countOf(tree.addressOf(*data->parent), data->parent->type));
  if (!tableShapeOf(array.element) && extent > kMaxSeparateObjects)
    context.refuse("a variable chooses among more than " +
                       Twine(kMaxSeparateObjects) +
                       " objects that hold pointers here, which is the limit",
                   "take a reference to the element before the region");
  if (!extent && !tableShapeOf(array.element))
    if (std::optional<Address> element = choices.elementAt(first, count))
      return *element;
  if (!isSeparate || !extent || *extent > kMaxSeparateObjects)
    tree.needBuffer(pointer);

  Value position = ir.add(ir.index(first.link), count);
  Operand chosen = tree.addressOf(tree.elementObject(array, *extent - 1));
  for (int64_t other = *extent - 2; other >= 0; --other) {
    Value isOther = ir.compare(BO_EQ, position, ir.index(other), true);
    chosen = select(isOther, tree.addressOf(tree.elementObject(array, other)),
                    chosen);
  }
  return chosen.address;
}

Address Pointers::subscript(const Address &array, QualType type,
                            Value position) {
  Address first = decay(array);
  bool isOpenEnded = type->isIncompleteArrayType() ||
                     (first.inBuffer() && first.arrays[0]->type == type &&
                      !first.arrays[0]->extent && extentOf(type));
  if (first.inBuffer() && !isOpenEnded)
    position = SubscriptOp::create(ir, ir.getIndexType(), position,
                                   extents.lengthOf(type));
  if (!first.inBuffer() && constantOf(position) && !isOpenEnded &&
      constantOf(position) == first.objects[0]->parent->extent)
    tree.needBuffer(first);
  return advance(first, elementOf(type), position);
}

Address Pointers::castPointer(const Address &pointer, QualType from,
                              QualType to) {
  if (pointer.isNull() || pointer.function || to->isVoidType() ||
      (!from->isVoidType() && ast.hasSimilarType(from, to)))
    return pointer;
  if (!pointer.inBuffer()) {
    if (llvm::all_of(pointer.objects, [&](Object *object) {
          tree.complete(*object, to);
          return ast.hasSimilarType(object->type, to) ||
                 isSameType(object->type, to) ||
                 (to->isVoidPointerType() && object->type->isPointerType());
        }))
      return pointer;
    if (isPlain(to) && (pointer.objects[0]->isElement() ||
                        pointer.objects[0]->shape == Shape::Array))
      tree.needBuffer(pointer, to);
  } else {
    // Signed and unsigned integers of one width share a buffer's type.
    SmallVector<Strand> strands = strandsOf(to);
    auto buffer = cast<mlir::MemRefType>(pointer.buffers[0].getType());
    if (pointer.rows.size() + 1 == buffer.getShape().size() &&
        strands.size() == pointer.buffers.size() &&
        (strands.size() == 1
             ? ir.convertType(strands[0].scalar) == buffer.getElementType()
             : isSameType(innermostOf(pointer.arrays[0]->element),
                          innermostOf(to))))
      return pointer;
  }
  context.needHost(
      "this cast reads memory as " + context.quote(to) +
          ", which is not the type that it holds",
      "cast the pointer before the region, and use only the result in it");
}

Value Pointers::selectorOf(const Address &address) {
  return address.objects.size() == 1
             ? ir.integer(address.objects[0]->id, ir.getI32Type())
             : address.selector;
}

Operand Pointers::choose(const Address &address,
                         function_ref<Operand(Object &)> each) {
  if (address.objects.empty())
    context.refuse("this reads through a null pointer",
                   "set the pointer first");
  Operand chosen = each(*address.objects.back());
  for (Object *object : llvm::drop_end(address.objects)) {
    Value isThis = ir.compare(BO_EQ, address.selector,
                              ir.integer(object->id, ir.getI32Type()), true);
    chosen = select(isThis, each(*object), chosen);
  }
  return chosen;
}

Operand Pointers::select(Value condition, const Operand &ifTrue,
                         const Operand &ifFalse) {
  if (ifTrue.scalar)
    return ir.select(condition, ifTrue.scalar, ifFalse.scalar);
  if (ifTrue.address.isNull() || ifFalse.address.isNull())
    context.refuse("a choice between pointers includes a null one",
                   "point each of them at an array");
  Address targets = ifTrue.address;
  widen(targets, ifFalse.address);
  SmallVector<Value> left = pack(ifTrue.address), right = pack(ifFalse.address);
  for (auto [value, other] : llvm::zip(left, right))
    value = ir.select(condition, value, other);
  return unpack(targets, left);
}

bool Pointers::widen(Address &targets, const Address &value) {
  if (value.function || targets.function)
    context.refuse("the function that is called must be known when translating",
                   "call it by its name, or pass it as a template argument");
  if (value.isNull())
    return !std::exchange(targets.mayBeNull, true);
  if (targets.isNull()) {
    bool mayBeNull = targets.mayBeNull;
    targets = value;
    targets.mayBeNull |= mayBeNull;
    return true;
  }
  choices.entries.noteMerge(targets, value);
  if (targets.inBuffer() != value.inBuffer())
    tree.needBuffer(value.inBuffer() ? targets : value);
  if (targets.rows.size() != value.rows.size() ||
      targets.buffers.size() != value.buffers.size())
    context.refuse("one pointer takes turns at '" + targets.arrays[0]->name +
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

SmallVector<Value> Pointers::pack(const Address &address) {
  if (address.isNull())
    return {};
  if (!address.inBuffer())
    return {selectorOf(address)};
  SmallVector<Value> values;
  for (Value buffer : address.buffers) {
    auto type = cast<mlir::MemRefType>(buffer.getType());
    if (type.hasStaticShape())
      buffer = memref::CastOp::create(
          ir, type.clone({mlir::ShapedType::kDynamic}), buffer);
    values.push_back(buffer);
  }
  llvm::append_range(values, address.rows);
  values.push_back(address.offset);
  return values;
}

Address Pointers::unpack(const Address &targets, ArrayRef<Value> values) {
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

Value Pointers::isNonNull(const Address &pointer) {
  if (pointer.isNull())
    return ir.boolean(false);
  // In a host statement the host makes this test itself, so the launch must not
  // require the pointer to be non-null.
  if (context.probe)
    context.refuse("only the host tests this pointer", "");
  if (LaunchChoices::isHostsFunction(pointer))
    return choices.isNonNull(pointer);
  if (pointer.mayBeNull || !pointer.rows.empty())
    context.refuse("whether this pointer is null is not known when translating",
                   "test a separate flag instead");
  if (SmallVector<Object *> origins = originsOf(pointer); origins.size() == 1)
    if (Value isSet = choices.isSet(*origins.front()))
      return isSet;
  // A `FILE *` or a string is often optional, and has no bearing on the
  // kernel's shape.
  if (Object *target =
          pointer.objects.size() == 1 ? pointer.objects[0] : nullptr;
      target && target->host && target->isElement() && target->link == 0 &&
      target->parent->type.isNull() &&
      !mayHoldPointers(target->parent->parent->type)) {
    Object &flag = tree.makeObject(ast.BoolTy, target->key + "/exists",
                                   target->parent->name + " != NULL");
    flag.host =
        HostPlace::named("(" +
                             target->parent->ifReachable(
                                 target->parent->host->start() + " != 0") +
                             ")",
                         ast);
    host.open(flag);
    return flag.fixed->scalar;
  }
  if (pointer.function && pointer.function->isWeak())
    host.addCheck(pointer.function->getNameAsString() + " != NULL",
                  "&" + HostPlace::of(pointer.function).getText() + " != 0", 1);
  for (Object *origin : originsOf(pointer))
    if (origin->host && origin->type.isNull())
      host.addCheck(origin->name + " != NULL",
                    origin->ifReachable(origin->host->start() + " != 0", "1"),
                    1);
    else if (origin->host && origin->variable && origin->variable->isWeak())
      host.addCheck("&" + origin->name + " != NULL",
                    HostPlace::of(origin->variable).address() + " != 0", 1);
  return ir.boolean(true);
}

Value Pointers::distance(const Address &from, const Address &to) {
  tree.inBuffer(from);
  tree.inBuffer(to);
  if (llvm::none_of(from.arrays, [&](Object *array) {
        return llvm::is_contained(to.arrays, array);
      })) {
    host.mergeAliases({from.arrays[0], to.arrays[0]}, /*anyOffset=*/true);
    context.refuse("'" + from.arrays[0]->name + "' and '" + to.arrays[0]->name +
                       "' are not known to point into the same array",
                   "derive one pointer from the other inside the region");
  }
  if (from.rows != to.rows && from.rows.size() == to.rows.size())
    for (auto [left, right] : llvm::zip(from.rows, to.rows))
      if (constantOf(left) && constantOf(right))
        ir.require(ir.compare(BO_EQ, left, right, true),
                   "both pointers are in one row");
  return ir.subtract(to.offset, from.offset);
}

Value Pointers::countBetween(const Address &first, const Address &last,
                             QualType element) {
  if (!isPlain(element) && first.objects.size() == 1 &&
      last.objects.size() == 1 && first.objects[0]->isElement() &&
      first.objects[0]->parent == last.objects[0]->parent)
    return ir.index(last.objects[0]->link - first.objects[0]->link);
  Value offsets = distance(first, last);
  return ir.createOrFold<arith::DivSIOp>(offsets, extents.strideOf(element));
}

Value Pointers::compare(BinaryOperatorKind kind, const Address &left,
                        const Address &right) {
  if (context.probe)
    context.refuse("only the host compares these pointers", "");
  if (kind == BO_NE)
    return ir.negate(compare(BO_EQ, left, right));
  if (kind != BO_EQ)
    return ir.compare(kind, ir.index(0), distance(left, right), true);
  if (left.isNull() || right.isNull())
    return ir.negate(isNonNull(left.isNull() ? right : left));

  if (LaunchChoices::isHostsFunction(left) ||
      LaunchChoices::isHostsFunction(right))
    context.refuse(
        "which function this points at is not known when translating",
        "compare the pointers before the region");

  // A snapshot has the value of what it was chosen from, but not the address.
  for (auto [one, other] : {std::pair(&left, &right), std::pair(&right, &left)})
    for (const Object *copy : one->objects)
      for (const Object *object :
           llvm::concat<Object *const>(other->objects, other->arrays))
        if (copy->snapshot && copy != object &&
            (object->snapshot || copy->snapshot->sources.contains(object)))
          tree.identify(*copy);

  // Two of the host's pointers count as different; the launch makes sure.
  SmallVector<Object *> origins = originsOf(left);
  llvm::append_range(origins, originsOf(right));
  host.mergeAliases(origins, /*anyOffset=*/true);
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
        // An `operator=` that tests for self-assignment goes on to write one
        // and read the other. So the launch already checks that they do not
        // overlap.
        if (context.frame->function->getOverloadedOperator() == OO_Equal)
          continue;
        if (Value areOne = choices.areOneArray(left, right))
          return areOne;
        distance(left, right);
      }
      host.addCheck(one->name + " != " + other->name,
                    startOf(one) + " != " + startOf(other), 1);
    }
  if (!mayMeet)
    return ir.boolean(false);
  if (!left.inBuffer() && !right.inBuffer())
    return ir.compare(BO_EQ, selectorOf(left), selectorOf(right), true);

  Value same = ir.compare(BO_EQ, tree.inBuffer(left).offset,
                          tree.inBuffer(right).offset, true);
  auto alsoEqual = [&](Value one, Value other) {
    same = ir.createOrFold<arith::AndIOp>(ir.compare(BO_EQ, one, other, true),
                                          same);
  };
  for (auto [one, other] : llvm::zip(left.rows, right.rows))
    alsoEqual(one, other);
  if (left.arrays.size() > 1 || right.arrays.size() > 1)
    alsoEqual(
        memref::ExtractAlignedPointerAsIndexOp::create(ir, left.buffers[0]),
        memref::ExtractAlignedPointerAsIndexOp::create(ir, right.buffers[0]));
  return same;
}

} // namespace stencil::frontend
