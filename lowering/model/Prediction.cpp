#include "lowering/model/Prediction.h"

#include "dialects/csl/Halves.h"
#include "dialects/csl/Routine.h"
#include "dialects/csl/library/Exchanges.h"
#include "dialects/csl/library/Rounds.h"
#include "dialects/csl/library/Transfers.h"
#include "dialects/stencil/Stencil.h"
#include "lowering/analysis/PointLists.h"
#include "lowering/model/Costs.h"
#include "lowering/model/RoundCosts.h"
#include "lowering/model/TransferCosts.h"
#include "lowering/model/Unrolling.h"
#include "lowering/model/VectorForms.h"
#include "lowering/model/Wavefronts.h"

#include "mlir/Dialect/MemRef/IR/MemRef.h"

#include <map>
#include <set>

using namespace mlir;
using namespace stencil;
using namespace stencil::model;

SmallVector<Pair> model::representativesOf(csl::LayoutOp layout) {
  auto along = [](ArrayRef<int64_t> starts, int64_t length) {
    std::set<int64_t> positions;
    for (int64_t start : starts)
      positions.insert({start, std::min(start + 1, length - 1)});
    return positions;
  };
  SmallVector<Pair> pes;
  for (int64_t x : along(layout.getXClasses(), layout.getWidth()))
    for (int64_t y : along(layout.getYClasses(), layout.getHeight()))
      pes.push_back({x, y});
  return pes;
}

SmallVector<Pair> model::middlePesOf(csl::LayoutOp layout) {
  Pair middle{int64_t(layout.getWidth() / 2), int64_t(layout.getHeight() / 2)};
  std::set<Pair> pes{middle};
  for (int64_t x : layout.getXClasses())
    pes.insert({x, middle[1]});
  for (int64_t y : layout.getYClasses())
    pes.insert({middle[0], y});
  return llvm::to_vector(pes);
}

bool model::isNear(csl::CallOp call) {
  using namespace csl::library;
  return isPost(call) || isTake(call) ||
         llvm::is_contained({&kShift, &kStreamArm, &kStreamCross, &kGatherCross,
                             &kCommunicate},
                            &call.getRoutine());
}

/// Whether all PEs must reach `op` before any goes on.
static bool isMeeting(Operation *op) {
  auto call = dyn_cast<csl::CallOp>(op);
  return call && call.getRoutine().isCollective();
}

namespace {
/// Counts one PE's work, in phases that each end with a call of the library.
class PeWalker : public Walker {
public:
  PeWalker(Chip chip, Pair pe, Pair fabric, const Portion &step)
      : chip(chip), pe(pe), fabric(fabric), timeLoop(step.loop),
        itemises(!step.isRough), rounds(chip) {}

  SmallVector<Prediction> phases{Prediction()};
  /// The call that ends each phase but the last.
  SmallVector<Meeting> meetings;
  /// Along x and y, the wait for broadcasts that only the first step has.
  std::array<double, 2> fills{};

private:
  void visit(Operation *op, double times) override;
  double shareOf(Region &arm) override;
  bool isComptime(Value value);
  DsdOperand operandOf(Value value) const;
  Work workOf(Operation *op);
  Work workOfCallback(Block &body);
  Work workOfCall(csl::CallOp call);
  Work workOfBroadcast(csl::CallOp call, RoutineCall &routine);
  Work workOfHop(csl::CallOp call, const RoutineCall &routine);
  Work workOfMap(csl::MapOp map);

  /// The last broadcast along x and along y, if only shifts have followed.
  struct Wave {
    csl::CallOp call;
    Known owner;
    /// Its receiver, if it has only one.
    Known target;
    /// Whether any has.
    bool isFollowed = false;
  };
  std::array<Wave, 2> waves;
  Known lastTurn;
  csl::CallOp lastRole;
  Chip chip;
  Pair pe, fabric;
  Operation *timeLoop;
  bool itemises;
  RoundClock rounds;
  DenseMap<Value, bool> comptime;
  DenseMap<Region *, double> shares;
  /// The runs that the present run of each op with regions stands for.
  DenseMap<Operation *, double> entries;
};
} // namespace

