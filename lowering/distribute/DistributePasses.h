#ifndef STENCIL_LOWERING_DISTRIBUTE_DISTRIBUTEPASSES_H
#define STENCIL_LOWERING_DISTRIBUTE_DISTRIBUTEPASSES_H

#include "dialects/Target.h"
#include "dialects/csl_stencil/CslStencil.h"

#include "mlir/Pass/Pass.h"

namespace stencil {

#define GEN_PASS_DECL
#define GEN_PASS_REGISTRATION
#include "lowering/distribute/DistributePasses.h.inc"

} // namespace stencil

#endif // STENCIL_LOWERING_DISTRIBUTE_DISTRIBUTEPASSES_H
