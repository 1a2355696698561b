#include "lowering/raise/Histories.h"

#include "dialects/stencil/Levels.h"
#include "dialects/stencil/Lists.h"
#include "lowering/analysis/ArrayGroups.h"
#include "lowering/analysis/HostStatements.h"
#include "lowering/analysis/LoopRoles.h"
#include "lowering/analysis/PointLists.h"
#include "lowering/analysis/Slices.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/IR/IRMapping.h"

using namespace mlir;
using namespace stencil;

namespace {
/// The accesses for which the window is put in place at once. Their levels are
/// `step` plus a constant.
struct Visit {
  LinearForm step;
  SmallVector<Access> accesses;
  /// Of the constants, here and wherever else the step is the same.
  Interval offsets = Interval::empty();
};

struct History {
  BlockArgument array;
  /// By the op ahead of which the window must be in place.
  llvm::MapVector<Operation *, Visit> visits;

  MemRefType type() const { return cast<MemRefType>(array.getType()); }
  int64_t span() const {
    int64_t most = 1;
    for (const Visit &visit : llvm::make_second_range(visits))
      most = std::max(most, visit.offsets.size());
    return most;
  }
};
} // namespace

/// The level of `access`, without any clamp to the ends of its array.
static LinearForm levelOf(Access access) {
  LinearForm level = linearFormOf(access.indices()[0]);
  while (level.terms.size() == 1 &&
         level == LinearForm::atom(level.terms[0].atom)) {
    Operation *clamp = level.terms[0].atom.getDefiningOp();
    if (!isa_and_nonnull<arith::MinSIOp, arith::MaxSIOp>(clamp) ||
        constantOf(clamp->getOperand(1)) !=
            (isa<arith::MinSIOp>(clamp) ? access.type().getDimSize(0) - 1 : 0))
      break;
    level = linearFormOf(clamp->getOperand(0));
  }
  return level;
}

/// Has the sign of the likely change in `value` as `counter` grows, or is 0.
static int64_t slopeOf(Value value, Value counter) {
  Operation *op = value.getDefiningOp();
  if (!op || !isa<arith::ArithDialect>(op->getDialect()) ||
      isa<arith::ConstantOp, arith::SelectOp, arith::RemSIOp, arith::RemUIOp>(
          op))
    return value == counter ? 1 : 0;
  int64_t first = slopeOf(op->getOperand(0), counter);
  if (isa<arith::AddIOp, arith::SubIOp>(op))
    return first + (isa<arith::AddIOp>(op) ? 1 : -1) *
                       slopeOf(op->getOperand(1), counter);
  return isa<arith::MulIOp>(op) && constantOf(op->getOperand(1)).value_or(1) < 0
             ? -first
             : first;
}

static int64_t slopeOf(const Visit &visit, Operation *statement) {
  int64_t slope = 0;
  if (auto loop = statement->getParentOfType<scf::ForOp>())
    for (auto [atom, coefficient] : visit.step.terms)
      slope += coefficient * slopeOf(atom, loop.getInductionVar());
  return slope;
}

/// Whether every level of `array` that `op` touches is known ahead of it.
static bool keepsLevels(Operation *op, Value array) {
  return llvm::all_of(array.getUsers(), [&](Operation *user) {
    return !Access(user) || !op->isAncestor(user) ||
           llvm::all_of(atomsOf(levelOf(Access(user))),
                        [&](Value atom) { return isHoistable(atom, op); });
  });
}

/// The outermost loop around `access` in which its array's window can stay. A
/// move for any other access would take this one's level away.
static Operation *statementAround(Access access) {
  Operation *statement = access.operation();
  for (Operation *op = access->getParentOp(); !isa<func::FuncOp>(op);
       op = op->getParentOp()) {
    if (!keepsLevels(op, access.buffer()))
      break;
    if (isa<LoopLikeOpInterface>(op))
      statement = op;
  }
  return statement;
}

/// Whether the host can find any level of `array`.
static bool hasLevelsOnHost(BlockArgument array, func::FuncOp kernel) {
  unsigned number = array.getArgNumber();
  auto host = kernel.getArgAttrOfType<DictionaryAttr>(number, attr::kHost);
  auto ghosts =
      kernel.getArgAttrOfType<DenseI64ArrayAttr>(number, attr::kGhosts);
  return host && !host.getAs<DenseI64ArrayAttr>("strides").empty() &&
         !host.contains("levels") && !kernel.getArgAttr(number, attr::kPart) &&
         (!ghosts || ghosts[0] + ghosts[1] == 0);
}