/// Whether `arm` stops, and does no work on the grid, as a check for an error.
static bool onlyStops(Region &arm) {
  bool stops = false, works = false;
  arm.walk([&](Operation *op) {
    auto statement = dyn_cast<HostOp>(op);
    stops |= statement && !statement.getLogged();
    works |= isa<csl::BuiltinOp, csl::MapOp, LoopLikeOpInterface>(op);
  });
  return stops && !works;
}

/// A branch on data goes each way for half of a loop's points. Outside such a
/// loop some PE takes the longer arm, and the others wait for it.
double PeWalker::shareOf(Region &arm) {
  auto sizeOf = [](Region &region) {
    std::pair<int64_t, int64_t> callsAndOps;
    region.walk([&](Operation *op) {
      callsAndOps.first += isMeeting(op);
      ++callsAndOps.second;
    });
    return callsAndOps;
  };
  Operation *branch = arm.getParentOp();
  if (isRare(branch->getOperand(0)))
    return arm.getRegionNumber();
  auto [share, isNew] = shares.try_emplace(&arm, 0.5);
  auto loop = arm.getParentOfType<scf::ForOp>();
  if (isNew &&
      (!loop || listAround(loop) || sizeOf(loop.getRegion()).first > 0)) {
    double taken = likelihoodOf(branch->getOperand(0));
    if (onlyStops(branch->getRegion(0)))
      taken = 0;
    else if (taken == 1)
      taken = onlyStops(branch->getRegion(1)) ||
              sizeOf(branch->getRegion(0)) >= sizeOf(branch->getRegion(1));
    share->second = arm.getRegionNumber() ? 1 - taken : taken;
  }
  return share->second;
}

bool PeWalker::isComptime(Value value) {
  auto [known, isNew] = comptime.try_emplace(value);
  return isNew ? known->second = willBeComptime(value) : known->second;
}

DsdOperand PeWalker::operandOf(Value value) const {
  if (auto dsr = value.getDefiningOp<csl::DsrOp>(); dsr && dsr.getContents())
    value = dsr.getContents();
  auto dsd = value.getDefiningOp<csl::DsdOp>();
  if (!dsd)
    return {};
  int64_t bytes =
      cast<MemRefType>(dsd.getBase().getType()).getElementTypeBitWidth() / 8;
  std::optional<int64_t> half = csl::firstHalfOf(dsd);
  DsdOperand operand{.kind = DsdOperand::Memory,
                     .elementBytes = half ? 2 : bytes,
                     .stride = dsd.getStrides().back(),
                     .isMem4d = !dsd.isMem1d()};
  for (Value extent : dsd.getExtents())
    operand.elements *= valueOf(extent) ? double(*valueOf(extent))
                                        : lengthOf(linearFormOf(extent));
  if (Known offset = valueOf(dsd.getOffset()))
    operand.address = *offset * bytes + 2 * half.value_or(0);
  return operand;
}

Work PeWalker::workOfCallback(Block &body) {
  phases.emplace_back();
  run(body, 1);
  return phases.pop_back_val().work;
}

Work PeWalker::workOfMap(csl::MapOp map) {
  double elements = operandOf(map.getArguments().front()).elements;
  Work work = workOfMapping(map.getArguments().size(), elements, chip);
  work.add(workOfCallback(map.getCallback().front()), elements);
  return work;
}

Work PeWalker::workOfCall(csl::CallOp call) {
  RoutineCall routine{call.getRoutine()};
  for (auto [parameter, argument] :
       llvm::zip(routine.routine.parameters, call.getArguments())) {
    routine.numbers[parameter.name] = valueOf(argument).value_or(0);
    routine.vectors[parameter.name] = operandOf(argument);
  }
  if (!call.getCallback().empty()) {
    Block &body = call.getCallback().front();
    for (Value argument : body.getArguments())
      bind(argument, 0);
    routine.callback = workOfCallback(body);
  }
  if (&routine.routine == &csl::library::kBroadcast)
    return workOfBroadcast(call, routine);
  if (&routine.routine == &csl::library::kHop)
    return workOfHop(call, routine);
  if (routine.routine.isCollective() &&
      &routine.routine != &csl::library::kShift &&
      !csl::library::isPost(call) && !csl::library::isTake(call))
    waves = {};
  for (Wave &wave : waves)
    wave.isFollowed |= routine.routine.isCollective();
  return workOfRoutine(routine, chip, fabric);
}

