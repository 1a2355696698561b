#include "lowering/normalise/Retype.h"

#include "lowering/analysis/Aliases.h"

#include "mlir/Interfaces/CastInterfaces.h"

using namespace mlir;
using namespace stencil;

void stencil::replaceElementType(Operation *root, Type from, Type to) {
  for (Value value : valuesIn(root)) {
    auto array = dyn_cast<MemRefType>(value.getType());
    if (value.getType() == from)
      value.setType(to);
    else if (array && array.getElementType() == from)
      value.setType(array.clone(to));
  }
  root->walk([](CastOpInterface cast) {
    if (cast->getOperand(0).getType() != cast->getResult(0).getType())
      return;
    cast->replaceAllUsesWith(cast->getOperands());
    cast->erase();
  });
  root->walk(updateSignature);
}

Access stencil::firstAccessToArgument(Operation *root,
                                      function_ref<bool(Type)> matches) {
  for (Access access : accessesIn(root))
    if (matches(access.type().getElementType()) &&
        llvm::any_of(rootsOf(access.buffer()), llvm::IsaPred<BlockArgument>))
      return access;
  return Access();
}
