// Scratch arrays that a region allocates for itself. They become local arrays,
// so freeing one does nothing.
#include "frontend/Importer.h"

using namespace clang;

namespace stencil::frontend {

Address Importer::allocateElements(QualType element, Value count,
                                   StringRef name) {
  checkDestructor(element);
  Object &array = makeLocal(QualType(), nullptr, name);
  array.element = element;
  allocateBuffers(array, count);
  return addressOf(array);
}

std::optional<Address> Importer::evaluateMalloc(const Expr *expression,
                                                QualType element) {
  const auto *call = dyn_cast<CallExpr>(expression->IgnoreParens());
  StringRef name = call ? libraryName(call->getDirectCallee()) : "";
  if (isModelling || !isPlain(element) ||
      !llvm::is_contained<StringRef>({"malloc", "calloc", "aligned_alloc"},
                                     name))
    return std::nullopt;
  if (name == "aligned_alloc")
    discard(call->getArg(0));
  Value bytes = indexOf(call->getArg(call->getNumArgs() - 1));
  if (name == "calloc")
    bytes = multiply(indexOf(call->getArg(0)), bytes);
  Value count = b.createOrFold<arith::DivSIOp>(bytes, evaluateSize(element));
  Address first = allocateElements(element, count, "scratch");
  if (name == "calloc")
    fillWithZeros(first, element, count);
  return first;
}

Address Importer::evaluateNew(const CXXNewExpr *allocation) {
  QualType element = allocation->getAllocatedType();
  if (isModelling || !allocation->isArray() || !isPlain(element) ||
      allocation->getNumPlacementArgs() ||
      !allocation->getOperatorNew()->isReplaceableGlobalAllocationFunction())
    refuseAllocation();
  checkAllocator(allocation->getOperatorDelete());
  const Expr *init = allocation->getInitializer();
  const auto *list = dyn_cast_or_null<InitListExpr>(init);
  bool isZeroed = isa_and_nonnull<ImplicitValueInitExpr>(init) ||
                  (list && list->getNumInits() == 0);
  if ((init && !isZeroed && !isa<CXXConstructExpr>(init)) ||
      !element.isTrivialType(ast))
    refuseAllocation();
  Value count = indexOf(*allocation->getArraySize());
  Address first = allocateElements(element, count, "scratch");
  if (init)
    fillWithZeros(first, element, count);
  return first;
}

Address Importer::evaluateMakeUnique(const CallExpr *call,
                                     const FunctionDecl *callee) {
  QualType type = call->getType(), element = elementOf(type);
  const TemplateArgumentList &arguments =
      *callee->getTemplateSpecializationArgs();
  if (isModelling || !arguments[0].getAsType()->isArrayType() ||
      !element.isTrivialType(ast))
    refuseAllocation();
  checkAllocator(callee);
  Value count = indexOf(call->getArg(0));
  Address first = allocateElements(element, count, "scratch");
  fillWithZeros(first, element, count);
  Address owner = addressOf(makeLocal(type, call));
  setContainer(owner, type, first, count);
  return owner;
}

void Importer::release(const Address &pointer) {
  if (!pointer.objects.empty() ||
      llvm::any_of(pointer.arrays, std::mem_fn(&Object::isHosts)))
    refuse(
        "this may free memory that the region did not allocate",
        "keep a pointer to the scratch array that is never swapped, and free "
        "that");
}

void Importer::refuseAllocation() {
  refuse("only an array of numbers can be allocated in a region",
         "allocate this before the region");
}

} // namespace stencil::frontend
