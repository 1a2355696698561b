// The cycles of each route of a transfer, for choices that are made before
// there is a call. Each moves `elements` floats from every PE.
#ifndef STENCIL_LOWERING_MODEL_TRANSFERCOSTS_H
#define STENCIL_LOWERING_MODEL_TRANSFERCOSTS_H

#include "dialects/Target.h"
#include "lowering/analysis/GridShape.h"

namespace stencil::model {

/// The wait for a wavelet to be relayed through `pes`.
double cyclesToCross(int64_t pes, Chip chip);
/// From each station of `level` to the next.
double cyclesToShiftOn(const Tiling &level, unsigned dim, double elements,
                       Chip chip);
/// From each station of `level` to the PEs at multiples of `step`.
double cyclesToSpreadOn(const Tiling &level, unsigned dim, int64_t step,
                        double elements, Chip chip);
/// To `stations`, each from the one at `offset`.
double cyclesToSlide(const Tiling &level, unsigned dim, int64_t offset,
                     int64_t stations, double elements, Chip chip);
/// Between the points whose coordinates add up to `sum`.
double cyclesToMirror(const Tiling &level, unsigned dim, int64_t sum,
                      double elements, Chip chip);
/// Within a square of `side` points.
double cyclesToTranspose(const Tiling &level, int64_t side, double elements,
                         Chip chip);
/// Across a folded line: to one PE, or `toAll`.
double cyclesToBroadcastFolded(const Tiling &tiling, bool toAll,
                               double elements, Chip chip);

} // namespace stencil::model

#endif // STENCIL_LOWERING_MODEL_TRANSFERCOSTS_H
