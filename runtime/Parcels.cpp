#include "runtime/Parcels.h"

using namespace llvm;

namespace stencil::runtime {

/// A DSD's stride has 8 bits.
constexpr int64_t kWidestStride = 127;

void WordSet::insert(int64_t word) {
  pes.try_emplace(word / elements, elements).first->second.set(word % elements);
}

bool WordSet::contains(int64_t word) const {
  auto pe = pes.find(word / elements);
  return pe != pes.end() && pe->second[word % elements];
}

int64_t WordSet::size() const {
  int64_t count = 0;
  for (const BitVector &words : make_second_range(pes))
    count += words.count();
  return count;
}

void Parcel::forEachWord(const SymbolWindow &whole,
                         function_ref<void(int64_t)> visit) const {
  const auto &[offset, counts, steps] = lattice;
  for (int64_t peY = y; peY < y + height; ++peY)
    for (int64_t peX = x; peX < x + width; ++peX) {
      int64_t first = (peY * whole.width + peX) * whole.elements + offset;
      for (int64_t plane = 0; plane < counts[2]; ++plane)
        for (int64_t row = 0; row < counts[1]; ++row)
          for (int64_t i = 0; i < counts[0]; ++i)
            visit(first + plane * steps[2] + row * steps[1] + i * steps[0]);
    }
}

/// Joins evenly spaced lattices of one shape along `level`.
static std::vector<WordLattice> fold(ArrayRef<WordLattice> parts,
                                     unsigned level, int64_t capacity) {
  std::vector<WordLattice> folded;
  for (const WordLattice &part : parts) {
    if (!folded.empty()) {
      WordLattice grown = folded.back(), layer = grown;
      int64_t &count = grown.counts[level], &step = grown.steps[level];
      if (count == 1)
        step = part.offset - grown.offset;
      layer.offset += count++ * step;
      layer.counts[level] = 1;
      layer.steps[level] = part.steps[level];
      if (layer == part && (level > 0 || step <= kWidestStride) &&
          (grown.size() <= capacity || grown.isPrefix())) {
        folded.back() = grown;
        continue;
      }
    }
    folded.push_back(part);
  }
  return folded;
}

static std::vector<WordLattice> latticesOf(const BitVector &words,
                                           int64_t capacity) {
  std::vector<WordLattice> lattices;
  for (int64_t word : words.set_bits())
    lattices.push_back({word});
  for (unsigned level = 0; level < 3; ++level)
    lattices = fold(lattices, level, capacity);
  return lattices;
}

std::vector<Parcel> parcelsOf(const WordSet &wanted, const SymbolWindow &whole,
                              int64_t capacity) {
  std::vector<Parcel> parcels;
  // By its lattice and its columns, the last parcel that could grow downwards.
  std::map<std::tuple<WordLattice, int64_t, int64_t>, size_t> latest;
  auto add = [&](const Parcel &run) {
    auto [entry, isNew] =
        latest.try_emplace({run.lattice, run.x, run.width}, parcels.size());
    if (!isNew &&
        parcels[entry->second].y + parcels[entry->second].height == run.y) {
      ++parcels[entry->second].height;
      return;
    }
    entry->second = parcels.size();
    parcels.push_back(run);
  };

  // By its lattice, the parcel that could grow along its row.
  std::map<WordLattice, Parcel> runs;
  for (const auto &[pe, words] : wanted.byPe())
    for (const WordLattice &lattice : latticesOf(words, capacity)) {
      Parcel single{lattice, pe % whole.width, pe / whole.width};
      auto [entry, isNew] = runs.try_emplace(lattice, single);
      Parcel &run = entry->second;
      if (run.y == single.y && run.x + run.width == single.x)
        ++run.width;
      else if (!isNew)
        add(std::exchange(run, single));
    }
  for_each(make_second_range(runs), add);
  return parcels;
}

Parcel prefixAround(const WordSet &wanted, const SymbolWindow &whole) {
  int64_t left = whole.width, right = 0, top = whole.height, bottom = 0;
  int64_t words = 0;
  for (const auto &[pe, own] : wanted.byPe()) {
    words = std::max<int64_t>(words, own.find_last() + 1);
    left = std::min(left, pe % whole.width);
    right = std::max(right, pe % whole.width + 1);
    top = std::min(top, pe / whole.width);
    bottom = pe / whole.width + 1;
  }
  return {{.counts = {words, 1, 1}}, left, top, right - left, bottom - top};
}

} // namespace stencil::runtime
