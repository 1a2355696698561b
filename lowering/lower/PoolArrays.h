// Puts a kernel's arrays end to end, so that an offset alone chooses one.
#ifndef STENCIL_LOWERING_LOWER_POOLARRAYS_H
#define STENCIL_LOWERING_LOWER_POOLARRAYS_H

#include "dialects/csl/Csl.h"

namespace stencil {

/// Gives the arguments of each element type one global, and says so in the
/// manifest. A DSD of several dimensions cannot take its array at run time.
void poolArrays(csl::LayoutOp layout);

} // namespace stencil

#endif // STENCIL_LOWERING_LOWER_POOLARRAYS_H