/// Whether the levels that `loop` steps along are no part of the grid.
static bool isStepping(scf::ForOp loop, BlockArgument array,
                       const LoopRoles &roles) {
  return (fillsLevels(loop) &&
          cast<MemRefType>(array.getType()).getRank() > kGridRank) ||
         (!roles.nestAround(loop) && roles.stepsAlongSeries(loop));
}

/// Where to move the window for `statement`. That is the top of the loop around
/// it, if every iteration needs the window and needs it in just one position.
/// Otherwise it is the statement itself.
static Operation *earliestMoveFor(Operation *statement, const LinearForm &step,
                                  const History &history) {
  auto loop = statement->getParentOfType<scf::ForOp>();
  if (!loop || !llvm::all_of(atomsOf(step), [&](Value atom) {
        return isHoistable(atom, loop, loop.getBody()->getArguments());
      }))
    return statement;
  bool isSure = false, isAlone = true;
  for (const auto &[other, visit] : history.visits) {
    isSure |= other->getParentOp() == loop;
    isAlone &= !loop->isAncestor(other) || visit.step == step;
  }
  return isSure && isAlone ? &loop.getBody()->front() : statement;
}

/// Joins the visits of one step, so that it tests each window once and the
/// moves share a stop.
static void joinVisits(History &history) {
  llvm::MapVector<Operation *, Visit> joined;
  for (const auto &[statement, visit] : history.visits) {
    auto [entry, isNew] = joined.try_emplace(
        earliestMoveFor(statement, visit.step, history), visit);
    if (!isNew) {
      entry->second.accesses.append(visit.accesses);
      entry->second.offsets = entry->second.offsets.hull(visit.offsets);
    }
  }
  history.visits = std::move(joined);
}

/// The host keeps no ghost lines, so a move loses them. They must be filled and
/// read in one visit.
static bool keepsGhosts(const Visit &visit, DenseI64ArrayAttr ghosts) {
  bool fills = false, reads = false;
  for (Access access : visit.accesses)
    for (auto [axis, index] : llvm::enumerate(access.indices())) {
      int64_t before = ghosts[2 * axis], after = ghosts[2 * axis + 1];
      if (before + after == 0)
        continue;
      Interval lines{before, access.type().getDimSize(axis) - after - 1};
      Interval range = rangeOf(index, access.operation());
      if (range.isEmpty() || lines.contains(range))
        continue;
      fills |= access.isStore() && range.isConstant();
      reads |= !access.isStore();
    }
  return fills == reads;
}

static std::optional<History>
historyOf(BlockArgument array, func::FuncOp kernel, const LoopRoles &roles) {
  if (!isa<MemRefType>(array.getType()) || !hasLevelsOnHost(array, kernel) ||
      hostMayWrite(kernel, array) ||
      !llvm::all_of(array.getUsers(), [](Operation *user) {
        return Access(user) || isa<HostOp>(user);
      }))
    return std::nullopt;
  History history{array};
  DenseSet<Operation *> stepping;
  for (Access access : accessesIn(kernel)) {
    if (access.buffer() != array)
      continue;
    LinearForm level = levelOf(access);
    Operation *statement = statementAround(access);
    for (Operation *op = statement; (op = op->getParentOp());)
      if (listAround(op) || (roles.isGrid(op) && stepping.insert(op).second &&
                             !isStepping(cast<scf::ForOp>(op), array, roles)))
        return std::nullopt;
    Visit &visit = history.visits[statement];
    LinearForm step = level - level.constant;
    if (!visit.accesses.empty() && visit.step != step)
      return std::nullopt;
    visit.step = step;
    visit.accesses.push_back(access);
    visit.offsets = visit.offsets.hull({level.constant, level.constant});
  }
  if (llvm::all_of(llvm::make_second_range(history.visits),
                   [](const Visit &visit) { return visit.step.isConstant(); }))
    return std::nullopt;
  joinVisits(history);
  auto ghosts = kernel.getArgAttrOfType<DenseI64ArrayAttr>(array.getArgNumber(),
                                                           attr::kGhosts);
  for (const Visit &visit : llvm::make_second_range(history.visits))
    if (ghosts && !keepsGhosts(visit, ghosts))
      return std::nullopt;
  // Visits with the same step share their offsets, so that they do not move the
  // window back and forth.
  for (Visit &visit : llvm::make_second_range(history.visits))
    for (const Visit &other : llvm::make_second_range(history.visits))
      if (!visit.step.isConstant() && visit.step == other.step)
        visit.offsets = visit.offsets.hull(other.offsets);
  return history;
}

