#include "runtime/Touches.h"

using namespace llvm;

namespace stencil::runtime {

using Element = HostArray::Element;

static void forEachTouched(const HostArray &array, ArrayRef<Touch> touches,
                           function_ref<void(const Element &)> visit) {
  for (const Touch &touch : touches) {
    if (touch.argument ? touch.argument == array.layout().argument
                       : touch.bytes < 0 && array.isAt(touch.address))
      return array.forEachElement(visit);
    for (int64_t run = 0; run < touch.count && touch.bytes > 0; ++run)
      array.forEachElementIn(touch.address + run * touch.stride, touch.bytes,
                             visit);
  }
}

static Error addChanges(const HostArray &array, ArrayRef<Touch> touches,
                        Changes &changes) {
  std::string problem;
  forEachTouched(array, touches, [&](const Element &element) {
    bool fits = array.load(element, [&](int64_t place, uint32_t word) {
      changes[array.layout().symbol].emplace_back(place, word);
    });
    if (!fits && problem.empty())
      problem = array.describe(element);
  });
  if (!problem.empty())
    return failure("{0}, which does not fit the device's 32 bits", problem);
  return Error::success();
}

Expected<Changes> changesIn(ArrayRef<Touch> touches,
                            ArrayRef<HostArray> arrays) {
  Changes changes;
  for (const HostArray &array : arrays)
    if (Error error = addChanges(array, touches, changes))
      return error;
  return changes;
}

Error sendChanges(const Changes &changes, LaunchData &known, HostLink &link,
                  LaunchCosts &costs) {
  for (const auto &[symbol, words] : changes) {
    WordSet places = link.noWordsOf(symbol);
    std::vector<uint32_t> &all = known.symbols.at(symbol);
    for (auto [place, word] : words) {
      places.insert(place);
      all[place] = word;
    }
    if (Error error = link.send(symbol, places, all, costs))
      return error;
  }
  return Error::success();
}

WordSet &Touches::currentIn(const HostArray &array) {
  const std::string &symbol = array.layout().symbol;
  return current.try_emplace(symbol, link.noWordsOf(symbol)).first->second;
}

void Touches::add(const Touch &touch) {
  if (touch.kind != Touch::Reads)
    written.push_back(touch);
  if (touch.kind != Touch::HasWritten)
    return unfetched.push_back(touch);
  for (const HostArray &array : arrays)
    forEachTouched(array, touch,
                   [&, &words = currentIn(array)](const Element &element) {
                     words.insert(element.word);
                   });
}

Error Touches::fetch() {
  std::vector<Touch> touches = std::exchange(unfetched, {});
  auto changing = make_filter_range(
      arrays, [](const HostArray &array) { return array.layout().written; });
  std::map<std::string, WordSet> wanted;
  for (const HostArray &array : changing) {
    const std::string &symbol = array.layout().symbol;
    WordSet &words =
        wanted.try_emplace(symbol, link.noWordsOf(symbol)).first->second;
    const WordSet &have = currentIn(array);
    forEachTouched(array, touches, [&](const Element &element) {
      if (!have.contains(element.word))
        array.forEachWord(element, [&](int64_t word) { words.insert(word); });
    });
  }
  std::erase_if(wanted, [](auto &entry) { return entry.second.empty(); });
  if (wanted.empty())
    return Error::success();
  if (Error error = link.fetch(wanted, known, fetched, costs))
    return error;

  for (const HostArray &array : changing) {
    const std::string &symbol = array.layout().symbol;
    if (!wanted.contains(symbol))
      continue;
    std::vector<uint32_t> &before = known.symbols.at(symbol);
    const std::vector<uint32_t> &after = fetched.symbols.at(symbol);
    WordSet &have = currentIn(array);
    forEachTouched(array, touches, [&](const Element &element) {
      if (have.contains(element.word))
        return;
      have.insert(element.word);
      array.storeIfChanged(element, before, after);
      array.forEachWord(element,
                        [&](int64_t word) { before[word] = after[word]; });
    });
  }
  return Error::success();
}

Error Touches::fetchAll() {
  for (const HostArray &array : arrays)
    add({.argument = array.layout().argument});
  return fetch();
}

bool Touches::isChanged(const HostArray &array, ArrayRef<Touch> touches) {
  const std::vector<uint32_t> &before = known.symbols.at(array.layout().symbol);
  bool differs = false;
  for (const Touch &touch : touches)
    forEachTouched(array, touch, [&](const Element &element) {
      // An element that was written without being fetched first cannot be
      // compared, so it counts as changed.
      differs |=
          touch.kind == Touch::HasWritten || !array.isAsIn(element, before);
    });
  return differs;
}

Error Touches::endStatement(const HostStatement &statement) {
  unfetched.clear();
  std::vector<Touch> touches = std::exchange(written, {});
  // Send all that was touched: that takes fewer copies than picking out what
  // changed.
  for (const HostArray &array : arrays) {
    if (!isChanged(array, touches))
      continue;
    if (!is_contained(statement.writes, array.layout().argument))
      return failure("the statement at {0} changed '{1}', which the kernel "
                     "takes it to leave alone; list the array in '#pragma "
                     "stencil host writes(...)'",
                     statement.at, array.name());
    if (Error error = addChanges(array, touches, changes))
      return error;
  }
  for (const auto &[symbol, words] : changes)
    for (auto [place, word] : words)
      known.symbols.at(symbol)[place] = word;
  return Error::success();
}

Error Touches::endStop() {
  current.clear();
  return sendChanges(std::exchange(changes, {}), known, link, costs);
}

} // namespace stencil::runtime
