// memcpy, memmove and memset. Their bytes must be whole elements of one type,
// and no code of that type runs.
#include "frontend/stdlib/Algorithms.h"

#include "frontend/import/Aggregates.h"
#include "frontend/import/ExpressionImporter.h"
#include "frontend/import/Extents.h"
#include "frontend/import/ImportContext.h"
#include "frontend/import/KernelBuilder.h"
#include "frontend/import/ObjectStorage.h"
#include "frontend/import/ObjectTree.h"

using namespace clang;

namespace stencil::frontend {

/// For a pointer to a member in an array of structs of mixed types, how many
/// offsets lie together there. The bytes after those are another member's.
static std::optional<int64_t> runAt(const Address &pointer) {
  if (!pointer.inBuffer())
    return std::nullopt;
  const Object &array = *pointer.arrays[0];
  SmallVector<Strand> strands = strandsOf(array.element);
  if (pointer.buffers.size() >= strands.size())
    return std::nullopt;
  if (pointer.buffers.size() > 1)
    return 1;
  int64_t longest = 1;
  for (auto [strand, buffer] : llvm::zip(strands, array.buffers)) {
    if (buffer == pointer.buffers[0])
      return strand.run;
    longest = std::max(longest, strand.run);
  }
  return longest;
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

Operand Algorithms::callMemory(const CallExpr *call, StringRef name) {
  // Each pointer is taken to the numbers or structs at the bottom of its type.
  auto elementsOf = [&](const Expr *argument) {
    argument = beforeVoid(argument);
    Address address = expressions.pointer(argument);
    QualType type = argument->getType()->getPointeeType();
    if (type->isVoidType() && address.inBuffer())
      type = address.arrays[0]->element;
    else if (type->isVoidType() && !address.objects.empty())
      type = address.objects[0]->type;
    if (!isPlain(type) || (address.inBuffer() &&
                           strandsOf(type).size() != address.buffers.size()))
      context.needHost("'" + name + "' on " + context.quote(type) +
                           " is not supported in a region",
                       "pass pointers to numbers, or write it as a loop");
    if (shapeOf(type) == Shape::Array && !address.inBuffer())
      tree.needBuffer(address);
    SmallVector<Strand> strands = strandsOf(type);
    return std::pair(address, address.inBuffer() && strands.size() == 1
                                  ? strands[0].scalar
                                  : innermostOf(type));
  };
  auto [to, type] = elementsOf(call->getArg(0));
  bool sets = name == "memset";
  std::optional<int64_t> byte =
      sets ? constantOf(expressions.scalar(call->getArg(1))) : std::nullopt;
  auto [from, fromType] =
      sets ? std::pair(Address(), type) : elementsOf(call->getArg(1));
  Value bytes = expressions.indexOf(call->getArg(2)),
        size = extents.bytesOf(type);
  ir.require(ir.compare(BO_EQ, ir.createOrFold<arith::RemSIOp>(bytes, size),
                        ir.index(0), true),
             "the byte count is a whole number of elements");
  Value count = ir.createOrFold<arith::DivSIOp>(bytes, size);
  for (std::optional<int64_t> run : {runAt(to), runAt(from)})
    if (run)
      ir.require(ir.compare(BO_LE, ir.multiply(count, extents.strideOf(type)),
                            ir.index(*run), true),
                 "the bytes lie within one member of a struct");

  if (sets) {
    if (!byte || (*byte != 0 && shapeOf(type) != Shape::Scalar))
      context.refuse(
          "'memset' needs a constant byte, which for structs must be 0",
          "use std::fill, or write it as a loop");
    Address first = tree.inBuffer(to);
    if (*byte == 0) {
      aggregates.fillWithZeros(first, type, count);
      return to;
    }
    mlir::Type element = ir.convertType(type);
    mlir::Type bits = ir.getIntegerType(element.getIntOrFloatBitWidth());
    Value pattern = ir.createOrFold<arith::BitcastOp>(
        element, ir.integer((*byte & 0xff) * 0x0101010101010101ULL, bits));
    aggregates.forEachElement(first, type, count, [&](ArrayRef<Address> each) {
      storage.store(each[0], type, pattern);
    });
    return to;
  }

  if (!ast.hasSameUnqualifiedType(type, fromType) &&
      !(type->isIntegerType() && fromType->isIntegerType() &&
        ir.convertType(type) == ir.convertType(fromType))) {
    if (to.inBuffer() != from.inBuffer() && shapeOf(type) != shapeOf(fromType))
      tree.needBuffer(to.inBuffer() ? from : to);
    context.refuse("'" + name + "' from " + context.quote(fromType) + " to " +
                       context.quote(type) + " reads memory as another type",
                   "convert the elements in a loop");
  }
  if (name == "memmove")
    aggregates.moveElements(to, from, type, count);
  else
    aggregates.copyElements(to, type, from, fromType, count);
  return to;
}

} // namespace stencil::frontend
