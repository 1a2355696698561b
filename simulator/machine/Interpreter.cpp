// Executes the bytecode of a PE's main thread.
#include "simulator/machine/Machine.h"

#include "llvm/ADT/StringExtras.h"

#include <cstring>

using namespace cslsim;

constexpr size_t callDepthLimit = 1000;
/// The cycles after which a loop yields to other work: the first if the PE has
/// microthreads running, and the second if not.
constexpr Time sharedSlice = 256, lonelySlice = 16384;

void Machine::pushFrame(Pe &pe, const CompiledFunction &routine, Location at) {
  if (pe.frames.size() == callDepthLimit)
    fault(pe, at, "calls nest more than " + Twine(callDepthLimit) + " deep");
  if (routine.stackBytes > 0 &&
      llvm::any_of(pe.frames, [&](const CallFrame &frame) {
        return frame.routine == &routine;
      }))
    failNotModelled(at, "recursion in a function whose variables have "
                        "addresses");
  size_t end = pe.frames.empty() ? 0
                                 : pe.frames.back().base +
                                       pe.frames.back().routine->registers;
  size_t base = end + routine.constants.size();
  // One spare register lets any instruction read an operand that it lacks.
  if (pe.registers.size() <= base + routine.registers)
    pe.registers.resize(base + routine.registers + 1);
  llvm::copy(routine.constants, pe.registers.data() + end);
  pe.frames.push_back({&routine, 0, static_cast<uint32_t>(base)});
}

void Machine::call(Pe &pe, const Instruction &instruction, Location at) {
  uint64_t callee = instruction.immediate;
  if (instruction.op == Op::CallIndirect) {
    callee = frameRegisters(pe)[instruction.immediate] - 1;
    if (callee >= pe.tile->routines.size())
      fault(pe, at, "this function pointer points at no function");
  }
  const CompiledFunction &routine = pe.tile->routines[callee];
  size_t arguments = pe.frames.back().base + instruction.a;
  pushFrame(pe, routine, at);
  std::copy_n(pe.registers.data() + arguments,
              std::min<unsigned>(instruction.b, routine.registers),
              frameRegisters(pe));
}

void Machine::leaveRoutine(Pe &pe, const Instruction &instruction) {
  const uint64_t *results = frameRegisters(pe) + instruction.a;
  const CompiledFunction &routine = *pe.frames.back().routine;
  pe.frames.pop_back();
  if (!pe.frames.empty()) {
    const CallFrame &caller = pe.frames.back();
    std::copy_n(results, instruction.b,
                frameRegisters(pe) +
                    caller.routine->code[caller.next - 1].result);
  } else if (trace) {
    trace->add(pe, std::nullopt, routine.name, routine.at, pe.taskStartedAt);
  }
}

uint8_t *Machine::access(Pe &pe, unsigned object, int64_t offset, int64_t bytes,
                         bool isWrite, Location at) {
  Walk walk{.start = offset,
            .object = object,
            .elementBytes = static_cast<unsigned>(bytes)};
  checkBounds(pe, walk, isWrite ? "this store" : "this load", at);
  checkRace(pe, walk, isWrite, at);
  return pe.address(object) + offset;
}

static uint64_t load(const uint8_t *address, const Instruction &instruction) {
  auto read = [&]<typename T>(T value) {
    std::memcpy(&value, address, sizeof value);
    return value;
  };
  uint64_t bits = instruction.bits == 32   ? read(uint32_t{})
                  : instruction.bits == 16 ? read(uint16_t{})
                  : instruction.bits == 64 ? read(uint64_t{})
                                           : *address;
  return wrapInteger(bits, instruction.bits, instruction.isSigned);
}

static void store(uint8_t *address, unsigned bits, uint64_t value) {
  if (bits == 32)
    std::memcpy(address, &value, 4);
  else
    std::memcpy(address, &value, bits / 8);
}

