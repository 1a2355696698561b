// The two ways for a tile of several columns to get the arms of a star.
#ifndef STENCIL_LOWERING_MODEL_BUNDLECOSTS_H
#define STENCIL_LOWERING_MODEL_BUNDLECOSTS_H

#include "lowering/analysis/ReadPlan.h"
#include "lowering/model/ColumnCosts.h"

namespace stencil::model {

/// The farthest of `offsets` on each side.
Depths armsOf(Neighbours offsets);

/// A halo for `offsets`, around a `tile` of columns of `elements` floats.
double cyclesToFillHalo(Neighbours offsets, Extents tile, double elements,
                        Chip chip);
/// One weighted sum of them for each column of the tile, with no halo.
double cyclesToStreamBundle(Neighbours offsets, Extents tile, double elements,
                            Chip chip);

} // namespace stencil::model

#endif // STENCIL_LOWERING_MODEL_BUNDLECOSTS_H
