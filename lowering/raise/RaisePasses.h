#ifndef STENCIL_LOWERING_RAISE_RAISEPASSES_H
#define STENCIL_LOWERING_RAISE_RAISEPASSES_H

#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/Pass/Pass.h"
#include "mlir/Pass/PassManager.h"

namespace stencil {

#define GEN_PASS_DECL
#define GEN_PASS_REGISTRATION
#include "lowering/raise/RaisePasses.h.inc"

} // namespace stencil

#endif // STENCIL_LOWERING_RAISE_RAISEPASSES_H