void Machine::interpret(Pe &pe) {
  Time sliceEnd = pe.clock + (pe.runningThreads ? sharedSlice : lonelySlice);
  ArrayRef<MemoryObject> objects = pe.tile->objects;
  uint8_t *memory = pe.memory.data();
  while (!pe.frames.empty()) {
    // Kept in locals until an instruction needs the PE's own state.
    const CompiledFunction &routine = *pe.frames.back().routine;
    const Instruction *code = routine.code.data();
    const Instruction *next = code + pe.frames.back().next;
    uint64_t *r = frameRegisters(pe);
    uint64_t claimed = pe.claimedObjects, arithmetic = 0;
    Time clock = pe.clock;
    auto here = [&] { return routine.locations[next - 1 - code]; };
    auto locate = [&](const Instruction &i) __attribute__((always_inline)) {
      Pointer pointer = Pointer::from(r[i.a]);
      int64_t offset =
          pointer.offset + std::clamp<int64_t>(static_cast<int64_t>(r[i.b]),
                                               INT32_MIN, INT32_MAX) *
                               i.immediate;
      if (pointer.object < objects.size() && offset >= 0 &&
          offset + i.bits / 8 <= objects[pointer.object].size &&
          !(claimed >> (pointer.object % 64) & 1)) [[likely]]
        return memory + objects[pointer.object].address + offset;
      return access(pe, pointer.object, offset, i.bits / 8, i.op == Op::Store,
                    here());
    };

    for (bool isSimple = true; isSimple;) {
      const Instruction &i = *next++;
      clock += i.cycles;
      arithmetic += i.arithmetic;
      switch (i.op) {
#define PURE(name)                                                             \
  case Op::name:                                                               \
    r[i.result] = computePure(Op::name, i, r[i.a], r[i.b]);                    \
    break;
        // clang-format off
      PURE(Move) PURE(Add) PURE(Subtract) PURE(Multiply) PURE(And) PURE(Or)
      PURE(Xor) PURE(Wrap) PURE(Equal) PURE(NotEqual) PURE(Less) PURE(LessEqual)
      PURE(FloatAdd) PURE(FloatSubtract) PURE(FloatMultiply) PURE(FloatDivide)
      PURE(FloatEqual) PURE(FloatNotEqual) PURE(FloatLess) PURE(FloatLessEqual)
      PURE(HalfToFloat) PURE(FloatToHalf) PURE(IntToFloat)
      PURE(Advance) PURE(SetBase) PURE(SetExtent) PURE(SetStride)
#undef PURE
      case Op::Divide: case Op::Remainder: case Op::ShiftLeft:
      case Op::ShiftRight: case Op::FloatToInt: case Op::SetQueue:
      case Op::SetColor: case Op::Math:
        // clang-format on
        if (const char *problem = whyUndefined(i, r[i.a], r[i.b]))
          fault(pe, here(), problem);
        r[i.result] = computePure(i.op, i, r[i.a], r[i.b]);
        break;
      case Op::Load:
        r[i.result] = load(locate(i), i);
        break;
      case Op::Store:
        store(locate(i), i.bits, r[i.result]);
        break;
      case Op::CheckIndex:
        if (r[i.a] >= static_cast<uint64_t>(i.immediate))
          fault(pe, here(),
                "the index " + Twine(static_cast<int64_t>(r[i.a])) +
                    " is out of bounds for a dimension of " +
                    Twine(i.immediate));
        break;
      case Op::Jump:
        next = code + i.immediate;
        break;
      case Op::JumpIfFalse:
        if (!r[i.a])
          next = code + i.immediate;
        break;
      case Op::JumpIfTrue:
        if (r[i.a])
          next = code + i.immediate;
        break;
      case Op::Loop:
        if (clock < sliceEnd)
          next = code + i.immediate;
        else
          isSimple = false;
        break;
      default:
        isSimple = false;
      }
    }
    pe.clock = clock;
    pe.elementOps += arithmetic;
    pe.frames.back().next = next - code;
    if (!executeRare(pe, next[-1], here()))
      return;
    if (pe.runningThreads)
      sliceEnd = std::min(sliceEnd, pe.clock + sharedSlice);
  }
}

/// Tells whether the main thread goes straight on.
bool Machine::executeRare(Pe &pe, const Instruction &i, Location at) {
  uint64_t *r = frameRegisters(pe);
  const Tile &tile = *pe.tile;
  auto taskId = [&] {
    if (r[i.a] >= taskIdCount)
      fault(pe, at, "there is no task id " + Twine(r[i.a]));
    return static_cast<uint8_t>(r[i.a]);
  };
  switch (i.op) {
  case Op::Loop:
    pe.frames.back().next = i.immediate;
    pe.hasYielded = true;
    return false;
  case Op::Call:
  case Op::CallIndirect:
    call(pe, i, at);
    // Recursion can run as long as any loop.
    return pe.clock <= now + 2 * lonelySlice;
  case Op::Return:
    leaveRoutine(pe, i);
    return true;
  case Op::Fill: {
    const std::string &bytes = tile.blobs[i.immediate];
    Pointer to = Pointer::from(r[i.a]);
    llvm::copy(bytes, access(pe, to.object, to.offset, std::ssize(bytes),
                             /*isWrite=*/true, at));
    pe.clock += bytes.size() / 8;
    return true;
  }
  case Op::Assert:
    if (!r[i.a])
      fault(pe, at, tile.blobs[i.immediate]);
    return true;
  case Op::Activate:
    notify(pe, {Signal::Activate, taskId()}, at);
    return true;
  case Op::Unblock:
    notify(pe, {Signal::Unblock, taskId()}, at);
    return true;
  case Op::Block:
    pe.blocked |= uint64_t{1} << taskId();
    return true;
  case Op::Operate: {
    const Operation &operation = tile.operations[i.immediate];
    if (pe.clock - i.cycles > now + slack && usesFabric(pe, operation)) {
      // Let the other PEs catch up, then come back to this instruction.
      pe.clock -= i.cycles;
      --pe.frames.back().next;
      return false;
    }
    r[i.result] = true;
    operate(pe, operation, at);
    return !pe.isWaiting && !pe.urgentThreads && !isShuffling();
  }
  case Op::LoadDsr:
    loadDsr(pe, tile.operations[i.immediate], at);
    return true;
  case Op::ReadDsr:
    r[i.result] = loadedDsr(pe, i.immediate, at).dsd.bits();
    return true;
  case Op::Length:
    r[i.result] = lengthOf(pe, Descriptor::from(r[i.a]), at);
    return true;
  case Op::ReadElement:
  case Op::WriteElement:
    accessElement(pe, i, at);
    return !pe.isWaiting;
  case Op::SetFifoLength:
    lengthOf(pe, Descriptor::from(r[i.a]), at);
    pe.fifos[Descriptor::from(r[i.a]).base].lengths[i.immediate] = r[i.b];
    return true;
  case Op::Service:
    r[i.result] = serve(pe, i, r[i.a], at);
    return true;
  case Op::Configure:
    configure(pe, static_cast<Setting>(i.immediate), r[i.a], r[i.b], at);
    return true;
  default:
    llvm_unreachable("interpret() executes this itself");
  }
}

