// What a launch costs from end to end: its load, copies, stops and cycles.
#include "lowering/analysis/HostStatements.h"
#include "report/Analyses.h"

using namespace mlir;
using namespace stencil;
using namespace stencil::report;

constexpr double kWordBytes = 4;
/// The runtime copies up to this many needless words to save a command.
constexpr double kWordsWorthACommand = 4096;

namespace {
/// Counts the stops, and the elements that they copy.
class StopWalker : public model::Walker {
public:
  explicit StopWalker(csl::LayoutOp layout) : layout(layout) {}

  /// Counts `times` runs of a statement.
  void add(HostOp statement, double times);

  Traffic traffic;
  llvm::MapVector<Operation *, double> bytes;
  /// The statements behind a test that only the run can make.
  DenseSet<Operation *> undecided;

private:
  void visit(Operation *op, double times) override;
  /// A branch that the data decides is taken to be an error check, which never
  /// fires.
  double shareOf(Region &arm) override {
    arm.walk([&](HostOp statement) { undecided.insert(statement); });
    return 0;
  }
  bool needsEveryTurn(scf::ForOp loop) override {
    return loop
        .walk([&](HostOp statement) {
          return !statement.getLogged() &&
                         statement->getParentOfType<scf::ForOp>() == loop
                     ? WalkResult::interrupt()
                     : WalkResult::advance();
        })
        .wasInterrupted();
  }

  csl::LayoutOp layout;
  /// Whether the kernel has run a sweep since it last stopped.
  bool hasSwept = true;
};
} // namespace

static auto entriesOf(csl::LayoutOp layout, StringRef key) {
  return layout.getManifest()
      .getAs<ArrayAttr>(key)
      .getAsRange<DictionaryAttr>();
}

/// The PEs that serve a list, if its points lie apart and have square windows.
static std::optional<double> holdersOfList(int64_t number,
                                           csl::LayoutOp layout) {
  std::optional<double> holders;
  for (DictionaryAttr array : entriesOf(layout, "arrays"))
    if (auto listed = array.getAs<DictionaryAttr>("list");
        listed && listed.getAs<IntegerAttr>("number").getInt() == number)
      holders = array.getAs<DenseI64ArrayAttr>(
          "shape")[listed.getAs<IntegerAttr>("axis").getInt()];
  if (!holders)
    return std::nullopt;
  DictionaryAttr list = *std::next(entriesOf(layout, "lists").begin(), number);
  double side = std::sqrt(list.getAs<ArrayAttr>("cells").size());
  for (int64_t tile : list.getAs<DenseI64ArrayAttr>("tile").asArrayRef())
    *holders *= 1 + (side - 1) / double(tile);
  return holders;
}

/// The PEs to which a symbol is copied; nothing if it goes to all of them.
static std::optional<double> holdersOf(Attribute symbol, csl::LayoutOp layout) {
  std::set<int64_t> lists;
  if (layout.getManifest().contains("lists"))
    for (auto [number, list] : llvm::enumerate(entriesOf(layout, "lists")))
      if (list.get("symbol") == symbol)
        lists.insert(int64_t(number));
  for (DictionaryAttr array : entriesOf(layout, "arrays")) {
    if (array.get("symbol") != symbol)
      continue;
    auto listed = array.getAs<DictionaryAttr>("list");
    if (!listed)
      return std::nullopt;
    lists.insert(listed.getAs<IntegerAttr>("number").getInt());
  }
  double pes = double(layout.getWidth()) * double(layout.getHeight()), sum = 0;
  for (int64_t number : lists)
    sum += holdersOfList(number, layout).value_or(pes);
  return lists.empty() || 2 * sum >= pes ? std::nullopt : std::optional(sum);
}

