#ifndef STENCIL_LOWERING_EMULATE_EMULATEPASSES_H
#define STENCIL_LOWERING_EMULATE_EMULATEPASSES_H

#include "dialects/Target.h"
#include "dialects/csl_stencil/CslStencil.h"

#include "mlir/Pass/Pass.h"

namespace stencil {

#define GEN_PASS_DECL
#define GEN_PASS_REGISTRATION
#include "lowering/emulate/EmulatePasses.h.inc"

} // namespace stencil

#endif // STENCIL_LOWERING_EMULATE_EMULATEPASSES_H
