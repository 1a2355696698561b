#include "frontend/stdlib/Algorithms.h"

#include "dialects/stencil/Stencil.h"
#include "frontend/import/Aggregates.h"
#include "frontend/import/CallImporter.h"
#include "frontend/import/ExpressionImporter.h"
#include "frontend/import/Extents.h"
#include "frontend/import/ImportContext.h"
#include "frontend/import/KernelBuilder.h"
#include "frontend/import/ObjectStorage.h"
#include "frontend/import/ObjectTree.h"
#include "frontend/import/Pointers.h"
#include "frontend/stdlib/Ownership.h"
#include "frontend/stdlib/StandardCode.h"

using namespace clang;

namespace stencil::frontend {

void Algorithms::applyToElements(const FunctionDecl *library,
                                 ElementOperation operation,
                                 ArrayRef<Address> starts, QualType element,
                                 Value count, const Address *value) {
  QualType innermost = innermostOf(element);
  const FunctionDecl *function = findOperation(library, operation, innermost);
  bool isInlined =
      function &&
      (runsOwnCode(function) ||
       (shapeOf(innermost) == Shape::Record && !isMemberwise(innermost)));
  if (operation == ElementOperation::DefaultConstruct)
    isInlined = function && !function->isTrivial();

  CopyKind how =
      function && function->getNumParams() &&
              function->getParamDecl(0)->getType()->isRValueReferenceType()
          ? CopyKind::MoveAssign
          : CopyKind::CopyAssign;

  auto apply = [&](auto &recurse, ArrayRef<Address> operands,
                   QualType type) -> void {
    if (isInlined && shapeOf(type) == Shape::Array)
      return aggregates.forEachElement(
          llvm::map_to_vector<2>(
              operands,
              [&](const Address &array) { return pointers.decay(array); }),
          elementOf(type), extents.lengthOf(type), [&](ArrayRef<Address> each) {
            recurse(recurse, each, elementOf(type));
          });
    if (operation == ElementOperation::DefaultConstruct)
      aggregates.zero(operands[0], type);
    if (isInlined && shapeOf(type) == Shape::Container &&
        operation == ElementOperation::Assign)
      ownership.transferContainer(operands[0], operands[1], type, how,
                                  function);
    else if (isInlined)
      calls.callOn(function, operands);
    else if (operation == ElementOperation::Swap)
      aggregates.exchange(operands[0], operands[1], type);
    else if (operation != ElementOperation::DefaultConstruct)
      aggregates.transfer(operands[0], operands[1], type, how);
  };
  aggregates.forEachElement(starts, element, count,
                            [&](ArrayRef<Address> each) {
                              SmallVector<Address, 2> operands(each);
                              if (value)
                                operands.push_back(*value);
                              apply(apply, operands, element);
                            });
}

void Algorithms::fill(const FunctionDecl *library, ElementOperation operation,
                      const Address &first, QualType element, Value count,
                      const Expr *value) {
  Operand held = expressions.valueOf(value);
  if (shapeOf(element) != Shape::Scalar && shapeOf(element) != Shape::Pointer)
    return applyToElements(library, operation, first, element, count,
                           &held.address);
  if (held.scalar)
    held = ir.convert(held.scalar, value->getType(), element);
  aggregates.forEachElement(first, element, count, [&](ArrayRef<Address> each) {
    storage.store(each[0], element, held);
  });
}

Address Algorithms::rotateObjects(const FunctionDecl *library,
                                  ArrayRef<const Expr *> arguments,
                                  QualType element) {
  SmallVector<Object *> limits;
  for (const Expr *argument : arguments) {
    Address address = expressions.pointer(argument);
    if (address.objects.size() != 1 || !address.objects[0]->isElement())
      context.refuse(
          "the limits of this rotation are not known when translating",
          "write it as swaps");
    limits.push_back(address.objects[0]);
  }
  Object &array = *limits[0]->parent;
  intptr_t first = limits[0]->link, middle = limits[1]->link,
           last = limits[2]->link;
  auto at = [&](intptr_t i) {
    return tree.addressOf(tree.elementObject(array, i));
  };
  Address result = at(first + last - middle);
  // The library rotates plain data by one place without calling its `swap`.
  bool shifts = element.isCXX11PODType(ast) && last - first > 2 &&
                (middle == first + 1 || middle == last - 1) &&
                isMemberwise(element);
  for (intptr_t next = middle; first != middle && middle != last;) {
    Address left = at(first++), right = at(next++);
    if (shifts)
      aggregates.exchange(left, right, element);
    else
      applyToElements(library, ElementOperation::Swap, {left, right}, element,
                      ir.index(1));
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

std::optional<Operand> Algorithms::call(const CallExpr *call,
                                        const FunctionDecl *callee,
                                        StringRef name) {
  ArrayRef<const Expr *> arguments(call->getArgs(), call->getNumArgs());
  QualType type = arguments[0]->getType();
  if (shapeOf(type) != Shape::Pointer || type->isNullPtrType())
    return std::nullopt;
  QualType element = elementOf(type);

  if ((name == "next" || name == "prev") && arguments.size() == 2) {
    Address start = expressions.pointer(arguments[0]);
    Value count = expressions.indexOf(arguments[1]);
    return pointers.advance(start, element,
                            name == "next" ? count
                                           : ir.subtract(ir.index(0), count));
  }
  if (name == "distance") {
    Address start = expressions.pointer(arguments[0]);
    return ir.fromIndex(pointers.countBetween(
                            start, expressions.pointer(arguments[1]), element),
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

  Address first = expressions.pointer(arguments[0]);
  Value count = isCounted
                    ? expressions.indexOf(arguments[1])
                    : pointers.countBetween(
                          first, expressions.pointer(arguments[1]), element);
  auto endOf = [&](const Address &start, QualType each) {
    Value done = count;
    // A negative count does nothing.
    if (isCounted && isSigned(arguments[1]->getType()))
      done = ir.select(ir.compare(BO_LT, count, ir.index(0), true), ir.index(0),
                       count);
    return pointers.advance(isPlain(each) ? tree.inBuffer(start) : start, each,
                            done);
  };
  if (!copies) {
    fill(callee, ElementOperation::Assign, first, element, count, arguments[2]);
    return isCounted ? endOf(first, element) : Operand();
  }
  QualType target = elementOf(last);
  Address to = expressions.pointer(arguments[2]);
  if (!ast.hasSameUnqualifiedType(element, target))
    aggregates.copyElements(to, target, first, element, count);
  else if (element.isTrivialType(ast) &&
           seemsToShiftUp(to, first,
                          ir.multiply(count, extents.strideOf(element))))
    aggregates.moveElements(to, first, element, count);
  else
    applyToElements(callee, ElementOperation::Assign, {to, first}, element,
                    count);
  return endOf(to, target);
}

} // namespace stencil::frontend
