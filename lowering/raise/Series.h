// Spreads long series, such as `src[t]` and `rec[t]`, over the PEs.
#ifndef STENCIL_LOWERING_RAISE_SERIES_H
#define STENCIL_LOWERING_RAISE_SERIES_H

#include "lowering/raise/Arrays.h"

namespace stencil {

/// Cuts each replicated array of more than `mostBytes` into a piece for each
/// point of a grid of `extents`, if only control code picks its elements.
/// Returns whether there was one.
bool spreadSeries(mlir::func::FuncOp function, llvm::ArrayRef<int64_t> extents,
                  int64_t mostBytes);

} // namespace stencil

#endif // STENCIL_LOWERING_RAISE_SERIES_H
