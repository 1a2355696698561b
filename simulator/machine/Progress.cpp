// Carries a DSD operation forward, a run of elements at a time.
#include "simulator/machine/Machine.h"

using namespace cslsim;

static int64_t capacityOf(const Pe &pe, const Stream &fifo) {
  return pe.tile->objects[pe.tile->fifos[fifo.dsd.base]].size;
}

/// Finds a stream's next element and its stride, and gives the number of
/// elements that follow at that stride.
static int64_t locate(Pe &pe, Stream &stream, bool isDestination,
                      uint8_t *&data, int64_t &step) {
  switch (stream.kind) {
  case Stream::Memory:
    data = stream.next;
    step = stream.walk.steps[0];
    return stream.walk.extents[0] - stream.turns[0];
  case Stream::FabIn:
  case Stream::FabOut:
    data = stream.next;
    step = sizeof(Wavelet);
    return INT64_MAX;
  case Stream::Fifo: {
    const FifoState &fifo = pe.fifos[stream.dsd.base];
    int64_t capacity = capacityOf(pe, stream);
    int64_t offset = (fifo.head + (isDestination ? fifo.filled : 0)) % capacity;
    data = pe.address(pe.tile->fifos[stream.dsd.base]) + offset;
    step = stream.bytes;
    return (capacity - offset) / stream.bytes;
  }
  default:
    data = reinterpret_cast<uint8_t *>(&stream.scalar);
    step = 0;
    return INT64_MAX;
  }
}

static void skip(Pe &pe, Stream &stream, bool isDestination, int64_t count) {
  if (stream.kind == Stream::Memory) {
    const Walk &walk = stream.walk;
    stream.next += count * walk.steps[0];
    stream.turns[0] += count;
    for (unsigned loop = 0;
         loop < 3 && stream.turns[loop] == walk.extents[loop]; ++loop) {
      stream.next +=
          walk.steps[loop + 1] - walk.extents[loop] * walk.steps[loop];
      stream.turns[loop] = 0;
      ++stream.turns[loop + 1];
    }
  } else if (stream.channel) {
    stream.next += count * sizeof(Wavelet);
  } else if (stream.kind == Stream::Fifo) {
    FifoState &fifo = pe.fifos[stream.dsd.base];
    int64_t bytes = count * stream.bytes;
    fifo.filled += isDestination ? bytes : -bytes;
    if (!isDestination)
      fifo.head = (fifo.head + bytes) % capacityOf(pe, stream);
  }
}

void Machine::compute(Pe &pe, RunningOperation &transfer, int64_t count) {
  pe.elementOps += count;
  transfer.remaining -= count;
  Stretch stretch{.scalar = transfer.builtin->name == "addc16"
                                ? &pe.carry
                                : &transfer.factor,
                  .roundsTwice = options.roundsTwice};
  for (; count > 0; count -= stretch.count) {
    stretch.count = count;
    for (unsigned index = 0; index < 3; ++index)
      stretch.count = std::min(
          stretch.count, locate(pe, transfer.streams[index], index == 0,
                                stretch.data[index], stretch.step[index]));
    if (stretch.count == 0)
      failNotModelled(transfer.at, "an element across the end of a FIFO");
    transfer.builtin->run(stretch);
    for (unsigned index = 0; index < 3; ++index)
      skip(pe, transfer.streams[index], index == 0, stretch.count);
  }
  if (stretch.comparedNaN)
    warn(pe, transfer.at, "undocumented", [] {
      return "the documents do not say what the maximum of a NaN is";
    });
}

static int64_t waveletsFor(const Stream &stream, int64_t values) {
  return stream.valuesPerWavelet() == 2 ? (values + 1) / 2 : values;
}

/// Operations see a wavelet for each value, so packed ones go through a copy.
static Wavelet *unpack(const Wavelet *packed, int64_t values,
                       std::vector<Wavelet> &copy) {
  for (int64_t index = 0; index < values; ++index)
    copy.emplace_back(packed[index / 2]).data >>= index % 2 * 16;
  return copy.data();
}

static void pack(ArrayRef<Wavelet> values, Wavelet *packed) {
  for (auto [index, value] : llvm::enumerate(values)) {
    uint32_t low = index % 2 ? packed[index / 2].data : 0;
    packed[index / 2] = value;
    packed[index / 2].data = low | value.data << index % 2 * 16;
  }
}

/// How many elements can be computed now. Ends an operation that must not wait.
int64_t Machine::readyElements(Pe &pe, RunningOperation &transfer,
                               int64_t limit) {
  int64_t count = std::min<int64_t>(
      transfer.remaining,
      std::max<int64_t>(isShuffling() ? 1 + randomBelow(limit) : limit,
                        transfer.group));
  for (unsigned index = 3; index-- > 0 && count > 0;) {
    Stream &stream = transfer.streams[index];
    if (stream.kind == Stream::FabIn) {
      WaveletQueue &inbox = stream.channel->inbox;
      int64_t each = stream.valuesPerWavelet();
      count = std::min(count, each * inbox.size());
      if (count > 0 && transfer.manner.endsOnControl) {
        count = std::min(count,
                         each * inbox.plainPrefix(waveletsFor(stream, count)));
        if (count == 0) {
          pe.clock = std::max(pe.clock, inbox.front()->time);
          consume(*stream.channel, 1, pe.clock);
          transfer.endedEarly = true;
        }
      }
    } else if (stream.kind == Stream::FabOut) {
      count = std::min(
          count, stream.valuesPerWavelet() *
                     roomToSend(*stream.channel, waveletsFor(stream, count)));
      stream.channel->stallsWriter =
          count < std::min<int64_t>(transfer.group, transfer.remaining);
    } else if (stream.kind == Stream::Fifo) {
      FifoState &fifo = pe.fifos[stream.dsd.base];
      count = std::min(count, (index == 0 ? capacityOf(pe, stream) - fifo.filled
                                          : fifo.filled) /
                                  stream.bytes);
      if (count == 0 && !transfer.manner.isAsync) {
        fifo.lengths[index == 0] = transfer.remaining;
        transfer.endedEarly = true;
      }
    }
  }
  bool isWhole = transfer.group == 1 || count == transfer.remaining;
  return isWhole ? count : count - count % transfer.group;
}

