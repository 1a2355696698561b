// The algorithms that are known by name, and what they do to each element. One
// whose conditions do not hold gives nothing, and its definition is inlined.
#include "frontend/Importer.h"

#include "dialects/stencil/Stencil.h"

using namespace clang;

namespace stencil::frontend {

Value Importer::countBetween(const Address &first, const Address &last,
                             QualType element) {
  if (!isPlain(element) && first.objects.size() == 1 &&
      last.objects.size() == 1 && first.objects[0]->isElement() &&
      first.objects[0]->parent == last.objects[0]->parent)
    return index(last.objects[0]->link - first.objects[0]->link);
  Value offsets = distance(first, last);
  return b.createOrFold<arith::DivSIOp>(offsets, strideOf(element));
}

void Importer::callOn(const FunctionDecl *function,
                      ArrayRef<Address> operands) {
  std::optional<Address> object;
  if (isa<CXXMethodDecl>(function))
    object = operands.consume_front();
  // Here the name of each parameter stands for its operand.
  llvm::SaveAndRestore variables(frame->variables);
  SmallVector<const Expr *> arguments;
  for (ParmVarDecl *parameter : function->parameters()) {
    if (operands.empty()) {
      arguments.push_back(parameter->getDefaultArg());
      continue;
    }
    QualType type = parameter->getType();
    if (!type->isReferenceType() &&
        !(isPlain(type) && type.isTriviallyCopyConstructibleType(ast)))
      refuse("elements of type " + quote(type) + " cannot be copied at once",
             "write the copy as a loop");
    frame->variables[parameter] = operands.consume_front();
    arguments.push_back(new (ast) DeclRefExpr(
        ast, parameter, false, type.getNonReferenceType(), VK_LValue, point));
  }
  inlineCall(function, std::move(object), arguments);
}

void Importer::applyToElements(const FunctionDecl *library,
                               ElementOperation operation,
                               ArrayRef<Address> pointers, QualType element,
                               Value count, const Address *value) {
  QualType innermost = innermostOf(element);
  const FunctionDecl *function = findOperation(library, operation, innermost);
  bool isInlined =
      function &&
      (runsOwnCode(function) ||
       (shapeOf(innermost) == Shape::Record && !isMemberwise(innermost)));
  if (operation == ElementOperation::DefaultConstruct)
    isInlined = function && !function->isTrivial();

  Transfer how =
      function && function->getNumParams() &&
              function->getParamDecl(0)->getType()->isRValueReferenceType()
          ? Transfer::MoveAssign
          : Transfer::CopyAssign;

  auto apply = [&](auto &recurse, ArrayRef<Address> operands,
                   QualType type) -> void {
    if (isInlined && shapeOf(type) == Shape::Array)
      return forEachElement(
          llvm::map_to_vector<2>(
              operands, [&](const Address &array) { return decay(array); }),
          elementOf(type), lengthOf(type), [&](ArrayRef<Address> each) {
            recurse(recurse, each, elementOf(type));
          });
    if (operation == ElementOperation::DefaultConstruct)
      zero(operands[0], type);
    if (isInlined && shapeOf(type) == Shape::Container &&
        operation == ElementOperation::Assign)
      transferContainer(operands[0], operands[1], type, how, function);
    else if (isInlined)
      callOn(function, operands);
    else if (operation == ElementOperation::Swap)
      exchange(operands[0], operands[1], type);
    else if (operation != ElementOperation::DefaultConstruct)
      transfer(operands[0], operands[1], type, how);
  };
  forEachElement(pointers, element, count, [&](ArrayRef<Address> each) {
    SmallVector<Address, 2> operands(each);
    if (value)
      operands.push_back(*value);
    apply(apply, operands, element);
  });
}

void Importer::fillWithZeros(const Address &first, QualType element,
                             Value count) {
  forEachElement(first, element, count,
                 [&](ArrayRef<Address> each) { zero(each[0], element); });
}

/// Whether the importer itself can make an `element` of a `value`.
static bool isConvertible(QualType value, QualType element) {
  return ASTContext::hasSameUnqualifiedType(value, element) ||
         (shapeOf(value) == Shape::Scalar && shapeOf(element) == Shape::Scalar);
}

void Importer::fill(const FunctionDecl *library, ElementOperation operation,
                    const Address &first, QualType element, Value count,
                    const Expr *value) {
  Operand held = valueOf(value);
  if (shapeOf(element) != Shape::Scalar && shapeOf(element) != Shape::Pointer)
    return applyToElements(library, operation, first, element, count,
                           &held.address);
  if (held.scalar)
    held = convert(held.scalar, value->getType(), element);
  forEachElement(first, element, count, [&](ArrayRef<Address> each) {
    store(each[0], element, held);
  });
}

void Importer::copyElements(const Address &to, QualType toType,
                            const Address &from, QualType fromType,
                            Value count) {
  if (!isConvertible(fromType, toType))
    refuse("elements of type " + quote(fromType) + " cannot be copied at once",
           "write the copy as a loop");
  forEachElement({to, from}, toType, count, [&](ArrayRef<Address> each) {
    if (shapeOf(toType) == Shape::Scalar)
      store(each[0], toType,
            convert(load(each[1], fromType).scalar, fromType, toType));
    else
      transfer(each[0], each[1], toType, Transfer::CopyAssign);
  });
}

Address Importer::rotateObjects(const FunctionDecl *library,
                                ArrayRef<const Expr *> arguments,
                                QualType element) {
  SmallVector<Object *> limits;
  for (const Expr *argument : arguments) {
    Address address = pointer(argument);
    if (address.objects.size() != 1 || !address.objects[0]->isElement())
      refuse("the limits of this rotation are not known when translating",
             "write it as swaps");
    limits.push_back(address.objects[0]);
  }
  Object &array = *limits[0]->parent;
  intptr_t first = limits[0]->link, middle = limits[1]->link,
           last = limits[2]->link;
  auto at = [&](intptr_t i) { return addressOf(elementObject(array, i)); };
  Address result = at(first + last - middle);
  // The library turns plain old data by one place without calling its `swap`.
  bool shifts = element.isCXX11PODType(ast) && last - first > 2 &&
                (middle == first + 1 || middle == last - 1) &&
                isMemberwise(element);
  for (intptr_t next = middle; first != middle && middle != last;) {
    Address left = at(first++), right = at(next++);
    if (shifts)
      exchange(left, right, element);
    else
      applyToElements(library, ElementOperation::Swap, {left, right}, element,
                      index(1));
    if (next == last)
      next = middle;
    else if (first == middle)
      middle = next;
  }
  return result;
}

/// What is left of a sum if each of its unknown terms is zero.
static int64_t constantTermOf(Value value) {
  if (std::optional<int64_t> known = constantOf(value))
    return *known;
  mlir::Operation *op = value.getDefiningOp();
  auto term = [&](unsigned position) {
    return static_cast<uint64_t>(constantTermOf(op->getOperand(position)));
  };
  if (isa_and_nonnull<arith::AddIOp>(op))
    return static_cast<int64_t>(term(0) + term(1));
  if (isa_and_nonnull<arith::SubIOp>(op))
    return static_cast<int64_t>(term(0) - term(1));
  if (isa_and_nonnull<arith::MulIOp>(op))
    return static_cast<int64_t>(term(0) * term(1));
  if (isa_and_nonnull<arith::DivSIOp>(op) && constantOf(op->getOperand(1)) > 0)
    return constantTermOf(op->getOperand(0)) / *constantOf(op->getOperand(1));
  if (isa_and_nonnull<mlir::CastOpInterface, SubscriptOp>(op))
    return static_cast<int64_t>(term(0));
  return 0;
}

/// C++ forbids a copy into the middle of its own source, but the libraries use
/// `memmove`, and programs that shift an array rely on that.
static bool seemsToShiftUp(const Address &to, const Address &from,
                           Value offsets) {
  if (llvm::none_of(to.arrays, [&](Object *array) {
        return llvm::is_contained(from.arrays, array);
      }))
    return false;
  int64_t shift = constantTermOf(to.offset) - constantTermOf(from.offset),
          length = constantTermOf(offsets);
  return shift > 0 && (shift < length || (length <= 0 && shift == 1));
}

std::optional<Operand> Importer::callAlgorithm(const CallExpr *call,
                                               const FunctionDecl *callee,
                                               StringRef name) {
  ArrayRef<const Expr *> arguments(call->getArgs(), call->getNumArgs());
  QualType type = arguments[0]->getType();
  if (shapeOf(type) != Shape::Pointer || type->isNullPtrType())
    return std::nullopt;
  QualType element = elementOf(type);

  if ((name == "next" || name == "prev") && arguments.size() == 2) {
    Address start = pointer(arguments[0]);
    Value count = indexOf(arguments[1]);
    return advance(start, element,
                   name == "next" ? count : subtract(index(0), count));
  }
  if (name == "distance") {
    Address start = pointer(arguments[0]);
    return fromIndex(countBetween(start, pointer(arguments[1]), element),
                     call->getType());
  }
  if (name == "rotate" && !isPlain(element))
    return rotateObjects(callee, arguments, element);

  bool isCounted = name.consume_back("_n"), copies = name == "copy";
  if ((!copies && name != "fill") || arguments.size() != 3 ||
      (isCounted && !arguments[1]->getType()->isIntegralOrEnumerationType()))
    return std::nullopt;
  QualType last = arguments[2]->getType();
  if (copies ? shapeOf(last) != Shape::Pointer ||
                   !isConvertible(element, elementOf(last))
             : !isConvertible(last, element))
    return std::nullopt;

  Address first = pointer(arguments[0]);
  Value count = isCounted ? indexOf(arguments[1])
                          : countBetween(first, pointer(arguments[1]), element);
  auto endOf = [&](const Address &start, QualType each) {
    Value done = count;
    // A negative count does nothing.
    if (isCounted && isSigned(arguments[1]->getType()))
      done =
          select(compare(BO_LT, count, index(0), true), index(0), count).scalar;
    return advance(isPlain(each) ? inBuffer(start) : start, each, done);
  };
  if (!copies) {
    fill(callee, ElementOperation::Assign, first, element, count, arguments[2]);
    return isCounted ? endOf(first, element) : Operand();
  }
  QualType target = elementOf(last);
  Address to = pointer(arguments[2]);
  if (!ast.hasSameUnqualifiedType(element, target))
    copyElements(to, target, first, element, count);
  else if (element.isTrivialType(ast) &&
           seemsToShiftUp(to, first, multiply(count, strideOf(element))))
    moveElements(to, first, element, count);
  else
    applyToElements(callee, ElementOperation::Assign, {to, first}, element,
                    count);
  return endOf(to, target);
}

} // namespace stencil::frontend