void Machine::print(Pe &pe, const Twine &text) {
  pe.printed += text.str();
  for (size_t end = 0; (end = pe.printed.find('\n')) != std::string::npos;) {
    llvm::errs() << '@' << pe.clock << ' ' << pe.printed.substr(0, end + 1);
    pe.printed.erase(0, end + 1);
  }
}

/// 128 steps of the documented shift register, x^23 + x^18 + 1.
static uint16_t nextRandom(uint32_t &state) {
  for (unsigned step = 0; step < 128; ++step)
    state = state << 1 | ((state >> 22 ^ state >> 17) & 1);
  return state;
}

uint64_t Machine::serve(Pe &pe, const Instruction &instruction,
                        uint64_t argument, Location at) {
  Time counter = pe.counted + pe.clock - pe.countingSince.value_or(pe.clock);
  switch (static_cast<Service>(instruction.immediate)) {
  case Service::X:
    return pe.x;
  case Service::Y:
    return pe.y;
  case Service::UnblockCommands:
    unblockCommands(pe);
    break;
  case Service::EnableClock:
    pe.countingSince = pe.countingSince.value_or(pe.clock);
    break;
  case Service::DisableClock:
    pe.counted = counter;
    pe.countingSince.reset();
    break;
  case Service::ResetClock:
    pe.counted -= counter;
    break;
  case Service::Timestamp: {
    Pointer to = Pointer::from(argument);
    std::memcpy(access(pe, to.object, to.offset, 6, /*isWrite=*/true, at),
                &counter, 6);
    break;
  }
  case Service::Random:
    return nextRandom(pe.random);
  case Service::Seed:
    pe.random = argument;
    break;
  case Service::TornDown: {
    uint32_t colors = 0;
    for (const Channel &channel : pe.channels)
      colors |= channel.isTornDown << channel.color;
    return colors;
  }
  case Service::PrintText:
    print(pe, pe.tile->blobs[argument]);
    break;
  case Service::PrintDecimal:
    print(pe, Twine(argument));
    break;
  case Service::PrintHex:
    print(pe, llvm::utohexstr(argument, false, instruction.bits / 4));
    break;
  case Service::PrintBinary:
    for (unsigned bit = instruction.bits; bit-- > 0;)
      print(pe, Twine(argument >> bit & 1));
    break;
  case Service::PrintFloat: {
    float value = instruction.bits == 16 ? static_cast<float>(asHalf(argument))
                                         : asFloat(argument);
    print(pe, std::to_string(value));
    break;
  }
  }
  return 0;
}

void Machine::unblockCommands(Pe &pe) {
  // The top frame is the library's; blame the line that called it, if any did.
  const CallFrame &caller =
      pe.frames[std::max<size_t>(pe.frames.size(), 2) - 2];
  Location at = caller.routine->locations[caller.next - 1];
  if (!pe.holdsCommands || pe.mustLaunch)
    fault(pe, at, "this unblocks the command stream, which no launch holds");
  pe.holdsCommands = false;
  --pesHolding;
  lastUnblock = std::max(lastUnblock, pe.clock);
  for (const Claim &claim : pe.claims)
    if (claim.isWrite && claim.microthread)
      warn(pe, at, "early-unblock", [&] {
        return "the host may now read memory that the operation at " +
               claim.at.str() + " is still writing";
      });
}
