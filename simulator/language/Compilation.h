// What the layout and all its tiles share while they are compiled.
#ifndef STENCIL_SIMULATOR_LANGUAGE_COMPILATION_H
#define STENCIL_SIMULATOR_LANGUAGE_COMPILATION_H

#include "simulator/image/Image.h"
#include "simulator/language/Value.h"

#include "llvm/ADT/DenseMap.h"
#include "llvm/Support/StringSaver.h"

#include <unordered_map>

namespace cslsim {

/// A file and the parameters that some PEs give it.
struct TileRequest {
  const Node *file;
  Value parameters;
  /// The first @set_tile_code that asked for it.
  Location at;
  /// What `get_params` told <memcpy/memcpy> about the PE's column.
  struct Column {
    bool isFirst, isLast;
  };
  std::optional<Column> memcpyColumn;
};

struct ExportedType {
  const Type *type;
  bool isMutable;
};

constexpr uint32_t noTile = UINT32_MAX;

class Compilation {
public:
  Compilation(const CompileOptions &options, Image &image);

  /// Fills the image. In Link.cpp.
  void run(StringRef layoutFile);

  /// Reads and parses a file once. `name` is as an import spells it.
  const Node &load(StringRef name, Location from);
  Value string(StringRef text);
  /// The type or constant that the language calls `name`, or null.
  const Value *predefined(StringRef name, Location at);
  const Value *keep(Value value) {
    return &constants.emplace_back(std::move(value));
  }

  uint32_t internRoute(const Route &route, Location at);
  /// The route set with one more colour. In Link.cpp.
  uint32_t withRoute(uint32_t set, unsigned color, uint32_t route, Location at);

  /// Counts a loop iteration or a call against the limit on evaluation.
  void spendStep(Location at) { spendSteps(1, at); }
  /// The same for work on many scalars at once, which also takes memory.
  void spendOnScalars(int64_t count, Location at) { spendSteps(count / 4, at); }
  /// Called when a layout configures a PE. There are only so many PEs, so an
  /// endless loop still reaches the limit.
  void resetSteps() { steps = 0; }
  /// Fails unless the dialect is SDK 2.10.
  void requireSdk210(Location at, const Twine &feature) const;

  const CompileOptions &options;
  const ChipFacts &chip;
  Image &image;
  TypeTable types;
  llvm::BumpPtrAllocator allocator;
  llvm::UniqueStringSaver names{allocator};

  Value commandLineParameters;
  std::optional<Location> rectangleAt;
  std::vector<TileRequest> requests;
  llvm::DenseMap<const Node *, std::unordered_map<Value, uint32_t, ValueHash>>
      requestIndex;
  std::unordered_map<Value, uint32_t, ValueHash> routeOfSettings;
  std::map<std::string, ExportedType, std::less<>> exportedTypes;

private:
  void spendSteps(int64_t count, Location at);
  std::optional<std::string> read(const std::string &path) const;
  const Node &parse(std::string name, std::string text, bool isLibrary);
  const Node &find(StringRef name, Location from);

  // In Link.cpp.
  void checkFabric() const;
  void linkPes();
  void checkRoutes(const Tile &tile, const RouteSet &set, uint8_t edges);

  int64_t steps = 0;
  std::deque<Node> nodes;
  std::deque<Value> constants;
  std::set<std::string, std::less<>> strings;
  llvm::StringMap<const Node *> files;
  llvm::DenseMap<std::pair<const SourceFile *, StringRef>, const Node *>
      imports;
  std::map<Route, uint32_t> routeIndex;
  llvm::DenseMap<std::tuple<uint32_t, unsigned, uint32_t>, uint32_t>
      routeSetIndex;
};

} // namespace cslsim

#endif // STENCIL_SIMULATOR_LANGUAGE_COMPILATION_H
