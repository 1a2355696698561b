#include "lowering/normalise/Retype.h"

#include "dialects/stencil/Entries.h"
#include "lowering/analysis/Aliases.h"
#include "lowering/analysis/Slices.h"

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
        !access->hasAttr(attr::kBoundValues) &&
        llvm::any_of(rootsOf(access.buffer()), llvm::IsaPred<BlockArgument>))
      return access;
  return Access();
}

LogicalResult stencil::refuseWideArray(Access access) {
  InFlightDiagnostic error =
      emitError(access->getLoc())
      << nameOf(access.buffer())
      << " is an array of 64-bit integers, and the device has none";
  error.attachNote() << "declare its elements as 'int' or 'unsigned'";
  return error;
}

LogicalResult stencil::refuseDoubleArray(Access access) {
  InFlightDiagnostic error = emitError(access->getLoc())
                             << nameOf(access.buffer())
                             << " is an array of double, and the device "
                                "has no 64-bit floats";
  error.attachNote()
      << "declare it as float, or pass --demote-double to "
         "compute in float, with 7 digits, and convert at the boundary";
  error.attachNote()
      << "or pass --emulate-double to keep 13 digits, for twice the "
         "memory and about ten times the cycles";
  return error;
}
