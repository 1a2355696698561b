// The free functions of the library that are known by name. Others, such as
// std::transform, are inlined like the user's own.
#include "frontend/Importer.h"

using namespace clang;

namespace stencil::frontend {

std::optional<Operand> Importer::callLibrary(const CallExpr *call,
                                             StringRef name) {
  unsigned count = call->getNumArgs();
  if (count == 0)
    return std::nullopt;
  const Expr *first = call->getArg(0);
  QualType type = first->getType();
  auto isOneOf = [&](std::initializer_list<StringRef> names) {
    return llvm::is_contained(names, name);
  };

  if (isComplex(type) || isComplex(call->getType()))
    if (std::optional<Operand> result = callComplex(call, name))
      return result;
  if (count == 1 &&
      isOneOf({"move", "forward", "as_const", "addressof", "__addressof"}))
    return place(first);
  if (isOneOf({"expect", "assume_aligned"}))
    return valueOf(first);
  // The library asks this only to take a short cut.
  if (name == "constant_p")
    return zeroOf(call->getType());
  if (isOneOf({"prefetch", "assume"}))
    return Operand();
  if (name == "swap" && count == 2 && first->isGLValue() &&
      (shapeOf(type) == Shape::Container || isMemberwise(type))) {
    Address left = place(first);
    exchange(left, place(call->getArg(1)), type);
    return Operand();
  }
  if (name == "get" && shapeOf(type) == Shape::Array) {
    const TemplateArgumentList &arguments =
        *call->getDirectCallee()->getTemplateSpecializationArgs();
    return subscript(place(first), type,
                     index(arguments[0].getAsIntegral().getExtValue()));
  }
  bool isList = containerKindOf(type) == ContainerKind::List;
  if (shapeOf(call->getType()) == Shape::Scalar &&
      ((isOneOf({"min", "max"}) && count == (isList ? 1 : 2)) ||
       (name == "clamp" && count == 3)))
    return callMinMax(call, name);
  if (isOneOf({"memcpy", "memmove", "memset"}) && count == 3)
    return callMemory(call, name);
  if (name == "free") {
    release(pointer(first));
    return Operand();
  }
  if (isOneOf({"make_unique", "make_unique_for_overwrite"}))
    return evaluateMakeUnique(call);
  if (isOneOf({"malloc", "calloc", "realloc", "aligned_alloc", "alloca",
               "make_shared"}))
    refuseAllocation();
  if (isOneOf({"exit", "abort"}))
    refuse("a kernel cannot end the program",
           "set a flag instead, and test it after the region");
  if (shapeOf(type) == Shape::Pointer || shapeOf(type) == Shape::Array)
    return callAlgorithm(call, name);
  return callMath(call, name);
}

Value Importer::countBetween(const Address &first, const Address &last,
                             QualType element) {
  Value offsets = distance(first, last);
  return b.createOrFold<arith::DivSIOp>(offsets, strideOf(element));
}

void Importer::fill(const Address &first, QualType element, Value count,
                    const Expr *value) {
  Operand held = value ? valueOf(value) : Operand();
  if (held.scalar)
    held = convert(held.scalar, value->getType(), element);
  else if (value && !ast.hasSameUnqualifiedType(value->getType(), element))
    refuseType(value->getType());
  forEachElement(first, element, count, [&](ArrayRef<Address> each) {
    if (!value)
      zero(each[0], element);
    else if (shapeOf(element) == Shape::Scalar)
      store(each[0], element, held);
    else
      transfer(each[0], held.address, element, Transfer::CopyAssign);
  });
}

void Importer::copyElements(const Address &to, QualType toType,
                            const Address &from, QualType fromType,
                            Value count) {
  bool areScalars =
      shapeOf(toType) == Shape::Scalar && shapeOf(fromType) == Shape::Scalar;
  if (!areScalars &&
      !(ast.hasSameUnqualifiedType(toType, fromType) && isMemberwise(toType)))
    refuse("elements of type " + quote(fromType) + " cannot be copied at once",
           "write the copy as a loop");
  forEachElement({to, from}, toType, count, [&](ArrayRef<Address> each) {
    if (areScalars)
      store(each[0], toType,
            convert(load(each[1], fromType).scalar, fromType, toType));
    else
      transfer(each[0], each[1], toType, Transfer::CopyAssign);
  });
}

Address Importer::rotateObjects(ArrayRef<const Expr *> arguments,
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
  for (intptr_t turn = first; turn < middle; ++turn)
    for (intptr_t i = first; i + 1 < last; ++i) {
      Address earlier = addressOf(elementObject(array, i));
      exchange(earlier, addressOf(elementObject(array, i + 1)), element);
    }
  return addressOf(elementObject(array, first + last - middle));
}

std::optional<Operand> Importer::callAlgorithm(const CallExpr *call,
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

  if (name == "rotate" && !isPlain(element) && isMemberwise(element))
    return rotateObjects(arguments, element);

  bool isCounted = name.consume_back("_n");
  bool copies = name == "copy" && arguments.size() == 3 &&
                shapeOf(arguments[2]->getType()) == Shape::Pointer;
  if (!copies && (name != "fill" || arguments.size() != 3))
    return std::nullopt;
  Address first = pointer(arguments[0]);
  Value count = isCounted ? indexOf(arguments[1])
                          : countBetween(first, pointer(arguments[1]), element);
  if (copies) {
    QualType target = elementOf(arguments[2]->getType());
    Address to = pointer(arguments[2]);
    copyElements(to, target, first, element, count);
    return advance(inBuffer(to), target, count);
  }
  fill(first, element, count, arguments[2]);
  return isCounted ? advance(inBuffer(first), element, count) : Operand();
}

/// What a `void *` argument pointed at before it was converted.
static const Expr *beforeVoid(const Expr *pointer) {
  const auto *cast = dyn_cast<CastExpr>(pointer->IgnoreParens());
  if (!cast || !cast->getSubExpr()->getType()->isPointerType() ||
      !(cast->getType()->isVoidPointerType() ||
        cast->getType()->getPointeeType()->isCharType()) ||
      cast->getCastKind() == CK_LValueToRValue)
    return pointer;
  return beforeVoid(cast->getSubExpr());
}

Operand Importer::callMemory(const CallExpr *call, StringRef name) {
  // Each pointer is taken to the numbers or structs at the bottom of its type.
  auto elementsOf = [&](const Expr *argument) {
    argument = beforeVoid(argument);
    Address address = pointer(argument);
    QualType type = argument->getType()->getPointeeType();
    if (type->isVoidType() && address.inBuffer())
      type = address.arrays[0]->element;
    else if (type->isVoidType() && !address.objects.empty())
      type = address.objects[0]->type;
    if (!isPlain(type))
      refuse("'" + name + "' on " + quote(type) +
                 " is not supported in a region",
             "pass pointers to numbers, or write it as a loop");
    if (shapeOf(type) == Shape::Array && !address.inBuffer())
      needBuffer(address);
    SmallVector<Strand> strands = strandsOf(type);
    return std::pair(address, address.inBuffer() && strands.size() == 1
                                  ? strands[0].scalar
                                  : innermostOf(type));
  };
  auto [to, type] = elementsOf(call->getArg(0));
  Value bytes = indexOf(call->getArg(2)), size = evaluateSize(type);
  require(compare(BO_EQ, b.createOrFold<arith::RemSIOp>(bytes, size), index(0),
                  true),
          "the byte count is a whole number of elements");
  Value count = b.createOrFold<arith::DivSIOp>(bytes, size);

  if (name == "memset") {
    std::optional<int64_t> byte = constantOf(scalar(call->getArg(1)));
    if (!byte || (*byte != 0 && shapeOf(type) != Shape::Scalar))
      refuse("'memset' needs a constant byte, which for structs must be 0",
             "use std::fill, or write it as a loop");
    Address first = inBuffer(to);
    if (*byte == 0) {
      fill(first, type, count, nullptr);
      return to;
    }
    mlir::Type element = convertType(type);
    mlir::Type bits = b.getIntegerType(element.getIntOrFloatBitWidth());
    Value pattern = b.createOrFold<arith::BitcastOp>(
        element, integer((*byte & 0xff) * 0x0101010101010101ULL, bits));
    forEachElement(first, type, count, [&](ArrayRef<Address> each) {
      store(each[0], type, pattern);
    });
    return to;
  }

  auto [from, fromType] = elementsOf(call->getArg(1));
  if (!ast.hasSameUnqualifiedType(type, fromType) &&
      !(type->isIntegerType() && fromType->isIntegerType() &&
        convertType(type) == convertType(fromType))) {
    if (to.inBuffer() != from.inBuffer() && shapeOf(type) != shapeOf(fromType))
      needBuffer(to.inBuffer() ? from : to);
    refuse("'" + name + "' from " + quote(fromType) + " to " + quote(type) +
               " reads memory as another type",
           "convert the elements in a loop");
  }
  auto forwards = [&] { copyElements(to, type, from, fromType, count); };
  auto backwards = [&] {
    emitFor(index(0), count, index(1), [&](Value step) {
      Value position = subtract(subtract(count, index(1)), step);
      transfer(advance(to, type, position), advance(from, type, position), type,
               Transfer::CopyAssign);
    });
  };
  if (name == "memmove")
    emitIf(compare(BO_LE, inBuffer(to).offset, inBuffer(from).offset, true),
           forwards, backwards);
  else
    forwards();
  return to;
}

} // namespace stencil::frontend
