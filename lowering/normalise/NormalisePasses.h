// The passes from the imported stage to the normalised one.
#ifndef STENCIL_LOWERING_NORMALISE_NORMALISEPASSES_H
#define STENCIL_LOWERING_NORMALISE_NORMALISEPASSES_H

#include "dialects/stencil/Stencil.h"
#include "lowering/Options.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/Dialect/UB/IR/UBOps.h"
#include "mlir/Pass/Pass.h"
#include "mlir/Pass/PassManager.h"

namespace stencil {

#define GEN_PASS_DECL
#define GEN_PASS_REGISTRATION
#include "lowering/normalise/NormalisePasses.h.inc"

/// `passes` runs on a module.
void addNormalisePasses(mlir::OpPassManager &passes, const Options &options);
void registerNormaliseInterfaces(mlir::DialectRegistry &registry);
/// Offers all of them to stencil-opt as `--stencil-normalise`.
void registerNormalisePipeline();

} // namespace stencil

#endif // STENCIL_LOWERING_NORMALISE_NORMALISEPASSES_H
