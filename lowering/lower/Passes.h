#ifndef STENCIL_LOWERING_LOWER_PASSES_H
#define STENCIL_LOWERING_LOWER_PASSES_H

#include "dialects/Target.h"
#include "dialects/csl/Csl.h"

#include "mlir/Pass/Pass.h"

namespace stencil {

#define GEN_PASS_DECL
#define GEN_PASS_REGISTRATION
#include "lowering/lower/Passes.h.inc"

} // namespace stencil

#endif // STENCIL_LOWERING_LOWER_PASSES_H
