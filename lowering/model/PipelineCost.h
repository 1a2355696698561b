// What an ordered sweep takes beyond its arithmetic, as a function of the tile.
#ifndef STENCIL_LOWERING_MODEL_PIPELINECOST_H
#define STENCIL_LOWERING_MODEL_PIPELINECOST_H

#include "lowering/analysis/PipelinePlan.h"
#include "lowering/model/SweepCost.h"

namespace stencil::model {

/// The ordered `sweep`, or the outermost op around it in which its runs follow
/// each other through one pipeline. `accesses` are those of the whole kernel.
mlir::Operation *overlappedRunsOf(SweepOp sweep,
                                  llvm::ArrayRef<Footprint> accesses);

/// Each PE lags behind the one before it, so the last starts late: the pipeline
/// must *fill*. Successive runs follow each other through it, unless something
/// between them makes the PEs meet.
class PipelineCost {
public:
  /// `accesses` are those of the whole kernel.
  PipelineCost(SweepOp sweep, llvm::ArrayRef<Footprint> accesses,
               const Options &options);

  struct Timing {
    /// The trips of the column loop in each chunk.
    int64_t chunk;
    /// Of the transfers and the waits in a whole launch.
    double cycles;
  };
  /// With the quickest size of chunk.
  Timing best(const Tiling &level) const;

  const PipelinePlan &plan() const { return pipeline; }

private:
  struct Traffic;
  Traffic trafficOf(const Tiling &level) const;
  double cyclesOf(const Traffic &traffic, int64_t chunk) const;

  PipelinePlan pipeline;
  SweepCost arithmetic;
  double runs, fills;
  /// Along each dimension, from how many sides PEs fetch between two runs.
  std::array<double, kGridRank> couplings{};
  /// Of a send and a receive.
  double startCycles, elementCycles;
  llvm::SmallVector<int64_t> chunks;
};

} // namespace stencil::model

#endif // STENCIL_LOWERING_MODEL_PIPELINECOST_H
