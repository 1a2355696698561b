#include "lowering/model/Wavefronts.h"

#include "dialects/csl/library/Exchanges.h"
#include "dialects/csl/library/Transfers.h"

#include "mlir/Dialect/Utils/StaticValueUtils.h"
#include "mlir/Interfaces/LoopLikeInterface.h"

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
  return calls(call,
               {&kAllReduce, &kBroadcast, &kSlide, &kMirror, &kTranspose});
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

using Scopes = std::array<DenseSet<Operation *>, 2 * kLines>;

/// For each heading, the ops that empty such a pipeline each time they run.
static Scopes drainingScopesOf(ArrayRef<Meeting> meetings,
                               const DenseMap<size_t, size_t> &stages) {
  Scopes draining;
  for (auto [number, meeting] : llvm::enumerate(meetings))
    for (auto [heading, scopes] : llvm::enumerate(draining))
      if (isBarrier(meeting.call) ||
          (stages.contains(number) && headingOf(meeting.call) == (heading ^ 1)))
        scopes.insert_range(llvm::make_first_range(meeting.scopes));
  return draining;
}

SmallVector<std::pair<csl::CallOp, bool>>
stencil::model::shiftsInFullPipelines(Operation *kernel) {
  SmallVector<Meeting> meetings;
  kernel->walk([&](csl::CallOp call) {
    if (!call.getRoutine().isCollective())
      return;
    Meeting &meeting = meetings.emplace_back(Meeting{call});
    for (Operation *op = call; (op = op->getParentOp()) != kernel;)
      if (isa<LoopLikeOpInterface>(op))
        meeting.scopes.emplace_back(op, 1);
  });
  DenseMap<size_t, size_t> stages = stagesOf(meetings);
  Scopes draining = drainingScopesOf(meetings, stages), full;
  for (size_t stage : llvm::make_first_range(stages)) {
    int64_t heading = *headingOf(meetings[stage].call);
    for (Operation *loop : llvm::make_first_range(meetings[stage].scopes))
      if (!draining[heading].contains(loop))
        full[heading].insert(loop);
  }

  SmallVector<std::pair<csl::CallOp, bool>> shifts;
  for (const Meeting &meeting : meetings)
    for (bool isAgainst : {false, true})
      if (calls(meeting.call, {&kShift}) &&
          llvm::any_of(meeting.scopes, [&](const auto &scope) {
            return full[*headingOf(meeting.call) ^ isAgainst].contains(
                scope.first);
          }))
        shifts.emplace_back(meeting.call, isAgainst);
  return shifts;
}

namespace {
/// How the PEs along one line stand to each other.
struct Skew {
  int64_t heading = -1;
  /// By which each lags behind the one before it, and by which the last stage
  /// alone would make it.
  double lag = 0, lastStage = 0;
};
} // namespace

/// Whether the PEs that are ahead on `heading` must still be so after meeting
/// `number`. If not, the last PE sets the time, and it waits for none of them.
static bool goesOnFlowing(ArrayRef<Meeting> meetings, size_t number,
                          int64_t heading,
                          const DenseMap<size_t, size_t> &stages,
                          const Scopes &draining) {
  for (size_t next = number + 1; next < meetings.size(); ++next) {
    if (isBarrier(meetings[next].call))
      return false;
    if (stages.contains(next) &&
        *headingOf(meetings[next].call) / 2 == heading / 2)
      return headingOf(meetings[next].call) == heading;
  }
  return llvm::any_of(meetings[number].scopes, [&](const auto &scope) {
    return !draining[heading].contains(scope.first);
  });
}

WavefrontWaits stencil::model::waitsAt(ArrayRef<Meeting> meetings,
                                       Pair fabric) {
  WavefrontWaits waits{SmallVector<double>(meetings.size())};
  DenseMap<size_t, size_t> stages = stagesOf(meetings);
  if (stages.empty())
    return waits;

  Scopes draining = drainingScopesOf(meetings, stages);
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
      double stage = (clock.back() - clock[stages[number]]) / meeting.times;
      ArrayRef<Meeting> phases =
          meetings.slice(stages[number] + 1, number - stages[number]);
      const Meeting &longest =
          *std::ranges::max_element(phases, {}, &Meeting::cycles);
      int64_t line = *heading / 2;
      int64_t busy = lengths[line] - (line < 2 ? longest.idle[line] : 0);
      double fill = std::max(stage - skew.lag, 0.0) * double(busy - 1);
      double fills = meeting.times;
      for (auto [scope, times] : meeting.scopes)
        fills = draining[*heading].contains(scope) ? fills : times;
      // In a full pipeline, the next PE is still at the stage before.
      if (fills < meeting.times && lengths[*heading / 2] > 1)
        wait = std::max(skew.lastStage - stage, 0.0) * meeting.times;
      clock.back() += wait;
      wait += fill * fills;
      waits.firstFill += fills == 0 ? fill : 0;
      skew = {*heading, std::max(skew.lag, stage), stage};
    } else if (!calls(meeting.call, {&kSend, &kFarSend})) {
      bool isReceive = calls(meeting.call, {&kReceive, &kFarReceive});
      for (auto [line, skew] : llvm::enumerate(skews)) {
        if (skew.heading < 0 || (heading && size_t(*heading / 2) != line) ||
            (isReceive && heading == skew.heading) ||
            !goesOnFlowing(meetings, number, skew.heading, stages, draining))
          continue;
        // Where every second PE receives first, each waits for two more.
        int64_t followers = std::min<int64_t>(lengths[line] - 1, 2 - isReceive);
        wait += double(followers) * skew.lag * meeting.times;
      }
      clock.back() += wait;
    }
  }
  return waits;
}
