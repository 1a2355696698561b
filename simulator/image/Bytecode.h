// The typed register code that CSL functions are compiled to.
#ifndef STENCIL_SIMULATOR_IMAGE_BYTECODE_H
#define STENCIL_SIMULATOR_IMAGE_BYTECODE_H

#include "simulator/image/Descriptor.h"
#include "simulator/image/Diagnostics.h"

#include <cmath>

namespace cslsim {

/// An index from the base of a frame; constants lie below it. A register holds
/// an integer extended to 64 bits, or the bits of any other scalar.
using Register = int32_t;
constexpr Register noRegister = INT32_MIN;

// clang-format off
enum class Op : uint8_t {
  // Pure: `result = a op b`. See computePure.
  Move, Add, Subtract, Multiply, Divide, Remainder, ShiftLeft, ShiftRight,
  And, Or, Xor, Wrap, Equal, NotEqual, Less, LessEqual,
  FloatAdd, FloatSubtract, FloatMultiply, FloatDivide,
  FloatEqual, FloatNotEqual, FloatLess, FloatLessEqual,
  HalfToFloat, FloatToHalf, IntToFloat, FloatToInt, Math,
  Advance, SetBase, SetExtent, SetStride, SetQueue, SetColor,
  // Memory at pointer `a` plus `b * immediate` bytes. Store writes `result`.
  Load, Store,
  // Copies Tile::blobs[immediate] to pointer `a`.
  Fill,
  // Fails unless 0 <= a < immediate.
  CheckIndex,
  // To instruction `immediate`. Loop is the only jump backwards.
  Jump, JumpIfFalse, JumpIfTrue, Loop,
  // Routine `immediate`, or the one in register `immediate`, with `b` registers
  // from `a`. Return hands back `b` registers from `a`.
  Call, CallIndirect, Return,
  // Fails with Tile::blobs[immediate] unless `a` holds.
  Assert,
  Activate, Block, Unblock,
  // Tile::operations[immediate].
  Operate, LoadDsr,
  // The DSD in DSR `immediate`.
  ReadDsr,
  // For @map: the length of DSD `a`, and its element `b`.
  Length, ReadElement, WriteElement,
  // Sets the read length of FIFO `a` to `b`, or with `immediate` the write
  // length.
  SetFifoLength,
  // The Service `immediate`.
  Service,
  // Gives the Setting `immediate` of the colour or task id `a` the value `b`.
  Configure,
};

enum class MathFunction : uint8_t {
  Ceil, Floor, Tanh, Scale, Sqrt, InverseSqrt, Exp, Log, Pow, Sin, Cos,
};

/// What the libraries ask of the PE.
enum class Service : uint8_t {
  X, Y, UnblockCommands, EnableClock, DisableClock, ResetClock, Timestamp,
  Random, Seed, TornDown, PrintText, PrintDecimal, PrintHex, PrintBinary,
  PrintFloat,
};

/// What <tile_config> changes. Directions are the ten bits of a route.
enum class Setting : uint8_t {
  Directions, AddDirections, ClearDirections, ToggleDirections,
  // Directions, and above them the number of a switch position.
  Switch,
  NoSwitches, Position, Ring, Pop, ExitTeardown, TaskPriority,
};
// clang-format on

struct Instruction {
  Op op = Op::Move;
  /// The width of the integer, or of the value in memory.
  uint8_t bits = 64;
  bool isSigned = false;
  uint8_t cycles = 0;
  /// 1 if this is arithmetic that the program wrote.
  uint8_t arithmetic = 0;
  Register result = 0, a = 0, b = 0;
  int32_t immediate = 0;
};

struct CompiledFunction {
  std::string name;
  Location at;
  std::vector<Instruction> code;
  std::vector<Location> locations;
  /// In the order in which they lie below the frame's base.
  std::vector<uint64_t> constants;
  unsigned registers = 0;
  /// Its variables that need an address. They have a fixed one, so a routine
  /// with any cannot be recursive.
  int64_t stackBytes = 0;
};

inline float asFloat(uint64_t bits) {
  return std::bit_cast<float>(static_cast<uint32_t>(bits));
}
inline uint64_t bitsOf(float value) { return std::bit_cast<uint32_t>(value); }
inline _Float16 asHalf(uint64_t bits) {
  return std::bit_cast<_Float16>(static_cast<uint16_t>(bits));
}
inline uint64_t bitsOf(_Float16 value) {
  return std::bit_cast<uint16_t>(value);
}

inline uint64_t wrapInteger(uint64_t value, unsigned bits, bool isSigned) {
  unsigned spare = 64 - bits;
  value <<= spare;
  return isSigned ? static_cast<int64_t>(value) >> spare : value >> spare;
}

/// Why CSL gives a pure instruction no result on these operands, or null.
const char *whyUndefined(const Instruction &instruction, uint64_t a,
                         uint64_t b);

/// The one meaning of a pure instruction, for constant folding and for the
/// interpreter, which passes a constant `op` to have the switch compiled away.
[[gnu::always_inline]] inline uint64_t
computePure(Op op, const Instruction &instruction, uint64_t a, uint64_t b);

float computeMath(MathFunction function, float x, uint64_t second);

inline uint64_t computePure(Op op, const Instruction &instruction, uint64_t a,
                            uint64_t b) {
  auto wrap = [&](uint64_t value) {
    return wrapInteger(value, instruction.bits, instruction.isSigned);
  };
  auto signedA = static_cast<int64_t>(a), signedB = static_cast<int64_t>(b);
  Descriptor descriptor = Descriptor::from(a);
  switch (op) {
  case Op::Add:
    return wrap(a + b);
  case Op::Subtract:
    return wrap(a - b);
  case Op::Multiply:
    return wrap(a * b);
  case Op::Divide:
    if (!instruction.isSigned)
      return a / b;
    return wrap(signedB == -1 ? -a : signedA / signedB);
  case Op::Remainder:
    if (!instruction.isSigned)
      return a % b;
    return signedB == -1 ? 0 : signedA % signedB;
  case Op::ShiftLeft:
    return wrap(a << b);
  case Op::ShiftRight:
    return instruction.isSigned ? signedA >> b : a >> b;
  case Op::And:
    return a & b;
  case Op::Or:
    return a | b;
  case Op::Xor:
    return a ^ b;
  case Op::Wrap:
    return wrap(a);
  case Op::Equal:
    return a == b;
  case Op::NotEqual:
    return a != b;
  case Op::Less:
    return instruction.isSigned ? signedA < signedB : a < b;
  case Op::LessEqual:
    return instruction.isSigned ? signedA <= signedB : a <= b;
  case Op::FloatAdd:
    return bitsOf(asFloat(a) + asFloat(b));
  case Op::FloatSubtract:
    return bitsOf(asFloat(a) - asFloat(b));
  case Op::FloatMultiply:
    return bitsOf(asFloat(a) * asFloat(b));
  case Op::FloatDivide:
    return bitsOf(asFloat(a) / asFloat(b));
  case Op::FloatEqual:
    return asFloat(a) == asFloat(b);
  case Op::FloatNotEqual:
    return asFloat(a) != asFloat(b);
  case Op::FloatLess:
    return asFloat(a) < asFloat(b);
  case Op::FloatLessEqual:
    return asFloat(a) <= asFloat(b);
  case Op::HalfToFloat:
    return bitsOf(static_cast<float>(asHalf(a)));
  case Op::FloatToHalf:
    return bitsOf(static_cast<_Float16>(asFloat(a)));
  case Op::IntToFloat:
    return bitsOf(instruction.isSigned ? static_cast<float>(signedA)
                                       : static_cast<float>(a));
  case Op::FloatToInt:
    return asFloat(a) < 0 ? static_cast<int64_t>(asFloat(a))
                          : static_cast<uint64_t>(asFloat(a));
  case Op::Math:
    return bitsOf(computeMath(static_cast<MathFunction>(instruction.immediate),
                              asFloat(a), b));
  case Op::Advance:
    // A pointer is the low half of a DSD, so this serves both.
    descriptor.base =
        descriptor.pointer()
            .plus(std::clamp<int64_t>(signedB, INT32_MIN, INT32_MAX) *
                  instruction.immediate)
            .bits();
    return descriptor.bits();
  case Op::SetBase:
    descriptor.base = b;
    return descriptor.bits();
  case Op::SetExtent:
    descriptor.extent = b;
    return descriptor.bits();
  case Op::SetStride:
    descriptor.stride = static_cast<int8_t>(b);
    return descriptor.bits();
  case Op::SetQueue:
    descriptor.setFabric(b, descriptor.color());
    return descriptor.bits();
  case Op::SetColor:
    descriptor.setFabric(descriptor.queue(), b);
    return descriptor.bits();
  default:
    return a;
  }
}

} // namespace cslsim

#endif // STENCIL_SIMULATOR_IMAGE_BYTECODE_H
