#ifndef STENCIL_LOWERING_NORMALISE_PASSES_H
#define STENCIL_LOWERING_NORMALISE_PASSES_H

#include "lowering/Options.h"

#include "mlir/Pass/Pass.h"
#include "mlir/Pass/PassManager.h"

namespace stencil {

#define GEN_PASS_DECL
#define GEN_PASS_REGISTRATION
#include "lowering/normalise/Passes.h.inc"

inline void addNormalisePasses(mlir::OpPassManager &passes,
                               const Options &options) {}
inline void registerNormaliseInterfaces(mlir::DialectRegistry &registry) {}

} // namespace stencil

#endif // STENCIL_LOWERING_NORMALISE_PASSES_H
