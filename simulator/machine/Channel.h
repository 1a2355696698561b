// One colour at one PE: its router and the buffers round it.
#ifndef STENCIL_SIMULATOR_MACHINE_CHANNEL_H
#define STENCIL_SIMULATOR_MACHINE_CHANNEL_H

#include "simulator/image/Image.h"

namespace cslsim {

struct Pe;
struct RunningOperation;

using Time = uint64_t;
constexpr Time never = UINT64_MAX;

/// The most elements that an operation handles before another gets a turn.
constexpr int64_t runLimit = 64;

struct Wavelet {
  uint32_t data;
  /// Counted to find routes that run in a circle.
  uint32_t hops : 30;
  uint32_t isControl : 1;
  /// Set on the last wavelet of an `.advance_switch` DSD.
  uint32_t advancesSwitch : 1;
  /// When it reaches the buffer that holds it, which may be in the future.
  Time time;

  bool isSpecial() const { return isControl || advancesSwitch; }
};

/// Storage that empty queues give back, so that the few in use stay in cache.
using WaveletPool = std::vector<std::vector<Wavelet>>;

class WaveletQueue {
public:
  int64_t size() const { return tail - head; }
  bool empty() const { return head == tail; }
  Wavelet *front() { return storage.data() + head; }
  const Wavelet *front() const { return storage.data() + head; }

  /// Room for `count` more, to be filled by the caller.
  Wavelet *append(int64_t count, WaveletPool &pool) {
    if (storage.empty() && !pool.empty()) {
      storage = std::move(pool.back());
      pool.pop_back();
    }
    if (tail + count > std::ssize(storage)) {
      std::copy(storage.begin() + head, storage.begin() + tail,
                storage.begin());
      tail -= std::exchange(head, 0);
      if (tail + count > std::ssize(storage))
        storage.resize(std::max(2 * (tail + count), runLimit));
    }
    tail += count;
    return storage.data() + tail - count;
  }

  void pop(int64_t count, WaveletPool &pool) {
    for (int64_t index = 0; specials > 0 && index < count; ++index)
      specials -= front()[index].isSpecial();
    head += count;
    if (empty() && !storage.empty()) {
      head = tail = 0;
      pool.push_back(std::exchange(storage, {}));
    }
  }

  /// How many of the first `limit` come before any special wavelet.
  int64_t plainPrefix(int64_t limit) const {
    if (specials == 0)
      return limit;
    return std::find_if(front(), front() + limit,
                        std::mem_fn(&Wavelet::isSpecial)) -
           front();
  }

  /// How many special wavelets it holds; who appends one counts it.
  uint32_t specials = 0;

private:
  uint32_t head = 0, tail = 0;
  std::vector<Wavelet> storage;
};

struct Channel {
  Pe *pe = nullptr;
  const Route *route = nullptr;
  /// What `route` points at once the program has changed it.
  std::unique_ptr<Route> changedRoute;
  /// When it last left teardown; nothing passes sooner.
  Time openedAt = 0;
  /// The directions of the current switch position; none in teardown.
  uint8_t rx = 0, tx = 0;
  uint8_t position = 0, color = 0;
  /// The ports that hold wavelets, one bit for each direction.
  uint8_t filledPorts = 0;
  uint8_t inputDepth = 0, outputDepth = 0;
  /// The id of its data task, which also blocks its control wavelets.
  std::optional<uint8_t> taskId;
  bool isToHost = false, isQueuedToDrain = false, stallsWriter = false;
  bool isTornDown = false;
  uint16_t filterCount = 0;
  /// The operations that are using its queues.
  RunningOperation *reader = nullptr, *writer = nullptr;
  /// Across each link, the channel that it feeds and the one that feeds it.
  /// They differ when a router swaps colours.
  std::array<Channel *, 4> next{}, previous{};
  /// The input queue, after the ramp.
  WaveletQueue inbox;
  /// What waits to enter the router. The ramp's port is the output queue.
  std::array<WaveletQueue, directionCount> ports;

  void followRoute() {
    rx = isTornDown ? 0 : route->rx[position];
    tx = isTornDown ? 0 : route->tx[position];
  }
};

} // namespace cslsim

#endif // STENCIL_SIMULATOR_MACHINE_CHANNEL_H
