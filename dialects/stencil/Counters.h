// What the front end and normalising must agree on when they count a loop.
#ifndef STENCIL_DIALECTS_STENCIL_COUNTERS_H
#define STENCIL_DIALECTS_STENCIL_COUNTERS_H

#include "llvm/ADT/StringRef.h"

namespace stencil {

/// With longer steps, a loop of ordinary length may span more than INT_MAX.
constexpr int64_t kLongestOrdinaryStep = 1024;

/// The message of the check that a loop ends when its count does.
constexpr llvm::StringLiteral kMissedBound =
    "the counter of this loop steps past its bound, or wraps round; count with "
    "an 'int' that stops at the bound";

} // namespace stencil

#endif // STENCIL_DIALECTS_STENCIL_COUNTERS_H
