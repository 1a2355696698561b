// The state of one processing element.
#ifndef STENCIL_SIMULATOR_MACHINE_PE_H
#define STENCIL_SIMULATOR_MACHINE_PE_H

#include "simulator/machine/Channel.h"
#include "simulator/machine/Walk.h"

namespace cslsim {

struct FifoState {
  /// In bytes.
  int64_t head = 0, filled = 0;
  /// The read and the write length, in elements.
  std::array<uint16_t, 2> lengths{};
};

/// One operand of an operation under way.
struct Stream {
  enum Kind : uint8_t { None, Memory, Scalar, FabIn, FabOut, Fifo };
  Kind kind = None;
  uint8_t bytes = 0;
  uint32_t scalar = 0;
  Descriptor dsd;
  Channel *channel = nullptr;
  /// Memory: the next element, and the turns that each loop has made.
  uint8_t *next = nullptr;
  std::array<int64_t, 4> turns{};
  Walk walk;

  int64_t valuesPerWavelet() const {
    return bytes == 2 && dsd.simdMode() != SimdMode::Off ? 2 : 1;
  }
};

/// A Signal with its task id.
struct Notice {
  Signal::Kind kind = Signal::None;
  uint8_t task = 0;
};

/// The settings of an operation, from its call or from a DSR.
struct Manner {
  bool isAsync = false, isUrgent = false, endsOnControl = false;
  Notice onCompletion, onControl;
  std::optional<uint8_t> microthread;
};

/// A DSD operation under way.
struct RunningOperation {
  const VectorBuiltin *builtin = nullptr;
  int64_t remaining = 0;
  double cyclesPerElement = 1;
  Manner manner;
  /// Whether it takes whatever arrives, as long as it can send it on, so that
  /// the fabric may run ahead.
  bool drainsInput = false;
  bool endedEarly = false;
  /// Under a SIMD mode, elements go in groups of this many.
  uint8_t group = 1;
  uint16_t index = 0;
  uint32_t factor = 0;
  Location at;
  Time startedAt = 0;
  /// The destination, then the sources.
  std::array<Stream, 3> streams;
};

/// Memory that an asynchronous operation uses. The claim lasts until the task
/// that the operation signals has started, as only then can the program know
/// that it is over.
struct Claim {
  Walk walk;
  Location at;
  bool isWrite;
  std::optional<uint8_t> microthread, awaitedTask;
};

struct Dsr {
  Descriptor dsd;
  Manner manner;
  bool savesAddress = false;
};

struct CallFrame {
  const CompiledFunction *routine;
  uint32_t next, base;
};

/// When a link or a ramp was last in use without a break.
struct Link {
  Time busyFrom = 0, busyUntil = 0;
};

constexpr uint8_t noChannel = UINT8_MAX;

struct Pe {
  const Tile *tile = nullptr;
  /// When its one datapath is next free, and when it is next looked at.
  Time clock = 0, wakeAt = never;
  /// One bit for each task id, each microthread and each channel.
  uint64_t active = 0, blocked = 0, urgentTasks = 0;
  uint8_t runningThreads = 0, urgentThreads = 0;
  uint32_t filledInboxes = 0;
  uint8_t lastThread = 0, lastTask = 0;
  bool isWaiting = false, hasYielded = false;
  /// Whether the host has launched a function that has yet to start, and one
  /// that has yet to unblock the command stream.
  bool mustLaunch = false, holdsCommands = false;
  /// The colours whose teardown the program has yet to hear of, and when the
  /// last of them was torn down.
  uint32_t newTeardowns = 0;
  Time teardownAt = 0;
  uint32_t x = 0, y = 0;
  uint64_t elementOps = 0, waveletsIn = 0;
  /// One bit for each claimed object, modulo 64.
  uint64_t claimedObjects = 0;

  std::vector<uint8_t> memory;
  std::vector<CallFrame> frames;
  std::vector<uint64_t> registers;
  std::vector<Claim> claims;
  std::vector<Channel> channels;
  std::array<uint8_t, colorCount> channelOf;
  /// The channel that each input and each output queue last served.
  std::array<std::array<Channel *, queueCount>, 2> queueUser{};
  std::array<Link, directionCount> links;
  /// The main thread's operation while `isWaiting`.
  RunningOperation waited;
  std::array<std::unique_ptr<RunningOperation>, microthreadCount> threads;

  std::vector<Dsr> dsrs;
  std::vector<FifoState> fifos;
  uint32_t carry = 0, random = 0xdeadbeef;
  /// The timestamp counter reads `counted`, plus the cycles since it started.
  Time counted = 0;
  std::optional<Time> countingSince;
  Time taskStartedAt = 0;
  std::string printed;

  Channel *channel(unsigned color) {
    return channelOf[color] == noChannel ? nullptr
                                         : &channels[channelOf[color]];
  }
  uint8_t *address(unsigned object) {
    return memory.data() + tile->objects[object].address;
  }
  std::string name() const { return formatv("PE ({0}, {1})", x, y); }
};

} // namespace cslsim

#endif // STENCIL_SIMULATOR_MACHINE_PE_H
