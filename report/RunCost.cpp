// What a launch costs from end to end: its load, copies, stops and cycles.
#include "lowering/analysis/Aliases.h"
#include "report/Analyses.h"

#include "llvm/ADT/StringSet.h"

using namespace mlir;
using namespace stencil;
using namespace stencil::report;

constexpr double kWordBytes = 4;

namespace {
/// Counts the stops, and the elements that they copy.
class StopWalker : public model::Walker {
public:
  Traffic traffic;
  llvm::MapVector<Operation *, double> bytes;

private:
  void visit(Operation *op, double times) override;
  /// What the data decides is taken for a guard, which never fires.
  double shareOf(Region &) override { return 0; }

  /// Whether the kernel has run a sweep since it last stopped.
  bool hasSwept = true;
};
} // namespace

static double elementsOf(ValueRange buffers) {
  double total = 0;
  for (Value buffer : buffers)
    if (auto type = cast<MemRefType>(buffer.getType()); type.hasStaticShape())
      total += double(type.getNumElements());
  return total;
}

void StopWalker::visit(Operation *op, double times) {
  hasSwept |= isa<SweepOp>(op);
  auto host = dyn_cast<HostOp>(op);
  if (!host || host.getLogged() || times == 0)
    return;
  if (std::exchange(hasSwept, false))
    traffic.stops += times;
  double written = elementsOf(host.getWrites());
  double touched = elementsOf(host.getReads()) + written;
  if (std::optional<uint64_t> elements = host.getElements()) {
    touched = std::min(touched, double(*elements));
    written = std::min(written, touched);
  }
  traffic.bytesOut += times * kWordBytes * touched;
  traffic.bytesIn += times * kWordBytes * written;
  bytes[op] += times * kWordBytes * (touched + written);
}

/// The copies before and after the kernel, which are of whole symbols.
static Traffic copiesOf(csl::LayoutOp layout) {
  auto entries = [&](StringRef key) {
    return layout.getManifest()
        .getAs<ArrayAttr>(key)
        .getAsRange<DictionaryAttr>();
  };
  llvm::StringSet<> read, written;
  for (DictionaryAttr array : entries("arrays")) {
    StringRef symbol = array.getAs<StringAttr>("symbol");
    auto isRead = array.getAs<BoolAttr>("read");
    if (!isRead || isRead.getValue())
      read.insert(symbol);
    if (array.getAs<BoolAttr>("written").getValue())
      written.insert(symbol);
  }
  Traffic traffic;
  for (DictionaryAttr symbol : entries("symbols")) {
    StringRef name = symbol.getAs<StringAttr>("name");
    double row = kWordBytes * double(layout.getWidth()) *
                 double(symbol.getAs<IntegerAttr>("elements").getInt());
    double whole = row * double(layout.getHeight());
    bool isSent =
        read.contains(name) || symbol.getAs<StringAttr>("type") != "f32";
    traffic.bytesIn += isSent ? whole : row;
    traffic.bytesOut += written.contains(name) ? whole : 0;
  }
  return traffic;
}

void report::describeRun(func::FuncOp raised, Portion step,
                         csl::LayoutOp layout, Report &report) {
  RunCost &run = report.run;
  run.steps = report.steps.value_or(kAssumedSteps);
  run.traffic = copiesOf(layout);
  lineAt(raised.getLoc(), report).hostBytes +=
      run.traffic.bytesIn + run.traffic.bytesOut;

  auto addStops = [&](Portion part, double times) {
    StopWalker walker;
    walker.walk(raised, part);
    run.traffic.stops += times * walker.traffic.stops;
    run.traffic.bytesIn += times * walker.traffic.bytesIn;
    run.traffic.bytesOut += times * walker.traffic.bytesOut;
    for (auto [op, bytes] : walker.bytes)
      lineAt(op->getLoc(), report).hostBytes += times * bytes;
  };
  if (raised.walk([](HostOp) { return WalkResult::interrupt(); })
          .wasInterrupted()) {
    step.turns = std::clamp<int64_t>(run.steps, 1, model::kLongRunTurns);
    addStops(step, double(run.steps));
    if (step.loop)
      addStops({step.loop, /*isOutside=*/true}, 1);
  }

  double channels =
      kChannelBytesPerSecond * double(std::min(report.fabric[1], kChannels));
  run.copySeconds =
      run.traffic.bytesIn / std::min(channels, kBytesInPerSecond) +
      run.traffic.bytesOut / std::min(channels, kBytesOutPerSecond);
  run.stopSeconds = kStopSeconds * (1 + run.traffic.stops);
  run.computeSeconds =
      (report.otherCycles + double(run.steps) * report.step.totalCycles()) /
      kClockHertz;
}
