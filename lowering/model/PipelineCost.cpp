#include "lowering/model/PipelineCost.h"

#include "lowering/analysis/BufferUses.h"
#include "lowering/analysis/Trips.h"
#include "lowering/model/Costs.h"

using namespace mlir;
using namespace stencil;
using namespace stencil::model;

/// What one PE does in one run, along the outer and the inner dimension.
struct PipelineCost::Traffic {
  double arithmetic, rows = 1;
  std::array<double, 2> messages{}, elements{};
  /// The elements that each chunk sends beyond its share of those.
  std::array<double, 2> margins{};
  /// The PEs that wait for another.
  std::array<double, 2> followers{};
  /// Whether two PEs of a row can only take turns.
  bool alternates = false;
  bool loopsOverRows = false;
};

/// Whether, in each turn of `loop`, the first PEs of `order` wait for the last.
static bool drains(Operation *loop, const SweepOrder &order,
                   ArrayRef<Footprint> accesses) {
  WalkResult walk = loop->walk([&](SweepOp sweep) {
    std::optional<SweepOrder> other = SweepOrder::of(sweep);
    bool opposes = other && (other->steps[0] * order.steps[0] < 0 ||
                             other->steps[1] * order.steps[1] < 0);
    return opposes || !sweep->use_empty() ? WalkResult::interrupt()
                                          : WalkResult::advance();
  });
  return walk.wasInterrupted() ||
         llvm::any_of(accesses, [&](const Footprint &read) {
           return loop->isAncestor(read.anchor) &&
                  llvm::any_of(llvm::seq(kGridRank),
                               [&](unsigned dim) {
                                 return order.steps[dim] && read.along(dim) &&
                                        read.along(dim)->uniform;
                               }) &&
                  mayWrite(loop, read.access.buffer());
         });
}

Operation *model::overlappedRunsOf(SweepOp sweep,
                                   ArrayRef<Footprint> accesses) {
  Operation *overlapped = sweep;
  while (!isa<func::FuncOp>(overlapped->getParentOp()) &&
         !drains(overlapped->getParentOp(), *SweepOrder::of(sweep), accesses))
    overlapped = overlapped->getParentOp();
  return overlapped;
}

/// Sizes that fall by about a third each, moved to divisors where one is near.
static SmallVector<int64_t> chunkSizesFor(int64_t trips) {
  SmallVector<int64_t> sizes{trips};
  for (int64_t size = trips / 2; size >= 1; size = size * 2 / 3) {
    int64_t divisor = size;
    while (trips % divisor != 0 && 3 * divisor > 2 * size)
      --divisor;
    sizes.push_back(trips % divisor == 0 ? divisor : size);
  }
  return sizes;
}

PipelineCost::PipelineCost(SweepOp sweep, ArrayRef<Footprint> accesses,
                           const Options &options)
    : plans{PipelinePlan(sweep, accesses, options.optimise)},
      arithmetic(sweep, options), runs(runsOf(sweep)),
      startCycles(cyclesToShift(0, options.chip)),
      chunks(chunkSizesFor(plans.front().columnRange().size())) {
  if (options.optimise)
    if (std::optional<PipelinePlan> lines = plans.front().lineByLine(accesses))
      plans.push_back(std::move(*lines));
  constexpr double kLong = 1024;
  elementCycles = (cyclesToShift(kLong, options.chip) - startCycles) / kLong;

  Operation *overlapped = overlappedRunsOf(sweep, accesses);
  fills = runsOf(overlapped);
  for (unsigned dim = 0; dim < kGridRank && fills < runs; ++dim) {
    Interval reach{0, 0};
    for (const Footprint &read : accesses)
      if (overlapped->isAncestor(read.anchor) && read.along(dim) &&
          !reach.contains(read.along(dim)->range) && !arrivesByPipeline(read) &&
          mayWrite(overlapped, read.access.buffer()))
        reach = reach.hull(read.along(dim)->range);
    couplings[dim] = (reach.min < 0) + (reach.max > 0);
  }
}

