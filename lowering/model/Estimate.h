// The time and memory of a raised kernel, as functions of the tile.
#ifndef STENCIL_LOWERING_MODEL_ESTIMATE_H
#define STENCIL_LOWERING_MODEL_ESTIMATE_H

#include "lowering/analysis/ArrayGroups.h"
#include "lowering/model/PipelineCost.h"

#include <string>

namespace stencil {
/// The most PEs that `options` allow.
Extents fabricOf(const Options &options);
} // namespace stencil

namespace stencil::model {

/// Summarises a kernel once, so that each tile is quick to judge. Where only
/// lowering can tell, the estimate is optimistic, so that it rules out no
/// mapping that might win or fit.
class Estimate {
public:
  Estimate(mlir::func::FuncOp kernel, const Options &options);
  /// The plans point into `footprints`.
  Estimate(const Estimate &) = delete;
  Estimate &operator=(const Estimate &) = delete;

  const GridShape &shape() const { return gridShape; }
  Extents grid() const { return gridShape.extents(); }
  /// A line that is too long for one row of PEs is folded.
  Tiling tilingOf(Extents tile) const;

  /// A launch, with sums over neighbours formed as `exchange` says. Loops with
  /// run-time bounds count for a nominal number of trips.
  double cycles(Extents tile, Exchange exchange = Exchange::Auto) const;
  /// The part of that which grows with the tile.
  double arithmeticCycles(Extents tile) const;

  struct Item {
    std::string name;
    int64_t bytes;
  };
  /// The bytes on a PE, by array, with local axes shrunk by `columnScale`.
  std::vector<Item> dataItems(Extents tile, double columnScale = 1) const;
  int64_t dataBytes(Extents tile, double columnScale = 1) const;
  int64_t codeBytes() const;

private:
  struct PricedFetch {
    ReadPlan plan;
    /// The position of its array in `arrays`.
    size_t array;
    double runs, window;
    /// For columns: the cycles as each exchange has it, and how many of them
    /// are kept.
    double autoCycles = 0, bufferedCycles = 0;
    int64_t keptColumns = 0;
    bool isStreamed = false;
    /// Whether it can be made for a strip of the column at a time.
    bool hasStrips = false;
  };
  struct PricedSweep {
    SweepOp sweep;
    SweepCost cost;
    double runs;
    /// How many of them share an all-reduce.
    int64_t batch = 1;
  };

  void addFetch(const ReadPlan &plan, std::vector<PricedFetch> &fetches);
  void priceColumns(PricedFetch &fetch) const;
  double cyclesOf(const PricedFetch &fetch, const Tiling &tiling) const;
  double cyclesToBring(const PricedFetch &fetch, const Tiling &tiling) const;
  std::vector<Item> itemsOf(Extents tile, double columnScale,
                            bool inStrips) const;
  double bufferedElementsOf(const PricedFetch &fetch,
                            const Tiling &tiling) const;
  const std::vector<PricedFetch> &fetchesFor(const Tiling &tiling) const {
    return tiling.columns ? columnFetches : haloFetches;
  }

  Chip chip;
  bool hasColumns, hasSums;
  GridShape gridShape;
  Extents mostPes;
  std::vector<ArrayGroup> arrays;
  llvm::SmallVector<Footprint, 0> footprints;
  std::vector<PricedFetch> columnFetches, haloFetches;
  std::vector<PricedSweep> sweeps;
  std::vector<PipelineCost> pipelines;
  double controlCycles = 0;
  int64_t instructions = 0, privateBytes = 0;
};

} // namespace stencil::model

#endif // STENCIL_LOWERING_MODEL_ESTIMATE_H
