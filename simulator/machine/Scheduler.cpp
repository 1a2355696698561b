// Which PE runs next, and which of its tasks and microthreads.
#include "simulator/machine/Machine.h"

using namespace cslsim;
using WallClock = std::chrono::steady_clock;

/// A control wavelet with this task id activates nothing.
constexpr unsigned noControlTask = 31;

void Machine::wake(Pe &pe, Time time) {
  time = std::max({time, pe.clock, now});
  if (&pe == visiting) {
    retryAt = std::min(retryAt, time);
  } else if (time < pe.wakeAt) {
    pe.wakeAt = time;
    events.emplace(time, &pe - pes.data());
  }
}

void Machine::reportProgress(bool isFinal) {
  WallClock::time_point wall = WallClock::now();
  if (isFinal ? lastReport == wallStart
              : wall - lastReport < std::chrono::milliseconds(500))
    return;
  lastReport = wall;
  int64_t count = std::ssize(pes);
  options.progress(
      {.cycles = now - commandStart,
       .seconds = std::chrono::duration<double>(wall - wallStart).count(),
       .finishedPes = isFinal ? count : std::min(count - pesHolding, count - 1),
       .pes = count});
}

void Machine::runUntilQuiet() {
  wallStart = lastReport = WallClock::now();
  for (uint64_t turn = 1; !events.empty(); ++turn) {
    auto [time, index] = events.top();
    events.pop();
    Pe &pe = pes[index];
    if (pe.wakeAt != time)
      continue;
    now = time;
    if (options.maxCycles && now - commandStart > options.maxCycles)
      failStalled({}, "still running after " + Twine(options.maxCycles) +
                          " modelled cycles");
    visit(pe);
    if (options.progress && turn % 256 == 0)
      reportProgress(/*isFinal=*/false);
  }
  if (options.progress)
    reportProgress(/*isFinal=*/true);
}

void Machine::visit(Pe &pe) {
  visiting = &pe;
  pe.wakeAt = never;
  pe.clock = std::max(pe.clock, now);
  if (isShuffling() && randomBelow(16) == 0)
    pe.clock += randomBelow(8 * slack);
  bool hasWorked = true;
  while (hasWorked && pe.clock <= now + slack) {
    retryAt = never;
    // Microthreads rank below the main thread, but get a turn in a long loop.
    bool threadsFirst = std::exchange(pe.hasYielded, false) ||
                        (isShuffling() && randomBelow(2) == 0);
    uint8_t first = threadsFirst ? pe.runningThreads : pe.urgentThreads;
    hasWorked = runMicrothread(pe, first) || runMainThread(pe) ||
                runMicrothread(pe, pe.runningThreads & ~first);
  }
  visiting = nullptr;
  latest = std::max(latest, pe.clock);
  if (hasWorked || retryAt != never)
    wake(pe, hasWorked ? pe.clock : retryAt);
}

bool Machine::runMicrothread(Pe &pe, uint8_t candidates, int64_t limit) {
  if (!candidates)
    return false;
  unsigned first =
      isShuffling() ? randomBelow(microthreadCount) : pe.lastThread + 1;
  for (unsigned turn = 0; turn < microthreadCount; ++turn) {
    unsigned id = (first + turn) % microthreadCount;
    if (candidates >> id & 1 && advance(pe, *pe.threads[id], limit)) {
      pe.lastThread = id;
      return true;
    }
  }
  return false;
}

bool Machine::runMainThread(Pe &pe) {
  if (pe.isWaiting)
    return advance(pe, pe.waited, runLimit);
  if (pe.frames.empty()) {
    Time switchStart = pe.clock;
    if (!startTask(pe))
      return false;
    // The datapath is idle while the task starts, so microthreads may use it.
    Time switchEnd = std::exchange(pe.clock, switchStart);
    while (pe.clock < switchEnd &&
           runMicrothread(pe, pe.runningThreads,
                          static_cast<int64_t>(switchEnd - pe.clock))) {
    }
    pe.clock = std::max(pe.clock, switchEnd);
  }
  interpret(pe);
  return true;
}

