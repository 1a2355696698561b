// A sweep that works only where a coordinate has one value, which the run
// gives, as for a source at `u[x][y]`. It need not visit the rest of a tile.
#ifndef STENCIL_LOWERING_DISTRIBUTE_PINNEDLINE_H
#define STENCIL_LOWERING_DISTRIBUTE_PINNEDLINE_H

#include "dialects/stencil/Stencil.h"
#include "lowering/analysis/LinearForm.h"

namespace stencil {

struct PinnedLine {
  static std::optional<PinnedLine> of(SweepOp sweep, unsigned dim);

  /// The branch round all of the sweep's work.
  mlir::scf::IfOp guard;
  /// The part of its condition that holds on the line alone.
  mlir::Value test;
  /// In values from outside the sweep.
  LinearForm coordinate;
};

} // namespace stencil

#endif // STENCIL_LOWERING_DISTRIBUTE_PINNEDLINE_H
