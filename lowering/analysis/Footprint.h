// Where an access lies, relative to the point that makes it.
#ifndef STENCIL_LOWERING_ANALYSIS_FOOTPRINT_H
#define STENCIL_LOWERING_ANALYSIS_FOOTPRINT_H

#include "dialects/csl_stencil/CslStencil.h"
#include "dialects/stencil/Levels.h"
#include "lowering/analysis/Dependence.h"
#include "lowering/analysis/Interval.h"

namespace stencil {

/// The indices that an access may take on one axis.
struct Span {
  /// Set if the index is the same at every point of the sweep.
  std::optional<LinearForm> uniform;
  /// Otherwise its range. On a distributed axis, that is the distance from the
  /// sweep's coordinate, in points of the array's level.
  Interval range{0, 0};
  /// Set if the index runs against the coordinate: the sum of the two.
  std::optional<int64_t> mirror;
  /// Unless it is 0, the index lies this far off, which is too far for a halo.
  int64_t slide = 0;
  /// On a coarser level, set if the index is the coordinate's quotient rounded
  /// down (0) or up (1).
  std::optional<Interval> rounding;

  /// Whether another PE's tile must be copied.
  bool movesTile() const { return mirror || slide; }
  bool takesRouteOf(const Span &other) const {
    return uniform == other.uniform && mirror == other.mirror &&
           slide == other.slide;
  }
};

struct Footprint {
  Access access;
  /// The sweep around the access or, in control code, the access itself.
  mlir::Operation *anchor;
  GridAttr grid;
  llvm::SmallVector<Span> axes;
  /// The levels of the array and of the anchor.
  Extents scale = kFinest, anchorScale = kFinest;
  /// Whether point (x, y) reads the element that lies at (y, x).
  bool isTransposed = false;

  /// Reports an access that is of none of the kinds in
  /// docs/internals/stages.md.
  static mlir::FailureOr<Footprint> of(Access access);

  /// Null where the array has a copy on every PE.
  const Span *along(unsigned dim) const;
  bool isLocal(unsigned axis) const;
  /// That of one level, unless the index moves with the coordinate.
  Ratio ratio(unsigned dim) const;
  /// The constant offset of the point that is read, if there is one.
  std::optional<csl_stencil::Neighbour> offset() const;
  /// Whether the element is on the same PE as the point, whatever the tile.
  bool isOwned() const;
  /// Whether both read one array, by the same route.
  bool sharesWindowWith(const Footprint &other) const;
};

/// Whether `access` is a load of the transposed kind.
bool readsTransposed(Access access);

} // namespace stencil

#endif // STENCIL_LOWERING_ANALYSIS_FOOTPRINT_H