static void stamp(Wavelet *wavelets, int64_t count,
                  const RunningOperation &transfer, Time start) {
  const Stream &out = transfer.streams[0];
  uint32_t index =
      out.dsd.addsIndex && out.bytes == 2 ? transfer.index << 16 : 0;
  // In 256ths of a cycle.
  auto pace = static_cast<Time>(transfer.cyclesPerElement * 256);
  for (int64_t i = 0; i < count; ++i)
    wavelets[i] = {.data = index,
                   .isControl = out.dsd.isControl,
                   .time = start + (i + 1) * pace / 256};
  wavelets[count - 1].advancesSwitch =
      out.dsd.advancesSwitch && count == transfer.remaining;
  out.channel->ports[Ramp].specials +=
      out.dsd.isControl ? count : wavelets[count - 1].advancesSwitch;
}

bool Machine::advance(Pe &pe, RunningOperation &transfer, int64_t limit) {
  int64_t count = readyElements(pe, transfer, limit);
  if (transfer.remaining == 0 || transfer.endedEarly) {
    finish(pe, transfer);
    return true;
  }
  if (count == 0)
    return false;

  // A run starts when it can follow its wavelets without a pause, which leaves
  // the datapath to others until then.
  auto cyclesFor = [&](int64_t elements) {
    return static_cast<Time>(std::llround(static_cast<double>(elements) *
                                          transfer.cyclesPerElement));
  };
  Time ready = 0;
  std::array<std::vector<Wavelet>, 3> unpacked;
  for (auto [stream, copy] : llvm::zip(transfer.streams, unpacked)) {
    if (stream.kind != Stream::FabIn)
      continue;
    Wavelet *first = stream.channel->inbox.front();
    if (stream.valuesPerWavelet() == 2)
      first = unpack(first, count, copy);
    Time horizon = std::max(first->time, pe.clock) + 2 * runLimit;
    while (transfer.group == 1 && first[count - 1].time > horizon)
      count = (count + 1) / 2;
    Time last = first[count - 1].time;
    ready = std::max(
        {ready, first->time, last - std::min(last, cyclesFor(count - 1))});
    stream.next = reinterpret_cast<uint8_t *>(first);
  }
  if (ready > pe.clock) {
    retryAt = std::min(retryAt, ready);
    return false;
  }

  Time start = pe.clock;
  Channel *out = transfer.streams[0].channel;
  Wavelet *sent = nullptr;
  if (out) {
    sent =
        out->ports[Ramp].append(waveletsFor(transfer.streams[0], count), pool);
    if (transfer.streams[0].valuesPerWavelet() == 2)
      unpacked[0].resize(count);
    Wavelet *wavelets = unpacked[0].empty() ? sent : unpacked[0].data();
    stamp(wavelets, count, transfer, start + chip.cycles.ramp);
    transfer.streams[0].next = reinterpret_cast<uint8_t *>(wavelets);
    out->filledPorts |= bitOf(Ramp);
  }
  compute(pe, transfer, count);
  pack(unpacked[0], sent);
  pe.clock += std::max<Time>(cyclesFor(count), 1);
  for (const Stream &stream : transfer.streams)
    if (stream.kind == Stream::FabIn)
      consume(*stream.channel, waveletsFor(stream, count), start);
  if (out)
    flow(*out, start);
  if (transfer.remaining == 0)
    finish(pe, transfer);
  return true;
}

void Machine::finish(Pe &pe, RunningOperation &transfer) {
  for (const Stream &stream : transfer.streams)
    if (stream.channel)
      (stream.kind == Stream::FabIn ? stream.channel->reader
                                    : stream.channel->writer) = nullptr;
  const Manner &manner = transfer.manner;
  if (trace)
    trace->add(pe, manner.microthread, "@" + transfer.builtin->name,
               transfer.at, transfer.startedAt);
  if (manner.isAsync) {
    pe.runningThreads &= ~(1 << *manner.microthread);
    pe.urgentThreads &= pe.runningThreads;
    Notice notice =
        transfer.endedEarly ? manner.onControl : manner.onCompletion;
    notify(pe, notice, transfer.at);
    releaseClaims(pe, transfer, notice);
    return;
  }
  pe.isWaiting = false;
  const CallFrame &frame = pe.frames.back();
  const Instruction &instruction = frame.routine->code[frame.next - 1];
  uint64_t &result = frameRegisters(pe)[instruction.result];
  if (instruction.op == Op::Operate)
    result = !transfer.endedEarly;
  else if (instruction.op == Op::ReadElement)
    result = wrapInteger(transfer.streams[0].scalar, instruction.bits,
                         instruction.isSigned);
}
