#include "simulator/language/TileBuilder.h"

#include "llvm/Support/MathExtras.h"

using namespace cslsim;

Pointer TileBuilder::add(Storage storage, Location at) {
  if (storage.type->isComptimeOnly)
    fail(at, "a value of type '" + storage.type->name +
                 "' exists only at compile time, so it cannot be in memory");
  if (variables.size() == Pointer::objectLimit)
    failNotModelled(at, "more than " + Twine(Pointer::objectLimit - 1) +
                            " variables in memory");
  variables.push_back(std::move(storage));
  return Pointer::to(variables.size() - 1);
}

Pointer TileBuilder::addConstant(const Value &value, Location at) {
  auto [entry, isNew] = constants.try_emplace(value);
  if (isNew)
    entry->second = add({.name = "a constant",
                         .type = value.type,
                         .initial = value,
                         .isConstant = true},
                        at);
  return entry->second;
}

void TileBuilder::markUsed(Pointer pointer) {
  Storage &variable = variables[pointer.object];
  if (!variable.type || std::exchange(variable.isUsed, true))
    return;
  if (variable.initial.type)
    markUsed(variable.initial);
}

void TileBuilder::markUsed(const Value &value) {
  if (value.parts) {
    for (const Value &part : value.parts->values)
      markUsed(part);
  } else if (value.type->isMemoryDsd() ||
             (value.is(Kind::Pointer) && !value.type->element->isFunction())) {
    markUsed(Pointer::from(value.bits));
  } else if (value.is(Kind::Fifo) && value.bits) {
    markUsed(Pointer::to(tile.fifos[Descriptor::from(value.bits).base]));
  }
}

StringRef TileBuilder::contents(Pointer pointer) {
  auto [entry, isNew] = encodedConstants.try_emplace(+pointer.object);
  if (isNew)
    entry->second = encode(storage(pointer).initial);
  return entry->second;
}

int32_t TileBuilder::addBlob(std::string bytes) {
  tile.blobs.push_back(std::move(bytes));
  return static_cast<int32_t>(tile.blobs.size() - 1);
}

uint16_t TileBuilder::addShape(const DsdShape &shape, Location at) {
  size_t index = llvm::find(tile.shapes, shape) - tile.shapes.begin();
  if (index > UINT16_MAX)
    failNotModelled(at, "more than 65536 shapes of mem4d DSDs");
  if (index == tile.shapes.size())
    tile.shapes.push_back(shape);
  return index;
}

/// An allowance, as the chip's instruction set is not public: 4 bytes for an
/// instruction, and as much again to load each DSD operand.
static int64_t codeBytes(const Tile &tile) {
  constexpr int64_t instructionBytes = 4;
  int64_t instructions = 0;
  for (const CompiledFunction &routine : tile.routines)
    for (const Instruction &instruction : routine.code)
      instructions += instruction.cycles > 0 || instruction.op == Op::Operate;
  for (const Operation &operation : tile.operations)
    for (const BuiltinOperand &operand : operation.operands)
      instructions += operand.kind == BuiltinOperand::Dsd;
  return instructions * instructionBytes;
}

/// The variables of the deepest chain of direct calls.
static int64_t stackBytes(const Tile &tile) {
  std::vector<int64_t> depth(tile.routines.size());
  // Callees mostly come after their callers, so a few passes from the end find
  // the depth. A fixed number of passes also ends on recursion.
  for (unsigned round = 0; round < 4; ++round) {
    for (size_t index = depth.size(); index-- > 0;) {
      int64_t callees = 0;
      for (const Instruction &instruction : tile.routines[index].code)
        if (instruction.op == Op::Call)
          callees = std::max(callees, depth[instruction.immediate]);
      depth[index] = tile.routines[index].stackBytes + callees;
    }
  }
  return depth.empty() ? 0 : *llvm::max_element(depth);
}

void TileBuilder::finish(int64_t systemBytes, Location at) {
  int64_t data = 0, end = 0;
  for (const Storage &variable : variables) {
    MemoryObject &object = tile.objects.emplace_back();
    if (!variable.isUsed)
      continue;
    int64_t alignment = std::max(variable.alignment, variable.type->alignment);
    object = {variable.name,
              static_cast<uint32_t>(llvm::alignTo(end, alignment)),
              static_cast<uint32_t>(variable.type->size), variable.isConstant,
              !variable.isLocal};
    end = int64_t{object.address} + object.size;
    if (!variable.isLocal)
      data = llvm::alignTo(data, std::max<int64_t>(variable.alignment, 2)) +
             variable.type->chipSize;
  }
  int64_t stack = stackBytes(tile), code = codeBytes(tile);
  tile.bytes = data + stack + code + systemBytes;
  if (tile.bytes > peMemoryBytes)
    fail(at,
         formatv("the program needs {0} bytes, but a PE has {1}: {2} of "
                 "data, {3} of stack, about {4} of code and {5} for memcpy",
                 tile.bytes, peMemoryBytes, data, stack, code, systemBytes));
  if (end > Pointer::offsetLimit)
    failNotModelled(at, "local arrays of " + Twine(end) + " bytes in all");

  tile.memory.resize(end);
  for (auto [variable, object] : llvm::zip(variables, tile.objects))
    if (variable.isUsed && variable.initial.type)
      llvm::copy(encode(variable.initial),
                 tile.memory.begin() + object.address);
}
