#ifndef STENCIL_LOWERING_LOWER_LOWERPASSES_H
#define STENCIL_LOWERING_LOWER_LOWERPASSES_H

#include "dialects/Target.h"
#include "dialects/csl/Csl.h"

#include "mlir/Pass/Pass.h"

namespace stencil {

#define GEN_PASS_DECL
#define GEN_PASS_REGISTRATION
#include "lowering/lower/LowerPasses.h.inc"

} // namespace stencil

#endif // STENCIL_LOWERING_LOWER_LOWERPASSES_H
