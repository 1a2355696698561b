// The least time that a step's longest chains of dependent points take.
#include "lowering/model/CodeCost.h"
#include "lowering/model/Costs.h"
#include "lowering/model/PipelineCost.h"
#include "lowering/model/TransferCosts.h"
#include "report/Analyses.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Math/IR/Math.h"

#include <map>

using namespace mlir;
using namespace stencil;
using namespace stencil::report;

/// The cycles from the value of `load` to the last store that needs it. All
/// sums and products on the way might be folded into one multiply-add.
static double latencyFrom(Operation *load, SweepOp sweep) {
  constexpr double kMultiplyAddCycles = 3;
  DenseMap<Value, double> ready{{load->getResult(0), kMultiplyAddCycles}};
  double last = 0;
  sweep.walk([&](Operation *op) {
    for (OpOperand &operand : op->getOpOperands()) {
      if (!ready.contains(operand.get()))
        continue;
      double time = ready.lookup(operand.get());
      if ((isa<arith::DivFOp>(op) && operand.getOperandNumber() == 1) ||
          isa<math::MathDialect>(op->getDialect()))
        time += model::cyclesOfScalar(op);
      if (Access(op) && Access(op).isStore())
        last = std::max(last, time);
      ValueRange results = op->getResults();
      if (isa<scf::YieldOp>(op) && isa<scf::IfOp>(op->getParentOp()))
        results = op->getParentOp()->getResults().slice(
            operand.getOperandNumber(), 1);
      for (Value result : results)
        ready[result] = std::max(ready.lookup(result), time);
    }
  });
  return last;
}

/// From the first line of `sweep` along `dim` to the last; 0 if no value flows
/// straight along it.
static double chainAlong(SweepOp sweep, unsigned dim, const Tiling &level,
                         ArrayRef<Footprint> accesses, Chip chip) {
  double perPoint = 0;
  for (const Footprint &read : accesses) {
    std::optional<csl_stencil::Neighbour> offset = read.offset();
    if (read.anchor == sweep && arrivesByPipeline(read) && offset &&
        (*offset)[dim] != 0 && (*offset)[1 - dim] == 0)
      perPoint =
          std::max(perPoint, latencyFrom(read.access.operation(), sweep) /
                                 double(std::abs((*offset)[dim])));
  }
  if (perPoint == 0)
    return 0;
  int64_t first = sweep.getLower()[dim], last = sweep.getUpper()[dim] - 1;
  // A PE must start a receive and a send, and the value must reach the next.
  model::DsdOperand none{.kind = model::DsdOperand::Memory, .elements = 0};
  double perPe =
      2 * model::cyclesOfVector(VectorKind::Move, {none, none}, chip) +
      model::cyclesToCross(1, chip);
  int64_t pes = last / level.tile[dim] - first / level.tile[dim];
  return double(last - first) * perPoint + double(pes) * perPe;
}

/// How often a step is sure to run `op`.
static double sureRunsOf(Operation *op, const Portion &step) {
  double runs = 1;
  while ((op = op->getParentOp()) != step.loop && !isa<func::FuncOp>(op)) {
    auto loop = dyn_cast<LoopLikeOpInterface>(op);
    if (!loop)
      return 0;
    if (std::optional<APInt> trips = loop.getStaticTripCount())
      runs *= double(trips->getZExtValue());
  }
  return step.loop && op != step.loop ? 0 : runs;
}

double report::chainCyclesOf(func::FuncOp raised, const Portion &step,
                             Chip chip) {
  SmallVector<SweepOp> sweeps;
  raised.walk([&](SweepOp sweep) {
    if (SweepOrder::of(sweep))
      sweeps.push_back(sweep);
  });
  if (sweeps.empty())
    return 0;
  SmallVector<Footprint, 0> reads;
  for (Access access : accessesIn(raised))
    if (!access.isStore() && access.type().getMemorySpace())
      if (FailureOr<Footprint> read = Footprint::of(access); succeeded(read))
        reads.push_back(std::move(*read));

  auto tile = raised->getAttrOfType<DenseI64ArrayAttr>(attr::kTile);
  Tiling tiling = Tiling::of(GridShape::of(raised), {tile[0], tile[1]}, false);
  // Sweeps that go the same way on one level may follow close behind each
  // other.
  std::map<std::tuple<Extents, unsigned, int64_t>, double> longest;
  for (SweepOp sweep : sweeps) {
    double fills = sureRunsOf(model::overlappedRunsOf(sweep, reads), step);
    Extents scale = scaleOf(sweep);
    for (unsigned dim = 0; dim < kGridRank; ++dim) {
      double &cycles = longest[{scale, dim, SweepOrder::of(sweep)->steps[dim]}];
      cycles = std::max(cycles, fills * chainAlong(sweep, dim, tiling.at(scale),
                                                   reads, chip));
    }
  }
  double total = 0;
  for (double cycles : llvm::make_second_range(longest))
    total += cycles;
  return total;
}
