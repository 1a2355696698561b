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
    const PipelinePlan *plan;
    /// The trips of the column loop in each chunk.
    int64_t chunk;
    /// Of the transfers and the waits in a whole launch.
    double cycles;
  };
  /// With the quickest plan and size of chunk.
  Timing best(const Tiling &level) const;

  SweepOp sweep() const { return plans.front().sweep(); }

private:
  struct Traffic;
  Traffic trafficOf(const PipelinePlan &pipeline, const Tiling &level) const;
  double cyclesOf(const PipelinePlan &pipeline, const Traffic &traffic,
                  int64_t chunk) const;

  /// In the source's order, and then line by line if that is allowed.
  llvm::SmallVector<PipelinePlan, 0> plans;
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
