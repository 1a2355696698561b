#ifndef STENCIL_DIALECTS_STENCIL_UNOBSERVED_H
#define STENCIL_DIALECTS_STENCIL_UNOBSERVED_H

#include "llvm/ADT/StringRef.h"

namespace stencil::attr {

/// On an array argument that no code but this kernel can read. What it holds
/// matters afterwards only to the kernel's next launch.
constexpr llvm::StringLiteral kUnobserved = "stencil.unobserved";

} // namespace stencil::attr

#endif // STENCIL_DIALECTS_STENCIL_UNOBSERVED_H
