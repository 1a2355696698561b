// The ways in which a PE can get its neighbours' columns of `elements` floats.
// The mapper and distribution choose between them by these same figures.
#ifndef STENCIL_LOWERING_MODEL_COLUMNCOSTS_H
#define STENCIL_LOWERING_MODEL_COLUMNCOSTS_H

#include "dialects/Target.h"
#include "dialects/csl_stencil/CslStencil.h"

namespace stencil::model {

using Neighbours = llvm::ArrayRef<csl_stencil::Neighbour>;

/// A copy of each column, and of those on their way.
double cyclesToFetchColumns(Neighbours columns, double elements, Chip chip);
/// One weighted sum of them, straight from the fabric. The PE's own column
/// may be among them.
double cyclesToStreamColumns(Neighbours columns, double elements, Chip chip);
/// The same sum through a receive buffer, in one chunk.
double cyclesToBufferColumns(Neighbours columns, double elements, Chip chip);
/// What a sweep spends on each column that it has to add for itself.
double cyclesToAddColumn(double elements, Chip chip, bool isScaled = false);

} // namespace stencil::model

#endif // STENCIL_LOWERING_MODEL_COLUMNCOSTS_H
