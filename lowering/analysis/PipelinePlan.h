// What the PEs of an ordered sweep pass on to each other while it runs.
#ifndef STENCIL_LOWERING_ANALYSIS_PIPELINEPLAN_H
#define STENCIL_LOWERING_ANALYSIS_PIPELINEPLAN_H

#include "dialects/stencil/SweepOrder.h"
#include "lowering/analysis/ReadPlan.h"

namespace stencil {

/// Whether `read` sees only earlier points of its sweep. The pipeline then
/// brings it all that it needs, and nothing is fetched for it beforehand.
bool arrivesByPipeline(const Footprint &read);

/// Whether `sweep` is ordered and cannot pass its columns on in chunks, so that
/// each PE lags far behind the one before it.
bool passesWholeTiles(SweepOp sweep);

/// A PE receives new values into its halo from the PEs before it, computes, and
/// sends its own on. A *row* is a line of the tile along the order's inner
/// dimension.
class PipelinePlan {
public:
  /// The reads of one window of an array that see new values.
  struct Cargo {
    ReadPlan reads;
    /// If the sweep has a column loop: its counter times `stride`, plus one of
    /// `offsets`, is their index on `axis`.
    unsigned axis = 0;
    int64_t stride = 0;
    Interval offsets = Interval::empty();
  };

  /// `sweep` must be ordered. The plan points into `accesses`, which must hold
  /// its loads. Unless it may `optimise`, it has no chunks and unrolls nothing.
  PipelinePlan(SweepOp sweep, llvm::ArrayRef<Footprint> accesses,
               bool optimise = true);

  /// If the sweep is ordered along one dimension and its lines never meet, the
  /// plan whose rows are those lines. The next PE then starts after one line,
  /// and not after the whole tile.
  std::optional<PipelinePlan>
  lineByLine(llvm::ArrayRef<Footprint> accesses) const;
  bool isLineByLine() const { return rowsAreLines; }

  SweepOp sweep() const { return op; }
  const SweepOrder &order() const { return sweepOrder; }
  llvm::ArrayRef<Cargo> cargoes() const { return all; }
  /// The one loop along a local axis, if it may be cut into chunks that each
  /// pass through the whole pipeline.
  mlir::scf::ForOp columnLoop() const { return column; }
  /// The values of its counter.
  Interval columnRange() const { return counters; }
  /// Chunks are cut from the counter plus these multiples of x and y. They are
  /// 0 unless a point needs new values from further along another's column.
  Extents skews() const { return skew; }
  /// The values of that sum.
  Interval skewedRange() const;
  /// What the skew adds to it, on a tile at the origin and in the halo that
  /// `cargo` keeps.
  Interval skewOver(const Cargo &cargo, const Tiling &tiling) const;

  /// The halo that is kept up to date, on the side of the earlier or the later
  /// points. Along a dimension with no order, the earlier side is the lower.
  int64_t depthOf(const Cargo &cargo, unsigned dim, bool isLater,
                  const Tiling &tiling) const;
  /// Whether a PE must wait for the one before it along `dim`.
  bool flowsAlong(unsigned dim, const Tiling &tiling) const;
  /// Whether the next row needs what the PEs beside it make of this one,
  /// against the flow or with none.
  bool returnsRows(const Tiling &tiling) const;
  /// Whether the tile is computed and passed on a row at a time.
  bool goesByRows(const Tiling &tiling) const;
  /// Whether each point of the tile gets its own code. Its addresses and
  /// descriptors are then constants, which more than halves the time.
  bool isUnrolled(const Tiling &tiling) const {
    return tiling.tile[0] * tiling.tile[1] <= mostUnrolledPoints;
  }

private:
  bool slideWith(mlir::scf::ForOp loop);
  bool chooseSkew(mlir::scf::ForOp loop, llvm::ArrayRef<Footprint> accesses);

  SweepOp op;
  SweepOrder sweepOrder;
  llvm::SmallVector<Cargo, 0> all;
  mlir::scf::ForOp column;
  Interval counters{0, 0};
  Extents skew{0, 0};
  int64_t mostUnrolledPoints = 0;
  /// Whether a point reads old values in later rows, on the earlier side.
  bool readsBehindLaterRows = false;
  bool rowsAreLines = false;
};

} // namespace stencil

#endif // STENCIL_LOWERING_ANALYSIS_PIPELINEPLAN_H
