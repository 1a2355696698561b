// Says who waits for what when nothing more can happen.
#include "simulator/machine/Machine.h"

using namespace cslsim;

static std::string describeWait(const RunningOperation &transfer) {
  for (const Stream &stream : transfer.streams)
    if (stream.kind == Stream::FabIn && stream.channel->inbox.empty())
      return formatv("waits for {0} more wavelets on the colour {1}",
                     transfer.remaining, +stream.channel->color);
  const Stream &out = transfer.streams[0];
  if (out.kind == Stream::FabOut && out.channel->stallsWriter)
    return formatv("waits for room to send {0} more wavelets on the colour {1}",
                   transfer.remaining, +out.channel->color);
  return formatv("has {0} elements to go", transfer.remaining);
}

/// Describes the wavelets that a channel holds.
static void describeWavelets(const Channel &channel,
                             llvm::function_ref<void(const Twine &)> add) {
  if (!channel.inbox.empty())
    add(formatv("{0} wavelets of the colour {1} wait {2}", channel.inbox.size(),
                +channel.color,
                channel.isToHost ? "for the host" : "in the input queue"));
  for (auto [port, queue] : llvm::enumerate(channel.ports))
    if (!queue.empty())
      add(formatv(
          "{0} wavelets of the colour {1} from {2} wait at the router{3}",
          queue.size(), +channel.color, directionNames[port],
          channel.isTornDown         ? ", where the colour is in teardown"
          : channel.rx & bitOf(port) ? ""
                                     : ", which does not receive from there"));
}

void Machine::describe(Pe &pe,
                       llvm::function_ref<void(Location, const Twine &)> add) {
  if (pe.isWaiting) {
    add(pe.waited.at, "the main thread " + describeWait(pe.waited));
  } else if (!pe.frames.empty()) {
    const CallFrame &frame = pe.frames.back();
    add(frame.routine->locations[frame.next], "the main thread is here");
  }
  for (auto [id, thread] : llvm::enumerate(pe.threads))
    if (pe.runningThreads >> id & 1)
      add(thread->at,
          "the microthread " + Twine(id) + " " + describeWait(*thread));
  for (uint64_t rest = pe.active & pe.blocked; rest; rest &= rest - 1) {
    const CompiledFunction &task =
        pe.tile->routines[pe.tile->tasks[llvm::countr_zero(rest)].routine];
    add(task.at, "the task '" + task.name + "' is active but blocked");
  }
  for (const Channel &channel : pe.channels)
    describeWavelets(
        channel, [&](const Twine &text) { add(routeLocation(channel), text); });
}

void Machine::failStalled(Location at, const Twine &problem) {
  constexpr unsigned lineLimit = 24;
  bool isRunning =
      llvm::any_of(pes, [](const Pe &pe) { return pe.wakeAt != never; });
  std::string message =
      (at.str() + ": error: " + (isRunning ? "" : "deadlock: ") + problem)
          .str();
  unsigned lines = 0;
  for (Pe &pe : pes) {
    unsigned linesBefore = lines;
    auto add = [&](Location where, const Twine &text) {
      if (lines++ < lineLimit)
        message +=
            ("\n" + where.str() + ": note: " + pe.name() + ": " + text).str();
    };
    describe(pe, add);
    if (pe.holdsCommands && lines == linesBefore)
      add(at,
          "has nothing left to do, and has not called unblock_cmd_stream()");
  }
  if (lines > lineLimit)
    message += formatv("\n... and {0} more notes", lines - lineLimit);
  throw Failure{message};
}

void Machine::checkNothingInFlight() {
  for (Pe &pe : pes)
    for (const Channel &channel : pe.channels)
      describeWavelets(channel, [&](const Twine &text) {
        bool hasArrived = !channel.isToHost &&
                          llvm::all_of(channel.ports, [](const auto &queue) {
                            return queue.empty();
                          });
        if (!hasArrived || !options.allowsUnread)
          fault(pe, routeLocation(channel),
                "left in flight at the end: " + text);
        warn(pe, routeLocation(channel), "unread-wavelet",
             [&] { return ("at the end, " + text).str(); });
      });
}
