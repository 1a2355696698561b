// Starts a DSD operation: finds its operands, its length and its resources.
#include "simulator/machine/Machine.h"

#include <cstring>

using namespace cslsim;

Manner Machine::mannerOf(Pe &pe, const Operation &operation, Location at) {
  auto noticeOf = [&](Signal signal) -> Notice {
    if (signal.kind == Signal::None)
      return {};
    uint64_t id = frameRegisters(pe)[signal.task];
    if (id >= taskIdCount)
      fault(pe, at, "there is no task id " + Twine(id));
    return {signal.kind, static_cast<uint8_t>(id)};
  };
  return {.isAsync = operation.isAsync,
          .isUrgent = operation.isUrgent,
          .endsOnControl = operation.endsOnControl,
          .onCompletion = noticeOf(operation.onCompletion),
          .onControl = noticeOf(operation.onControl),
          .microthread = operation.microthread};
}

void Machine::loadDsr(Pe &pe, const Operation &operation, Location at) {
  pe.dsrs[operation.operands[0].where] = {
      Descriptor::from(frameRegisters(pe)[operation.operands[1].where]),
      mannerOf(pe, operation, at), operation.savesAddress};
}

Dsr &Machine::loadedDsr(Pe &pe, unsigned index, Location at) {
  if (pe.dsrs[index].dsd.kind == DsdKind::None)
    fault(pe, at, "nothing has been loaded to this DSR");
  return pe.dsrs[index];
}

int64_t Machine::lengthOf(const Pe &pe, Descriptor dsd, Location at) {
  bool isValid = dsd.kind == DsdKind::Mem4d
                     ? dsd.extent < pe.tile->shapes.size()
                 : dsd.kind == DsdKind::Fifo ? dsd.base < pe.fifos.size()
                                             : dsd.isMemory() || dsd.isFabric();
  if (!isValid)
    fault(pe, at, "this DSD has never been given a value");
  return dsd.kind == DsdKind::Mem4d ? pe.tile->shapes[dsd.extent].elements()
                                    : dsd.extent;
}

/// The documents do not say what unequal extents do. Cerebras's programs work
/// if the first memory operand decides.
int64_t Machine::chooseLength(Pe &pe, const RunningOperation &transfer) {
  std::optional<int64_t> memory, fabric, fifo;
  llvm::SmallVector<int64_t, 3> lengths;
  for (auto [index, stream] : llvm::enumerate(transfer.streams)) {
    if (stream.kind == Stream::None || stream.kind == Stream::Scalar ||
        (stream.kind == Stream::Memory && stream.walk.elementBytes != 0))
      continue;
    int64_t length = lengthOf(pe, stream.dsd, transfer.at);
    if (stream.kind == Stream::Fifo) {
      fifo = fifo.value_or(pe.fifos[stream.dsd.base].lengths[index == 0]);
      continue;
    }
    std::optional<int64_t> &first = stream.dsd.isMemory() ? memory : fabric;
    first = first.value_or(length);
    lengths.push_back(length);
  }
  int64_t length = memory.value_or(fabric.value_or(fifo.value_or(1)));
  if (!llvm::all_equal(lengths))
    warn(pe, transfer.at, "unequal-extents", [&] {
      return formatv("the operands have the extents {0}; {1} is taken",
                     llvm::iterator_range(lengths), length)
          .str();
    });
  return length;
}

Walk Machine::walkOf(Pe &pe, Descriptor dsd, int64_t count, unsigned bytes,
                     Location at) {
  if (dsd.kind == DsdKind::Mem1d) {
    Walk walk = Walk::scalar(dsd.pointer(), bytes);
    walk.extents[0] = count;
    walk.steps[0] = count > 1 ? int64_t{dsd.stride} * bytes : 0;
    return walk;
  }
  const DsdShape &shape = pe.tile->shapes[dsd.extent];
  if (count > shape.elements())
    fault(pe, at, "a mem4d operand is shorter than the operation");
  if (shape.elements() >> 32)
    failNotModelled(at, "a DSD of more than 2^32 elements");
  return Walk::of(dsd.pointer(), shape, bytes);
}

void Machine::openMemory(Pe &pe, RunningOperation &transfer, bool hasIndex) {
  for (auto [index, stream] : llvm::enumerate(transfer.streams)) {
    if (stream.dsd.addsIndex && !hasIndex)
      fault(pe, transfer.at, "a DSD with wavelet_index_offset needs an .index");
    if (stream.kind != Stream::Memory || transfer.remaining == 0)
      continue;
    if (stream.dsd.isMemory())
      stream.walk =
          walkOf(pe, stream.dsd, transfer.remaining, stream.bytes, transfer.at);
    else
      stream.walk.extents[0] = transfer.remaining;
    if (stream.dsd.addsIndex)
      stream.walk.start += 2 * int64_t{transfer.index};
    checkBounds(pe, stream.walk, index == 0 ? "the destination" : "a source",
                transfer.at);
    checkRace(pe, stream.walk, index == 0, transfer.at);
    stream.next = pe.address(stream.walk.object) + stream.walk.start;
  }
  if (transfer.streams[0].next)
    checkOverlap(pe, transfer);
}