/// CSL promises no order. Ready tasks take turns, so that none starves; under a
/// shuffle any may be next.
unsigned Machine::pickTask(Pe &pe, uint64_t ready) {
  if (isShuffling()) {
    for (uint64_t skip = randomBelow(llvm::popcount(ready)); skip > 0; --skip)
      ready &= ready - 1;
  } else if (uint64_t later = ready & (~uint64_t{1} << pe.lastTask)) {
    ready = later;
  }
  return pe.lastTask = llvm::countr_zero(ready);
}

void Machine::enterTask(Pe &pe, const Task &task,
                        ArrayRef<uint32_t> arguments) {
  const CompiledFunction &routine = pe.tile->routines[task.routine];
  pe.taskStartedAt = pe.clock;
  pe.clock += chip.cycles.taskStart;
  pushFrame(pe, routine, routine.at);
  for (auto [index, parameter] : llvm::enumerate(task.parameters))
    frameRegisters(pe)[index] =
        wrapInteger(arguments[index], parameter.bits, parameter.isSigned);
}

void Machine::startWaveletTask(Pe &pe, Channel &channel) {
  Wavelet wavelet = *channel.inbox.front();
  consume(channel, 1, pe.clock);
  const Task *task = &pe.tile->tasks[*channel.taskId];
  if (wavelet.isControl) {
    unsigned id = wavelet.data >> 16 & (taskIdCount - 1);
    task = &pe.tile->controlTasks[id];
    if (task->kind == Task::Unbound && id == noControlTask)
      return;
    if (task->kind == Task::Unbound)
      fault(pe, routeLocation(channel),
            "a control wavelet names the task id " + Twine(id) +
                ", to which no control task is bound");
  }
  enterTask(pe, *task, {wavelet.data, wavelet.data >> 16});
}

bool Machine::startTask(Pe &pe) {
  // Bits 0 to 31 stand for channels, and the others for local task ids.
  constexpr unsigned firstLocal = 32;
  do {
    bool hasHandler = pe.newTeardowns && isTeardownHandlerReady(pe);
    uint64_t ready =
        ((pe.active & ~pe.blocked) | uint64_t{hasHandler} << teardownTaskId)
        << firstLocal;
    uint64_t urgent = pe.urgentTasks << firstLocal;
    for (uint32_t rest = pe.filledInboxes; rest; rest &= rest - 1) {
      const Channel &channel = pe.channels[llvm::countr_zero(rest)];
      if (channel.reader || !channel.taskId ||
          pe.blocked >> *channel.taskId & 1)
        continue;
      const Wavelet &head = *channel.inbox.front();
      if (!head.isControl && pe.tile->tasks[*channel.taskId].kind != Task::Data)
        continue;
      if (pe.urgentTasks >> *channel.taskId & 1)
        urgent |= rest & -rest;
      if (head.time > pe.clock)
        retryAt = std::min(retryAt, head.time);
      else
        ready |= rest & -rest;
    }
    if (pe.mustLaunch && (!ready || !isShuffling() || randomBelow(2) == 0)) {
      pe.mustLaunch = false;
      enterTask(pe, *pe.tile->exports.find(launched->name)->second.function,
                launchArguments);
      return true;
    }
    if (!ready)
      return false;
    unsigned choice = pickTask(pe, ready & urgent ? ready & urgent : ready);
    if (choice < firstLocal) {
      startWaveletTask(pe, pe.channels[choice]);
      continue;
    }
    unsigned id = choice - firstLocal;
    if (hasHandler && id == teardownTaskId) {
      startTeardownHandler(pe);
      continue;
    }
    pe.active &= ~(uint64_t{1} << id);
    releaseClaims(pe, id);
    enterTask(pe, pe.tile->tasks[id], {});
  } while (pe.frames.empty());
  return true;
}

void Machine::notify(Pe &pe, Notice notice, Location at) {
  uint64_t bit = uint64_t{1} << notice.task;
  if (notice.kind == Signal::Unblock)
    pe.blocked &= ~bit;
  if (notice.kind != Signal::Activate)
    return;
  if (pe.tile->tasks[notice.task].kind != Task::Local)
    fault(pe, at, "no local task is bound to the id " + Twine(+notice.task));
  pe.active |= bit;
}
