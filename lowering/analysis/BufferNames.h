// What to call the parts of an array in printed code.
#ifndef STENCIL_LOWERING_ANALYSIS_BUFFERNAMES_H
#define STENCIL_LOWERING_ANALYSIS_BUFFERNAMES_H

#include "dialects/csl_stencil/CslStencil.h"

#include <string>

namespace stencil {

/// The name of the array, the pointer or the temporary that `buffer` is a view
/// of. A pointer is called after the array that it starts at.
std::string bufferNameOf(mlir::Value buffer);

/// "_west", "_north2_east" and so on; empty for the PE itself.
std::string suffixOf(csl_stencil::Neighbour neighbour);

} // namespace stencil

#endif // STENCIL_LOWERING_ANALYSIS_BUFFERNAMES_H
