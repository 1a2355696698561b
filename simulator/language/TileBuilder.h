// Collects the variables of one tile and gives the used ones their addresses.
#ifndef STENCIL_SIMULATOR_LANGUAGE_TILEBUILDER_H
#define STENCIL_SIMULATOR_LANGUAGE_TILEBUILDER_H

#include "simulator/image/Image.h"
#include "simulator/language/Value.h"

#include <unordered_map>

namespace cslsim {

struct Storage {
  std::string name;
  const Type *type = nullptr;
  /// Without a type if the variable starts as zeros.
  Value initial;
  int64_t alignment = 1;
  bool isConstant = false, isLocal = false;
  /// Like cslc, the simulator drops what no run-time code can reach.
  bool isUsed = false;
};

class TileBuilder {
public:
  explicit TileBuilder(Tile &tile) : tile(tile), variables(1) {}

  Pointer add(Storage storage, Location at);
  /// A nameless constant; equal ones are stored once.
  Pointer addConstant(const Value &value, Location at);
  const Storage &storage(Pointer pointer) const {
    return variables[pointer.object];
  }
  void rename(Pointer pointer, StringRef name) {
    variables[pointer.object].name = name;
  }
  /// Keeps every variable that a known value points at.
  void markUsed(const Value &value);
  void markUsed(Pointer pointer);

  /// The bytes that a constant holds.
  StringRef contents(Pointer pointer);

  int32_t addBlob(std::string bytes);
  uint16_t addShape(const DsdShape &shape, Location at);

  /// Lays out the memory, and fails if it exceeds a PE's.
  void finish(int64_t systemBytes, Location at);

  Tile &tile;

private:
  std::vector<Storage> variables;
  std::unordered_map<Value, Pointer, ValueHash> constants;
  std::unordered_map<unsigned, std::string> encodedConstants;
};

} // namespace cslsim

#endif // STENCIL_SIMULATOR_LANGUAGE_TILEBUILDER_H
