// Appends instructions to one routine, and hands out its registers.
#ifndef STENCIL_SIMULATOR_LANGUAGE_EMITTER_H
#define STENCIL_SIMULATOR_LANGUAGE_EMITTER_H

#include "simulator/language/TileBuilder.h"

namespace cslsim {

class Emitter {
public:
  /// Without a builder the code will be thrown away, and keeps no variable.
  Emitter(CompiledFunction &routine, TileBuilder *builder)
      : routine(routine), builder(builder) {}

  size_t emit(const Instruction &instruction, Location at);
  /// Emits an instruction with a fresh register as its result.
  Value produce(Instruction instruction, const Type *type, Location at);
  /// Aims a jump at the next instruction.
  void land(size_t jump);
  int32_t here() const { return static_cast<int32_t>(routine.code.size()); }

  Register constant(uint64_t bits);
  /// The register that holds a scalar.
  Register use(const Value &value, Location at);
  Register allocate(int64_t count = 1);
  /// A value in consecutive fresh registers.
  Value allocate(const Type *type, Location at);
  /// Moves scalar by scalar into the registers of `to`.
  void move(const Value &to, const Value &from, Location at);
  /// A snapshot that later assignments do not change.
  Value copy(const Value &value, Location at);

  /// Registers from `next` on are free; blocks and statements reset it.
  Register next = 0;
  /// Protects every register used so far, for a value that leaves its block.
  void keepRegisters() { next = static_cast<Register>(routine.registers); }

  CompiledFunction &routine;

private:
  /// Whether `instruction` must wait a cycle for the one before it.
  bool stalls(const Instruction &instruction);

  /// The registers that hold the result of the last instruction, if that was
  /// float arithmetic.
  llvm::SmallVector<Register, 2> unfinished;
  TileBuilder *builder;
  std::unordered_map<uint64_t, Register> constants;
};

} // namespace cslsim

#endif // STENCIL_SIMULATOR_LANGUAGE_EMITTER_H
