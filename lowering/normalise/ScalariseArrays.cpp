#include "lowering/normalise/Loops.h"
#include "lowering/normalise/Rewrites.h"
#include "lowering/normalise/Slices.h"

#include "mlir/Dialect/MemRef/IR/MemRef.h"

using namespace mlir;
using namespace stencil;

/// An array of pointers becomes a chain of selects, so it must be short.
constexpr int64_t kMostPointers = 32;

static bool canScalarise(memref::AllocaOp array) {
  MemRefType type = array.getType();
  if (type.getRank() != 1 || !type.hasStaticShape() || array->use_empty() ||
      type.getNumElements() == 0)
    return false;
  bool holdsPointers = isa<MemRefType, IndexType>(type.getElementType()) &&
                       type.getNumElements() <= kMostPointers;
  return llvm::all_of(array->getUses(), [&](OpOperand &use) {
    Access access(use.getOwner());
    if (!access || &use != &access.bufferOperand())
      return false;
    std::optional<int64_t> index = constantOf(access.indices()[0]);
    return index ? *index >= 0 && *index < type.getNumElements() &&
                       hasConstantSubscriptsInBounds(access.indices()[0])
                 : holdsPointers;
  });
}

static void scalarise(memref::AllocaOp array) {
  std::map<int64_t, Value> slots;
  auto slotAt = [&](int64_t index) {
    Value &slot = slots[index];
    OpBuilder builder(array);
    if (!slot)
      slot = memref::AllocaOp::create(
          builder, array.getLoc(),
          MemRefType::get({}, array.getType().getElementType()));
    return slot;
  };
  for (Operation *user : llvm::make_early_inc_range(array->getUsers())) {
    Access access(user);
    IndexBuilder builder(user);
    Value index = access.indices()[0], loaded;
    std::optional<int64_t> known = constantOf(index);
    for (int64_t at : known ? llvm::seq(*known, *known + 1)
                            : llvm::seq(array.getType().getNumElements())) {
      auto choose = [&](Value here, Value elsewhere) -> Value {
        return arith::SelectOp::create(builder,
                                       builder.compare(arith::CmpIPredicate::eq,
                                                       index,
                                                       builder.number(at)),
                                       here, elsewhere);
      };
      Value old = memref::LoadOp::create(builder, slotAt(at));
      if (!access.isStore())
        loaded = loaded ? choose(old, loaded) : old;
      else
        memref::StoreOp::create(builder,
                                known ? user->getOperand(0)
                                      : choose(user->getOperand(0), old),
                                slotAt(at));
    }
    if (loaded)
      user->getResult(0).replaceAllUsesWith(loaded);
    user->erase();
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
