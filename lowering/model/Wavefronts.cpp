#include "lowering/model/Wavefronts.h"

#include "dialects/csl/library/Exchanges.h"
#include "dialects/csl/library/Transfers.h"

#include "mlir/Dialect/Utils/StaticValueUtils.h"

using namespace mlir;
using namespace stencil::model;
using namespace csl::library;

/// x, y and a folded line. Each has two headings.
constexpr unsigned kLines = 3;

static bool calls(csl::CallOp call, ArrayRef<const csl::Routine *> routines) {
  return llvm::is_contained(routines, &call.getRoutine());
}

static std::optional<int64_t> headingOf(csl::CallOp call) {
  if (call.getRoutine().parameters.begin()->name != "heading")
    return std::nullopt;
  return getConstantIntValue(call.getArguments().front());
}

/// Whether the PEs that are ahead must wait at `call` for all the others.
static bool isBarrier(csl::CallOp call) {
  return calls(call, {&kAllReduce, &kBroadcast, &kMirror, &kTranspose});
}

/// For each meeting that ends the sends of a stage of a pipeline, the one that
/// began its receives. A send that comes before its receive is no such stage.
static DenseMap<size_t, size_t> stagesOf(ArrayRef<Meeting> meetings) {
  DenseMap<size_t, size_t> stages;
  std::array<int64_t, 2 * kLines> unsent{};
  std::array<size_t, 2 * kLines> starts{};
  for (auto [number, meeting] : llvm::enumerate(meetings)) {
    bool sends = calls(meeting.call, {&kSend, &kFarSend});
    if (!sends && !calls(meeting.call, {&kReceive, &kFarReceive}))
      continue;
    int64_t heading = *headingOf(meeting.call);
    if (sends ? --unsent[heading] != 0 : unsent[heading]++ != 0)
      continue;
    if (sends)
      stages[number] = starts[heading];
    else
      starts[heading] = number;
  }
  return stages;
}

namespace {
/// How the PEs along one line stand to each other.
struct Skew {
  int64_t heading = -1;
  /// By which each lags behind the one before it, and by which the last stage
  /// alone would make it.
  double lag = 0, lastStage = 0;
  /// Whether they have exchanged since that stage.
  bool isCoupled = true;
};
} // namespace

WavefrontWaits stencil::model::waitsAt(ArrayRef<Meeting> meetings,
                                       Pair fabric) {
  WavefrontWaits waits{SmallVector<double>(meetings.size())};
  DenseMap<size_t, size_t> stages = stagesOf(meetings);
  if (stages.empty())
    return waits;

  // The loops that empty a pipeline of each heading in every turn.
  std::array<DenseSet<Operation *>, 2 * kLines> draining;
  for (auto [number, meeting] : llvm::enumerate(meetings))
    for (auto [heading, loops] : llvm::enumerate(draining))
      if (isBarrier(meeting.call) ||
          (stages.contains(number) && headingOf(meeting.call) == (heading ^ 1)))
        loops.insert_range(llvm::make_first_range(meeting.scopes));

  std::array<int64_t, kLines> lengths{fabric[0], fabric[1],
                                      fabric[0] * fabric[1]};
  std::array<Skew, kLines> skews;
  // Without the fills, which delay only later PEs.
  SmallVector<double> clock;
  for (auto [number, meeting] : llvm::enumerate(meetings)) {
    clock.push_back((number ? clock.back() : 0) + meeting.cycles);
    std::optional<int64_t> heading = headingOf(meeting.call);
    double &wait = waits.cycles[number];
    if (isBarrier(meeting.call)) {
      skews = {};
    } else if (stages.contains(number)) {
      Skew &skew = skews[*heading / 2];
      if (skew.heading != *heading)
        skew = {*heading};
      skew.lastStage = (clock.back() - clock[stages[number]]) / meeting.times;
      skew.isCoupled = false;
      double fill = std::max(skew.lastStage - skew.lag, 0.0) *
                    double(lengths[*heading / 2] - 1);
      skew.lag = std::max(skew.lag, skew.lastStage);
      double fills = meeting.times;
      for (auto [scope, times] : meeting.scopes)
        fills = draining[*heading].contains(scope) ? fills : times;
      wait = fill * fills;
      waits.firstFill += fills == 0 ? fill : 0;
    } else if (!calls(meeting.call, {&kSend, &kFarSend})) {
      bool isReceive = calls(meeting.call, {&kReceive, &kFarReceive});
      for (auto [line, skew] : llvm::enumerate(skews)) {
        if (skew.isCoupled || (heading && size_t(*heading / 2) != line) ||
            (isReceive && heading == skew.heading))
          continue;
        // A shift pairs a PE with two that follow it.
        int64_t followers = std::min<int64_t>(lengths[line] - 1, 2 - isReceive);
        wait += double(followers) * skew.lastStage * meeting.times;
        skew.isCoupled = true;
      }
      clock.back() += wait;
    }
  }
  return waits;
}