/// The hops of one turn overlap, so only the first is waited for.
Work PeWalker::workOfHop(csl::CallOp call, const RoutineCall &routine) {
  Work work = workOfRoutine(routine, chip, fabric);
  waves = {};
  int64_t turn = routine.numbers.lookup("turn");
  auto role = call.getArgument("own_role").getDefiningOp<csl::CallOp>();
  if (!role)
    return work;
  // A round in which only odd stations send has no first turn, and in one whose
  // messages leave at once, nobody waits in that.
  bool isNext = std::exchange(lastTurn, turn) != turn;
  if (valueOf(role.getArgument("across")) == 0)
    isNext = role != lastRole;
  lastRole = role;
  if (isNext && (turn == 1 || valueOf(role.getArgument("at_once")) == 0))
    work.cycles[Latency] +=
        cyclesToCross(valueOf(role.getArgument("pitch")).value_or(1), chip);
  return work;
}

/// If `loop` always broadcasts from one PE, that can run steps ahead of distant
/// ones. Gives the hops that each turn still waits for, since exchanges tie a
/// PE to its neighbours.
static std::optional<double> hopsWhenAhead(csl::CallOp broadcast,
                                           LoopLikeOpInterface loop) {
  constexpr double kTiedHops = 4.5;
  Value owner = broadcast.getArgument("owner");
  bool staysAhead = loop.isDefinedOutsideOfLoop(owner), isTied = false;
  loop->walk([&](csl::CallOp call) {
    isTied |= isNear(call);
    if (&call.getRoutine() != &csl::library::kBroadcast)
      staysAhead &= !isMeeting(call) || isNear(call);
    else if (call.getArgument("dim") == broadcast.getArgument("dim"))
      staysAhead &= call.getArgument("owner") == owner;
  });
  return staysAhead ? std::optional(isTied ? kTiedHops : 0) : std::nullopt;
}

/// A broadcast can start once the one before it has passed its owner, so in a
/// run of them only the first is waited for from end to end.
Work PeWalker::workOfBroadcast(csl::CallOp call, RoutineCall &routine) {
  int64_t dim = routine.numbers["dim"];
  Known owner =
      valueOf(call.getArguments()[routine.routine.positionOf("owner")]);
  int64_t from = routine.numbers["owner"] =
      owner.value_or(typicalDistance(fabric[dim]));
  Work work = workOfRoutine(routine, chip, fabric);
  int64_t first = routine.numbers["first"], last = routine.numbers["last"];
  Known target = first == last ? Known(first) : std::nullopt;
  Wave before = std::exchange(waves[dim], {call, owner, target});
  int64_t reach =
      std::max({std::abs(first - from), std::abs(last - from), int64_t(1)});
  auto loop = call->getParentOfType<LoopLikeOpInterface>();
  bool isStep =
      loop &&
      (timeLoop ? loop.getOperation() == timeLoop
                : !itemises && !loop->getParentOfType<LoopLikeOpInterface>());
  if (std::optional<double> hops =
          isStep ? hopsWhenAhead(call, loop) : std::nullopt) {
    double whole = work.cycles[Latency];
    bool isFirstOfRun = !before.call || before.isFollowed;
    // The last hop has no relay to wait for.
    work.cycles[Latency] *= std::min(
        1.0, isFirstOfRun * *hops / double(std::max<int64_t>(reach - 1, 1)));
    if (!before.call)
      fills[dim] = whole - work.cycles[Latency];
    return work;
  }
  // A shift holds back only a neighbour, so a lone owner keeps its lead.
  if (!before.call || (before.isFollowed && (!owner || owner != before.owner)))
    return work;
  int64_t apart = owner && before.owner ? std::abs(*owner - *before.owner)
                                        : typicalDistance(fabric[dim]);
  // Lines that meet at one PE from its two sides travel at one time.
  if (owner && before.owner && target && target == before.target &&
      (*owner - first) * (*before.owner - first) < 0)
    apart = 0;
  // The turns of a loop that were not sampled lie between these two.
  if (owner && before.call == call)
    apart = std::min<int64_t>(apart, 1);
  work.cycles[Latency] *= std::min(1.0, double(apart) / double(reach));
  return work;
}

