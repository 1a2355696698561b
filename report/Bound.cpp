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
  DemandWalker(const TargetFacts &facts, const Portion &step, Pair lower,
               Pair upper)
      : facts(facts), step(step), lower(lower), upper(upper) {}

  double points();
  Bound bound();
  double startUpCycles = 0;

private:
  void visit(Operation *op, double times) override;
  double shareOf(Region &arm) override;
  bool isSecondArm(Operation *op) const;
  void runSweep(SweepOp sweep, unsigned dim, double times);
  /// The points of the level of `sweep` that lie in this part of the grid.
  Interval partOf(SweepOp sweep, unsigned dim) const;
  Interval rangeOf(SweepOp sweep, unsigned dim) const;
  unsigned fieldOf(Access access);
  void addInflow(Access load, double runs);

  const TargetFacts &facts;
  Portion step;
  Pair lower, upper;
  DenseSet<Operation *> analysed;
  DenseMap<Operation *, double> leastCycles, cyclesAsWritten;
  double cycles = 0, repeatedCycles = 0;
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

/// How often `op` must be started. A recurrence restarts its operations in each
/// iteration, but a sum does not count as a recurrence.
static double startsOf(Operation *op, SweepOp sweep) {
  double starts = 1;
  for (auto loop = op->getParentOfType<scf::ForOp>();
       loop && sweep->isAncestor(loop);
       loop = loop->getParentOfType<scf::ForOp>()) {
    bool stores = llvm::any_of(accessesIn(loop), [&](Access access) {
      return access.isStore() && llvm::any_of(access.indices(), [&](Value i) {
               return isDefinedIn(i, loop);
             });
    });
    if (std::optional<APInt> trips = loop.getStaticTripCount();
        trips && stores && !loop->hasAttr(attr::kParallel))
      starts *= double(trips->getZExtValue());
  }
  return starts;
}

/// The cycles that any code needs to start `sweep`. A sweep over a line or a
/// point counts once however often it runs, since better code would not loop
/// over it.
static double startUpOf(SweepOp sweep, double times) {
  constexpr double kExchangeCycles = 200, kOperationCycles = 10;
  double cycles = kExchangeCycles;
  sweep.walk([&](Operation *op) {
    if (llvm::any_of(op->getResultTypes(), llvm::IsaPred<FloatType>))
      cycles += kOperationCycles * startsOf(op, sweep);
  });
  bool isWide = llvm::all_of(llvm::seq<unsigned>(kGridRank), [&](unsigned dim) {
    return sweep.isEverywhere(dim) ||
           sweep.getUpper()[dim] - sweep.getLower()[dim] > 1;
  });
  bool isGuarded = llvm::any_of(sweep.getOps<scf::IfOp>(), [](scf::IfOp guard) {
    auto test = guard.getCondition().getDefiningOp<arith::CmpIOp>();
    return test && test.getPredicate() == arith::CmpIPredicate::eq;
  });
  return cycles * (isWide && !isGuarded ? times : std::min(times, 1.0));
}

static bool differsByPoint(scf::IfOp branch) {
  auto sweep = branch->getParentOfType<SweepOp>();
  return sweep && isDefinedIn(branch.getCondition(), sweep);
}

/// Both arms are followed if the points may go either way. If all go one way,
/// that is taken to be the longer.
double DemandWalker::shareOf(Region &arm) {
  auto branch = cast<scf::IfOp>(arm.getParentOp());
  if (differsByPoint(branch))
    return 1;
  std::array<int64_t, 2> sizes{};
  for (Region &each : branch->getRegions())
    each.walk([&](Operation *) { ++sizes[each.getRegionNumber()]; });
  return arm.getRegionNumber() == (sizes[1] > sizes[0]);
}

/// Whether `op` is in the `else` of a branch whose arms are both counted.
bool DemandWalker::isSecondArm(Operation *op) const {
  for (Region *arm = op->getParentRegion(); arm; arm = arm->getParentRegion())
    if (auto branch = dyn_cast<scf::IfOp>(arm->getParentOp());
        branch && arm->getRegionNumber() == 1 &&
        !valueOf(branch.getCondition()) && differsByPoint(branch) &&
        !llvm::hasSingleElement(*branch.thenBlock()))
      return true;
  return false;
}

void DemandWalker::visit(Operation *op, double times) {
  if (times == 0)
    return;
  if (auto sweep = dyn_cast<SweepOp>(op)) {
    if (analysed.insert(op).second) {
      RepeatedWork repeats(sweep, step.loop);
      leastCycles.insert_range(leastCyclesIn(sweep, facts, &repeats));
      cyclesAsWritten.insert_range(leastCyclesIn(sweep, facts));
    }
    startUpCycles += startUpOf(sweep, times);
    return runSweep(sweep, 0, times);
  }
  cycles += times * leastCycles.lookup(op);
  repeatedCycles +=
      times * (cyclesAsWritten.lookup(op) - leastCycles.lookup(op));
  if (Access access{op}; access && access.type().getMemorySpace() &&
                         op->getParentOfType<SweepOp>())
    accesses[op] += access.isStore() && isSecondArm(op) ? 0 : times;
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

Bound DemandWalker::bound() {
  SetVector<Value> written;
  for (Operation *op : llvm::make_first_range(accesses))
    if (Access(op).isStore())
      written.insert(Access(op).buffer());
  auto changes = [&](Access access) {
    return !step.loop || llvm::any_of(written, [&](Value buffer) {
      return shareRoot(buffer, access.buffer());
    });
  };
  Bound bound{.arithmeticCycles = cycles, .repeatedCycles = repeatedCycles};
  // What no step changes need travel only once in a launch.
  for (auto [op, runs] : accesses)
    if (!changes(Access(op)))
      addInflow(Access(op), runs);
  for (const auto &[key, inflow] : std::exchange(inflows, {}))
    bound.repeatedCycles +=
        2 * double(inflow.lines.size()) * inflow.waveletsPerLine;
  for (auto [op, runs] : accesses)
    if (changes(Access(op)))
      addInflow(Access(op), runs);
  // A PE sends as much as its neighbours do. One send of a column serves all
  // the adjacent PEs.
  std::map<unsigned, double> multicasts;
  bool isColumn = upper[0] - lower[0] == 1 && upper[1] - lower[1] == 1;
  for (const auto &[key, inflow] : inflows) {
    auto [field, dim, side] = key;
    auto lines = int64_t(inflow.lines.size());
    bound.wavelets += double(lines) * inflow.waveletsPerLine;
    if (isColumn && lines == 1)
      multicasts[field] = std::max(multicasts[field], inflow.waveletsPerLine);
    else
      bound.sends += double(std::min(lines, upper[dim] - lower[dim])) *
                     inflow.waveletsPerLine;
  }
  for (double sends : llvm::make_second_range(multicasts))
    bound.sends += sends;
  return bound;
}

Demand report::demandOf(func::FuncOp kernel, const Portion &step,
                        const TargetFacts &facts, Pair lower, Pair upper) {
  DemandWalker walker(facts, step, lower, upper);
  walker.walk(kernel, step);
  return {walker.points(), walker.startUpCycles, walker.bound()};
}