Channel &Machine::resolveChannel(Pe &pe, Descriptor dsd, bool isAsync,
                                 Location at) {
  bool isInput = dsd.kind == DsdKind::FabIn, isWse2 = image->chip == Arch::Wse2;
  const char *side = isInput ? "input" : "output";
  const auto &colors = isInput ? pe.tile->inputColor : pe.tile->outputColor;
  unsigned queue = dsd.queue(), color = dsd.color();
  if (queue == unnamed && isAsync)
    fault(pe, at, "an asynchronous operation must name its queues");
  if (queue == unnamed && isInput)
    if (const auto *bound = llvm::find(colors, color); bound != colors.end())
      queue = bound - colors.begin();

  std::optional<uint8_t> bound =
      queue < queueCount ? colors[queue] : std::nullopt;
  bool bindsItself = isWse2 && (!isInput || image->sdk == SdkRelease::V1_4);
  if (!bound && !bindsItself)
    fault(pe, at,
          Twine("the ") + side +
              " queue of this operation is not initialised; "
              "call @initialize_queue");
  if (bound && color != unnamed && color != *bound)
    fault(pe, at,
          formatv("the {0} queue {1} is bound to the colour {2}, not {3}", side,
                  queue, +*bound, color));
  color = bound.value_or(color);
  Channel *channel = color < colorCount ? pe.channel(color) : nullptr;
  if (!channel || (!isInput && channel->route == &image->routes.front()))
    fault(pe, at, "the colour " + Twine(color) + " has no route here");

  auto userOf = [&](const Channel &used) {
    return isInput ? used.reader : used.writer;
  };
  Channel *last = queue < queueCount ? pe.queueUser[!isInput][queue] : nullptr;
  for (const Channel *used : {last, channel})
    if (used && userOf(*used))
      fault(pe, at,
            formatv("the operation at {0} is still using this {1} queue or its "
                    "colour",
                    userOf(*used)->at.str(), side));
  if (last && last != channel &&
      !(isInput ? last->inbox : last->ports[Ramp]).empty())
    fault(pe, at,
          formatv("the {0} queue {1} still holds wavelets of the colour "
                  "{2}",
                  side, queue, +last->color));
  if (queue == 0)
    warn(pe, at, "memcpy-resource",
         [&] { return formatv("memcpy reserves the {0} queue 0", side); });

  if (queue < queueCount)
    pe.queueUser[!isInput][queue] = channel;
  if (!isInput)
    channel->outputDepth = chip.outputDepth[queue < queueCount ? queue : 0];
  else if (queue < queueCount)
    channel->inputDepth = chip.inputDepth[queue];
  return *channel;
}

/// Finds how many elements must move together, and checks the length.
void Machine::checkPacking(Pe &pe, RunningOperation &transfer) {
  bool relaysHalves = false, hasFifo = false;
  const Stream &out = transfer.streams[0];
  for (const Stream &stream : transfer.streams) {
    bool isInput = stream.kind == Stream::FabIn;
    bool takesPairs = isInput && stream.dsd.simdMode() == SimdMode::Pairs;
    transfer.group = std::max<int64_t>(
        transfer.group, stream.valuesPerWavelet() * (takesPairs ? 2 : 1));
    relaysHalves |= isInput && stream.bytes == 2 &&
                    out.kind == Stream::FabOut && out.bytes == 2;
    hasFifo |= stream.kind == Stream::Fifo;
  }
  if (transfer.group > 1 && (hasFifo || out.dsd.addsIndex || out.dsd.isControl))
    failNotModelled(transfer.at,
                    "'simd_mode' beside a FIFO, an index or control wavelets");
  if (relaysHalves && transfer.remaining % 2 != 0)
    warn(pe, transfer.at, "odd-relay", [&] {
      return formatv("this relays {0} values of 16 bits from the fabric to the "
                     "fabric; make the length even",
                     transfer.remaining);
    });
  else if (transfer.remaining % transfer.group != 0)
    warn(pe, transfer.at, "undocumented", [&] {
      return formatv("this 'simd_mode' moves {0} values at a time, and the "
                     "length is {1}",
                     +transfer.group, transfer.remaining);
    });
}

