#include "frontend/import/Extents.h"

#include "frontend/host/HostView.h"
#include "frontend/import/ExpressionImporter.h"
#include "frontend/import/ImportContext.h"
#include "frontend/import/KernelBuilder.h"
#include "frontend/regions/Uses.h"

using namespace clang;

namespace stencil::frontend {

Value Extents::lengthOf(QualType array) {
  if (std::optional<int64_t> extent = extentOf(array))
    return ir.index(*extent);
  const VariableArrayType *variable = ast.getAsVariableArrayType(array);
  if (!variable || !variable->getSizeExpr())
    context.refuse("the length of " + context.quote(array) + " is not known",
                   "declare it");
  const Expr *size = variable->getSizeExpr();
  if (!known.contains(size)) {
    // The type was declared before the region.
    if (!uses.isStableInteger(size) && !checked.contains(size))
      context.refuse(
          "the length of " + context.quote(array) +
              " is computed from a variable that may have changed since",
          "declare the type inside the region");
    Value extent;
    host.inPrologue([&] { extent = expressions.indexOf(size); });
    known[size] = extent;
  } else if (context.options.bindAtLaunch && checked.contains(size)) {
    // The launch must read `p->n` for this use too, which may lie outside the
    // lists around the first.
    host.inPrologue([&] { expressions.indexOf(size); });
  }
  return known[size];
}

Value Extents::strideOf(QualType type) {
  if (shapeOf(type) == Shape::Array)
    return ir.multiply(lengthOf(type), strideOf(elementOf(type)));
  SmallVector<Strand> strands = strandsOf(type);
  if (type->isVoidType())
    context.refuse("arithmetic on a 'void *' is not supported in a region",
                   "cast it to the type of the elements first");
  return ir.index(strands.size() == 1 ? ast.getTypeSize(type) /
                                            ast.getTypeSize(strands[0].scalar)
                                      : 1);
}

Value Extents::bytesOf(QualType type) {
  if (!type->isVariableArrayType())
    return ir.index(ast.getTypeSizeInChars(type).getQuantity());
  return ir.multiply(lengthOf(type), bytesOf(elementOf(type)));
}

void Extents::evaluate(QualType type) {
  // A typedef has its own declaration, and `auto` copies another's type.
  for (; type->isVariablyModifiedType() && !type->getAs<TypedefType>() &&
         !isa<AutoType, TypeOfExprType, DecltypeType>(type);
       type = elementOf(type))
    if (const VariableArrayType *array = ast.getAsVariableArrayType(type);
        array && array->getSizeExpr()) {
      Value extent = expressions.indexOf(array->getSizeExpr());
      known[array->getSizeExpr()] = extent;
    }
  if (const auto *copied = dyn_cast<TypeOfExprType>(type);
      copied && type->isVariablyModifiedType())
    expressions.discard(copied->getUnderlyingExpr());
}

/// The extents of a variable-length array were fixed where it was declared. The
/// kernel works them out again, so the launch checks that they still hold.
void Extents::checkAtLaunch(const VarDecl *variable) {
  std::string object = variable->getNameAsString();
  for (QualType type = variable->getType().getNonReferenceType();
       type->isVariablyModifiedType();
       type = elementOf(type), object += "[0]") {
    const VariableArrayType *array = ast.getAsVariableArrayType(type);
    if (!array || !array->getSizeExpr() ||
        uses.isStableInteger(array->getSizeExpr()))
      continue;
    checked.insert(array->getSizeExpr());
    std::string size;
    llvm::raw_string_ostream stream(size);
    array->getSizeExpr()->printPretty(stream, nullptr, ast.getPrintingPolicy());
    host.addCheck(
        llvm::formatv("(length of {0} == {1})", object, size),
        llvm::formatv("sizeof({0}) == sizeof({0}[0]) * ({1})", object, size),
        1);
  }
}

} // namespace stencil::frontend
