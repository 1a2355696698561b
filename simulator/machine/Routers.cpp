// Routers, switches, filters and back-pressure.
//
// Every buffer has its true depth. To move long runs all the same, a buffer's
// room counts what would pass straight through it, and through operations that
// relay it, down to one that stores whatever arrives. That lets through nothing
// that buffers of those depths would hold back for good, so no deadlock is
// lost.
#include "simulator/machine/Machine.h"

using namespace cslsim;

/// How many routers ahead room is counted.
constexpr unsigned lookAhead = 12;

namespace {
enum Command : uint8_t { Nop, Advance, Reset, Teardown };
} // namespace

/// Where the eight commands of a control wavelet keep their opcode, and the bit
/// that holds the wavelet off the ramp.
static constexpr std::array<unsigned, 8> opcodeShift{22, 25, 28, 1,
                                                     4,  7,  10, 13};
static constexpr std::array<unsigned, 8> ignoreShift{24, 27, 0,  3,
                                                     6,  9,  12, 15};

static uint32_t popCommand(uint32_t data) {
  uint32_t popped = data;
  for (unsigned slot = 0; slot < 8; ++slot) {
    uint32_t opcode = slot < 7 ? data >> opcodeShift[slot + 1] & 3 : Nop;
    uint32_t ignore = data >> ignoreShift[std::min(slot + 1, 7U)] & 1;
    popped &= ~(3U << opcodeShift[slot] | 1U << ignoreShift[slot]);
    popped |= opcode << opcodeShift[slot] | ignore << ignoreShift[slot];
  }
  return popped;
}

static unsigned nextPosition(const Channel &channel) {
  for (unsigned next = channel.position + 1; next < 4; ++next)
    if (channel.route->validPositions() >> next & 1)
      return next;
  return channel.route->isRing ? 0 : channel.position;
}

static bool pops(PopMode mode, Command command, bool advances) {
  return mode == PopMode::Always || (mode != PopMode::Never && advances) ||
         (mode == PopMode::OnAdvanceOrNop && command == Nop);
}

static bool passes(const Channel &channel, const Wavelet &wavelet) {
  const Filter &filter = channel.route->filter;
  if (filter.kind == Filter::None || wavelet.isControl)
    return true;
  unsigned key =
      filter.kind == Filter::Range ? wavelet.data >> 16 : channel.filterCount;
  return key >= filter.least && key <= filter.most;
}

static void countInFilter(Channel &channel, const Wavelet &wavelet) {
  const Filter &filter = channel.route->filter;
  if (wavelet.isControl ? filter.countsControl : filter.countsData)
    channel.filterCount =
        channel.filterCount == filter.limit ? 0 : channel.filterCount + 1;
}

Location Machine::routeLocation(const Channel &channel) const {
  size_t index = channel.pe - pes.data();
  return image->routeLocations[image->routeSets[image->routeSetOf[index]]
                                               [channel.color]];
}

int64_t Machine::roomInPort(const Channel &channel, unsigned port,
                            int64_t wanted, unsigned reach) const {
  int64_t depth = routerDepth + (port == Ramp ? channel.outputDepth : 0);
  if (channel.filledPorts & bitOf(port))
    return std::max<int64_t>(depth - channel.ports[port].size(), 0);
  if (wanted <= depth || reach == 0 || !(channel.rx & bitOf(port)) ||
      !channel.tx || channel.route->filter.kind != Filter::None)
    return depth;
  int64_t onward = wanted - depth;
  for (unsigned rest = channel.tx; rest && onward > 0; rest &= rest - 1)
    onward = std::min(onward, roomToward(channel, llvm::countr_zero(rest),
                                         onward, reach - 1));
  return depth + onward;
}

int64_t Machine::roomToward(const Channel &channel, unsigned direction,
                            int64_t wanted, unsigned reach) const {
  if (direction != Ramp) {
    const Channel *next = channel.next[direction];
    return next ? roomInPort(*next, opposite(direction), wanted, reach)
                : wanted;
  }
  if (channel.isToHost)
    return wanted;
  int64_t room = channel.inputDepth - channel.inbox.size();
  const RunningOperation *reader = channel.reader;
  if (room < wanted && reader && reader->drainsInput) {
    int64_t taken = std::min(reader->remaining, 2 * runLimit);
    if (const Channel *out = reader->streams[0].channel)
      taken = std::min(taken, roomInPort(*out, Ramp, wanted - room, reach));
    room += taken;
  }
  return std::max<int64_t>(room, 0);
}

int64_t Machine::roomToSend(const Channel &channel, int64_t wanted) const {
  return roomInPort(channel, Ramp, wanted, lookAhead);
}