static Value clamp(ImplicitLocOpBuilder &builder, Value value, Interval range) {
  Value most = arith::ConstantIndexOp::create(builder, range.max);
  Value below = arith::MinSIOp::create(builder, value, most);
  return arith::MaxSIOp::create(
      builder, below, arith::ConstantIndexOp::create(builder, range.min));
}

/// The lowest level of `visit`, computed ahead of `statement`.
static Value lowestLevelOf(ImplicitLocOpBuilder &builder, Operation *statement,
                           const Visit &visit) {
  Operation *scope = statement;
  IRMapping hoisted;
  if (auto loop = dyn_cast<scf::ForOp>(statement->getParentOp());
      loop && llvm::all_of(atomsOf(visit.step), [&](Value atom) {
        return isHoistable(atom, loop, loop.getBody()->getArguments());
      })) {
    scope = loop;
    hoisted.map(loop.getBody()->getArguments(), loop.getBody()->getArguments());
  }
  LinearForm lowest = visit.offsets.min;
  for (auto [atom, coefficient] : visit.step.terms)
    lowest +=
        LinearForm::atom(hoist(builder, atom, scope, hoisted)) * coefficient;
  return lowest.build(builder, builder.getLoc());
}

namespace {
/// A place where a window moves if it must, to take in the levels of a visit.
struct Move {
  Operation *statement;
  const Visit *visit;
  BlockArgument array;
  int64_t levels;
  /// The variable that holds the window's first level.
  Value start;
  Value lowestLevel = {}, oldStart = {}, newStart = {}, isNeeded = {};

  int64_t slack() const { return levels - visit->offsets.size(); }
  ImplicitLocOpBuilder builder() const {
    return {visit->accesses.front()->getLoc(), statement};
  }
};
} // namespace

static void decide(Move &move, int64_t allLevels) {
  using enum arith::CmpIPredicate;
  ImplicitLocOpBuilder builder = move.builder();
  Value low = lowestLevelOf(builder, move.statement, *move.visit);
  // Of the starts that would do, the window goes to the one that lasts longest.
  Interval starts{0, allLevels - move.levels};
  Value forwards = clamp(builder, low, starts);
  Value backwards = clamp(
      builder,
      (LinearForm::atom(low) - move.slack()).build(builder, builder.getLoc()),
      starts);
  Value old = memref::LoadOp::create(builder, move.start);
  Value isBehind = arith::CmpIOp::create(builder, slt, old, backwards);
  Value isAhead = arith::CmpIOp::create(builder, sgt, old, forwards);
  int64_t slope = slopeOf(*move.visit, move.statement);
  move.lowestLevel = low;
  move.oldStart = old;
  move.isNeeded = arith::OrIOp::create(builder, isBehind, isAhead);
  move.newStart = slope > 0   ? forwards
                  : slope < 0 ? backwards
                              : arith::SelectOp::create(builder, isBehind,
                                                        forwards, backwards);
}

/// Windows that last equally long move together. Otherwise `u[t - 1]` and
/// `trace[t]` would each stop the kernel, one step apart.
static void joinMoves(MutableArrayRef<Move> moves) {
  for (Move &move : moves) {
    ImplicitLocOpBuilder builder = move.builder();
    SmallVector<Move *> group = {&move};
    for (Move &other : MutableArrayRef(&move + 1, moves.end()))
      if (other.statement == move.statement &&
          other.visit->step == move.visit->step &&
          other.slack() == move.slack() && other.isNeeded != move.isNeeded &&
          slopeOf(*move.visit, move.statement) != 0)
        group.push_back(&other);
    Value isNeeded = move.isNeeded;
    for (const Move *other : llvm::drop_begin(group))
      isNeeded = arith::OrIOp::create(builder, isNeeded, other->isNeeded);
    for (Move *each : group)
      each->isNeeded = isNeeded;
  }
}

