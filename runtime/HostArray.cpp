#include "runtime/HostArray.h"

#include "llvm/ADT/Sequence.h"
#include "llvm/Support/MathExtras.h"

#include <bit>
#include <cmath>
#include <cstring>

using namespace llvm;

namespace stencil::runtime {

int64_t peOf(const GridAxis &grid, int64_t coordinate, int64_t pes,
             const Manifest &manifest) {
  int64_t width = manifest.width;
  int64_t last = (grid.folded ? width * manifest.height : pes) - 1;
  int64_t pe = std::min(coordinate / grid.tile * grid.pitch, last);
  bool runsBack = grid.folded && pe / width % 2 == 1;
  return runsBack ? pe + width - 1 - 2 * (pe % width) : pe;
}

HostArray::HostArray(const Manifest &manifest, const Array &array,
                     Buffer buffer)
    : array(array), buffer(std::move(buffer)), level(array.host.start) {
  for (auto [extent, stride] : zip(array.shape, array.strides)) {
    std::vector<int64_t> &steps = wordSteps.emplace_back(extent);
    for (auto [index, step] : enumerate(steps))
      step = int64_t(index) * stride;
  }
  if (!array.held)
    copies.clear();
  WholeSymbol symbol(manifest, array.symbol, {});
  int64_t wordsToNextPe = symbol.elements;
  for (auto [dim, grid, pes] : enumerate(array.grid, symbol.distinctPes)) {
    if (grid) {
      for (auto [index, step] : enumerate(wordSteps[grid->axis])) {
        int64_t coordinate = int64_t(index) + grid->origin;
        step = peOf(*grid, coordinate, pes, manifest) * wordsToNextPe +
               coordinate % grid->tile * array.strides[grid->axis];
      }
    } else if (array.hasCopiesAlong(dim)) {
      size_t earlier = copies.size();
      for (int64_t pe = 1; pe < pes; ++pe)
        for (size_t copy = 0; copy < earlier; ++copy)
          copies.push_back(copies[copy] + pe * wordsToNextPe);
    }
    wordsToNextPe *= pes;
  }
  symbolWords = wordsToNextPe;

  reaches.resize(array.shape.size());
  for (size_t axis = reaches.size(); axis-- > 1;) {
    int64_t span = (array.shape[axis] - 1) * array.host.strides[axis];
    reaches[axis - 1] = {reaches[axis].first + std::min<int64_t>(span, 0),
                         reaches[axis].second + std::max<int64_t>(span, 0)};
  }
}

Expected<HostArray> HostArray::bind(const Manifest &manifest,
                                    const Array &array, Buffer buffer,
                                    const Tables &tables) {
  HostArray bound(manifest, array, buffer);
  if (bound.isHistory() &&
      (array.shape.empty() || array.host.start < 0 ||
       array.host.start > array.host.levels - array.shape[0]))
    return failure("kernel.json puts the window of '{0}' outside it",
                   buffer.name);
  if (array.host.first >= array.host.end)
    return bound;
  if (buffer.tableLevels > int64_t(array.shape.size()))
    return failure("kernel.json gives '{0}' too few axes", buffer.name);
  if (Error error = bound.collectRows(buffer.address, 0, buffer.name, tables))
    return error;
  append_range(bound.rowsByAddress, seq(std::ssize(bound.rows)));
  std::ranges::sort(bound.rowsByAddress, {},
                    [&](int64_t row) { return bound.rows[row]; });
  return bound;
}

Error HostArray::collectRows(char *start, int64_t level,
                             const std::string &name, const Tables &tables) {
  bool isTable = level < buffer.tableLevels;
  int64_t count = level == 0 ? buffer.count : -1;
  if (std::optional<int64_t> bytes = tables.bytesAt(start); bytes && level > 0)
    count = *bytes / (isTable ? int64_t(sizeof(char *)) : array.type.bytes);
  int64_t first = array.host.first, needed = array.host.end;
  if (isTable) {
    first = size_t(level) < array.host.rows.size() ? array.host.rows[level] : 0;
    needed = first + (level == 0 && isHistory() ? array.host.levels
                                                : array.shape[level]);
  }
  if (count >= 0 && count < needed)
    return failure("'{0}' has {1} {2}, but the kernel reaches {3}", name, count,
                   isTable ? "rows" : "elements", needed);
  if (count >= 0 && first < 0)
    return failure("the kernel reaches before the start of '{0}'", name);
  if (!start)
    return failure("'{0}' is null", name);
  if (!isTable) {
    rows.push_back(start);
    return Error::success();
  }
  for (int64_t row = first; row < needed; ++row)
    if (Error error =
            collectRows(reinterpret_cast<char **>(start)[row], level + 1,
                        formatv("{0}[{1}]", name, row), tables))
      return error;
  return Error::success();
}

uint64_t HostArray::valueAt(ArrayRef<int64_t> index) const {
  if (index.size() != array.shape.size())
    return 0;
  int64_t row = 0, position = array.host.offset;
  for (auto [axis, at, extent] : enumerate(index, array.shape)) {
    if (at < 0 || at >= extent)
      return 0;
    row = int64_t(axis) < buffer.tableLevels ? row * extent + at : row;
    position += at * array.host.strides[axis];
  }
  uint64_t value = 0;
  if (array.host.first <= position && position < array.host.end)
    std::memcpy(&value, addressOf(rows[row], position), array.type.bytes);
  return value;
}

void HostArray::dealTo(const Owners &owners, const WholeSymbol &symbol) {
  symbolWords = symbol.hostWords();
  int64_t axis = array.list->axis;
  listCopies.assign(array.shape[axis], {});
  for (auto [index, step, others] : enumerate(wordSteps[axis], listCopies)) {
    size_t point = index - array.list->shift - owners.first;
    if (point >= owners.slots.size())
      continue;
    auto wordOf = [&](Slot slot) {
      return *symbol.blockOfPe(slot.pe) * symbol.elements +
             slot.number * array.strides[axis];
    };
    step = wordOf(owners.slots[point].front());
    for (Slot slot : owners.slots[point])
      others.push_back(wordOf(slot) - step);
  }
}

ArrayRef<int64_t> HostArray::copiesOf(const Element &element) const {
  return array.list ? ArrayRef(listCopies[element.index[array.list->axis]])
                    : ArrayRef(copies);
}

/// The copies whose sum is the element's value.
ArrayRef<int64_t> HostArray::partsOf(const Element &element) const {
  ArrayRef<int64_t> all = copiesOf(element);
  return array.list && array.list->partial ? all : all.take_front();
}

void HostArray::follow(intptr_t from, intptr_t to) {
  // A member of an array of structs starts inside the first struct.
  int64_t inset = reinterpret_cast<intptr_t>(buffer.address) - from;
  if (inset == 0 || (0 < inset && inset < buffer.recordBytes))
    for (char *&row : rows)
      row += to - from;
}

int64_t HostArray::firstPosition() const {
  return array.host.offset + (level ? level * array.host.strides[0] : 0);
}

HostArray HostArray::whole() const {
  if (!isHistory())
    return *this;
  auto manifest = std::make_shared<Manifest>();
  Array &all = manifest->arrays.emplace_back(array);
  all.shape[0] = std::exchange(all.host.levels, 0);
  all.host.start = all.offset = 0;
  all.symbol = formatv("all of {0}", array.argument);
  all.grid.assign(2, std::nullopt);
  all.list.reset();
  int64_t words = 1;
  for (auto [stride, extent] : reverse(zip(all.strides, all.shape)))
    stride = std::exchange(words, words * extent);
  all.low = array.low ? words : 0;
  manifest->symbols = {{.name = all.symbol, .elements = words + all.low}};
  manifest->width = manifest->height = 1;

  HostArray history(*manifest, all, buffer);
  history.ownManifest = manifest;
  history.rows = rows;
  history.rowsByAddress = rowsByAddress;
  return history;
}

char *HostArray::addressOf(char *row, int64_t position) const {
  if (buffer.recordBytes == 0)
    return row + position * array.type.bytes;
  int64_t record = divideFloorSigned(position, buffer.run);
  return row + record * buffer.recordBytes +
         (position - record * buffer.run) * array.type.bytes;
}

void HostArray::walk(std::vector<int64_t> &index, int64_t axis, int64_t row,
                     int64_t position, int64_t word, Positions wanted,
                     function_ref<void(const Element &)> visit) const {
  if (axis == int64_t(index.size())) {
    if (wanted.first <= position && position < wanted.second &&
        (listCopies.empty() || !listCopies[index[array.list->axis]].empty()))
      visit({index, addressOf(rows[row], position), word});
    return;
  }
  int64_t stride = array.host.strides[axis], first = 0, end = array.shape[axis];
  if (stride > 0) {
    auto [least, most] = reaches[axis];
    first = std::max(first,
                     divideCeilSigned(wanted.first - position - most, stride));
    end = std::min(end,
                   divideCeilSigned(wanted.second - position - least, stride));
  }
  for (int64_t &at = index[axis] = first; at < end; ++at)
    walk(index, axis + 1,
         axis < buffer.tableLevels
             ? row * array.shape[axis] + at + (axis == 0 ? level : 0)
             : row,
         position + at * stride, word + wordSteps[axis][at], wanted, visit);
}

void HostArray::forEachElement(
    function_ref<void(const Element &)> visit) const {
  std::vector<int64_t> index(array.shape.size());
  if (array.host.first < array.host.end)
    walk(index, 0, 0, firstPosition(), array.offset,
         {array.host.first, array.host.end}, visit);
}

void HostArray::forEachElementIn(
    const char *address, int64_t bytes,
    function_ref<void(const Element &)> visit) const {
  auto distanceTo = [&](const char *other) {
    return int64_t(intptr_t(other) - intptr_t(address));
  };
  auto visitIfInside = [&](const Element &element) {
    int64_t distance = distanceTo(element.address);
    if (-array.type.bytes < distance && distance < bytes)
      visit(element);
  };
  int64_t unit = buffer.recordBytes ? buffer.recordBytes : array.type.bytes;
  int64_t run = buffer.recordBytes ? buffer.run : 1;
  auto next = partition_point(rowsByAddress, [&](int64_t row) {
    return distanceTo(addressOf(rows[row], array.host.end - 1)) <=
           -array.type.bytes;
  });
  for (; next != rowsByAddress.end() &&
         distanceTo(addressOf(rows[*next], array.host.first)) < bytes;
       ++next) {
    std::vector<int64_t> index(array.shape.size());
    int64_t word = array.offset, rest = *next;
    for (int64_t axis = buffer.tableLevels; axis-- > 0;) {
      index[axis] = axis == 0 ? rest - level : rest % array.shape[axis];
      rest /= array.shape[axis];
    }
    if (buffer.tableLevels && (index[0] < 0 || index[0] >= array.shape[0]))
      continue;
    for (int64_t axis = 0; axis < buffer.tableLevels; ++axis)
      word += wordSteps[axis][index[axis]];
    int64_t start = -distanceTo(rows[*next]);
    walk(index, buffer.tableLevels, *next, firstPosition(), word,
         {std::max(array.host.first, divideFloorSigned(start, unit) * run),
          std::min(array.host.end,
                   divideCeilSigned(std::min(bytes, int64_t(1) << 56) + start,
                                    unit) *
                       run)},
         visitIfInside);
  }
}

const char *HostArray::rowAt(ArrayRef<int64_t> index) const {
  if (std::ssize(index) != buffer.tableLevels || rows.empty())
    return nullptr;
  int64_t row = 0;
  for (auto [level, wanted] : enumerate(index)) {
    int64_t at =
        wanted - (level < array.host.rows.size() ? array.host.rows[level] : 0);
    if (at < 0 || at >= array.shape[level])
      return nullptr;
    row = row * array.shape[level] + at;
  }
  return rows[row];
}

bool HostArray::isAt(const char *address) const {
  // The kernel may hold only a part of what the argument points at.
  int64_t known = buffer.tableLevels ? std::max<int64_t>(buffer.count, 1) *
                                           int64_t(sizeof(char *))
                                     : 1;
  auto isWithin = [&](const char *start, const char *end) {
    return std::less_equal()(start, address) && std::less()(address, end);
  };
  // A member of an array of structs starts inside the first struct.
  if (isWithin(buffer.address - std::max<int64_t>(buffer.recordBytes - 1, 0),
               buffer.address + known))
    return true;
  int64_t end = std::max(array.host.end, buffer.tableLevels ? 0 : buffer.count);
  return any_of(rows, [&](char *row) {
    return isWithin(addressOf(row, std::min<int64_t>(array.host.first, 0)),
                    addressOf(row, end));
  });
}

void HostArray::forEachWord(const Element &element,
                            function_ref<void(int64_t)> visit) const {
  for (int64_t part : partsOf(element)) {
    visit(element.word + part);
    if (array.low)
      visit(element.word + part + array.low);
  }
}

/// The high word is the float nearest to the sum, even at a tie.
static std::array<float, 2> pairOf(double number) {
  auto high = float(number);
  if (!std::isfinite(high) || high == number)
    return {high, 0};
  double kept = double(high) + float(number - high);
  return {float(kept), float(kept - float(kept))};
}

bool HostArray::load(const Element &element,
                     function_ref<void(int64_t, uint32_t)> take) const {
  auto takeCopies = [&](int64_t place, uint32_t word) {
    bool isPartial = array.list && array.list->partial;
    for (int64_t copy : copiesOf(element))
      take(place + copy, isPartial && copy != 0 ? 0 : word);
  };
  if (array.low) {
    double number = array.type.toDouble(element.address);
    auto [high, low] = pairOf(number);
    takeCopies(element.word, std::bit_cast<uint32_t>(high));
    takeCopies(element.word + array.low, std::bit_cast<uint32_t>(low));
    return !array.read || std::isfinite(high) == std::isfinite(number);
  }
  std::optional<uint32_t> word = array.type.toWord(element.address);
  takeCopies(element.word, word.value_or(0));
  return word.has_value();
}

uint64_t HostArray::valueIn(ArrayRef<uint32_t> words,
                            const Element &element) const {
  uint64_t value = 0;
  array.type.fromWord(words[element.word], &value);
  double rest = 0;
  forEachWord(element, [&](int64_t place) {
    if (place != element.word)
      rest += std::bit_cast<float>(words[place]);
  });
  return rest == 0 ? value
                   : array.type.fromDouble(array.type.toDouble(&value) + rest);
}

/// Only the low bits of a narrow value count.
bool HostArray::differ(uint32_t word, uint32_t other) const {
  return (word ^ other) & maskTrailingOnes<uint32_t>(
                              array.type.kind == HostType::Bool
                                  ? 1
                                  : std::min<int>(8 * array.type.bytes, 32));
}

bool HostArray::differ(const Element &element, ArrayRef<uint32_t> words,
                       ArrayRef<uint32_t> others) const {
  bool differs = false;
  forEachWord(element, [&](int64_t place) {
    differs |= differ(words[place], others[place]);
  });
  return differs;
}

bool HostArray::isAsIn(const Element &element, ArrayRef<uint32_t> words) const {
  if (partsOf(element).size() > 1) {
    uint64_t value = valueIn(words, element);
    if (std::memcmp(&value, element.address, array.type.bytes) == 0)
      return true;
    if (any_of(partsOf(element).drop_front(),
               [&](int64_t part) { return words[element.word + part] << 1; }))
      return false;
  }
  if (array.low) {
    auto [high, low] = pairOf(array.type.toDouble(element.address));
    return std::bit_cast<uint32_t>(high) == words[element.word] &&
           (!std::isfinite(high) ||
            low == std::bit_cast<float>(words[element.word + array.low]));
  }
  std::optional<uint32_t> word = array.type.toWord(element.address);
  return word && !differ(*word, words[element.word]);
}

void HostArray::store(const Element &element, ArrayRef<uint32_t> words) const {
  uint64_t value = valueIn(words, element);
  std::memcpy(element.address, &value, array.type.bytes);
}

void HostArray::storeIfChanged(const Element &element,
                               ArrayRef<uint32_t> before,
                               ArrayRef<uint32_t> after) const {
  if (differ(element, before, after))
    store(element, after);
}

void HostArray::forEachChanged(
    const LaunchData &sent, const LaunchData &received,
    function_ref<void(const Element &)> visit) const {
  const std::vector<uint32_t> &before = sent.symbols.at(array.symbol);
  const std::vector<uint32_t> &after = received.symbols.at(array.symbol);
  auto stored = received.stored.find(array.symbol);
  forEachElement([&](const Element &element) {
    if (stored != received.stored.end() ? stored->second[element.word]
                                        : differ(element, before, after))
      visit(element);
  });
}

Error HostArray::scatter(LaunchData &transfer) const {
  std::vector<uint32_t> &words = transfer.symbols[array.symbol];
  words.resize(symbolWords);
  std::string problem;
  forEachElement([&](const Element &element) {
    if (!load(element,
              [&](int64_t place, uint32_t word) { words[place] = word; }) &&
        problem.empty())
      problem = describe(element);
  });
  if (!problem.empty())
    return failure("{0}, which does not fit the device's 32 bits", problem);
  return Error::success();
}

void HostArray::gather(const LaunchData &sent,
                       const LaunchData &received) const {
  const std::vector<uint32_t> &after = received.symbols.at(array.symbol);
  forEachChanged(sent, received,
                 [&](const Element &element) { store(element, after); });
}

std::string HostArray::describe(const Element &element) const {
  return nameOf(element) + " is " + array.type.toString(element.address);
}

std::string HostArray::nameOf(const Element &element) const {
  std::string name = buffer.name;
  for (auto [axis, index] : enumerate(element.index))
    name += "[" + std::to_string(index + (axis == 0 ? level : 0)) + "]";
  return name;
}

} // namespace stencil::runtime
