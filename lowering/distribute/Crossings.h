// Lines that cross the mesh to a face, as those of a periodic boundary do.
#ifndef STENCIL_LOWERING_DISTRIBUTE_CROSSINGS_H
#define STENCIL_LOWERING_DISTRIBUTE_CROSSINGS_H

#include "lowering/analysis/ReadPlan.h"

namespace stencil {

/// For some loads, an earlier op before which their lines are to travel to the
/// middle of the mesh. Lines that go opposite ways then cross at one time.
using Meetings = llvm::DenseMap<mlir::Operation *, mlir::Operation *>;

/// Brings together the sweeps whose lines cross along one dimension, so that
/// they share one wait.
Meetings groupCrossings(llvm::ArrayRef<Footprint> accesses,
                        const Tiling &tiling);

} // namespace stencil

#endif // STENCIL_LOWERING_DISTRIBUTE_CROSSINGS_H