/// Gives an asynchronous operation its microthread.
RunningOperation &Machine::spawn(Pe &pe, const RunningOperation &transfer) {
  const Stream *fabric =
      llvm::find_if(transfer.streams,
                    [](const Stream &stream) { return stream.dsd.isFabric(); });
  if (fabric == transfer.streams.end())
    fault(pe, transfer.at, "an asynchronous operation needs a fabric operand");
  if (fabric->dsd.queue() >= queueCount)
    fault(pe, transfer.at, "an asynchronous operation must name its queues");
  uint8_t id = transfer.manner.microthread.value_or(fabric->dsd.queue());
  std::unique_ptr<RunningOperation> &thread = pe.threads[id];
  if (pe.runningThreads >> id & 1)
    fault(pe, transfer.at,
          formatv("the operation at {0} is still using the microthread {1}",
                  thread->at.str(), +id));
  if (id == 0)
    warn(pe, transfer.at, "memcpy-resource",
         [] { return "memcpy reserves the microthread 0"; });
  if (thread)
    *thread = transfer;
  else
    thread = std::make_unique<RunningOperation>(transfer);
  thread->manner.microthread = id;

  bool isUrgent = transfer.manner.isUrgent;
  for (const Stream &stream : transfer.streams)
    isUrgent |=
        stream.dsd.isUrgent ||
        (stream.kind == Stream::FabIn && stream.dsd.queue() < queueCount &&
         pe.tile->urgentQueues >> stream.dsd.queue() & 1);
  pe.runningThreads |= 1 << id;
  pe.urgentThreads |= isUrgent << id;
  claim(pe, *thread);
  return *thread;
}

void Machine::start(Pe &pe, RunningOperation &prepared) {
  pe.clock += modelCycles(prepared, image->chip);
  prepared.startedAt = pe.clock;
  auto count = [&](Stream::Kind kind) {
    return llvm::count_if(prepared.streams, [&](const Stream &stream) {
      return stream.kind == kind;
    });
  };
  auto inputs = count(Stream::FabIn), fifos = count(Stream::Fifo);
  if (inputs + fifos + count(Stream::FabOut) == 0 && !prepared.manner.isAsync) {
    pe.clock += std::ceil(static_cast<double>(prepared.remaining) *
                          prepared.cyclesPerElement);
    compute(pe, prepared, prepared.remaining);
    if (trace)
      trace->add(pe, std::nullopt, "@" + prepared.builtin->name, prepared.at,
                 prepared.startedAt);
    return;
  }

  checkPacking(pe, prepared);
  prepared.drainsInput = inputs == 1 && fifos == 0 && prepared.group == 1 &&
                         !prepared.manner.endsOnControl;
  pe.isWaiting = !prepared.manner.isAsync;
  RunningOperation &transfer =
      pe.isWaiting ? (pe.waited = prepared) : spawn(pe, prepared);
  for (Stream &stream : transfer.streams) {
    if (!stream.dsd.isFabric())
      continue;
    Channel &channel =
        resolveChannel(pe, stream.dsd, transfer.manner.isAsync, transfer.at);
    stream.channel = &channel;
    (stream.kind == Stream::FabIn ? channel.reader : channel.writer) =
        &transfer;
    if (stream.kind == Stream::FabIn && channel.filledPorts)
      flow(channel, pe.clock);
  }
}

bool Machine::usesFabric(Pe &pe, const Operation &operation) {
  return llvm::any_of(operation.operands, [&](BuiltinOperand operand) {
    if (operand.kind == BuiltinOperand::Dsr)
      return pe.dsrs[operand.where].dsd.isFabric();
    return operand.kind == BuiltinOperand::Dsd &&
           Descriptor::from(frameRegisters(pe)[operand.where]).isFabric();
  });
}

static void attach(Stream &stream, Descriptor dsd) {
  stream.dsd = dsd;
  stream.kind = dsd.kind == DsdKind::FabIn    ? Stream::FabIn
                : dsd.kind == DsdKind::FabOut ? Stream::FabOut
                : dsd.kind == DsdKind::Fifo   ? Stream::Fifo
                                              : Stream::Memory;
}

