// Cuts a set of a symbol's words into the regular pieces that a kernel's `move`
// can pack.
#ifndef STENCIL_RUNTIME_PARCELS_H
#define STENCIL_RUNTIME_PARCELS_H

#include "runtime/Device.h"

#include "llvm/ADT/BitVector.h"

#include <array>

namespace stencil::runtime {

/// What one more copy or launch is taken to cost.
constexpr int64_t kWordsWorthACommand = 4096;

/// In order, the only PEs that use a symbol. PEs are numbered row by row.
using Holders = std::vector<int64_t>;

/// A symbol on all PEs. The host keeps a block of `elements` words for each of
/// its holders, or else for each of its distinct PEs.
struct WholeSymbol : SymbolWindow {
  WholeSymbol(const Manifest &manifest, llvm::StringRef name,
              const std::map<std::string, Holders> &sparseSymbols);

  int64_t hostWords() const;
  /// The first, if several share the block.
  int64_t peOfBlock(int64_t block) const;
  std::optional<int64_t> blockOfPe(int64_t pe) const;

  /// The width and the height, but 1 along a dimension in which all PEs hold
  /// the same.
  std::array<int64_t, 2> distinctPes;
  const Holders *holders = nullptr;
};

/// Some of the host's words of a symbol. It takes room only for the blocks that
/// have any.
class WordSet {
public:
  explicit WordSet(int64_t elements) : elements(elements) {}

  void insert(int64_t word);
  bool contains(int64_t word) const;
  int64_t size() const;
  bool empty() const { return blocks.empty(); }
  const std::map<int64_t, llvm::BitVector> &byBlock() const { return blocks; }

private:
  int64_t elements;
  std::map<int64_t, llvm::BitVector> blocks;
};

/// Some of the words on one PE: lines, in rows, in planes.
struct WordLattice {
  int64_t offset = 0;
  /// Innermost first.
  std::array<int64_t, 3> counts{1, 1, 1}, steps{1, 0, 0};

  int64_t size() const { return counts[0] * counts[1] * counts[2]; }
  /// Whether a plain copy, which starts where the symbol does, is just these.
  bool isPrefix() const {
    return offset == 0 && steps[0] == 1 && size() == counts[0];
  }
  auto operator<=>(const WordLattice &) const = default;
};

/// The same words on each PE of a block.
struct Parcel {
  WordLattice lattice;
  int64_t x = 0, y = 0, width = 1, height = 1;

  int64_t words() const { return width * height * lattice.size(); }
  /// Visits each word that the host keeps, with its position in the copy and
  /// its place among the host's words.
  void forEachWord(const WholeSymbol &whole,
                   llvm::function_ref<void(int64_t, int64_t)> visit) const;
};

/// Parcels that hold each of `wanted` once, and nothing else. Only a prefix has
/// more than `capacity` words on a PE.
std::vector<Parcel> parcelsOf(const WordSet &wanted, const WholeSymbol &whole,
                              int64_t capacity);
/// Prefixes that hold all of `wanted`, and other words where that is quicker.
std::vector<Parcel> prefixesAround(const WordSet &wanted,
                                   const WholeSymbol &whole);

} // namespace stencil::runtime

#endif // STENCIL_RUNTIME_PARCELS_H
