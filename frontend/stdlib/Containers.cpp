#include "frontend/stdlib/Containers.h"

#include "dialects/stencil/Stencil.h"
#include "frontend/host/HostView.h"
#include "frontend/import/Aggregates.h"
#include "frontend/import/CallImporter.h"
#include "frontend/import/ExpressionImporter.h"
#include "frontend/import/Extents.h"
#include "frontend/import/ImportContext.h"
#include "frontend/import/KernelBuilder.h"
#include "frontend/import/ObjectStorage.h"
#include "frontend/import/ObjectTree.h"
#include "frontend/import/Pointers.h"
#include "frontend/stdlib/Algorithms.h"
#include "frontend/stdlib/Heap.h"
#include "frontend/stdlib/Ownership.h"
#include "frontend/stdlib/StandardCode.h"

using namespace clang;

namespace stencil::frontend {

Address Containers::partOf(const Address &container, intptr_t part) {
  if (container.inBuffer())
    context.refuse(
        "the rows of '" + container.arrays[0]->name +
            "' are indexed by a variable, so they cannot be replaced in a "
            "region",
        "swap whole tables, or give each buffer its own variable");
  return pointers
      .choose(container,
              [&](Object &object) -> Operand {
                if (object.shape != Shape::Container)
                  context.refuseType(object.type);
                return tree.addressOf(tree.containerPart(object, part));
              })
      .address;
}

Address Containers::beginOf(const Address &range, QualType type) {
  if (shapeOf(type) == Shape::Array)
    return pointers.decay(range);
  return storage
      .load(range.inBuffer() ? range : partOf(range, Object::kData),
            ast.VoidPtrTy)
      .address;
}

Value Containers::countOf(const Address &range, QualType type) {
  Value capacity = capacityOf(range, type);
  return ir.select(ownership.isEmptied(range), ir.index(0), capacity);
}

Value Containers::capacityOf(const Address &range, QualType type) {
  if (shapeOf(type) == Shape::Array)
    return extents.lengthOf(type);
  if (range.inBuffer())
    return rowLength(range);
  if (std::optional<uint64_t> extent = staticLengthOf(type))
    return ir.index(*extent);
  QualType size = ast.getSizeType();
  return ir.toIndex(storage.load(partOf(range, Object::kSize), size).scalar,
                    size);
}

/// All rows of a table are as long as its first; the launch makes sure.
Value Containers::rowLength(const Address &row) {
  Object *size = nullptr;
  for (Object *table : row.arrays) {
    Object *owner = table->parent && table->parent->isInContainer()
                        ? table->parent->parent
                        : table;
    if (!owner->host->isNamed() || owner->type.isNull() ||
        (owner != table && !hasSize(owner->type)))
      context.refuse("the length of a row of '" + table->name +
                         "' is not known",
                     "use a variable that holds it");
    std::string loops, rows = owner->host->getText();
    Object *first = &tree.elementObject(*table, 0);
    for (size_t level = 0; level <= row.rows.size(); ++level) {
      if (level)
        first = &tree.elementObject(
            tree.pointeeOf(tree.containerPart(*first, Object::kData)), 0);
      if (!hasSize(first->type))
        context.refuseType(first->type);
      std::string name = "__stencil_row" + std::to_string(level);
      loops +=
          ("for (const auto &" + llvm::Twine(name) + " : " + rows + ") ").str();
      rows = name;
    }
    size = size ? size : &tree.containerPart(*first, Object::kSize);
    host.addCheck(
        "(every row of " + table->name + " has the length " + size->name + ")",
        llvm::formatv("[&] {{ {0}if ({1}.size() != {2}) return 0; return "
                      "1; }()",
                      loops, rows, size->host->getText()),
        1);
  }
  return ir.toIndex(storage.loadObject(*size).scalar, size->type);
}

void Containers::setContainer(const Address &container, QualType type,
                              const Address &data, Value count) {
  storage.initialise(partOf(container, Object::kData), ast.VoidPtrTy, data);
  if (hasSize(type))
    storage.initialise(partOf(container, Object::kSize), ast.getSizeType(),
                       ir.fromIndex(count, ast.getSizeType()));
}

static bool isAllocatorOf(QualType container, QualType type) {
  if (containerKindOf(container) != ContainerKind::Vector)
    return false;
  const auto *vector =
      cast<ClassTemplateSpecializationDecl>(container->getAsCXXRecordDecl());
  return ASTContext::hasSameUnqualifiedType(
      vector->getTemplateArgs()[1].getAsType(), type);
}

static bool isOwnMemoryResource(const Stmt *part) {
  const auto *cast = dyn_cast<CastExpr>(part);
  if (!cast || cast->getCastKind() != CK_DerivedToBase)
    return false;
  const CXXRecordDecl
      *base = cast->getType()->getPointeeCXXRecordDecl(),
      *own = cast->getSubExpr()->getType()->getPointeeCXXRecordDecl();
  return base && base->getName() == "memory_resource" &&
         !own->getASTContext().getSourceManager().isInSystemHeader(
             own->getLocation());
}

void Containers::constructContainer(const Address &target,
                                    const CXXConstructExpr *construction) {
  QualType type = ast.getBaseElementType(construction->getType());
  const CXXConstructorDecl *constructor = construction->getConstructor();
  if (constructor->isMoveConstructor())
    return ownership.transferContainer(
        target, expressions.place(construction->getArg(0)), type,
        CopyKind::MoveInit);
  SmallVector<const Expr *> arguments;
  if (!context.isModelling && contains(construction, isOwnMemoryResource))
    context.refuse("a kernel does not call the program's own memory resource",
                   "create the container before the region");
  for (const Expr *argument : construction->arguments())
    if (!isa<CXXDefaultArgExpr>(argument) &&
        !isAllocatorOf(type, argument->getType()))
      arguments.push_back(argument);
  if (arguments.empty())
    return setContainer(target, type, Address(), ir.index(0));
  if (isOwner(type)) {
    heap.checkAllocator(constructor);
    heap.checkAllocator(constructor->getParent()->getDestructor());
  }
  if (constructor->isCopyConstructor())
    return ownership.transferContainer(target, expressions.place(arguments[0]),
                                       type, CopyKind::CopyInit, constructor);
  ContainerKind kind = containerKindOf(type);
  if (!hasSize(type)) {
    if (arguments.size() > 1 || !isa<CXXNewExpr>(bare(arguments[0])))
      heap.refuseAllocation();
    return setContainer(target, type, expressions.pointer(arguments[0]),
                        Value());
  }

  // The arguments give a count, or else a range of elements.
  QualType element = elementOf(type), firstType = arguments[0]->getType();
  std::optional<Address> source;
  Value count;
  if (shapeOf(firstType) == Shape::Scalar) {
    count = expressions.indexOf(arguments[0]);
  } else if (arguments.size() == 2 && (shapeOf(firstType) == Shape::Array ||
                                       shapeOf(firstType) == Shape::Pointer)) {
    source = shapeOf(firstType) == Shape::Array
                 ? pointers.decay(expressions.place(arguments[0]))
                 : expressions.pointer(arguments[0]);
    count =
        shapeOf(arguments[1]->getType()) == Shape::Scalar
            ? expressions.indexOf(arguments[1])
            : pointers.countBetween(*source, expressions.pointer(arguments[1]),
                                    elementOf(firstType));
  } else if (shapeOf(firstType) == Shape::Array || hasSize(firstType)) {
    // A move, with an allocator.
    if (arguments[0]->isXValue() && isOwner(type) &&
        containerKindOf(firstType) == kind)
      return ownership.transferContainer(
          target, expressions.place(arguments[0]), type, CopyKind::MoveInit);
    Address range = expressions.place(arguments[0]);
    source = beginOf(range, firstType);
    count = countOf(range, firstType);
  } else {
    context.refuseType(firstType);
  }
  if (kind == ContainerKind::Span)
    return setContainer(target, type, *source, count);

  const Expr *value = !source && arguments.size() > 1 ? arguments[1] : nullptr;
  if (context.isModelling) {
    // Only the lengths matter: the vector's own, and that of its first row.
    setContainer(target, type, Address(), count);
    if (value && shapeOf(element) != Shape::Scalar)
      aggregates.transfer(
          tree.addressOf(tree.elementObject(
              tree.pointeeOf(*partOf(target, Object::kData).objects[0]), 0)),
          expressions.place(value), element, CopyKind::MoveInit);
    return;
  }
  Address data = heap.allocateElements(element, count, target.objects[0]->name);
  setContainer(target, type, data, count);
  if (value)
    algorithms.fill(constructor, ElementOperation::Construct, data, element,
                    count, value);
  else if (!source)
    algorithms.applyToElements(constructor, ElementOperation::DefaultConstruct,
                               data, element, count);
  else if (ast.hasSameUnqualifiedType(element, elementOf(firstType)))
    algorithms.applyToElements(constructor, ElementOperation::Construct,
                               {data, *source}, element, count);
  else
    aggregates.copyElements(data, element, *source, elementOf(firstType),
                            count);
}

static bool isSumOrProduct(Value value) {
  while (isa_and_nonnull<mlir::CastOpInterface>(value.getDefiningOp()))
    value = value.getDefiningOp()->getOperand(0);
  return isa_and_nonnull<arith::AddIOp, arith::SubIOp, arith::MulIOp>(
      value.getDefiningOp());
}

Address Containers::takeSubspan(const CallExpr *call, StringRef name,
                                const Address &span, QualType type) {
  SmallVector<Value> given;
  if (const TemplateArgumentList *constants =
          call->getDirectCallee()->getTemplateSpecializationArgs())
    for (const TemplateArgument &constant : constants->asArray())
      given.push_back(ir.index(constant.getAsIntegral().getSExtValue()));
  for (const Expr *argument : call->arguments())
    given.push_back(expressions.indexOf(argument));

  auto rest = [&] { return ir.subtract(countOf(span, type), given[0]); };
  Value start = name == "first"  ? ir.index(0)
                : name == "last" ? rest()
                                 : given[0];
  Value length = given.back();
  // A length of std::dynamic_extent takes the rest.
  if (name == "subspan" && constantOf(length) == -1)
    length = rest();
  else if (name == "subspan" && !constantOf(length) && !isSumOrProduct(length))
    length = ir.select(ir.compare(BO_EQ, length, ir.index(-1), true), rest(),
                       length);
  Address part = tree.addressOf(tree.makeLocal(call->getType(), call));
  setContainer(part, call->getType(),
               pointers.advance(beginOf(span, type), elementOf(type), start),
               length);
  return part;
}

void Containers::assignContainer(const CXXMethodDecl *assignment,
                                 const Address &to, const Address &from,
                                 QualType type) {
  CopyKind how = assignment->isMoveAssignmentOperator() ? CopyKind::MoveAssign
                                                        : CopyKind::CopyAssign;
  if (shapeOf(type) == Shape::Container)
    ownership.transferContainer(to, from, type, how, assignment);
  else
    algorithms.applyToElements(assignment, ElementOperation::Assign, {to, from},
                               type, ir.index(1));
}

bool Containers::checkDiscardedAt(const Expr *expression) {
  const auto *call = dyn_cast<CXXMemberCallExpr>(bare(expression));
  const CXXMethodDecl *method = call ? call->getMethodDecl() : nullptr;
  if (!method || method->getNameAsString() != "at" || !isStandard(method))
    return false;
  QualType type = method->getFunctionObjectParameterType();
  if (shapeOf(type) != Shape::Array && !hasSize(type))
    return false;
  const Expr *object = call->getImplicitObjectArgument();
  Address range = object->getType()->isPointerType()
                      ? expressions.pointer(object)
                      : expressions.place(object);
  Value position = expressions.indexOf(call->getArg(0));
  RequireOp::create(
      ir, ir.compare(BO_LT, position, countOf(range, type), false),
      "this index is out of range, and 'at' cannot throw from a kernel");
  return true;
}

Operand Containers::callContainer(const CallExpr *call, StringRef name,
                                  const Address &object, QualType type,
                                  ArrayRef<const Expr *> arguments) {
  const auto *method = cast<CXXMethodDecl>(call->getDirectCallee());
  if (!isStandard(method))
    return calls.inlineCall(method, object, arguments);
  QualType element = elementOf(type), result = call->getType();
  auto begin = [&] {
    return isIterator(type) ? storage.load(object, type).address
                            : beginOf(object, type);
  };
  auto count = [&] { return countOf(object, type); };
  auto isOneOf = [&](std::initializer_list<StringRef> names) {
    return llvm::is_contained(names, name);
  };

  if (isOneOf({"[]", "at"})) {
    Value position = expressions.indexOf(arguments[0]);
    return shapeOf(type) == Shape::Array
               ? pointers.subscript(object, type, position)
               : pointers.advance(begin(), element, position);
  }
  if (name == "get" || name == "data") {
    if (constantOf(ownership.isEmptied(object)).value_or(0) != 0)
      return Address();
    ownership.requireElements(object);
  }
  if (isOneOf({"data", "get", "begin", "cbegin", "front", "*", "->"}))
    return begin();
  if (name == "base")
    return object;
  if (isOneOf({"end", "cend"}))
    return pointers.advance(isPlain(element) ? tree.inBuffer(begin()) : begin(),
                            element, count());
  if (name == "back")
    return pointers.advance(begin(), element,
                            ir.subtract(count(), ir.index(1)));
  if (name == "size")
    return ir.fromIndex(count(), result);
  if (name == "size_bytes")
    return ir.fromIndex(ir.multiply(count(), extents.bytesOf(element)), result);
  if (name == "empty")
    return ir.compare(BO_EQ, count(), ir.index(0), true);
  if (name == "operator bool") {
    Value isEmpty = ownership.isEmptied(object);
    return ir.select(isEmpty, ir.boolean(false), pointers.isNonNull(begin()));
  }
  if (name == "swap") {
    Address other = expressions.place(arguments[0]);
    if (shapeOf(type) == Shape::Array)
      algorithms.applyToElements(method, ElementOperation::Swap,
                                 {object, other}, type, ir.index(1));
    else
      aggregates.exchange(object, other, type);
    return {};
  }
  if (name == "fill") {
    algorithms.fill(method, ElementOperation::Assign, begin(), element, count(),
                    arguments[0]);
    return {};
  }
  if (name == "assign" && arguments.size() == 2 &&
      arguments[0]->getType()->isIntegerType()) {
    ownership.prepareToOverwrite(object, type,
                                 expressions.indexOf(arguments[0]),
                                 "assign keeps the vector's length");
    algorithms.fill(method, ElementOperation::Assign, begin(), element,
                    capacityOf(object, type), arguments[1]);
    return {};
  }
  if (name == "=" &&
      ast.hasSameUnqualifiedType(arguments[0]->getType(), type)) {
    assignContainer(method, object, expressions.place(arguments[0]), type);
    return object;
  }
  if (isOneOf({"first", "last", "subspan"}))
    return takeSubspan(call, name, object, type);
  context.needHost(
      "'" + method->getNameAsString() + "' of " + context.quote(type) +
          " is not supported in a region",
      "give the container its size before the region, and only index it "
      "inside");
}

} // namespace stencil::frontend
