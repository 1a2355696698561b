// A compiled layout: what the language side hands to the machine.
#ifndef STENCIL_SIMULATOR_IMAGE_IMAGE_H
#define STENCIL_SIMULATOR_IMAGE_IMAGE_H

#include "simulator/image/Bytecode.h"
#include "simulator/image/Chip.h"
#include "simulator/image/VectorBuiltins.h"

#include <compare>
#include <deque>

namespace cslsim {

/// In the order of the bits of a route.
enum Direction : uint8_t { West, East, South, North, Ramp };
constexpr unsigned directionCount = 5;
constexpr std::array<llvm::StringLiteral, directionCount> directionNames{
    "WEST", "EAST", "SOUTH", "NORTH", "RAMP"};
constexpr uint8_t bitOf(unsigned direction) { return 1 << direction; }
constexpr unsigned opposite(unsigned direction) { return direction ^ 1; }

enum class PopMode : uint8_t { Never, Always, OnAdvance, OnAdvanceOrNop };

/// Decides which wavelets go down the ramp.
struct Filter {
  enum Kind : uint8_t { None, Counter, Range } kind = None;
  bool countsData = false, countsControl = false;
  uint16_t start = 0, limit = 0;
  /// The counts or indices that pass, both ends included.
  uint16_t least = 0, most = 0;

  auto operator<=>(const Filter &) const = default;
};

/// What one router does with one colour.
struct Route {
  /// Sets of directions, for each switch position.
  std::array<uint8_t, 4> rx{}, tx{};
  /// The positions that have an rx, and a tx, of their own, one bit each.
  uint8_t ownRx = 1, ownTx = 1;
  uint8_t startPosition = 0;
  bool isRing = false, swapsX = false, swapsY = false;
  bool startsInTeardown = false;
  PopMode pop = PopMode::Never;
  Filter filter;

  auto operator<=>(const Route &) const = default;
  uint8_t validPositions() const { return ownRx | ownTx; }
  /// A later position keeps what it does not change, which an empty set says.
  void setPosition(unsigned position, uint8_t newRx, uint8_t newTx) {
    rx[position] = newRx;
    tx[position] = newTx;
    ownRx = (ownRx & ~(1 << position)) | (newRx != 0) << position | 1;
    ownTx = (ownTx & ~(1 << position)) | (newTx != 0) << position | 1;
    for (unsigned later = 1; later < 4; ++later) {
      rx[later] = rx[ownRx >> later & 1 ? later : later - 1];
      tx[later] = tx[ownTx >> later & 1 ? later : later - 1];
    }
  }
};

/// For each colour an index into Image::routes; 0 is no route.
using RouteSet = std::array<uint32_t, colorCount>;

/// A variable with an address.
struct MemoryObject {
  std::string name;
  /// Pointers and DSDs are wider here than on the chip, so addresses agree
  /// with it only in their alignment.
  uint32_t address = 0, size = 0;
  bool isConstant = false, isGlobal = false;
};

/// What happens to a task when an asynchronous operation ends.
struct Signal {
  enum Kind : uint8_t { None, Activate, Unblock } kind = None;
  Register task = noRegister;
};

struct BuiltinOperand {
  enum Kind : uint8_t { None, Dsd, Dsr, Scalar, ScalarPointer } kind = None;
  /// A register, or the index of a DSR.
  int32_t where = 0;
};

/// A DSD operation, or the load of a DSR, with its settings.
struct Operation {
  const VectorBuiltin *builtin = nullptr;
  std::array<BuiltinOperand, 4> operands;
  bool isAsync = false, isUrgent = false, savesAddress = false;
  bool endsOnControl = false;
  Signal onCompletion, onControl;
  std::optional<uint8_t> microthread;
  Register index = noRegister;
};

constexpr unsigned dsrFileStride = 16;

struct Task {
  enum Kind : uint8_t { Unbound, Local, Data, Control } kind = Unbound;
  unsigned routine = 0;
  /// The payload is split among these, low bits first.
  struct Parameter {
    uint8_t bits;
    bool isSigned;
  };
  llvm::SmallVector<Parameter, 2> parameters;
};

struct ExportedSymbol {
  /// A function, or a variable that points at the data.
  std::optional<Task> function;
  unsigned object = 0;
  bool isPointer = false;
};

/// The program of all PEs that share a file and its parameters.
struct Tile {
  std::deque<CompiledFunction> routines;
  /// Loads the DSRs that comptime blocks set.
  std::optional<unsigned> startup;
  std::vector<MemoryObject> objects;
  std::vector<uint8_t> memory;
  std::vector<std::string> blobs;
  std::vector<DsdShape> shapes;
  std::vector<Operation> operations;
  /// The object behind each FIFO.
  std::vector<unsigned> fifos;
  std::array<Task, taskIdCount> tasks, controlTasks;
  /// For each colour, the routine that runs when it is torn down.
  std::array<std::optional<unsigned>, colorCount> teardownHandlers;
  /// One bit for each task id.
  uint64_t active = 0, blocked = 0;
  /// The colour of each queue that @initialize_queue has bound.
  std::array<std::optional<uint8_t>, queueCount> inputColor, outputColor;
  uint8_t urgentQueues = 0;
  RouteSet localRoutes{};
  /// The colours that memcpy streams from and to the host, one bit each.
  uint32_t fromHost = 0, toHost = 0;
  bool usesDsrs = false;
  std::map<std::string, ExportedSymbol, std::less<>> exports;
  /// What it takes of a PE's memory.
  int64_t bytes = 0;
};

struct ExportedName {
  std::string name;
  Location at;
  bool isFunction = false;
  std::vector<std::string> parameterTypes;
};

struct Image {
  Arch chip = Arch::Wse3;
  SdkRelease sdk = SdkRelease::V2_10;
  Size size, fabricOffsets;
  std::deque<SourceFile> sources;
  std::deque<Tile> tiles;
  std::vector<Route> routes;
  std::vector<Location> routeLocations;
  std::vector<RouteSet> routeSets;
  /// For each PE, row by row.
  std::vector<uint32_t> tileOf, routeSetOf;
  std::vector<ExportedName> names;
  Warnings warnings;

  const ExportedName *findName(StringRef name) const {
    for (const ExportedName &exported : names)
      if (exported.name == name)
        return &exported;
    return nullptr;
  }
};

} // namespace cslsim

#endif // STENCIL_SIMULATOR_IMAGE_IMAGE_H
