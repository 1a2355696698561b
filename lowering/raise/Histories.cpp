#include "lowering/raise/Histories.h"

#include "lowering/analysis/HostStatements.h"
#include "lowering/analysis/LoopRoles.h"
#include "lowering/analysis/Slices.h"
#include "lowering/raise/Mapper.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/IR/IRMapping.h"

using namespace mlir;
using namespace stencil;

namespace {
/// The accesses in one statement of a step, whose levels are `step` plus a
/// constant.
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

/// The outermost loop around `access` in which `level` stays the same.
static Operation *statementAround(Access access, const LinearForm &level) {
  Operation *statement = access.operation();
  for (Operation *op = access->getParentOp(); !isa<func::FuncOp>(op);
       op = op->getParentOp()) {
    if (!llvm::all_of(atomsOf(level),
                      [&](Value atom) { return isHoistable(atom, op); }))
      break;
    if (isa<LoopLikeOpInterface>(op))
      statement = op;
  }
  return statement;
}

/// Whether `loop` makes each level of `array` from earlier ones, as a time loop
/// that keeps every step does.
static bool fillsLevels(Operation *loop, BlockArgument array) {
  if (loop->getParentOfType<LoopLikeOpInterface>() ||
      cast<MemRefType>(array.getType()).getRank() < 3)
    return false;
  SmallVector<Access> own = llvm::filter_to_vector(
      accessesIn(loop), [&](Access each) { return each.buffer() == array; });
  auto *store = llvm::find_if(own, [](Access each) { return each.isStore(); });
  bool looksBack = false, looksAhead = false;
  for (Access load : store == own.end() ? ArrayRef<Access>() : own) {
    LinearForm gap =
        linearFormOf(load.indices()[0]) - linearFormOf(store->indices()[0]);
    looksBack |= !gap.isConstant() || gap.constant < 0;
    looksAhead |= !gap.isConstant() || gap.constant > 0;
  }
  return looksBack != looksAhead;
}

static bool isOneBlock(BlockArgument array, func::FuncOp kernel) {
  unsigned number = array.getArgNumber();
  auto host = kernel.getArgAttrOfType<DictionaryAttr>(number, attr::kHost);
  auto ghosts =
      kernel.getArgAttrOfType<DenseI64ArrayAttr>(number, attr::kGhosts);
  auto strides = host ? host.getAs<DenseI64ArrayAttr>("strides") : nullptr;
  return strides && !strides.empty() && !host.contains("levels") &&
         llvm::all_of(strides.asArrayRef(),
                      [](int64_t stride) { return stride > 0; }) &&
         (!ghosts || ghosts[0] + ghosts[1] == 0);
}

static std::optional<History>
historyOf(BlockArgument array, func::FuncOp kernel, const LoopRoles &roles) {
  if (!isa<MemRefType>(array.getType()) || !isOneBlock(array, kernel) ||
      hostMayWrite(kernel, array) ||
      !llvm::all_of(array.getUsers(), [](Operation *user) {
        return Access(user) || isa<HostOp>(user);
      }))
    return std::nullopt;
  History history{array};
  DenseMap<Operation *, bool> isStepping;
  for (Access access : accessesIn(kernel)) {
    if (access.buffer() != array)
      continue;
    LinearForm level = linearFormOf(access.indices()[0]);
    Operation *statement = statementAround(access, level);
    for (Operation *op = statement; (op = op->getParentOp());)
      if (roles.isGrid(op) && !isStepping.contains(op))
        isStepping[op] = fillsLevels(op, array) ||
                         (!roles.nestAround(op) &&
                          roles.stepsAlongSeries(cast<scf::ForOp>(op)));
    Visit &visit = history.visits[statement];
    LinearForm step = level - level.constant;
    if (!visit.accesses.empty() && visit.step != step)
      return std::nullopt;
    visit.step = step;
    visit.accesses.push_back(access);
    visit.offsets = visit.offsets.hull({level.constant, level.constant});
  }
  if (history.visits.empty() ||
      llvm::is_contained(llvm::make_second_range(isStepping), false))
    return std::nullopt;
  // So that the statements of one step do not pull the window to and fro.
  for (Visit &visit : llvm::make_second_range(history.visits))
    for (const Visit &other : llvm::make_second_range(history.visits))
      if (!visit.step.isConstant() && visit.step == other.step)
        visit.offsets = visit.offsets.hull(other.offsets);
  return history;
}

/// Moves the window, whose first level is in `start`, to take in the levels of
/// `visit`. Gives the place in it of the lowest of them.
static Value moveWindow(ImplicitLocOpBuilder &builder, Operation *statement,
                        const Visit &visit, BlockArgument array, Value start,
                        const HistoryWindow &window) {
  using enum arith::CmpIPredicate;
  auto number = [&](int64_t value) -> Value {
    return arith::ConstantIndexOp::create(builder, value);
  };
  auto clamp = [&](Value value, int64_t least, int64_t most) -> Value {
    Value below = arith::MinSIOp::create(builder, value, number(most));
    return arith::MaxSIOp::create(builder, below, number(least));
  };
  IRMapping hoisted;
  LinearForm lowest = visit.offsets.min;
  for (auto [atom, coefficient] : visit.step.terms)
    lowest += LinearForm::atom(hoist(builder, atom, statement, hoisted)) *
              coefficient;
  Value low = lowest.build(builder, builder.getLoc());

  // Of the starts that would do, the window goes to the furthest.
  int64_t slack = window.levels - visit.offsets.size();
  int64_t last = window.allLevels - window.levels;
  Value forwards = clamp(low, 0, last);
  Value backwards =
      clamp(arith::SubIOp::create(builder, low, number(slack)), 0, last);
  Value old = memref::LoadOp::create(builder, start);
  Value isBehind = arith::CmpIOp::create(builder, slt, old, backwards);
  Value isAhead = arith::CmpIOp::create(builder, sgt, old, forwards);
  auto branch = scf::IfOp::create(
      builder, arith::OrIOp::create(builder, isBehind, isAhead),
      /*withElseRegion=*/false);
  builder.setInsertionPoint(branch.thenYield());
  Value next = arith::SelectOp::create(builder, isBehind, forwards, backwards);
  memref::StoreOp::create(builder, next, start);
  HostOp::create(builder, TypeRange(), kMovesWindow, next, ValueRange(),
                 Value(array), builder.getStrArrayAttr({"i32"}),
                 builder.getArrayAttr({}), /*logged=*/false, IntegerAttr());

  // Only an access that does not run can lie beyond the array's ends.
  builder.setInsertionPointAfter(branch);
  int64_t reach = visit.offsets.size() - 1;
  return clamp(arith::SubIOp::create(builder, low,
                                     memref::LoadOp::create(builder, start)),
               -reach, slack + reach);
}

static void stream(const History &history, const HistoryWindow &window,
                   func::FuncOp kernel) {
  BlockArgument array = history.array;
  ImplicitLocOpBuilder builder(kernel.getLoc(), &kernel.front().front());
  Value start = memref::AllocaOp::create(
      builder, MemRefType::get({}, builder.getIndexType()));
  memref::StoreOp::create(builder, arith::ConstantIndexOp::create(builder, 0),
                          start);
  for (const auto &[statement, visit] : history.visits) {
    builder.setLoc(visit.accesses.front()->getLoc());
    builder.setInsertionPoint(statement);
    Value place = moveWindow(builder, statement, visit, array, start, window);
    for (Access access : visit.accesses) {
      int64_t offset = linearFormOf(access.indices()[0]).constant;
      access.setIndex(0, (LinearForm::atom(place) + offset - visit.offsets.min)
                             .build(builder, builder.getLoc()));
    }
  }

  SmallVector<int64_t> shape(history.type().getShape());
  shape[0] = window.levels;
  array.setType(history.type().clone(shape));
  updateSignature(kernel);
  NamedAttrList host(
      kernel.getArgAttrOfType<DictionaryAttr>(window.argument, attr::kHost));
  host.set("levels", builder.getI64IntegerAttr(window.allLevels));
  kernel.setArgAttr(window.argument, attr::kHost,
                    host.getDictionary(builder.getContext()));
}

void stencil::streamHistories(func::FuncOp kernel,
                              ArrayRef<HistoryWindow> windows) {
  LoopRoles roles(kernel);
  auto histories = llvm::map_to_vector<2>(windows, [&](HistoryWindow window) {
    return historyOf(kernel.getArgument(window.argument), kernel, roles);
  });
  for (auto [history, window] : llvm::zip_equal(histories, windows))
    if (history)
      stream(*history, window, kernel);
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

/// What the data leaves of a PE's memory for more levels, on the most PEs.
static std::optional<int64_t> roomWith(func::FuncOp kernel,
                                       ArrayRef<HistoryWindow> windows,
                                       const Options &options) {
  OwningOpRef<func::FuncOp> trial = kernel.clone();
  streamHistories(*trial, windows);
  ScopedDiagnosticHandler silence(kernel.getContext(), [](Diagnostic &) {});
  FailureOr<std::vector<Mapping>> ranked = Mapper(*trial, options).rank();
  if (failed(ranked) ||
      ranked->front().tiling.fit == TileChoice::Fit::TooManyPes)
    return std::nullopt;
  const Raising &best = *ranked->front().raising;
  int64_t least = INT64_MAX;
  for (const Mapping &mapping : *ranked)
    if (mapping.raising.get() == &best)
      least = std::min(least, mapping.tiling.dataBytes);
  return usableBytesOf(options) - best.estimate->codeBytes() - least;
}

SmallVector<HistoryWindow> stencil::chooseWindows(func::FuncOp kernel,
                                                  const Options &options) {
  // The rest is for the temporaries of vectors, and for the stops.
  constexpr double kShareOfRoom = 0.7;
  LoopRoles roles(kernel);
  SmallVector<History, 2> histories;
  for (BlockArgument argument : kernel.getArguments())
    if (std::optional<History> history = historyOf(argument, kernel, roles);
        history && history->type().getDimSize(0) >
                       std::max(history->span(), kMostTimeLevels))
      histories.push_back(std::move(*history));
  llvm::stable_sort(histories, [](const History &left, const History &right) {
    return left.type().getNumElements() > right.type().getNumElements();
  });

  SmallVector<HistoryWindow> windows;
  for (const History &history : histories) {
    windows.push_back({history.array.getArgNumber(),
                       history.type().getDimSize(0), history.span(),
                       history.span()});
    std::optional<int64_t> room = roomWith(kernel, windows, options);
    if (room.value_or(0) <= 0)
      continue;
    SmallVector<HistoryWindow> longer = windows;
    for (HistoryWindow &window : longer)
      ++window.levels;
    int64_t levelBytes = *room - roomWith(kernel, longer, options).value_or(0);
    auto more = int64_t(kShareOfRoom * double(*room) /
                        double(std::max<int64_t>(levelBytes, 1)));
    for (HistoryWindow &window : windows)
      window.levels = std::min(window.levels + more, window.allLevels - 1);
    return windows;
  }
  return {};
}
