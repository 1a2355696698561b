// Arrays and sweeps on a coarser level than the grid's. Each level counts its
// own points: coordinate `c` at scale `s` lies where the finest has `c * s`.
#ifndef STENCIL_DIALECTS_STENCIL_LEVELS_H
#define STENCIL_DIALECTS_STENCIL_LEVELS_H

#include "dialects/stencil/Stencil.h"

#include <array>

namespace stencil {

/// A number for x and one for y.
using Extents = std::array<int64_t, kGridRank>;
constexpr Extents kFinest{1, 1};

namespace attr {
/// On a sweep, unless it is on the finest level.
constexpr llvm::StringLiteral kScale = "stencil.scale";
/// On an argument or a prefetch, unless every PE is a station of its level.
constexpr llvm::StringLiteral kPitch = "stencil.pitch";
/// On a function whose x winds through rows of this many PEs.
constexpr llvm::StringLiteral kFold = "stencil.fold";
/// On an argument that is a part of one of the host's: the number of that one,
/// and the position in it where the part begins.
constexpr llvm::StringLiteral kPart = "stencil.part";
} // namespace attr

Extents scaleOf(mlir::MemRefType type);
Extents scaleOf(SweepOp sweep);
/// `type`, which lies on the grid, at `scale`.
mlir::MemRefType withScale(mlir::MemRefType type, Extents scale);
void setScale(SweepOp sweep, Extents scale);

/// How an array's points compare with a sweep's along one dimension.
struct Ratio {
  /// It has `finer` of them for every `coarser` of the sweep's.
  int64_t finer, coarser;

  static Ratio of(int64_t sweepScale, int64_t arrayScale);
  bool isSameLevel() const { return finer == 1 && coarser == 1; }
  /// Whether the points of one level lie on those of the other.
  bool isNested() const { return finer == 1 || coarser == 1; }
};

} // namespace stencil

#endif // STENCIL_DIALECTS_STENCIL_LEVELS_H
