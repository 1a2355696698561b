// Runs an image. PEs are visited in the order of their clocks, and wavelets
// move in runs, each with the time at which it arrives.
#ifndef STENCIL_SIMULATOR_MACHINE_MACHINE_H
#define STENCIL_SIMULATOR_MACHINE_MACHINE_H

#include "simulator/machine/Trace.h"

#include <chrono>
#include <queue>
#include <random>

namespace cslsim {

/// How far a PE may run ahead of the others before it touches the fabric.
constexpr Time slack = 64;

class Machine {
public:
  Machine(std::shared_ptr<const Image> loaded, RunOptions runOptions);

  // Host.cpp.
  void copyToDevice(StringRef symbol, Rectangle area, ArrayRef<uint32_t> words,
                    unsigned bytes);
  void copyFromDevice(StringRef symbol, Rectangle area,
                      llvm::MutableArrayRef<uint32_t> words, unsigned bytes);
  void streamToDevice(int64_t color, Rectangle area, ArrayRef<uint32_t> words);
  void streamFromDevice(int64_t color, Rectangle area,
                        llvm::MutableArrayRef<uint32_t> words);
  LaunchStatistics launch(StringRef function, ArrayRef<uint32_t> arguments);
  std::vector<uint8_t> readSymbol(int64_t x, int64_t y, StringRef name);
  void stop();

  Warnings warnings;
  bool hasFailed = false;

private:
  [[noreturn]] static void fault(const Pe &pe, Location at,
                                 const Twine &message) {
    fail(at, pe.name() + ": " + message);
  }
  /// `describe` is called only the first time.
  template <typename Describe>
  void warn(const Pe &pe, Location at, StringRef rule, Describe describe) {
    if (warnings.isNew(at, rule))
      warnings.add(at, rule, pe.name() + ": " + std::string(describe()));
  }
  bool isShuffling() const { return options.shuffleSeed != 0; }
  uint64_t randomBelow(uint64_t limit) { return random() % limit; }

  // Loader.cpp.
  void checkHostMemory() const;
  void loadPe(Pe &pe, size_t index);
  void connect(Pe &pe);

  // Host.cpp.
  /// Calls `visit` with each PE of the area and the offset of its words.
  void forEachPe(Rectangle area, size_t words,
                 llvm::function_ref<void(Pe &, size_t, size_t)> visit);
  llvm::MutableArrayRef<uint8_t> exportedBytes(Pe &pe, const ExportedName &name,
                                               size_t wanted);
  const ExportedName &exportedName(StringRef name, bool isFunction) const;
  Channel &streamChannel(Pe &pe, int64_t color, bool isToHost);

  // Scheduler.cpp.
  void runUntilQuiet();
  void reportProgress(bool isFinal);
  void wake(Pe &pe, Time time);
  void visit(Pe &pe);
  bool runMainThread(Pe &pe);
  bool runMicrothread(Pe &pe, uint8_t candidates, int64_t limit = runLimit);
  bool startTask(Pe &pe);
  void startWaveletTask(Pe &pe, Channel &channel);
  void enterTask(Pe &pe, const Task &task, ArrayRef<uint32_t> arguments);
  unsigned pickTask(Pe &pe, uint64_t ready);
  void notify(Pe &pe, Notice notice, Location at);

  // Interpreter.cpp.
  void pushFrame(Pe &pe, const CompiledFunction &routine, Location at);
  uint64_t *frameRegisters(Pe &pe) {
    return pe.registers.data() + pe.frames.back().base;
  }
  void interpret(Pe &pe);
  bool executeRare(Pe &pe, const Instruction &instruction, Location at);
  void call(Pe &pe, const Instruction &instruction, Location at);
  void leaveRoutine(Pe &pe, const Instruction &instruction);
  /// Checks bounds and races, and gives the address.
  uint8_t *access(Pe &pe, unsigned object, int64_t offset, int64_t bytes,
                  bool isWrite, Location at);
  uint64_t serve(Pe &pe, const Instruction &instruction, uint64_t argument,
                 Location at);
  void print(Pe &pe, const Twine &text);
  void unblockCommands(Pe &pe);

