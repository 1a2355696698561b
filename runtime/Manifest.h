// kernel.json, as docs/kernel-format.md describes it.
#ifndef STENCIL_RUNTIME_MANIFEST_H
#define STENCIL_RUNTIME_MANIFEST_H

#include "runtime/HostType.h"

#include "llvm/Support/Error.h"

#include <vector>

namespace stencil::runtime {

/// Of the formats that this runtime reads.
constexpr int kNewestFormat = 1;

struct Symbol {
  std::string name;
  bool is16Bit = false;
  int64_t elements = 0;
};

/// Where an array's elements lie in the user's memory.
struct HostLayout {
  int64_t offset = 0, first = 0, end = 0;
  std::vector<int64_t> strides;
  /// For each table of row pointers, the row of index 0; 0 where not given.
  std::vector<int64_t> rows;
  bool operator==(const HostLayout &) const = default;
};

/// How an axis is spread along one dimension of the PEs.
struct GridAxis {
  int64_t axis = 0, origin = 0, tile = 1;
};

struct Array {
  std::string name;
  int64_t argument = 0;
  HostType type;
  std::vector<int64_t> shape;
  bool written = false;
  HostLayout host;
  /// For x and y; empty where every PE has a copy.
  std::vector<std::optional<GridAxis>> grid;
  std::string symbol;
  int64_t offset = 0;
  std::vector<int64_t> strides;
};

/// An input or an output.
struct Scalar {
  std::string name;
  /// Its position among the arguments, or among the results.
  int64_t position = 0;
  HostType type;
  bool operator==(const Scalar &) const = default;
};

struct Manifest {
  std::string name, target, sdk, entry;
  int64_t format = 0, width = 0, height = 0;
  std::vector<std::string> cslc;
  std::vector<Symbol> symbols;
  std::vector<Array> arrays;
  std::vector<Scalar> inputs, outputs;
  std::vector<std::string> faults;

  /// Also checks that every array lies inside its symbol and on the PEs.
  static llvm::Expected<Manifest> parse(llvm::StringRef text);

  const Symbol *findSymbol(llvm::StringRef name) const;
  bool writes(llvm::StringRef symbol) const;

  /// Whether both take the same data from a program, wherever they put it.
  bool hasInterfaceOf(const Manifest &other) const;
};

llvm::Error newerFormat(llvm::StringRef what, int64_t format);

} // namespace stencil::runtime

#endif // STENCIL_RUNTIME_MANIFEST_H
