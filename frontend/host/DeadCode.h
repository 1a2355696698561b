// Copying a struct touches all of its members. Those that are not then used
// must not become arguments.
#ifndef STENCIL_FRONTEND_HOST_DEADCODE_H
#define STENCIL_FRONTEND_HOST_DEADCODE_H

#include "mlir/Dialect/Func/IR/FuncOps.h"

namespace stencil::frontend {

void removeDeadCode(mlir::func::FuncOp kernel);

} // namespace stencil::frontend

#endif // STENCIL_FRONTEND_HOST_DEADCODE_H
