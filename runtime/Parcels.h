// Cuts a set of a symbol's words into the regular pieces that a kernel's `move`
// can pack.
#ifndef STENCIL_RUNTIME_PARCELS_H
#define STENCIL_RUNTIME_PARCELS_H

#include "runtime/Device.h"

#include "llvm/ADT/BitVector.h"

#include <array>

namespace stencil::runtime {

/// Some of the words of a symbol, whose places count through
/// `[height][width][elements]`. It takes room only for the PEs that have any.
class WordSet {
public:
  explicit WordSet(int64_t elements) : elements(elements) {}

  void insert(int64_t word);
  bool contains(int64_t word) const;
  int64_t size() const;
  /// By the number of each PE, the words on it.
  const std::map<int64_t, llvm::BitVector> &byPe() const { return pes; }

private:
  int64_t elements;
  std::map<int64_t, llvm::BitVector> pes;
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
  /// Visits their places among the words of `whole`, in the order of the copy.
  void forEachWord(const SymbolWindow &whole,
                   llvm::function_ref<void(int64_t)> visit) const;
};

/// Parcels that hold each of `wanted` once, and nothing else. Only a prefix has
/// more than `capacity` words on a PE.
std::vector<Parcel> parcelsOf(const WordSet &wanted, const SymbolWindow &whole,
                              int64_t capacity);
/// The least prefix that holds all of `wanted`, which must not be empty.
Parcel prefixAround(const WordSet &wanted, const SymbolWindow &whole);

} // namespace stencil::runtime

#endif // STENCIL_RUNTIME_PARCELS_H