  // Operations.cpp.
  Manner mannerOf(Pe &pe, const Operation &operation, Location at);
  Dsr &loadedDsr(Pe &pe, unsigned index, Location at);
  void loadDsr(Pe &pe, const Operation &operation, Location at);
  static int64_t lengthOf(const Pe &pe, Descriptor dsd, Location at);
  int64_t chooseLength(Pe &pe, const RunningOperation &transfer);
  bool usesFabric(Pe &pe, const Operation &operation);
  void operate(Pe &pe, const Operation &operation, Location at);
  void accessElement(Pe &pe, const Instruction &instruction, Location at);
  Walk walkOf(Pe &pe, Descriptor dsd, int64_t count, unsigned bytes,
              Location at);
  void openMemory(Pe &pe, RunningOperation &transfer, bool hasIndex);
  Channel &resolveChannel(Pe &pe, Descriptor dsd, bool isAsync, Location at);
  void openFold(Pe &pe, RunningOperation &transfer);
  static void saveAddress(Pe &pe, Descriptor &dsd, const Stream &stream,
                          int64_t count);
  void checkPacking(Pe &pe, RunningOperation &transfer);
  RunningOperation &spawn(Pe &pe, const RunningOperation &transfer);
  void start(Pe &pe, RunningOperation &prepared);

  // Transfers.cpp.
  int64_t readyElements(Pe &pe, RunningOperation &transfer, int64_t limit);
  /// Computes up to `limit` elements, and tells whether it got anywhere.
  bool advance(Pe &pe, RunningOperation &transfer, int64_t limit);
  void compute(Pe &pe, RunningOperation &transfer, int64_t count);
  void finish(Pe &pe, RunningOperation &transfer);

  // Hazards.cpp.
  void checkBounds(Pe &pe, const Walk &walk, const char *what, Location at);
  void checkOverlap(Pe &pe, const RunningOperation &transfer);
  void checkRace(Pe &pe, const Walk &walk, bool isWrite, Location at);
  void claim(Pe &pe, const RunningOperation &transfer);
  void releaseClaims(Pe &pe, const RunningOperation &transfer, Notice notice);
  void releaseClaims(Pe &pe, uint8_t startedTask);

  // Routers.cpp.
  int64_t roomInPort(const Channel &channel, unsigned port, int64_t wanted,
                     unsigned reach) const;
  int64_t roomToward(const Channel &channel, unsigned direction, int64_t wanted,
                     unsigned reach) const;
  int64_t roomToSend(const Channel &channel, int64_t wanted) const;
  /// Moves all that can move now that the channel has changed.
  void flow(Channel &channel, Time time);
  void queueToDrain(Channel *channel);
  void drain(Channel &channel, Time time);
  void deliver(Channel &channel, unsigned direction, const Wavelet *wavelets,
               int64_t count, Time time);
  void consume(Channel &channel, int64_t count, Time time);
  Location routeLocation(const Channel &channel) const;

  // Teardown.cpp.
  void enterTeardown(Channel &channel, Time time);
  /// Whether a handler can start now. A task bound in their place is activated.
  bool isTeardownHandlerReady(Pe &pe);
  void startTeardownHandler(Pe &pe);
  void configure(Pe &pe, Setting setting, uint64_t target, uint64_t value,
                 Location at);

  // Stalls.cpp.
  [[noreturn]] void failStalled(Location at, const Twine &problem);
  void describe(Pe &pe, llvm::function_ref<void(Location, const Twine &)> add);
  void checkNothingInFlight();

  std::shared_ptr<const Image> image;
  const ChipFacts &chip;
  RunOptions options;
  std::vector<Pe> pes;
  using Event = std::pair<Time, uint32_t>;
  std::priority_queue<Event, std::vector<Event>, std::greater<>> events;
  /// The time of the current event, and the latest of any PE.
  Time now = 0, latest = 0;
  Pe *visiting = nullptr;
  /// The earliest time at which the visited PE could do what it cannot yet.
  Time retryAt = never;
  WaveletPool pool;
  std::vector<Channel *> draining;
  OverlapTest overlaps;
  std::mt19937_64 random;
  std::optional<Trace> trace;

  // The current host command.
  const ExportedName *launched = nullptr;
  std::vector<uint32_t> launchArguments;
  int64_t pesHolding = 0;
  Time commandStart = 0, lastUnblock = 0;
  std::chrono::steady_clock::time_point wallStart, lastReport;
};

/// Sets the speed of a transfer, and gives its extra cycles of start-up.
unsigned modelCycles(RunningOperation &transfer, Arch chip);

} // namespace cslsim

#endif // STENCIL_SIMULATOR_MACHINE_MACHINE_H