/// To write its record in the log, and to keep the place if it stops.
static double cyclesOf(HostOp statement) {
  constexpr double kRecordCycles = 36, kStoppingCycles = 7;
  // A bare message behind a test is an alarm, which does not go off.
  if (statement.getLogged() && statement.getValues().empty() &&
      isa<scf::IfOp>(statement->getParentOp()))
    return 0;
  return kRecordCycles + double(statement.getValues().size()) +
         (statement.getLogged() ? 0 : kStoppingCycles);
}

Work PeWalker::workOf(Operation *op) {
  auto isKnown = [&](Value value) { return isComptime(value); };
  Work work;
  if (auto call = dyn_cast<csl::CallOp>(op))
    return workOfCall(call);
  if (auto map = dyn_cast<csl::MapOp>(op))
    return workOfMap(map);
  if (auto builtin = dyn_cast<csl::BuiltinOp>(op))
    return workOfBuiltin(
        builtin.getKind(),
        llvm::map_to_vector(builtin.getArguments(),
                            [&](Value value) { return operandOf(value); }),
        chip);
  if (auto dsd = dyn_cast<csl::DsdOp>(op)) {
    if (!llvm::all_of(op->getOperands().drop_front(), isKnown))
      work.cycles[SetUp] =
          kDescriptorCycles * double(1 + csl::firstHalfOf(dsd).value_or(0));
  } else if (auto branch = dyn_cast<scf::IfOp>(op)) {
    work.cycles[Scalar] = !isComptime(branch.getCondition());
  } else if (auto statement = dyn_cast<HostOp>(op)) {
    work.cycles[Scalar] = cyclesOf(statement);
  } else if (copiesOfBody(op) > 1) {
    work.cycles[Scalar] = cyclesOfLeftovers(cast<scf::ForOp>(op));
  } else if (isa<func::CallOp>(op)) {
    work.cycles[Scalar] = kCallCycles + op->getNumOperands();
  } else if (isa<scf::YieldOp>(op)) {
    if (!isa<scf::IfOp>(op->getParentOp()))
      work.cycles[Scalar] = kBackEdgeCycles * shareOfJumps(op->getParentOp());
  } else if (!isa<csl::DsrOp>(op) &&
             (op->getNumResults() != 1 || !isComptime(op->getResult(0)))) {
    work = workOfScalar(op);
  }
  return work;
}

void PeWalker::visit(Operation *op, double times) {
  if (auto clip = dyn_cast<csl::ClipOp>(op)) {
    int64_t tile = clip.getTile(), coordinate = clip.getCoordinate();
    bind(clip,
         std::clamp<int64_t>(coordinate - pe[clip.getDim()] * tile, 0, tile));
  } else if (auto own = dyn_cast<csl::CoordinateOp>(op)) {
    bind(own, pe[own.getDim()]);
  }
  if (op->getNumRegions())
    entries[op] = times;
  if (times == 0)
    return;
  // First, since a callback adds a phase for a while.
  Work work = workOf(op);
  double &starting = work.cycles[SetUp];
  if (llvm::any_of(op->getOperands(), [](Value operand) {
        return operand.getDefiningOp<csl::DsrOp>();
      }))
    starting = std::min(starting, kKeptStartCycles);
  work.cycles[Latency] +=
      rounds.waitAt(op, starting, work.totalCycles() - starting);
  phases.back().work.add(work, times);
  if (itemises && work.totalCycles() > 0)
    phases.back().byOp[op].add(work, times);
  if (!isMeeting(op))
    return;
  phases.emplace_back();
  Meeting &meeting =
      meetings.emplace_back(Meeting{cast<csl::CallOp>(op), times});
  while (entries.contains(op = op->getParentOp()))
    meeting.scopes.emplace_back(op, entries[op]);
}

