#include "lowering/analysis/Slices.h"
#include "lowering/normalise/Rewrites.h"

#include "mlir/Dialect/MemRef/IR/MemRef.h"

#include <map>

using namespace mlir;
using namespace stencil;

/// An index out of bounds keeps its array, so that it is reported later.
static bool canScalarise(memref::AllocaOp array) {
  MemRefType type = array.getType();
  if (type.getRank() != 1 || !type.hasStaticShape() || array->use_empty())
    return false;
  return llvm::all_of(array->getUses(), [&](OpOperand &use) {
    Access access(use.getOwner());
    if (!access || &use != &access.bufferOperand())
      return false;
    int64_t index = constantOf(access.indices()[0]).value_or(-1);
    return index >= 0 && index < type.getNumElements() &&
           hasConstantSubscriptsInBounds(access.indices()[0]);
  });
}

static void scalarise(memref::AllocaOp array) {
  OpBuilder builder(array);
  auto slotType = MemRefType::get({}, array.getType().getElementType());
  std::map<int64_t, Value> slots;
  for (Operation *user : llvm::to_vector(array->getUsers())) {
    Access access(user);
    Value &slot = slots[*constantOf(access.indices()[0])];
    if (!slot)
      slot = memref::AllocaOp::create(builder, array.getLoc(), slotType);
    user->setOperands(access.bufferOperand().getOperandNumber(), 2, slot);
  }
  array.erase();
}

bool stencil::scalariseArrays(func::FuncOp kernel) {
  SmallVector<memref::AllocaOp> arrays;
  kernel.walk([&](memref::AllocaOp array) {
    if (canScalarise(array))
      arrays.push_back(array);
  });
  if (arrays.empty())
    return false;
  llvm::for_each(arrays, scalarise);
  promoteSlots(kernel);
  simplify(kernel);
  return true;
}
