// Indices that follow a counter in a few straight pieces, as a wrap, a clamp or
// a fold does.
#ifndef STENCIL_LOWERING_RAISE_PIECES_H
#define STENCIL_LOWERING_RAISE_PIECES_H

#include "dialects/stencil/Levels.h"
#include "lowering/analysis/Interval.h"

namespace stencil {

/// For `counters`, the index is `(slope * counter + offset) / divisor`, rounded
/// down.
struct IndexPiece {
  Interval counters;
  int64_t slope, offset, divisor;

  int64_t at(int64_t counter) const {
    return llvm::divideFloorSigned(slope * counter + offset, divisor);
  }
};

/// The pieces of `index` while `counter` is in `range`, as far as they lie in
/// `lines`. Each stands still, or moves either way at `rate`. There are none if
/// it would take many, or if the index depends on anything else.
llvm::SmallVector<IndexPiece> piecesOf(mlir::Value index, mlir::Value counter,
                                       Interval range, Interval lines,
                                       Ratio rate = {1, 1});

} // namespace stencil

#endif // STENCIL_LOWERING_RAISE_PIECES_H
