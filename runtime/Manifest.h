// kernel.json, as docs/kernel-format.md describes it.
#ifndef STENCIL_RUNTIME_MANIFEST_H
#define STENCIL_RUNTIME_MANIFEST_H

#include "runtime/EvaluateFormulas.h"

#include "llvm/Support/Error.h"

#include <array>
#include <vector>

namespace stencil::runtime {

/// Of the formats that this runtime reads.
constexpr int kNewestSourceFormat = 2, kNewestManifestFormat = 3;

struct Symbol {
  std::string name;
  bool is16Bit = false;
  int64_t elements = 0;
  /// False if the kernel never reads the symbol, so that the host may fill it
  /// with a marker in place of its data.
  bool sent = true;
  /// Whether all PEs of a row, and all of a column, hold the same words.
  std::array<bool, 2> isSameAlong{};
};

/// Where an array's elements lie in the user's memory.
struct HostLayout {
  int64_t offset = 0, first = 0, end = 0;
  std::vector<int64_t> strides;
  /// For each table of row pointers, the row of index 0; 0 where not given.
  std::vector<int64_t> rows;
  /// Not 0 if the device holds only a window of axis 0, which is this long.
  int64_t levels = 0;
  /// The level at which the window lies at first.
  int64_t start = 0;
  bool operator==(const HostLayout &) const = default;
};

/// How an axis is spread along one dimension of the PEs.
struct GridAxis {
  int64_t axis = 0, origin = 0, tile = 1;
  /// The tiles lie on the PEs at multiples of this, and on the last PE.
  int64_t pitch = 1;
  /// Whether the line winds through all the rows.
  bool folded = false;
};

/// Point `p` of a list has the elements at `p + shift` on `axis`. They lie in a
/// slot of each PE that serves the point.
struct ListedAxis {
  int64_t number = 0, axis = 0, shift = 0;
  /// Whether an element is the sum of what those PEs hold.
  bool partial = false;
};

struct Array {
  std::string name;
  int64_t argument = 0;
  HostType type;
  std::vector<int64_t> shape;
  bool written = false;
  /// False if the kernel only stores to it.
  bool read = true;
  HostLayout host;
  /// For x and y; empty where every PE has a copy.
  std::vector<std::optional<GridAxis>> grid;
  std::string symbol;
  int64_t offset = 0;
  std::vector<int64_t> strides;
  /// For doubles that are pairs of floats, the words from an element's high
  /// word to its low one. Otherwise 0.
  int64_t low = 0;
  std::optional<ListedAxis> list;
  /// False if only formulas read it, so that no PE has a copy.
  bool held = true;

  bool hasCopiesAlong(unsigned dim) const {
    return !grid[dim] && !list && !(grid[0] && grid[0]->folded);
  }
};

/// An input or an output, or a host statement's value or reply.
struct Scalar {
  std::string name;
  /// Its position among the arguments, or among the results.
  int64_t position = 0;
  HostType type;
  /// 2 for a double that keeps all of its bits.
  int64_t words = 1;
  /// What gives an input that is no argument.
  std::optional<int64_t> formula;
  /// Where a reply, or a value that is an earlier one, starts among them all.
  std::optional<int64_t> reply;
  /// Where it starts in the outputs, its record or the replies. The first word
  /// of the outputs is the fault, and that of a record its kind.
  int64_t firstWord = 0;

  /// Its bytes, as its type has them.
  uint64_t valueIn(llvm::ArrayRef<uint32_t> outputs) const;
};

/// Fails a launch unless its formula holds.
struct LaunchCheck {
  int64_t formula = 0;
  std::string message;
};

/// One place at which the kernel has the host run a statement.
struct HostStatement {
  int64_t number = 0;
  std::string at;
  bool logged = false;
  /// Whether it has replies or writes an array, even one that no PE holds.
  bool gives = false;
  std::vector<Scalar> values, replies;
  /// The arguments that it may touch.
  std::vector<int64_t> reads, writes;
  int64_t recordWords = 1;

  /// Whether the translator added this statement, to move the window of the
  /// history that it writes.
  bool movesWindow() const { return number == INT32_MAX; }
};

/// Of the symbol `log`: the words that start on each PE, and all that it has.
struct LogLayout {
  int64_t page = 0, elements = 0;
};

/// What the function `move` can pack, and how much at a time.
struct ParcelLayout {
  int64_t elements = 0;
  std::vector<std::string> symbols;
};

/// Sources or receivers, each served by the PEs that hold its cells.
struct PointList {
  std::string at;
  /// Formulas: the bounds of the points' numbers; then for each point the x and
  /// y of its cells, and the words that go with it.
  int64_t first = 0, end = 0;
  std::vector<std::vector<int64_t>> cells;
  std::vector<int64_t> values;
  std::vector<LaunchCheck> checks;
  /// If sums meet on the wafer: how far apart a point's cells may lie.
  std::vector<int64_t> span;
  std::vector<int64_t> tile;
  bool folded = false;
  /// The most points that a PE can serve.
  int64_t slots = 0;
  /// Where a PE has its number of points, and then their words.
  std::string symbol;
  int64_t offset = 0;
};

struct Manifest {
  std::string name, target, sdk, entry;
  int64_t format = 0, width = 0, height = 0;
  std::vector<std::string> cslc;
  std::vector<Symbol> symbols;
  std::vector<Array> arrays;
  std::vector<PointList> lists;
  std::vector<Scalar> inputs, outputs;
  std::vector<std::string> faults;
  std::vector<Formula> formulas;
  std::vector<LaunchCheck> checks;
  /// Includes the fault word.
  int64_t outputWords = 1;
  std::vector<HostStatement> statements;
  LogLayout log;
  ParcelLayout parcel;
  int64_t replyWords = 0;

  /// Also checks that every array lies inside its symbol and on the PEs.
  static llvm::Expected<Manifest> parse(llvm::StringRef text);

  const Symbol *findSymbol(llvm::StringRef name) const;
  bool writes(llvm::StringRef symbol) const;
  /// Whether any host statement needs a stop.
  bool stops() const;

  /// The arguments that the inputs and the formulas read, in order.
  std::vector<Scalar> scalarArguments() const;

  /// Whether both take the same data from a program, wherever they put it.
  bool hasInterfaceOf(const Manifest &other) const;
};

llvm::Error newerFormat(llvm::StringRef what, int64_t format, int64_t newest);

} // namespace stencil::runtime

#endif // STENCIL_RUNTIME_MANIFEST_H
