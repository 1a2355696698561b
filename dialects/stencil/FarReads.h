// Reads that a plain halo would serve badly.
#ifndef STENCIL_DIALECTS_STENCIL_FARREADS_H
#define STENCIL_DIALECTS_STENCIL_FARREADS_H

#include "mlir/IR/Operation.h"

namespace stencil {

namespace attr {
/// On a load at a constant distance from its point along x, or along y.
constexpr llvm::StringLiteral kFar[] = {"stencil.far_x", "stencil.far_y"};
/// On a prefetch for a coarser level, which lies on every second station.
constexpr llvm::StringLiteral kEvenReceivers = "stencil.even_receivers";
} // namespace attr

inline bool isFar(mlir::Operation *load, unsigned dim) {
  return load->hasAttr(attr::kFar[dim]);
}

} // namespace stencil

#endif // STENCIL_DIALECTS_STENCIL_FARREADS_H
