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
  Value capacity = capacityOf(range, type);
  return select(isEmptied(range), index(0), capacity).scalar;
}

Value Importer::capacityOf(const Address &range, QualType type) {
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

static bool isAllocatorOf(QualType container, QualType type) {
  if (containerKindOf(container) != ContainerKind::Vector)
    return false;
  const auto *vector =
      cast<ClassTemplateSpecializationDecl>(container->getAsCXXRecordDecl());
  return ASTContext::hasSameUnqualifiedType(
      vector->getTemplateArgs()[1].getAsType(), type);
}

void Importer::constructContainer(const Address &target,
                                  const CXXConstructExpr *construction) {
  QualType type = ast.getBaseElementType(construction->getType());
  const CXXConstructorDecl *constructor = construction->getConstructor();
  if (constructor->isMoveConstructor())
    return transferContainer(target, place(construction->getArg(0)), type,
                             Transfer::MoveInit);
  SmallVector<const Expr *> arguments;
  for (const Expr *argument : construction->arguments())
    if (!isa<CXXDefaultArgExpr>(argument) &&
        !isAllocatorOf(type, argument->getType()))
      arguments.push_back(argument);
  if (arguments.empty())
    return setContainer(target, type, Address(), index(0));
  if (isOwner(type)) {
    checkAllocator(constructor);
    checkAllocator(constructor->getParent()->getDestructor());
  }
  if (constructor->isCopyConstructor())
    return transferContainer(target, place(arguments[0]), type,
                             Transfer::CopyInit, constructor);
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
  } else if (arguments.size() == 2 && (shapeOf(firstType) == Shape::Array ||
                                       shapeOf(firstType) == Shape::Pointer)) {
    source = shapeOf(firstType) == Shape::Array ? decay(place(arguments[0]))
                                                : pointer(arguments[0]);
    count = shapeOf(arguments[1]->getType()) == Shape::Scalar
                ? indexOf(arguments[1])
                : countBetween(*source, pointer(arguments[1]),
                               elementOf(firstType));
  } else if (shapeOf(firstType) == Shape::Array || hasSize(firstType)) {
    // A move, with an allocator.
    if (arguments[0]->isXValue() && isOwner(type) &&
        containerKindOf(firstType) == kind)
      return transferContainer(target, place(arguments[0]), type,
                               Transfer::MoveInit);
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
  if (value)
    fill(constructor, ElementOperation::Construct, data, element, count, value);
  else if (!source)
    applyToElements(constructor, ElementOperation::DefaultConstruct, data,
                    element, count);
  else if (ast.hasSameUnqualifiedType(element, elementOf(firstType)))
    applyToElements(constructor, ElementOperation::Construct, {data, *source},
                    element, count);
  else
    copyElements(data, element, *source, elementOf(firstType), count);
}

Address Importer::takeSubspan(const CallExpr *call, StringRef name,
                              const Address &span, QualType type) {
  SmallVector<Value> given;
  if (const TemplateArgumentList *constants =
          call->getDirectCallee()->getTemplateSpecializationArgs())
    for (const TemplateArgument &constant : constants->asArray())
      given.push_back(index(constant.getAsIntegral().getSExtValue()));
  for (const Expr *argument : call->arguments())
    given.push_back(indexOf(argument));

  auto rest = [&] { return subtract(countOf(span, type), given[0]); };
  Value start = name == "first" ? index(0) : name == "last" ? rest() : given[0];
  Value length = given.back();
  // A length of std::dynamic_extent takes the rest.
  if (name == "subspan" && constantOf(length) == -1)
    length = rest();
  Address part = addressOf(makeLocal(call->getType(), call));
  setContainer(part, call->getType(),
               advance(beginOf(span, type), elementOf(type), start), length);
  return part;
}

void Importer::assignContainer(const CXXMethodDecl *assignment,
                               const Address &to, const Address &from,
                               QualType type) {
  Transfer how = assignment->isMoveAssignmentOperator() ? Transfer::MoveAssign
                                                        : Transfer::CopyAssign;
  if (shapeOf(type) == Shape::Container)
    transferContainer(to, from, type, how, assignment);
  else
    applyToElements(assignment, ElementOperation::Assign, {to, from}, type,
                    index(1));
}

Operand Importer::callContainer(const CallExpr *call, StringRef name,
                                const Address &object, QualType type,
                                ArrayRef<const Expr *> arguments) {
  const auto *method = cast<CXXMethodDecl>(call->getDirectCallee());
  if (!isStandard(method))
    return inlineCall(method, object, arguments);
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
  if (name == "get" || name == "data") {
    if (constantOf(isEmptied(object)).value_or(0) != 0)
      return Address();
    requireElements(object);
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
  if (name == "operator bool") {
    Value isEmpty = isEmptied(object);
    return select(isEmpty, boolean(false), isNonNull(begin()));
  }
  if (name == "swap") {
    Address other = place(arguments[0]);
    if (shapeOf(type) == Shape::Array)
      applyToElements(method, ElementOperation::Swap, {object, other}, type,
                      index(1));
    else
      exchange(object, other, type);
    return {};
  }
  if (name == "fill") {
    fill(method, ElementOperation::Assign, begin(), element, count(),
         arguments[0]);
    return {};
  }
  if (name == "assign" && arguments.size() == 2 &&
      arguments[0]->getType()->isIntegerType()) {
    prepareToOverwrite(object, type, indexOf(arguments[0]),
                       "assign keeps the vector's length");
    fill(method, ElementOperation::Assign, begin(), element,
         capacityOf(object, type), arguments[1]);
    return {};
  }
  if (name == "=" &&
      ast.hasSameUnqualifiedType(arguments[0]->getType(), type)) {
    assignContainer(method, object, place(arguments[0]), type);
    return object;
  }
  if (isOneOf({"first", "last", "subspan"}))
    return takeSubspan(call, name, object, type);
  refuse("'" + method->getNameAsString() + "' of " + quote(type) +
             " is not supported in a region",
         "give the container its size before the region, and only index it "
         "inside");
}

} // namespace stencil::frontend
