#ifndef STENCIL_LOWERING_DISTRIBUTE_PASSES_H
#define STENCIL_LOWERING_DISTRIBUTE_PASSES_H

#include "dialects/csl_stencil/CslStencil.h"

#include "mlir/Pass/Pass.h"

namespace stencil {

#define GEN_PASS_DECL
#define GEN_PASS_REGISTRATION
#include "lowering/distribute/Passes.h.inc"

} // namespace stencil

#endif // STENCIL_LOWERING_DISTRIBUTE_PASSES_H
