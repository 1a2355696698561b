// The passes from the imported stage to the normalised one.
#ifndef STENCIL_LOWERING_NORMALISE_NORMALISEPASSES_H
#define STENCIL_LOWERING_NORMALISE_NORMALISEPASSES_H

#include "dialects/stencil/Stencil.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/Dialect/UB/IR/UBOps.h"
#include "mlir/Pass/Pass.h"
#include "mlir/Pass/PassManager.h"

namespace stencil {

#define GEN_PASS_DECL
#define GEN_PASS_REGISTRATION
#include "lowering/normalise/NormalisePasses.h.inc"

void registerNormaliseInterfaces(mlir::DialectRegistry &registry);

} // namespace stencil

#endif // STENCIL_LOWERING_NORMALISE_NORMALISEPASSES_H
