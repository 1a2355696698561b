#ifndef STENCIL_LOWERING_ANALYSIS_WRITEONLY_H
#define STENCIL_LOWERING_ANALYSIS_WRITEONLY_H

#include "llvm/ADT/StringRef.h"

namespace stencil::attr {

/// On an array argument whose first values play no part. Later code may read it
/// only where it has stored, or to store the same bits back.
constexpr llvm::StringLiteral kWriteOnly = "stencil.write_only";

} // namespace stencil::attr

#endif // STENCIL_LOWERING_ANALYSIS_WRITEONLY_H
