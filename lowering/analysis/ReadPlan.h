// What must be fetched from other PEs for the reads of a kernel, given a tile.
#ifndef STENCIL_LOWERING_ANALYSIS_READPLAN_H
#define STENCIL_LOWERING_ANALYSIS_READPLAN_H

#include "lowering/analysis/Footprint.h"
#include "lowering/analysis/GridShape.h"

namespace stencil {

/// The points wanted before and after the tile, in x and then in y.
using Depths = std::array<int64_t, 2 * kGridRank>;

/// The halo that `read` needs. Here and below, `tiling` is the finest level's.
Depths depthsOf(const Footprint &read, const Tiling &tiling);
void widen(Depths &depths, const Depths &more);

/// The reads of one window of an array by one sweep, which share a fetch.
struct ReadPlan {
  llvm::SmallVector<const Footprint *> reads;
  /// Whether neighbours' columns go to buffers of their own. If not, the fetch
  /// fills the halo, and then sends elements that lie further off along each
  /// dimension in turn.
  bool intoColumns;

  const Footprint &first() const { return *reads.front(); }
  /// The indices that are fetched on a local axis whose index is not uniform.
  Interval windowOn(unsigned axis) const;
  /// The elements that are fetched for each point.
  int64_t windowSize() const;
  /// The PEs whose columns arrive, relays included.
  llvm::SmallVector<csl_stencil::Neighbour> neighbours() const;
  Depths depths(const Tiling &tiling) const;
  bool needsCorners(const Tiling &tiling) const;
  /// Whether some PEs of the sweep lie between the array's stations.
  bool spreads(unsigned dim, const Tiling &tiling) const;
  /// If, moreover, each such PE reads only the one point before it (0) or after
  /// it (1): those sides. The stations then need no halo.
  std::optional<Interval> flanks(unsigned dim, const Tiling &tiling) const;
  /// Whether only every second station reads columns, and only adjacent ones.
  bool hasEvenReceivers() const;
  /// The PEs along `dim` that read.
  Interval receivers(unsigned dim, const Tiling &tiling) const;
  /// For a slide: the stations that read, and have another at `offset`.
  Interval slidingStations(unsigned dim, int64_t offset,
                           const Tiling &tiling) const;
  /// For a transpose: the points, along x and y alike, that it must cover.
  Interval transposedPoints() const;
};

/// Owned accesses need no plan. The plans point into `accesses`.
llvm::SmallVector<ReadPlan, 0> planReads(llvm::ArrayRef<Footprint> accesses,
                                         bool columns);

} // namespace stencil

#endif // STENCIL_LOWERING_ANALYSIS_READPLAN_H
