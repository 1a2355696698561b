#include "runtime/Parcels.h"

using namespace llvm;

namespace stencil::runtime {

/// A DSD's stride has 8 bits.
constexpr int64_t kWidestStride = 127;

WholeSymbol::WholeSymbol(const Manifest &manifest, StringRef name,
                         const std::map<std::string, Holders> &sparseSymbols) {
  const Symbol &entry = *manifest.findSymbol(name);
  symbol = entry.name;
  is16Bit = entry.is16Bit;
  width = manifest.width;
  height = manifest.height;
  elements = entry.elements;
  distinctPes = {entry.isSameAlong[0] ? 1 : width,
                 entry.isSameAlong[1] ? 1 : height};
  if (auto few = sparseSymbols.find(symbol); few != sparseSymbols.end())
    holders = &few->second;
}

int64_t WholeSymbol::hostWords() const {
  return elements *
         (holders ? std::ssize(*holders) : distinctPes[0] * distinctPes[1]);
}

int64_t WholeSymbol::peOfBlock(int64_t block) const {
  return holders ? (*holders)[block]
                 : block / distinctPes[0] * width + block % distinctPes[0];
}

std::optional<int64_t> WholeSymbol::blockOfPe(int64_t pe) const {
  if (!holders)
    return pe / width % distinctPes[1] * distinctPes[0] + pe % distinctPes[0];
  auto found = lower_bound(*holders, pe);
  if (found == holders->end() || *found != pe)
    return std::nullopt;
  return found - holders->begin();
}

void WordSet::insert(int64_t word) {
  blocks.try_emplace(word / elements, elements)
      .first->second.set(word % elements);
}

bool WordSet::contains(int64_t word) const {
  auto block = blocks.find(word / elements);
  return block != blocks.end() && block->second[word % elements];
}

int64_t WordSet::size() const {
  int64_t count = 0;
  for (const BitVector &words : make_second_range(blocks))
    count += words.count();
  return count;
}

void Parcel::forEachWord(const WholeSymbol &whole,
                         function_ref<void(int64_t, int64_t)> visit) const {
  const auto &[offset, counts, steps] = lattice;
  for (int64_t pe = 0; pe < width * height; ++pe) {
    std::optional<int64_t> block =
        whole.blockOfPe((y + pe / width) * whole.width + x + pe % width);
    if (!block)
      continue;
    int64_t first = *block * whole.elements + offset, at = pe * lattice.size();
    for (int64_t plane = 0; plane < counts[2]; ++plane)
      for (int64_t row = 0; row < counts[1]; ++row)
        for (int64_t i = 0; i < counts[0]; ++i)
          visit(at++, first + plane * steps[2] + row * steps[1] + i * steps[0]);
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

std::vector<Parcel> parcelsOf(const WordSet &wanted, const WholeSymbol &whole,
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
  for (const auto &[block, words] : wanted.byBlock())
    for (const WordLattice &lattice : latticesOf(words, capacity)) {
      int64_t pe = whole.peOfBlock(block);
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

/// Adds prefixes that hold `singles`, each of which is on one PE, and gives
/// their cost in words. A block is halved wherever that costs less.
static int64_t cover(MutableArrayRef<Parcel> singles,
                     std::vector<Parcel> &prefixes) {
  Parcel box = singles.front();
  int64_t right = box.x, bottom = box.y, needed = 0;
  for (const Parcel &single : singles) {
    box.lattice = std::max(box.lattice, single.lattice);
    box.x = std::min(box.x, single.x);
    box.y = std::min(box.y, single.y);
    right = std::max(right, single.x);
    bottom = std::max(bottom, single.y);
    needed += single.words();
  }
  box.width = right - box.x + 1;
  box.height = bottom - box.y + 1;

  int64_t cost = box.words() + kWordsWorthACommand;
  if (box.words() - needed > kWordsWorthACommand) {
    size_t half = partition(singles,
                            [&](const Parcel &single) {
                              return box.width > box.height
                                         ? single.x < box.x + box.width / 2
                                         : single.y < box.y + box.height / 2;
                            }) -
                  singles.begin();
    size_t earlier = prefixes.size();
    int64_t ofHalves = cover(singles.take_front(half), prefixes);
    ofHalves += cover(singles.drop_front(half), prefixes);
    if (ofHalves < cost)
      return ofHalves;
    prefixes.resize(earlier);
  }
  prefixes.push_back(box);
  return cost;
}

std::vector<Parcel> prefixesAround(const WordSet &wanted,
                                   const WholeSymbol &whole) {
  std::vector<Parcel> singles, prefixes;
  for (const auto &[block, words] : wanted.byBlock()) {
    auto [y, x] = std::div(whole.peOfBlock(block), whole.width);
    singles.push_back({{.counts = {words.find_last() + 1, 1, 1}}, x, y});
  }
  if (!singles.empty())
    cover(singles, prefixes);
  return prefixes;
}

} // namespace stencil::runtime
