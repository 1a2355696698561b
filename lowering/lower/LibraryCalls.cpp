#include "lowering/lower/LibraryCalls.h"

#include "mlir/Dialect/Func/IR/FuncOps.h"

using namespace mlir;
using namespace stencil;

bool stencil::canMulticast(Operation *op,
                           ArrayRef<csl_stencil::Neighbour> wanted) {
  auto fabric =
      op->getParentOfType<func::FuncOp>()->getAttrOfType<DenseI64ArrayAttr>(
          csl_stencil::kFabricAttr);
  return fabric && *llvm::min_element(fabric.asArrayRef()) > 2 &&
         llvm::all_of(kCross, [&](csl_stencil::Neighbour neighbour) {
           return llvm::is_contained(wanted, neighbour);
         });
}

csl::CallOp LibraryBuilder::call(const csl::Routine &routine,
                                 ArrayRef<NamedArgument> arguments) {
  SmallVector<Value> values(arguments.size());
  for (const NamedArgument &argument : arguments) {
    unsigned position = routine.positionOf(argument.parameter);
    assert(position < values.size() && !values[position] &&
           "each parameter needs one argument");
    Type type = csl::scalarTypeOf(routine.parameters.begin()[position].kind,
                                  getContext());
    values[position] = argument.value
                           ? argument.value
                           : arith::ConstantOp::create(
                                 *this, getIntegerAttr(type, argument.number));
  }
  return csl::CallOp::create(*this, routine, values);
}
