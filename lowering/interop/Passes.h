#ifndef STENCIL_LOWERING_INTEROP_PASSES_H
#define STENCIL_LOWERING_INTEROP_PASSES_H

#include "lowering/Options.h"

#include "mlir/Pass/Pass.h"
#include "mlir/Pass/PassManager.h"

namespace stencil {

#define GEN_PASS_DECL
#define GEN_PASS_REGISTRATION
#include "lowering/interop/Passes.h.inc"

} // namespace stencil

#endif // STENCIL_LOWERING_INTEROP_PASSES_H
