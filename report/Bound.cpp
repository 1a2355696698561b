// What a step needs on one part of the grid, whatever code is printed for it.
#include "dialects/stencil/Levels.h"
#include "lowering/analysis/Aliases.h"
#include "lowering/analysis/Interval.h"
#include "report/Analyses.h"

#include "mlir/IR/Matchers.h"
#include "llvm/ADT/MapVector.h"

#include <map>
#include <set>

using namespace mlir;
using namespace stencil;
using namespace stencil::report;

namespace {
/// The lines of one field that must come in from one side.
struct Inflow {
  std::set<int64_t> lines;
  double waveletsPerLine = 0;
};

class DemandWalker : public model::Walker {
public:
  DemandWalker(const TargetFacts &facts, Pair lower, Pair upper)
      : facts(facts), lower(lower), upper(upper) {}

  double points();
  double arithmeticCycles() const { return cycles; }
  double wavelets(Portion step);

private:
  void visit(Operation *op, double times) override;
  /// The data may steer every point past either arm.
  double shareOf(Region &) override { return 0; }
  void runSweep(SweepOp sweep, unsigned dim, double times);
  /// The points of the level of `sweep` that lie in this part of the grid.
  Interval partOf(SweepOp sweep, unsigned dim) const;
  Interval rangeOf(SweepOp sweep, unsigned dim) const;
  unsigned fieldOf(Access access);
  void addInflow(Access load, double runs);

  const TargetFacts &facts;
  Pair lower, upper;
  DenseSet<Operation *> analysed;
  DenseMap<Operation *, double> leastCycles;
  double cycles = 0;
  /// How often each access to a distributed array runs.
  llvm::MapVector<Operation *, double> accesses;
  SmallVector<std::pair<Value, SmallVector<Attribute>>> fields;
  /// By field, dimension and side.
  std::map<std::tuple<unsigned, unsigned, bool>, Inflow> inflows;
};
} // namespace

Interval DemandWalker::partOf(SweepOp sweep, unsigned dim) const {
  int64_t scale = scaleOf(sweep)[dim];
  return {llvm::divideCeilSigned(lower[dim], scale),
          llvm::divideCeilSigned(upper[dim], scale) - 1};
}

Interval DemandWalker::rangeOf(SweepOp sweep, unsigned dim) const {
  if (sweep.isEverywhere(dim))
    return {lower[dim], lower[dim]};
  return partOf(sweep, dim)
      .intersect({sweep.getLower()[dim], sweep.getUpper()[dim] - 1});
}

void DemandWalker::runSweep(SweepOp sweep, unsigned dim, double times) {
  if (dim == kGridRank)
    return run(*sweep.getBody(), times);
  Interval range = rangeOf(sweep, dim);
  sample(range.size(), [&](int64_t number, double share) {
    bind(sweep.getCoordinate(dim), range.min + number);
    runSweep(sweep, dim + 1, times * share);
  });
}

void DemandWalker::visit(Operation *op, double times) {
  if (times == 0)
    return;
  if (auto sweep = dyn_cast<SweepOp>(op)) {
    if (analysed.insert(op).second)
      leastCycles.insert_range(leastCyclesIn(sweep, facts));
    return runSweep(sweep, 0, times);
  }
  cycles += times * leastCycles.lookup(op);
  if (Access access{op}; access && access.type().getMemorySpace() &&
                         op->getParentOfType<SweepOp>())
    accesses[op] += times;
}

/// A field is an array, or the component of one that constant indices pick.
unsigned DemandWalker::fieldOf(Access access) {
  std::pair<Value, SmallVector<Attribute>> field{access.buffer(), {}};
  for (Value index : access.indices())
    matchPattern(index, m_Constant(&field.second.emplace_back()));
  if (!llvm::is_contained(fields, field))
    fields.push_back(field);
  return llvm::find(fields, field) - fields.begin();
}

/// The stores to the field that gets most, or failing any, the most loads that
/// one statement makes.
double DemandWalker::points() {
  std::map<unsigned, double> stores;
  double mostStores = 0, mostLoads = 0;
  for (auto [op, runs] : accesses)
    if (Access(op).isStore())
      mostStores = std::max(mostStores, stores[fieldOf(Access(op))] += runs);
    else
      mostLoads = std::max(mostLoads, runs);
  return mostStores > 0 ? mostStores : mostLoads;
}

void DemandWalker::addInflow(Access load, double runs) {
  // A diagonal counts along x alone, since it can travel inside a partial sum.
  unsigned dim = offsetOf(load, 0).value_or(0) ? 0 : 1;
  int64_t offset = offsetOf(load, dim).value_or(0);
  if (offset == 0)
    return;
  auto sweep = load->getParentOfType<SweepOp>();
  Interval along = rangeOf(sweep, dim);
  if (along.isEmpty())
    return;
  Inflow &inflow = inflows[{fieldOf(load), dim, offset > 0}];
  Interval read{along.min + offset, along.max + offset};
  Interval outside =
      read.intersect(offset > 0 ? Interval{.min = partOf(sweep, dim).max + 1}
                                : Interval{.max = partOf(sweep, dim).min - 1});
  for (int64_t line = outside.min; line <= outside.max; ++line)
    inflow.lines.insert(line);

  // A loop that does not move the load reads the same element again.
  double distinct = double(rangeOf(sweep, 1 - dim).size());
  for (auto [axis, index] : llvm::enumerate(load.indices()))
    if (!llvm::is_contained(gridOf(load.type()).getAxes(), axis) &&
        isDefinedIn(index, sweep))
      distinct *= double(intervalOf(linearFormOf(index))
                             .intersect({0, load.type().getDimSize(axis) - 1})
                             .size());
  double width = load.type().getElementTypeBitWidth() / 32.0;
  inflow.waveletsPerLine =
      std::max(inflow.waveletsPerLine,
               width * std::min(distinct, runs / double(along.size())));
}

double DemandWalker::wavelets(Portion step) {
  SetVector<Value> written;
  for (Operation *op : llvm::make_first_range(accesses))
    if (Access(op).isStore())
      written.insert(Access(op).buffer());
  for (auto [op, runs] : accesses) {
    Access access(op);
    // What no step changes need travel only once in a launch.
    if (!step.loop || llvm::any_of(written, [&](Value buffer) {
          return shareRoot(buffer, access.buffer());
        }))
      addInflow(access, runs);
  }
  double total = 0;
  for (const Inflow &inflow : llvm::make_second_range(inflows))
    total += double(inflow.lines.size()) * inflow.waveletsPerLine;
  return total;
}

Demand report::demandOf(func::FuncOp kernel, Portion step,
                        const TargetFacts &facts, Pair lower, Pair upper) {
  DemandWalker walker(facts, lower, upper);
  walker.walk(kernel, step);
  return {walker.points(), {walker.arithmeticCycles(), walker.wavelets(step)}};
}
