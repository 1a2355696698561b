// The attributes for doubles that are held as pairs of floats; see
// docs/internals/stages.md.
#ifndef STENCIL_DIALECTS_STENCIL_PAIRS_H
#define STENCIL_DIALECTS_STENCIL_PAIRS_H

#include "mlir/IR/Operation.h"

namespace stencil {

namespace attr {
/// On a kernel: its doubles are to become pairs. On an array argument: its
/// first axis, which the host's array lacks, picks the high or the low word.
constexpr llvm::StringLiteral kPairs = "stencil.pairs";
constexpr llvm::StringLiteral kAsWritten = "stencil.as_written";
} // namespace attr

/// A pair has all its digits from the first of these magnitudes, at which its
/// low word is still a normal float, up to the second.
constexpr double kLeastPair = 0x1p-102, kGreatestPair = 0x1.ffffffp127;

/// Whether a float op must round just as it is written, whatever `--fp` says.
/// It is never reassociated or folded with another, and a product is never
/// fused into a sum. Such a sum may still take in a product that is unmarked.
inline bool isAsWritten(mlir::Operation *op) {
  return op && op->hasAttr(attr::kAsWritten);
}

} // namespace stencil

#endif // STENCIL_DIALECTS_STENCIL_PAIRS_H