void Machine::operate(Pe &pe, const Operation &operation, Location at) {
  const uint64_t *r = frameRegisters(pe);
  RunningOperation transfer{.builtin = operation.builtin,
                            .manner = mannerOf(pe, operation, at),
                            .at = at};
  if (operation.index != noRegister)
    transfer.index = r[operation.index];
  if (operation.operands[3].kind == BuiltinOperand::Scalar)
    transfer.factor = r[operation.operands[3].where];

  // Backwards, as the settings of the first DSR prevail.
  for (unsigned index = 3; index-- > 0;) {
    BuiltinOperand operand = operation.operands[index];
    Stream &stream = transfer.streams[index];
    stream.bytes = bytesOf(operation.builtin->elements[index]);
    if (operand.kind == BuiltinOperand::Dsd) {
      attach(stream, Descriptor::from(r[operand.where]));
    } else if (operand.kind == BuiltinOperand::Scalar) {
      stream.kind = Stream::Scalar;
      stream.scalar = r[operand.where];
    } else if (operand.kind == BuiltinOperand::ScalarPointer) {
      stream.kind = Stream::Memory;
      stream.walk = Walk::scalar(Pointer::from(r[operand.where]), stream.bytes);
    } else if (operand.kind == BuiltinOperand::Dsr) {
      const Dsr &dsr = loadedDsr(pe, operand.where, at);
      attach(stream, dsr.dsd);
      if (dsr.manner.isAsync)
        transfer.manner = dsr.manner;
      else if (operation.isAsync && dsr.dsd.isFabric())
        fault(pe, at, "this DSR was not loaded as asynchronous");
    }
    if (stream.kind == (index == 0 ? Stream::FabIn : Stream::FabOut))
      fault(pe, at, "this fabric DSD points the wrong way");
  }
  transfer.remaining = chooseLength(pe, transfer);
  openMemory(pe, transfer, operation.index != noRegister);
  if (operation.operands[0].kind == BuiltinOperand::ScalarPointer &&
      operation.operands[2].kind != BuiltinOperand::Scalar &&
      operation.operands[2].kind != BuiltinOperand::None)
    openFold(pe, transfer);
  for (auto [operand, stream] : llvm::zip(operation.operands, transfer.streams))
    if (operand.kind == BuiltinOperand::Dsr &&
        pe.dsrs[operand.where].savesAddress)
      saveAddress(pe, pe.dsrs[operand.where].dsd, stream, transfer.remaining);
  start(pe, transfer);
}

/// `@fadds(&sum, sum, dsd)` accumulates, as Cerebras's programs rely on. The
/// documents would have the scalar stay the same, so only that use is safe.
void Machine::openFold(Pe &pe, RunningOperation &transfer) {
  Stream &sum = transfer.streams[0], &first = transfer.streams[1];
  if (transfer.remaining == 0)
    return;
  if (transfer.remaining > 1 &&
      std::memcmp(sum.next, &first.scalar, sum.bytes) != 0)
    warn(pe, transfer.at, "undocumented", [] {
      return "this accumulates only if the scalar is the variable that the "
             "pointer points at";
    });
  std::memcpy(sum.next, &first.scalar, sum.bytes);
  first = sum;
}

void Machine::saveAddress(Pe &pe, Descriptor &dsd, const Stream &stream,
                          int64_t count) {
  int64_t elements = count * dsd.stride;
  if (dsd.kind == DsdKind::Mem4d) {
    const DsdShape &shape = pe.tile->shapes[dsd.extent];
    elements = shape.steps()[shape.rank - 1] * shape.extents[shape.rank - 1];
  }
  dsd.base = dsd.pointer().plus(elements * stream.bytes).bits();
}

void Machine::accessElement(Pe &pe, const Instruction &instruction,
                            Location at) {
  uint64_t *r = frameRegisters(pe);
  Descriptor dsd = Descriptor::from(r[instruction.a]);
  bool isWrite = instruction.op == Op::WriteElement;
  uint8_t bytes = instruction.bits / 8;
  if (dsd.isMemory()) {
    Walk walk = walkOf(pe, dsd, lengthOf(pe, dsd, at), bytes, at);
    uint8_t *element = access(
        pe, walk.object, walk.offsetOf(static_cast<int64_t>(r[instruction.b])),
        bytes, isWrite, at);
    uint64_t &value = r[instruction.result];
    if (isWrite) {
      std::memcpy(element, &value, bytes);
    } else {
      std::memcpy(&value, element, bytes);
      value = wrapInteger(value, instruction.bits, instruction.isSigned);
    }
    return;
  }
  if (dsd.kind != (isWrite ? DsdKind::FabOut : DsdKind::FabIn))
    fault(pe, at, "this fabric DSD points the wrong way");
  if (dsd.simdMode() != SimdMode::Off)
    failNotModelled(at, "'simd_mode' in @map");
  // The move counts the element itself.
  --pe.elementOps;
  dsd.advancesSwitch &= r[instruction.b] + 1 == dsd.extent;
  RunningOperation transfer{
      .builtin = findVectorBuiltin(bytes == 2 ? "mov16" : "mov32"),
      .remaining = 1,
      .at = at};
  transfer.streams[0].bytes = transfer.streams[1].bytes = bytes;
  attach(transfer.streams[!isWrite], dsd);
  transfer.streams[isWrite].kind = Stream::Scalar;
  transfer.streams[isWrite].scalar = r[instruction.result];
  start(pe, transfer);
}
