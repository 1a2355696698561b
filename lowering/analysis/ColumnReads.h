// The reads of neighbours' columns by a loop along the column, for which a copy
// of a part of each column would do.
#ifndef STENCIL_LOWERING_ANALYSIS_COLUMNREADS_H
#define STENCIL_LOWERING_ANALYSIS_COLUMNREADS_H

#include "lowering/analysis/Footprint.h"

namespace stencil {

/// The loop of `sweep`, if that is parallel and is all that the sweep does, so
/// that it could run a part at a time.
mlir::scf::ForOp soleColumnLoopOf(SweepOp sweep);

struct ColumnRead {
  Footprint footprint;
  /// The axis that the loop runs along, and the index there less the counter.
  unsigned axis;
  int64_t shift;

  /// None unless `read` is at a constant offset on the finest level, and
  /// follows the counter of `loop` along one axis and stands still on the rest.
  static std::optional<ColumnRead> of(const Footprint &read,
                                      mlir::scf::ForOp loop);
};

} // namespace stencil

#endif // STENCIL_LOWERING_ANALYSIS_COLUMNREADS_H
