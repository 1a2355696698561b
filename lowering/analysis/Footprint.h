// Where an access lies, relative to the point that makes it.
#ifndef STENCIL_LOWERING_ANALYSIS_FOOTPRINT_H
#define STENCIL_LOWERING_ANALYSIS_FOOTPRINT_H

#include "dialects/csl_stencil/CslStencil.h"
#include "lowering/analysis/Dependence.h"
#include "lowering/analysis/Interval.h"

namespace stencil {

/// The indices that an access may take on one axis.
struct Span {
  /// Set if the index is the same at every point of the sweep.
  std::optional<LinearForm> uniform;
  /// Otherwise its range. On a distributed axis, that is the distance from the
  /// sweep's coordinate.
  Interval range{0, 0};
};

struct Footprint {
  Access access;
  /// The sweep around the access or, in control code, the access itself.
  mlir::Operation *anchor;
  GridAttr grid;
  llvm::SmallVector<Span> axes;

  /// Reports an access that is of none of the kinds in docs/stages.md.
  static mlir::FailureOr<Footprint> of(Access access);

  /// Null where the array has a copy on every PE.
  const Span *along(unsigned dim) const;
  bool isLocal(unsigned axis) const;
  /// The constant offset of the point that is read, if there is one.
  std::optional<csl_stencil::Neighbour> offset() const;
  bool isOwned() const { return offset() == csl_stencil::Neighbour{}; }
  /// Whether both read one array, at the same uniform indices.
  bool sharesWindowWith(const Footprint &other) const;
};

} // namespace stencil

#endif // STENCIL_LOWERING_ANALYSIS_FOOTPRINT_H