/// Whether the PEs along `dim` all hold the same words of `symbol`.
static bool isSameAlong(unsigned dim, Attribute symbol, csl::LayoutOp layout) {
  auto arrays = llvm::make_filter_range(
      entriesOf(layout, "arrays"),
      [&](DictionaryAttr array) { return array.get("symbol") == symbol; });
  return !arrays.empty() && llvm::all_of(arrays, [&](DictionaryAttr array) {
    auto grid = array.getAs<ArrayAttr>("grid");
    auto alongX = dyn_cast<DictionaryAttr>(grid[0]);
    return isa<UnitAttr>(grid[dim]) && !array.contains("list") &&
           !(alongX && alongX.contains("folded"));
  });
}

/// A copy of a whole symbol to the PEs, and one back if the kernel writes it.
static Traffic copiesOf(DictionaryAttr symbol, csl::LayoutOp layout) {
  bool isWritten =
      llvm::any_of(entriesOf(layout, "arrays"), [&](DictionaryAttr array) {
        return array.get("symbol") == symbol.get("name") &&
               array.getAs<BoolAttr>("written").getValue();
      });
  auto isSent = symbol.getAs<BoolAttr>("sent");
  double onPe =
      kWordBytes * double(symbol.getAs<IntegerAttr>("elements").getInt());
  double row = onPe * double(layout.getWidth());
  Attribute name = symbol.get("name");
  double rows = isSameAlong(1, name, layout) ? 1 : double(layout.getHeight());
  Traffic copies{.bytesIn = rows * row,
                 .bytesOut =
                     rows * (isSameAlong(0, name, layout) ? onPe : row)};
  // Zeros, or a mark in place of the data, are sent for one row of PEs.
  if (std::optional<double> holders = holdersOf(name, layout)) {
    bool isOneBlock =
        *holders * (onPe + kWordBytes * kWordsWorthACommand) > rows * row;
    copies.bytesOut = isOneBlock ? rows * row : *holders * onPe;
    copies.bytesIn = row + copies.bytesOut;
  }
  if (isSent && !isSent.getValue())
    copies.bytesIn = row;
  if (!isWritten)
    copies.bytesOut = 0;
  return copies;
}

/// The same for one window, which may share its symbol with other arrays.
static Traffic copiesOfWindow(DictionaryAttr history, DictionaryAttr symbol,
                              csl::LayoutOp layout) {
  auto offsetOf = [](DictionaryAttr array) {
    return array.getAs<IntegerAttr>("offset").getInt();
  };
  int64_t elements = symbol.getAs<IntegerAttr>("elements").getInt();
  int64_t end = elements;
  for (DictionaryAttr array : entriesOf(layout, "arrays"))
    if (array.get("symbol") == symbol.get("name") &&
        offsetOf(array) > offsetOf(history))
      end = std::min(end, offsetOf(array));
  double share = double(end - offsetOf(history)) / double(elements);
  Traffic whole = copiesOf(symbol, layout);
  bool isWritten = history.getAs<BoolAttr>("written").getValue();
  return {.bytesIn = share * whole.bytesIn,
          .bytesOut = isWritten ? share * whole.bytesOut : 0};
}

/// The entry of the array whose window `statement` moves; null if it moves
/// none.
static DictionaryAttr historyOf(HostOp statement, csl::LayoutOp layout) {
  if (statement.getStatement() == kMovesWindow)
    for (DictionaryAttr array : entriesOf(layout, "arrays"))
      if (array.getAs<IntegerAttr>("argument").getInt() ==
          cast<BlockArgument>(statement.getWrites()[0]).getArgNumber())
        return array;
  return nullptr;
}

static double elementsOf(ValueRange buffers) {
  double total = 0;
  for (Value buffer : buffers)
    if (auto type = cast<MemRefType>(buffer.getType()); type.hasStaticShape())
      total += double(type.getNumElements());
  return total;
}

static Traffic copiesOf(HostOp statement, csl::LayoutOp layout) {
  double written = elementsOf(statement.getWrites());
  double touched = elementsOf(statement.getReads()) + written;
  if (DictionaryAttr history = historyOf(statement, layout))
    for (DictionaryAttr symbol : entriesOf(layout, "symbols"))
      if (symbol.get("name") == history.get("symbol"))
        return copiesOfWindow(history, symbol, layout);
  if (std::optional<uint64_t> elements = statement.getElements()) {
    touched = std::min(touched, double(*elements));
    written = std::min(written, touched);
  }
  return {.bytesIn = kWordBytes * written, .bytesOut = kWordBytes * touched};
}