PipelineCost::Traffic PipelineCost::trafficOf(const PipelinePlan &pipeline,
                                              const Tiling &level) const {
  SweepOp sweep = pipeline.sweep();
  unsigned outer = pipeline.order().outer, inner = pipeline.order().inner();
  Traffic traffic{arithmetic.cycles(level.tile)};
  if (pipeline.goesByRows(level))
    traffic.rows = double(level.tile[outer]);
  // No vector spans lines that are run one by one.
  if (pipeline.isLineByLine()) {
    Extents line = level.tile;
    line[outer] = 1;
    traffic.arithmetic = arithmetic.cycles(line) * traffic.rows;
  }
  if (pipeline.isUnrolled(level))
    traffic.arithmetic =
        arithmetic.cycles({1, 1}) * double(level.tile[0] * level.tile[1]);
  else
    traffic.loopsOverRows = traffic.rows > 1;
  for (auto [side, dim] : llvm::enumerate(std::array{outer, inner})) {
    int64_t tile = level.tile[dim];
    if (pipeline.flowsAlong(dim, level)) {
      int64_t followers =
          (sweep.getUpper()[dim] - 1) / tile - sweep.getLower()[dim] / tile;
      traffic.followers[side] = double(followers);
    }
    if (level.stations(dim) == 1)
      continue;
    for (const PipelinePlan::Cargo &cargo : pipeline.cargoes())
      for (bool isLater : {false, true}) {
        int64_t depth = pipeline.depthOf(cargo, dim, isLater, level);
        if (depth == 0 || (isLater && dim == outer))
          continue;
        traffic.messages[side] += dim == inner ? traffic.rows : 1;
        traffic.elements[side] +=
            double(depth * level.tile[1 - dim] * cargo.reads.windowSize());
        traffic.margins[side] +=
            double(depth * level.tile[1 - dim] *
                   (pipeline.skewOver(cargo, level).size() - 1));
      }
  }
  traffic.alternates = traffic.followers[1] > 0 && pipeline.returnsRows(level);
  return traffic;
}

double PipelineCost::cyclesOf(const PipelinePlan &pipeline,
                              const Traffic &traffic, int64_t chunk) const {
  int64_t trips = pipeline.columnRange().size();
  auto count = double(llvm::divideCeilSigned(trips, chunk));
  // Under a skew, a PE has nothing to compute in the first and last chunks.
  double idle =
      count > 1 ? double(pipeline.skewedRange().size() - trips) / double(chunk)
                : 0;
  double share = double(chunk) / double(trips);
  std::array<double, 2> transfers;
  for (unsigned side : {0, 1}) {
    // In a loop, descriptors are made as it runs.
    bool loops = count > 1 || (side == 1 && traffic.loopsOverRows);
    transfers[side] =
        traffic.messages[side] * (startCycles + loops * 2 * kDescriptorCycles) +
        (traffic.elements[side] * share + (count > 1) * traffic.margins[side]) *
            elementCycles;
  }
  double work = traffic.arithmetic * share;
  if (count > 1)
    work += kBackEdgeCycles + double(arithmetic.instructions()) *
                                  kDescriptorCycles *
                                  (trips % chunk || idle > 0 ? 3 : 2);
  if (traffic.loopsOverRows)
    work += traffic.rows * kBackEdgeCycles;

  double rowsTime = (work + transfers[1]) * (traffic.alternates ? 2 : 1);
  double stage = rowsTime + transfers[0];
  std::array<double, 2> lags{stage, (work + transfers[1]) / traffic.rows};
  double period = count * stage + idle * (transfers[0] + transfers[1]);
  double fill = idle * work;
  unsigned outer = pipeline.order().outer;
  for (unsigned side : {0, 1}) {
    fill += lags[side] * traffic.followers[side];
    // A fetch waits for the next PE, and a streamed sum for the one after too.
    period +=
        lags[side] * std::min(traffic.followers[side],
                              couplings[side ^ outer] * (1 + (count > 1)));
  }
  return runs * period + fills * fill;
}

PipelineCost::Timing PipelineCost::best(const Tiling &level) const {
  Timing quickest{&plans.front(), 0, HUGE_VAL};
  for (const PipelinePlan &plan : plans) {
    Traffic traffic = trafficOf(plan, level);
    if (plan.isLineByLine() && traffic.rows == 1)
      continue;
    for (int64_t chunk : chunks)
      if (double cycles = cyclesOf(plan, traffic, chunk);
          cycles < quickest.cycles)
        quickest = {&plan, chunk, cycles};
  }
  quickest.cycles -= runs * arithmetic.cycles(level.tile);
  return quickest;
}
