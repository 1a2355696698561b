// How the value of a slot passes through an op with regions.
#ifndef STENCIL_LOWERING_NORMALISE_PROMOTABLEREGIONS_H
#define STENCIL_LOWERING_NORMALISE_PROMOTABLEREGIONS_H

#include "mlir/IR/OpDefinition.h"

#include "lowering/normalise/PromotableRegions.h.inc"

#endif // STENCIL_LOWERING_NORMALISE_PROMOTABLEREGIONS_H
