// Arrays that have a copy on every PE along x or y, but serve only one face, as
// the memory of an absorbing boundary does.
#ifndef STENCIL_LOWERING_DISTRIBUTE_FACEARRAYS_H
#define STENCIL_LOWERING_DISTRIBUTE_FACEARRAYS_H

#include "lowering/analysis/GridShape.h"

namespace stencil {

/// Updates only the copy at the face, so that no line need be broadcast for it.
/// The other copies are renewed whenever the host may look at them.
void confineFaceArrays(mlir::func::FuncOp kernel, const Tiling &tiling);

} // namespace stencil

#endif // STENCIL_LOWERING_DISTRIBUTE_FACEARRAYS_H
