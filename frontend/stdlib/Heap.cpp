#include "frontend/stdlib/Heap.h"

#include "frontend/import/Aggregates.h"
#include "frontend/import/ExpressionImporter.h"
#include "frontend/import/Extents.h"
#include "frontend/import/ImportContext.h"
#include "frontend/import/KernelBuilder.h"
#include "frontend/import/ObjectTree.h"
#include "frontend/import/VariableImporter.h"
#include "frontend/stdlib/Containers.h"
#include "frontend/stdlib/StandardCode.h"

using namespace clang;

namespace stencil::frontend {

Address Heap::allocateElements(QualType element, Value count, StringRef name) {
  variables.checkDestructor(element);
  Object &array = tree.makeLocal(QualType(), nullptr, name);
  array.element = element;
  tree.allocateBuffers(array, count);
  return tree.addressOf(array);
}

std::optional<Address> Heap::evaluateMalloc(const Expr *expression,
                                            QualType element) {
  const auto *call = dyn_cast<CallExpr>(expression->IgnoreParens());
  StringRef name = call ? libraryName(call->getDirectCallee()) : "";
  if (context.isModelling || !isPlain(element) ||
      !llvm::is_contained<StringRef>({"malloc", "calloc", "aligned_alloc"},
                                     name))
    return std::nullopt;
  if (name == "aligned_alloc")
    expressions.discard(call->getArg(0));
  Value bytes = expressions.indexOf(call->getArg(call->getNumArgs() - 1));
  if (name == "calloc")
    bytes = ir.multiply(expressions.indexOf(call->getArg(0)), bytes);
  Value count =
      ir.createOrFold<arith::DivSIOp>(bytes, extents.bytesOf(element));
  Address first = allocateElements(element, count, "scratch");
  if (name == "calloc")
    aggregates.fillWithZeros(first, element, count);
  return first;
}

Address Heap::evaluateNew(const CXXNewExpr *allocation) {
  QualType element = allocation->getAllocatedType();
  if (context.isModelling || !allocation->isArray() || !isPlain(element) ||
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
  Value count = expressions.indexOf(*allocation->getArraySize());
  Address first = allocateElements(element, count, "scratch");
  if (init)
    aggregates.fillWithZeros(first, element, count);
  return first;
}

Address Heap::evaluateMakeUnique(const CallExpr *call,
                                 const FunctionDecl *callee) {
  QualType type = call->getType(), element = elementOf(type);
  const TemplateArgumentList &arguments =
      *callee->getTemplateSpecializationArgs();
  if (context.isModelling || !arguments[0].getAsType()->isArrayType() ||
      !element.isTrivialType(ast))
    refuseAllocation();
  checkAllocator(callee);
  Value count = expressions.indexOf(call->getArg(0));
  Address first = allocateElements(element, count, "scratch");
  aggregates.fillWithZeros(first, element, count);
  Address owner = tree.addressOf(tree.makeLocal(type, call));
  containers.setContainer(owner, type, first, count);
  return owner;
}

void Heap::release(const Address &pointer) {
  if (!pointer.objects.empty() ||
      llvm::any_of(pointer.arrays, std::mem_fn(&Object::isHosts)))
    context.needHost(
        "this may free memory that the region did not allocate",
        "keep a pointer to the scratch array that is never swapped, and free "
        "that");
}

void Heap::checkAllocator(const FunctionDecl *library) {
  if (const FunctionDecl *active = library && !context.isModelling
                                       ? findActiveAllocator(library)
                                       : nullptr)
    context.refuse(
        "'" + active->getQualifiedNameAsString() +
            "' does more than manage memory, and a kernel does not call it",
        "create the container before the region");
}

void Heap::refuseAllocation() {
  context.needHost("only an array of numbers can be allocated in a region",
                   "allocate this before the region");
}

} // namespace stencil::frontend
