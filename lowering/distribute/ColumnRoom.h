// What the arithmetic of a sweep along columns will want of a PE's memory.
#ifndef STENCIL_LOWERING_DISTRIBUTE_COLUMNROOM_H
#define STENCIL_LOWERING_DISTRIBUTE_COLUMNROOM_H

#include "dialects/stencil/Stencil.h"

namespace stencil {

/// With fewer lanes, vectors spend much of their time on starting.
constexpr int64_t kUsefulLanes = 48;

/// To keep the costly functions that are the same at every step. `sweep` must
/// have a sole column loop, here and below.
int64_t steadyBytesOf(SweepOp sweep);

/// For its vector code, and for temporaries of a useful length.
int64_t vectorBytesOf(SweepOp sweep);

} // namespace stencil

#endif // STENCIL_LOWERING_DISTRIBUTE_COLUMNROOM_H
