// The attributes for what the host computes before a launch; see
// docs/internals/stages.md.
#ifndef STENCIL_DIALECTS_STENCIL_FORMULAS_H
#define STENCIL_DIALECTS_STENCIL_FORMULAS_H

#include "llvm/ADT/StringRef.h"

namespace stencil::attr {
constexpr llvm::StringLiteral kFormula = "stencil.formula";
constexpr llvm::StringLiteral kFormulas = "stencil.formulas";
constexpr llvm::StringLiteral kChecks = "stencil.checks";
} // namespace stencil::attr

#endif // STENCIL_DIALECTS_STENCIL_FORMULAS_H