void StopWalker::add(HostOp statement, double times) {
  if (std::exchange(hasSwept, false))
    traffic.stops += times;
  Traffic copies = copiesOf(statement, layout);
  traffic.bytesIn += times * copies.bytesIn;
  traffic.bytesOut += times * copies.bytesOut;
  bytes[statement] += times * (copies.bytesIn + copies.bytesOut);
}

void StopWalker::visit(Operation *op, double times) {
  hasSwept |= isa<SweepOp>(op);
  if (auto host = dyn_cast<HostOp>(op); host && !host.getLogged() && times > 0)
    add(host, times);
}

/// The moves of a window that goes once through its history.
static double movesThrough(DictionaryAttr history) {
  auto levels =
      history.getAs<DictionaryAttr>("host").getAs<IntegerAttr>("levels");
  int64_t moves =
      (levels.getInt() - 1) / history.getAs<DenseI64ArrayAttr>("shape")[0];
  return double(moves);
}

void report::describeRun(func::FuncOp raised, Portion step,
                         csl::LayoutOp layout, Report &report) {
  RunCost &run = report.run;
  run.steps = report.steps.value_or(kAssumedSteps);
  for (DictionaryAttr symbol : entriesOf(layout, "symbols")) {
    Traffic copies = copiesOf(symbol, layout);
    run.traffic.bytesIn += copies.bytesIn;
    run.traffic.bytesOut += copies.bytesOut;
  }
  lineAt(raised.getLoc(), report).hostBytes +=
      run.traffic.bytesIn + run.traffic.bytesOut;

  DenseSet<Operation *> reached, undecided;
  auto addCounted = [&](const StopWalker &walker, double times) {
    undecided.insert_range(walker.undecided);
    run.traffic.stops += times * walker.traffic.stops;
    run.traffic.bytesIn += times * walker.traffic.bytesIn;
    run.traffic.bytesOut += times * walker.traffic.bytesOut;
    for (auto [op, bytes] : walker.bytes) {
      lineAt(op->getLoc(), report).hostBytes += times * bytes;
      reached.insert(op);
    }
  };
  auto addStops = [&](const Portion &part, double times) {
    StopWalker walker(layout);
    walker.walk(raised, part);
    addCounted(walker, times);
  };
  SmallVector<HostOp> statements = hostStatementsIn(raised);
  if (!statements.empty()) {
    step.turns = std::clamp<int64_t>(run.steps, 1, model::kLongRunTurns);
    addStops(step, double(run.steps));
    if (step.loop)
      addStops({step.loop, /*isOutside=*/true}, 1);
  }
  // A window whose levels are known only at run time still has to move.
  for (HostOp statement : statements)
    if (DictionaryAttr history = historyOf(statement, layout);
        history && !reached.contains(statement) &&
        statement->getParentOfType<LoopLikeOpInterface>()) {
      StopWalker walker(layout);
      walker.add(statement, movesThrough(history));
      addCounted(walker, 1);
    }

  run.uncountedStatements = llvm::count_if(statements, [&](HostOp statement) {
    return !statement.getLogged() && undecided.contains(statement) &&
           !reached.contains(statement);
  });

  double channels = kChannelBytesPerSecond *
                    double(std::min(report.fabric[1], kHostChannels));
  run.copySeconds =
      run.traffic.bytesIn / std::min(channels, kBytesInPerSecond) +
      run.traffic.bytesOut / std::min(channels, kBytesOutPerSecond);
  run.stopSeconds = kStopSeconds * (1 + run.traffic.stops);
  run.computeSeconds =
      (report.otherCycles + double(run.steps) * report.step.totalCycles()) /
      kClockHertz;
}
