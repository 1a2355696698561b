// The order in which the points of a sweep must run, if they depend on each
// other.
#ifndef STENCIL_DIALECTS_STENCIL_SWEEPORDER_H
#define STENCIL_DIALECTS_STENCIL_SWEEPORDER_H

#include "dialects/stencil/Stencil.h"

namespace stencil {

namespace attr {
/// On a sweep: `outer`, then the steps along x and y.
constexpr llvm::StringLiteral kOrder = "stencil.order";
/// On a load that may see what an earlier point of its sweep has stored.
constexpr llvm::StringLiteral kFresh = "stencil.fresh";
} // namespace attr

/// The order of a loop along `outer` that holds a loop along the other
/// dimension.
struct SweepOrder {
  unsigned outer;
  /// Along x and y: 1 if the loop counts up, -1 if it counts down, and 0 if its
  /// points may run in any order. That of `outer` is never 0.
  std::array<int64_t, kGridRank> steps;

  unsigned inner() const { return 1 - outer; }

  /// None if the points of `sweep` are independent.
  static std::optional<SweepOrder> of(SweepOp sweep);
  void attachTo(SweepOp sweep) const;
};

inline bool isFresh(mlir::Operation *load) {
  return load->hasAttr(attr::kFresh);
}

/// Checks the values and the places of the two attributes.
mlir::LogicalResult verifyOrder(mlir::Operation *op,
                                mlir::NamedAttribute attribute);

} // namespace stencil

#endif // STENCIL_DIALECTS_STENCIL_SWEEPORDER_H