void Machine::deliver(Channel &channel, unsigned direction,
                      const Wavelet *wavelets, int64_t count, Time time) {
  Pe &pe = *channel.pe;
  Channel *next = direction == Ramp ? &channel : channel.next[direction];
  if (!next)
    fault(pe, routeLocation(channel),
          formatv("a wavelet of the colour {0} goes {1}, where no PE has a "
                  "route for it",
                  +channel.color, directionNames[direction]));
  if (wavelets->hops > 4 * pes.size())
    fault(pe, routeLocation(channel),
          "the colour " + Twine(+channel.color) + " is routed in a circle");

  // A link carries one wavelet a cycle. PEs run out of step, so a run of
  // wavelets may fill a gap before one that is already booked.
  Link &link = pe.links[direction];
  Time departure = std::max(time, wavelets->time);
  bool fitsBefore = departure + count <= link.busyFrom;
  if (!fitsBefore && departure > link.busyUntil)
    link.busyFrom = departure;
  if (!fitsBefore)
    departure = std::max(departure, link.busyUntil);
  Time latency = direction == Ramp ? chip.cycles.ramp : chip.cycles.hop;
  if (isShuffling() && randomBelow(4) == 0)
    latency += randomBelow(slack);

  WaveletQueue &queue =
      direction == Ramp ? channel.inbox : next->ports[opposite(direction)];
  Wavelet *copies = queue.append(count, pool);
  for (int64_t index = 0; index < count; ++index)
    copies[index] = {.data = wavelets[index].data,
                     .hops = wavelets->hops + 1U,
                     .isControl = wavelets->isControl,
                     .time = std::max(departure + index, wavelets[index].time) +
                             latency};
  queue.specials += wavelets->isControl;
  if (!fitsBefore)
    link.busyUntil = departure + count;

  if (direction != Ramp) {
    next->filledPorts |= bitOf(opposite(direction));
    queueToDrain(next);
  } else if (!channel.isToHost) {
    pe.waveletsIn += count;
    pe.filledInboxes |= 1U << pe.channelOf[channel.color];
    if (channel.reader ||
        (channel.taskId && !(pe.blocked >> *channel.taskId & 1)))
      wake(pe, copies->time);
  }
}

void Machine::drain(Channel &channel, Time time) {
  const Route &route = *channel.route;
  time = std::max(time, channel.openedAt);
  while (unsigned ports = channel.tx ? channel.filledPorts & channel.rx : 0) {
    if (ports & (ports - 1))
      warn(*channel.pe, routeLocation(channel), "simultaneous-arrival", [] {
        return "wavelets of one colour arrive from two directions at once";
      });
    unsigned port = llvm::countr_zero(ports);
    WaveletQueue &queue = channel.ports[port];
    Wavelet head = *queue.front();
    bool isAlone = head.isSpecial() || route.filter.kind != Filter::None;
    int64_t count = isAlone ? 1 : queue.plainPrefix(queue.size());
    unsigned tx = channel.tx;
    if (!passes(channel, head) ||
        (head.isControl && head.data >> ignoreShift[0] & 1))
      tx &= ~bitOf(Ramp);
    for (unsigned rest = tx; rest && count > 0; rest &= rest - 1)
      count = std::min(count, roomToward(channel, llvm::countr_zero(rest),
                                         count, lookAhead));
    if (count == 0)
      return;

    // A control wavelet follows the old position, and then moves the switch.
    auto command = static_cast<Command>(
        head.isControl ? head.data >> opcodeShift[0] & 3 : Nop);
    unsigned position = command == Reset ? 0
                        : command == Advance || head.advancesSwitch
                            ? nextPosition(channel)
                            : channel.position;
    for (unsigned rest = tx; rest; rest &= rest - 1) {
      unsigned direction = llvm::countr_zero(rest);
      Wavelet onward = head;
      if (head.isControl && direction != Ramp &&
          pops(route.pop, command,
               command == Advance && position != channel.position))
        onward.data = popCommand(head.data);
      deliver(channel, direction, isAlone ? &onward : queue.front(), count,
              time);
    }
    if (route.filter.kind == Filter::Counter && (channel.tx & bitOf(Ramp)))
      countInFilter(channel, head);
    if (position != channel.position) {
      channel.position = position;
      channel.followRoute();
      time = std::max(time, head.time + 1);
    }
    if (command == Teardown)
      enterTeardown(channel, std::max(time, head.time + 1));

    queue.pop(count, pool);
    if (queue.empty())
      channel.filledPorts &= ~bitOf(port);
    if (port != Ramp)
      queueToDrain(channel.previous[port]);
    else if (std::exchange(channel.stallsWriter, false))
      wake(*channel.pe, time);
  }
}

void Machine::queueToDrain(Channel *channel) {
  if (channel && (channel->filledPorts & channel->rx) &&
      !std::exchange(channel->isQueuedToDrain, true))
    draining.push_back(channel);
}

void Machine::flow(Channel &channel, Time time) {
  queueToDrain(&channel);
  while (!draining.empty()) {
    Channel *next = draining.back();
    draining.pop_back();
    next->isQueuedToDrain = false;
    drain(*next, time);
  }
}

void Machine::consume(Channel &channel, int64_t count, Time time) {
  channel.inbox.pop(count, pool);
  if (channel.inbox.empty())
    channel.pe->filledInboxes &= ~(1U << channel.pe->channelOf[channel.color]);
  flow(channel, time);
}
