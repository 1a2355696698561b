#include "runtime/Windows.h"

#include <bit>
#include <cmath>
#include <cstring>

using namespace llvm;

namespace stencil::runtime {

using Element = HostArray::Element;

std::vector<HostArray> wholesOf(ArrayRef<HostArray> arrays) {
  std::vector<HostArray> wholes;
  for (const HostArray &array : arrays)
    wholes.push_back(array.whole());
  return wholes;
}

std::set<uint32_t> nansInHistories(ArrayRef<HostArray> arrays) {
  std::set<uint32_t> nans;
  for (const HostArray &array : arrays) {
    if (!array.isHistory() || !array.layout().read)
      continue;
    HostArray whole = array.whole();
    whole.forEachElement([&](const Element &element) {
      whole.load(element, [&](int64_t, uint32_t word) {
        if (std::isnan(std::bit_cast<float>(word)))
          nans.insert(word);
      });
    });
  }
  return nans;
}

Error WindowMover::move(const HostStatement &statement, int64_t level) {
  HostArray *array = find_if(arrays, [&](const HostArray &each) {
    return is_contained(statement.writes, each.layout().argument);
  });
  if (array == arrays.end() || !array->isHistory() || level < 0 ||
      level + array->layout().shape[0] > array->layout().host.levels)
    return failure("kernel.json has no window to move to level {0}", level);
  const std::string &symbol = array->layout().symbol;
  // The ends of a history may lack elements that its other levels have.
  auto placesOf = [&](bool withCopies) {
    WordSet places = link.noWordsOf(symbol);
    array->forEachElement([&](const Element &element) {
      if (withCopies)
        array->load(element,
                    [&](int64_t place, uint32_t) { places.insert(place); });
      else
        array->forEachWord(element,
                           [&](int64_t place) { places.insert(place); });
    });
    return places;
  };

  if (WordSet places =
          array->layout().written ? placesOf(false) : link.noWordsOf(symbol);
      !places.empty()) {
    LaunchData fetched;
    if (Error error = link.fetch({{symbol, places}}, known, fetched, costs))
      return error;
    if (Error error = range.checkFinite(*array, known, fetched))
      return error;
    array->gather(known, fetched);
  }
  array->moveWindow(level);
  if (Error error = array->scatter(known))
    return error;
  WordSet places = placesOf(true);
  return places.empty()
             ? Error::success()
             : link.replace(symbol, places, known.symbols.at(symbol), costs);
}

/// Leaves alone what is right already, since other threads may be reading it.
static void put(const Element &element, const void *value, int64_t bytes) {
  if (std::memcmp(element.address, value, bytes) != 0)
    std::memcpy(element.address, value, bytes);
}

RewoundHistories::RewoundHistories(ArrayRef<HostArray> arrays,
                                   const LaunchData &sent) {
  for (const HostArray &array : arrays) {
    if (!array.isHistory() || !array.layout().written)
      continue;
    const HostArray &history = histories.emplace_back(array.whole());
    ArrayRef<uint32_t> words = sent.symbols.at(history.layout().symbol);
    int64_t bytes = history.layout().type.bytes;
    history.forEachElement([&](const Element &element) {
      saved.insert(saved.end(), element.address, element.address + bytes);
      uint64_t value = history.valueIn(words, element);
      put(element, &value, bytes);
    });
  }
}

RewoundHistories::~RewoundHistories() {
  const char *next = saved.data();
  for (const HostArray &history : histories) {
    int64_t bytes = history.layout().type.bytes;
    history.forEachElement([&](const Element &element) {
      put(element, std::exchange(next, next + bytes), bytes);
    });
  }
}

Error RewoundHistories::addTo(LaunchData &received) const {
  for (const HostArray &history : histories)
    if (Error error = history.scatter(received))
      return error;
  return Error::success();
}

} // namespace stencil::runtime