/// How many columns or rows of PEs take under half of the `longest` time, if
/// each of `pes` takes `cycles` and stands for those up to the next.
static int64_t idleLinesOf(ArrayRef<Pair> pes, ArrayRef<double> cycles,
                           double longest, unsigned dim, int64_t length) {
  std::map<int64_t, double> lines;
  for (auto [pe, own] : llvm::zip(pes, cycles))
    lines[pe[dim]] = std::max(lines[pe[dim]], own);
  int64_t idle = 0;
  for (auto [start, own] : llvm::reverse(lines)) {
    int64_t end = std::exchange(length, start);
    idle += own < longest / 2 ? end - start : 0;
  }
  return idle;
}

Prediction model::predict(func::FuncOp lowered, const Portion &step, Chip chip,
                          ArrayRef<Pair> pes, Pair fabric) {
  // PEs meet at each call, so a phase takes as long as its slowest PE.
  SmallVector<Prediction> slowest;
  Prediction prediction;
  SmallVector<Meeting> meetings;
  // For each phase, its cycles on each PE.
  SmallVector<SmallVector<double>, 0> spreads;
  double operations = 0;
  for (Pair pe : pes) {
    PeWalker walker(chip, pe, fabric, step);
    walker.walk(lowered, step);
    prediction.hasOpenLoop |= walker.metOpenLoop();
    prediction.fillCycles = walker.fills[0] + walker.fills[1];
    if (walker.meetings.size() > meetings.size())
      meetings = std::move(walker.meetings);
    slowest.resize(std::max(slowest.size(), walker.phases.size()));
    spreads.resize(slowest.size());
    for (auto [own, spread] : llvm::zip(walker.phases, spreads))
      spread.push_back(own.work.totalCycles());
    Work total;
    for (auto [own, worst] : llvm::zip_first(walker.phases, slowest)) {
      total.add(own.work);
      if (own.work.totalCycles() > worst.work.totalCycles())
        worst = std::move(own);
    }
    operations = std::max(operations, total.operations);
  }
  csl::LayoutOp layout =
      *lowered->getParentOfType<ModuleOp>().getOps<csl::LayoutOp>().begin();
  for (auto [meeting, phase, spread] : llvm::zip(meetings, slowest, spreads)) {
    meeting.cycles = phase.work.totalCycles();
    meeting.idle = {
        idleLinesOf(pes, spread, meeting.cycles, 0, layout.getWidth()),
        idleLinesOf(pes, spread, meeting.cycles, 1, layout.getHeight())};
  }
  WavefrontWaits waits = waitsAt(meetings, fabric);
  prediction.fillCycles += waits.firstFill;
  for (auto [meeting, phase, wait] :
       llvm::zip(meetings, slowest, waits.cycles)) {
    phase.work.cycles[Latency] += wait;
    prediction.pipelineCycles += wait;
    if (!step.isRough && wait > 0)
      phase.byOp[meeting.call].cycles[Latency] += wait;
  }
  for (const Prediction &phase : slowest) {
    prediction.work.add(phase.work);
    for (const auto &[op, work] : phase.byOp)
      prediction.byOp[op].add(work);
  }
  prediction.work.operations = operations;
  return prediction;
}

double model::launchCyclesOf(ModuleOp lowered, Chip chip) {
  csl::LayoutOp layout = *lowered.getOps<csl::LayoutOp>().begin();
  Pair fabric{int64_t(layout.getWidth()), int64_t(layout.getHeight())};
  Prediction launch =
      predict(*lowered.getOps<func::FuncOp>().begin(), {.isRough = true}, chip,
              middlePesOf(layout), fabric);
  return launch.work.totalCycles() + launch.fillCycles;
}
