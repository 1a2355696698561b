#ifndef STENCIL_LOWERING_INTEROP_INTEROPPASSES_H
#define STENCIL_LOWERING_INTEROP_INTEROPPASSES_H

#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/IR/BuiltinOps.h"
#include "mlir/Pass/Pass.h"
#include "mlir/Pass/PassManager.h"

namespace stencil {

#define GEN_PASS_DECL
#define GEN_PASS_REGISTRATION
#include "lowering/interop/InteropPasses.h.inc"

/// Registers the dialects that only other front ends' modules use.
void registerInteropDialects(mlir::DialectRegistry &registry);

/// Whether `module` is written with xDSL's fields, not at one of our stages.
bool usesFields(mlir::ModuleOp module);

} // namespace stencil

#endif // STENCIL_LOWERING_INTEROP_INTEROPPASSES_H
