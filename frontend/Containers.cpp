// std::vector, array, span, the smart pointers and their iterators, which are
// known by name.
#include "frontend/Importer.h"

using namespace clang;

namespace stencil::frontend {

Address Importer::partOf(const Address &container, intptr_t part) {
  if (container.inBuffer())
    refuse("the rows of '" + container.arrays[0]->name +
               "' are indexed by a variable, so they cannot be replaced in a "
               "region",
           "swap whole tables, or give each buffer its own variable");
  return choose(container,
                [&](Object &object) -> Operand {
                  if (object.shape != Shape::Container)
                    refuseType(object.type);
                  return addressOf(containerPart(object, part));
                })
      .address;
}

Address Importer::beginOf(const Address &range, QualType type) {
  if (shapeOf(type) == Shape::Array)
    return decay(range);
  return load(range.inBuffer() ? range : partOf(range, Object::kData),
              ast.VoidPtrTy)
      .address;
}

Value Importer::countOf(const Address &range, QualType type) {
  if (shapeOf(type) == Shape::Array)
    return lengthOf(type);
  if (range.inBuffer())
    return rowLength(range);
  if (std::optional<uint64_t> extent = staticLengthOf(type))
    return index(*extent);
  QualType size = ast.getSizeType();
  return toIndex(load(partOf(range, Object::kSize), size).scalar, size);
}

/// All rows of a table are as long as its first; the launch makes sure.
Value Importer::rowLength(const Address &row) {
  Object *size = nullptr;
  for (Object *table : row.arrays) {
    Object *owner = table->parent && table->parent->isInContainer()
                        ? table->parent->parent
                        : table;
    if (!owner->host->isNamed() || owner->type.isNull() ||
        (owner != table && !hasSize(owner->type)))
      refuse("the length of a row of '" + table->name + "' is not known",
             "use a variable that holds it");
    std::string loops, rows = owner->host->getText();
    Object *first = &elementObject(*table, 0);
    for (size_t level = 0; level <= row.rows.size(); ++level) {
      if (level)
        first =
            &elementObject(pointeeOf(containerPart(*first, Object::kData)), 0);
      if (!hasSize(first->type))
        refuseType(first->type);
      std::string name = "__stencil_row" + std::to_string(level);
      loops +=
          ("for (const auto &" + llvm::Twine(name) + " : " + rows + ") ").str();
      rows = name;
    }
    size = size ? size : &containerPart(*first, Object::kSize);
    addCheck("(every row of " + table->name + " has the length " + size->name +
                 ")",
             llvm::formatv("[&] {{ {0}if ({1}.size() != {2}) return 0; return "
                           "1; }()",
                           loops, rows, size->host->getText()),
             1);
  }
  return toIndex(loadObject(*size).scalar, size->type);
}

void Importer::setContainer(const Address &container, QualType type,
                            const Address &data, Value count) {
  initialise(partOf(container, Object::kData), ast.VoidPtrTy, data);
  if (hasSize(type))
    initialise(partOf(container, Object::kSize), ast.getSizeType(),
               fromIndex(count, ast.getSizeType()));
}

void Importer::constructContainer(const Address &target,
                                  const CXXConstructExpr *construction) {
  QualType type = ast.getBaseElementType(construction->getType());
  SmallVector<const Expr *> arguments;
  for (const Expr *argument : construction->arguments())
    if (!isa<CXXDefaultArgExpr>(argument))
      arguments.push_back(argument);
  if (arguments.empty())
    return setContainer(target, type, Address(), index(0));
  ContainerKind kind = containerKindOf(type);
  if (!hasSize(type)) {
    if (arguments.size() > 1 || !isa<CXXNewExpr>(bare(arguments[0])))
      refuseAllocation();
    return setContainer(target, type, pointer(arguments[0]), Value());
  }

  // The arguments give a count, or else a range of elements.
  QualType element = elementOf(type), firstType = arguments[0]->getType();
  std::optional<Address> source;
  Value count;
  if (shapeOf(firstType) == Shape::Scalar) {
    count = indexOf(arguments[0]);
  } else if (arguments.size() == 2) {
    source = shapeOf(firstType) == Shape::Array ? decay(place(arguments[0]))
                                                : pointer(arguments[0]);
    count = shapeOf(arguments[1]->getType()) == Shape::Scalar
                ? indexOf(arguments[1])
                : countBetween(*source, pointer(arguments[1]), element);
  } else if (shapeOf(firstType) == Shape::Array || hasSize(firstType)) {
    Address range = place(arguments[0]);
    source = beginOf(range, firstType);
    count = countOf(range, firstType);
  } else {
    refuseType(firstType);
  }
  if (kind == ContainerKind::Span)
    return setContainer(target, type, *source, count);

  const Expr *value = !source && arguments.size() > 1 ? arguments[1] : nullptr;
  if (isModelling) {
    // Only the lengths matter: the vector's own, and that of its first row.
    setContainer(target, type, Address(), count);
    if (value && shapeOf(element) != Shape::Scalar)
      transfer(addressOf(elementObject(
                   pointeeOf(*partOf(target, Object::kData).objects[0]), 0)),
               place(value), element, Transfer::MoveInit);
    return;
  }
  Address data = allocateElements(element, count, target.objects[0]->name);
  setContainer(target, type, data, count);
  if (source)
    copyElements(data, element, *source, elementOf(firstType), count);
  else if (value || shapeOf(element) == Shape::Scalar ||
           element.isTrivialType(ast))
    fill(data, element, count, value);
  else
    refuse("a vector of " + quote(element) + " needs an initial value here",
           "pass one to the constructor");
}

void Importer::transferContainer(const Address &to, const Address &from,
                                 QualType type, Transfer how) {
  ContainerKind kind = containerKindOf(type);
  bool isInit = how == Transfer::CopyInit || how == Transfer::MoveInit;
  bool isMove = how == Transfer::MoveInit || how == Transfer::MoveAssign;
  if (isModelling && isInit && from.objects.size() == 1 &&
      !from.objects[0]->host) {
    to.objects[0]->children = from.objects[0]->children;
    return;
  }
  QualType element = elementOf(type);
  Object *source = from.objects.size() == 1 ? from.objects[0] : nullptr;
  Object *target = to.objects.size() == 1 ? to.objects[0] : nullptr;
  bool refills = target && target->emptiedIn == b.getBlock();

  // A move from a vector that the region made is as good as a copy.
  if (kind == ContainerKind::Vector &&
      (!isMove || (!isInit && !refills && source && !source->host))) {
    Value count = countOf(from, type);
    if (isInit && isModelling)
      return setContainer(to, type, Address(), count);
    if (isInit)
      setContainer(to, type, allocateElements(element, count, target->name),
                   count);
    else
      require(compare(BO_EQ, countOf(to, type), count, true),
              "the two vectors have the same length");
    copyElements(beginOf(to, type), element, beginOf(from, type), element,
                 count);
    if (isMove && target && !isModelling)
      outdatePointersInto(to, from, type);
    return;
  }

  if (isOwner(type) && (isMove ? !source || (!isInit && !refills) : !isInit))
    refuse("this assignment would free the elements of a " + quote(type),
           "exchange the two with std::swap");
  for (intptr_t part : {Object::kData, Object::kSize})
    if (part == Object::kData || hasSize(type))
      transfer(partOf(to, part), partOf(from, part),
               part == Object::kData ? ast.VoidPtrTy : ast.getSizeType(), how);
  if (isOwner(type) && isMove) {
    source->emptiedIn = b.getBlock();
    target->emptiedIn = nullptr;
  }
}

Operand Importer::callContainer(const CallExpr *call, StringRef name,
                                const Address &object, QualType type,
                                ArrayRef<const Expr *> arguments) {
  QualType element = elementOf(type), result = call->getType();
  auto begin = [&] {
    return isIterator(type) ? load(object, type).address
                            : beginOf(object, type);
  };
  auto count = [&] { return countOf(object, type); };
  auto isOneOf = [&](std::initializer_list<StringRef> names) {
    return llvm::is_contained(names, name);
  };

  if (isOneOf({"[]", "at"})) {
    Value position = indexOf(arguments[0]);
    return shapeOf(type) == Shape::Array ? subscript(object, type, position)
                                         : advance(begin(), element, position);
  }
  if (isOneOf({"data", "get", "begin", "cbegin", "front", "*", "->"}))
    return begin();
  if (name == "base")
    return object;
  if (isOneOf({"end", "cend"}))
    return advance(isPlain(element) ? inBuffer(begin()) : begin(), element,
                   count());
  if (name == "back")
    return advance(begin(), element, subtract(count(), index(1)));
  if (name == "size")
    return fromIndex(count(), result);
  if (name == "size_bytes")
    return fromIndex(multiply(count(), evaluateSize(element)), result);
  if (name == "empty")
    return compare(BO_EQ, count(), index(0), true);
  if (name == "operator bool")
    return isNonNull(begin());
  if (name == "swap") {
    exchange(object, place(arguments[0]), type);
    return {};
  }
  if (name == "fill") {
    fill(begin(), element, count(), arguments[0]);
    return {};
  }
  if (name == "assign" && arguments.size() == 2 &&
      arguments[0]->getType()->isIntegerType()) {
    require(compare(BO_EQ, indexOf(arguments[0]), count(), true),
            "assign keeps the vector's length");
    fill(begin(), element, count(), arguments[1]);
    return {};
  }
  if (name == "=" &&
      ast.hasSameUnqualifiedType(arguments[0]->getType(), type)) {
    transfer(object, place(arguments[0]), type,
             arguments[0]->isXValue() ? Transfer::MoveAssign
                                      : Transfer::CopyAssign);
    return object;
  }
  if (isOneOf({"first", "last", "subspan"}) && !arguments.empty()) {
    Value given = indexOf(arguments[0]), start = given, length = given;
    if (name == "first")
      start = index(0);
    else if (name == "last")
      start = subtract(count(), given);
    else
      length = isa<CXXDefaultArgExpr>(arguments[1]) ? subtract(count(), given)
                                                    : indexOf(arguments[1]);
    Address part = addressOf(makeLocal(result, call));
    setContainer(part, result, advance(begin(), element, start), length);
    return part;
  }
  refuse("'" + call->getDirectCallee()->getNameAsString() + "' of " +
             quote(type) + " is not supported in a region",
         "give the container its size before the region, and only index it "
         "inside");
}

} // namespace stencil::frontend