/// Moves the window, and points the visit's accesses into it.
static void carryOut(const Move &move) {
  ImplicitLocOpBuilder builder = move.builder();
  const Visit &visit = *move.visit;
  Value first = arith::SelectOp::create(builder, move.isNeeded, move.newStart,
                                        move.oldStart);
  memref::StoreOp::create(builder, first, move.start);
  auto branch =
      scf::IfOp::create(builder, move.isNeeded, /*withElseRegion=*/false);
  builder.setInsertionPoint(branch.thenYield());
  HostOp::create(builder, TypeRange(), kMovesWindow, first, ValueRange(),
                 Value(move.array), builder.getStrArrayAttr({"i32"}),
                 builder.getArrayAttr({}), /*logged=*/false, IntegerAttr());

  // Only an access that does not run can lie beyond the array's ends.
  builder.setInsertionPointAfter(branch);
  int64_t reach = visit.offsets.size() - 1;
  Value place =
      clamp(builder, arith::SubIOp::create(builder, move.lowestLevel, first),
            {-reach, move.slack() + reach});
  for (Access access : visit.accesses) {
    LinearForm level = levelOf(access);
    Value index = (LinearForm::atom(place) + level.constant - visit.offsets.min)
                      .build(builder, builder.getLoc());
    // A level that is clamped to an end of the array is that of the window.
    if (level != linearFormOf(access.indices()[0]))
      index = clamp(builder, index, {0, move.levels - 1});
    access.setIndex(0, index);
  }
}

static int64_t firstLevelOf(const History &history,
                            const HistoryWindow &window) {
  const auto &[statement, visit] = history.visits.front();
  return slopeOf(visit, statement) < 0 ? window.allLevels - window.levels : 0;
}

/// Leaves the array only the levels of its window.
static void shorten(const History &history, const HistoryWindow &window,
                    func::FuncOp kernel) {
  BlockArgument array = history.array;
  Builder builder(kernel.getContext());
  SmallVector<int64_t> shape(history.type().getShape());
  shape[0] = window.levels;
  array.setType(history.type().clone(shape));
  updateSignature(kernel);
  NamedAttrList host(
      kernel.getArgAttrOfType<DictionaryAttr>(window.argument, attr::kHost));
  host.set("levels", builder.getI64IntegerAttr(window.allLevels));
  host.set("start", builder.getI64IntegerAttr(firstLevelOf(history, window)));
  kernel.setArgAttr(window.argument, attr::kHost,
                    host.getDictionary(builder.getContext()));
  if (window.slots)
    kernel.setArgAttr(window.argument, attr::kSlots,
                      builder.getI64IntegerAttr(window.slots));
}

void stencil::streamHistories(func::FuncOp kernel,
                              ArrayRef<HistoryWindow> windows) {
  LoopRoles roles(kernel);
  auto histories = llvm::map_to_vector<2>(windows, [&](HistoryWindow window) {
    return historyOf(kernel.getArgument(window.argument), kernel, roles);
  });
  SmallVector<Move> moves;
  for (auto [history, window] : llvm::zip_equal(histories, windows)) {
    if (!history)
      continue;
    ImplicitLocOpBuilder builder(kernel.getLoc(), &kernel.front().front());
    Value start = memref::AllocaOp::create(
        builder, MemRefType::get({}, builder.getIndexType()));
    Value first =
        arith::ConstantIndexOp::create(builder, firstLevelOf(*history, window));
    memref::StoreOp::create(builder, first, start);
    for (const auto &[statement, visit] : history->visits)
      decide(moves.emplace_back(
                 Move{statement, &visit, history->array, window.levels, start}),
             window.allLevels);
  }
  joinMoves(moves);
  llvm::for_each(moves, carryOut);
  for (auto [history, window] : llvm::zip_equal(histories, windows))
    if (history)
      shorten(*history, window, kernel);
}

void stencil::remarkOnWindows(func::FuncOp kernel,
                              ArrayRef<HistoryWindow> windows) {
  for (const HistoryWindow &window : windows)
    emitRemark(kernel.getLoc())
        << nameOf(kernel.getArgument(window.argument))
        << " does not fit, so it stays on the host; the wafer holds "
        << window.levels << " of its " << window.allLevels
        << " levels, and stops when it needs others";
}

SmallVector<HistoryWindow> stencil::leastWindowsOf(func::FuncOp kernel) {
  LoopRoles roles(kernel);
  SmallVector<HistoryWindow> windows;
  for (BlockArgument argument : kernel.getArguments())
    if (std::optional<History> history = historyOf(argument, kernel, roles);
        history && history->type().getDimSize(0) >
                       std::max(history->span(), kMostTimeLevels))
      windows.push_back({argument.getArgNumber(), history->type().getDimSize(0),
                         history->span(), history->span()});
  auto sizeOf = [&](const HistoryWindow &window) {
    return cast<MemRefType>(kernel.getArgument(window.argument).getType())
        .getNumElements();
  };
  llvm::stable_sort(windows, [&](const auto &left, const auto &right) {
    return sizeOf(left) > sizeOf(right);
  });
  return windows;
}
