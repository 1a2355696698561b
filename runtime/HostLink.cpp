#include "runtime/HostLink.h"

#include "llvm/ADT/Sequence.h"

#include <unistd.h>

using namespace llvm;

namespace stencil::runtime {

namespace {
/// What is copied while this lives counts as the data of a stop.
class CopiesAtStop {
public:
  explicit CopiesAtStop(LaunchCosts &costs)
      : costs(costs), earlier(costs.copiedBytes) {}
  ~CopiesAtStop() { costs.stopBytes += costs.copiedBytes - earlier; }

private:
  LaunchCosts &costs;
  uint64_t earlier;
};
} // namespace

void HostLink::close() {
  // After a fork, the SDK's session still belongs to the parent.
  if (owner != getpid())
    std::ignore = device.release();
  device.reset();
  loaded = nullptr;
}

void HostLink::warnIfAlternating(const Kernel &kernel, StringRef location) {
  constexpr int kTurnsThatShowAHabit = 3;
  if (!loaded || ++turns[&kernel] < kTurnsThatShowAHabit ||
      std::exchange(hasWarned, true))
    return;
  const std::string &name = kernel.manifest.name, &last = loaded->manifest.name;
  errs() << formatv(
      "{0}: warning: kernel '{1}' keeps taking turns with {2}, and a real "
      "system needs a minute or more to load each; {3}\n",
      location, name,
      name == last ? "a version of itself for other sizes" : "'" + last + "'",
      name == last ? "put launches of the same size together"
                   : "put one '#pragma stencil' on the loop that runs both");
}

Error HostLink::load(const Kernel &kernel, const DeviceSettings &wanted,
                     StringRef location, LaunchCosts &costs) {
  if (!device || settings != wanted || owner != getpid()) {
    close();
    settings = wanted;
    owner = getpid();
    device =
        settings.name == "sim" ? createSimDevice() : createSdkDevice(settings);
  }
  if (loaded == &kernel)
    return Error::success();
  warnIfAlternating(kernel, location);
  loaded = nullptr;
  if (Error error = device->load(kernel))
    return error;
  loaded = &kernel;
  ++costs.loads;
  return Error::success();
}

/// Chooses a NaN with which to fill arrays that are not sent. No operation
/// produces it and no input holds it, so finding it afterwards shows that the
/// kernel did not store there.
static uint32_t chooseMark(const LaunchData &sent) {
  uint32_t mark = 0x7fe5a3c1;
  auto holdsMark = [&](const auto &words) {
    // Arithmetic may change the sign of a NaN, and make it quiet.
    return any_of(words, [&](uint32_t word) {
      return (word | 0x80400000) == (mark | 0x80400000);
    });
  };
  while (holdsMark(sent.inputs) || holdsMark(sent.laterNans) ||
         any_of(make_second_range(sent.symbols), holdsMark))
    ++mark;
  return mark;
}

WholeSymbol HostLink::wholeOf(StringRef symbol) const {
  return {loaded->manifest, symbol, holders};
}

void HostLink::write(const SymbolWindow &window, ArrayRef<uint32_t> words,
                     LaunchCosts &costs) {
  costs.copiedBytes += sizeof(uint32_t) * words.size();
  device->write(window, words);
}

void HostLink::read(const SymbolWindow &window, std::vector<uint32_t> &words,
                    LaunchCosts &costs) {
  words.resize(window.words());
  costs.copiedBytes += sizeof(uint32_t) * words.size();
  device->read(window, words);
}

void HostLink::writeToAll(StringRef symbol, ArrayRef<uint32_t> words,
                          LaunchCosts &costs) {
  if (words.empty())
    return;
  std::vector<uint32_t> &row = outgoing.emplace_back();
  for (int64_t pe = 0; pe < loaded->manifest.width; ++pe)
    append_range(row, words);
  write({.symbol = symbol.str(),
         .width = loaded->manifest.width,
         .height = loaded->manifest.height,
         .elements = std::ssize(words)},
        row, costs);
}

void HostLink::fill(StringRef symbol, uint32_t word, LaunchCosts &costs) {
  WholeSymbol whole = wholeOf(symbol);
  write(whole, outgoing.emplace_back(whole.width * whole.elements, word),
        costs);
}

void HostLink::sendSymbol(StringRef symbol, ArrayRef<uint32_t> words,
                          LaunchCosts &costs) {
  WholeSymbol whole = wholeOf(symbol);
  if (!whole.holders && whole.distinctPes[0] == whole.width)
    return write(whole, words, costs);
  if (!whole.holders)
    return sendParcel(whole,
                      {.lattice = {.counts = {whole.elements, 1, 1}},
                       .height = whole.distinctPes[1]},
                      words, costs);
  fill(symbol, 0, costs);
  // A prefix needs only the last word of each block that is not zero.
  WordSet lastWords(whole.elements);
  for (int64_t first = 0; first < std::ssize(words); first += whole.elements) {
    ArrayRef<uint32_t> block = words.slice(first, whole.elements);
    auto last = find_if(reverse(block), std::identity());
    if (last != block.rend())
      lastWords.insert(first + (block.rend() - last) - 1);
  }
  for (const Parcel &parcel : prefixesAround(lastWords, whole))
    sendParcel(whole, parcel, words, costs);
}

Error HostLink::wait(LaunchCosts &costs, bool isLast) {
  Expected<Statistics> runs = isLast ? device->wait() : device->pause();
  outgoing.clear();
  if (!runs) {
    loaded = nullptr;
    return runs.takeError();
  }
  costs.cycles += runs->cycles;
  costs.elementOps += runs->elementOps;
  costs.waveletsIn += runs->waveletsIn;
  costs.bytes = std::max(costs.bytes, runs->bytes);
  return Error::success();
}

void HostLink::start(const LaunchData &sent, LaunchCosts &costs,
                     uint64_t cycleLimit) {
  const Manifest &manifest = loaded->manifest;
  device->begin(cycleLimit);
  holders = sent.holders;
  // An array that is only written is not sent. It is filled with the mark
  // instead, which takes one row of PEs to send, and shows afterwards which
  // elements the kernel left alone.
  marked.clear();
  for (const Symbol &symbol : manifest.symbols)
    if (!loaded->isTuned && !symbol.sent && manifest.writes(symbol.name))
      marked.push_back(symbol.name);
  mark = marked.empty() ? 0 : chooseMark(sent);
  for (const auto &[name, words] : sent.symbols)
    if (is_contained(marked, name))
      fill(name, mark, costs);
    else
      sendSymbol(name, words, costs);
  writeToAll("inputs", sent.inputs, costs);
  device->run(manifest.entry);
}

Expected<std::vector<uint32_t>> HostLink::readLog(int64_t pes,
                                                  LaunchCosts &costs) {
  const Manifest &manifest = loaded->manifest;
  std::vector<uint32_t> words;
  read({.symbol = "log",
        .width = std::min(pes, manifest.width),
        .height = divideCeilSigned(pes, manifest.width),
        .elements = manifest.log.elements},
       words, costs);
  if (Error error = wait(costs, /*isLast=*/false))
    return error;
  return words;
}

void HostLink::resume(ArrayRef<uint32_t> replies, LaunchCosts &costs) {
  writeToAll("replies", replies, costs);
  device->run("resume");
}

WordSet HostLink::noWordsOf(StringRef symbol) const {
  return WordSet(wholeOf(symbol).elements);
}

/// Where the host finds or leaves a parcel of `whole`.
static SymbolWindow windowOf(const Parcel &parcel, const SymbolWindow &whole) {
  return {parcel.lattice.isPrefix() ? whole.symbol
          : whole.is16Bit           ? "parcel_16"
                                    : "parcel_32",
          whole.is16Bit,
          parcel.x,
          parcel.y,
          parcel.width,
          parcel.height,
          parcel.lattice.size()};
}

void HostLink::move(const SymbolWindow &whole, const Parcel &parcel,
                    bool outwards) {
  if (parcel.lattice.isPrefix())
    return;
  ArrayRef<std::string> symbols = loaded->manifest.parcel.symbols;
  const auto &[offset, counts, steps] = parcel.lattice;
  std::initializer_list<int64_t> arguments{find(symbols, whole.symbol) -
                                               symbols.begin(),
                                           outwards,
                                           parcel.x,
                                           parcel.y,
                                           parcel.width,
                                           parcel.height,
                                           offset,
                                           counts[0],
                                           steps[0],
                                           counts[1],
                                           steps[1],
                                           counts[2],
                                           steps[2]};
  device->call("move", {arguments.begin(), arguments.end()});
}

/// Parcels that cover `wanted`. They may include other words, if that is
/// quicker.
std::vector<Parcel> HostLink::parcelsAround(const WordSet &wanted,
                                            const WholeSymbol &whole) const {
  // Each parcel costs a launch, so one larger copy can beat many exact ones.
  constexpr int64_t kFewParcels = 16, kNegligible = 20;
  const ParcelLayout &layout = loaded->manifest.parcel;
  std::vector<Parcel> prefixes = prefixesAround(wanted, whole);
  int64_t copied = sum_of(map_range(prefixes, std::mem_fn(&Parcel::words)));
  int64_t needless = copied - wanted.size();
  if (needless * kNegligible <= copied ||
      !is_contained(layout.symbols, whole.symbol))
    return prefixes;
  std::vector<Parcel> parcels = parcelsOf(wanted, whole, layout.elements);
  if (std::ssize(parcels) > kFewParcels &&
      needless <= std::ssize(parcels) * kWordsWorthACommand)
    return prefixes;
  return parcels;
}

void HostLink::request(const WholeSymbol &whole, ArrayRef<Parcel> parcels,
                       std::deque<Arrival> &arrivals, LaunchCosts &costs) {
  for (const Parcel &parcel : parcels) {
    move(whole, parcel, /*outwards=*/true);
    read(windowOf(parcel, whole), arrivals.emplace_back(whole, parcel).words,
         costs);
  }
}

Error HostLink::fetch(const std::map<std::string, WordSet> &wanted,
                      const LaunchData &known, LaunchData &into,
                      LaunchCosts &costs) {
  CopiesAtStop counted(costs);
  std::deque<Arrival> arrivals;
  for (const auto &[symbol, places] : wanted) {
    WholeSymbol whole = wholeOf(symbol);
    request(whole, parcelsAround(places, whole), arrivals, costs);
  }
  if (Error error = wait(costs, /*isLast=*/false))
    return error;
  for (const auto &[whole, parcel, words] : arrivals) {
    std::vector<uint32_t> &all = into.symbols[whole.symbol];
    all.resize(whole.hostWords());
    const std::vector<uint32_t> &before = known.symbols.at(whole.symbol);
    bool isMarked = is_contained(marked, whole.symbol);
    parcel.forEachWord(whole, [&](int64_t at, int64_t place) {
      all[place] = isMarked && words[at] == mark ? before[place] : words[at];
    });
  }
  return Error::success();
}

/// How many words at the start of each PE's differ between the rows of PEs.
static int64_t unevenWordsOf(const Parcel &parcel, ArrayRef<uint32_t> packed) {
  int64_t each = parcel.lattice.size(), row = parcel.width * each, uneven = 0;
  for (int64_t at = row; at < std::ssize(packed); ++at)
    if (packed[at] != packed[at - row])
      uneven = std::max(uneven, at % each + 1);
  return uneven;
}

void HostLink::sendParcel(const WholeSymbol &whole, Parcel parcel,
                          ArrayRef<uint32_t> words, LaunchCosts &costs) {
  if (whole.distinctPes[0] == 1)
    parcel.width = whole.width;
  std::vector<uint32_t> &packed = outgoing.emplace_back(parcel.words());
  parcel.forEachWord(
      whole, [&](int64_t at, int64_t place) { packed[at] = words[place]; });
  if (whole.distinctPes[1] == 1)
    parcel.height = whole.height;
  // Words that are the same on every row of PEs are sent once, as are the
  // unfilled levels of a history.
  int64_t uneven = unevenWordsOf(parcel, packed), each = parcel.lattice.size();
  bool repeatsRow = uneven == 0 || (parcel.lattice.isPrefix() &&
                                    (each - uneven) * parcel.height > 2 * each);
  if (repeatsRow)
    packed.resize(parcel.width * each);
  write(windowOf(parcel, whole), packed, costs);
  move(whole, parcel, /*outwards=*/false);
  if (repeatsRow && uneven > 0) {
    parcel.lattice.counts[0] = uneven;
    sendParcel(whole, parcel, words, costs);
  }
}

Error HostLink::send(StringRef symbol, const WordSet &places,
                     ArrayRef<uint32_t> words, LaunchCosts &costs) {
  const ParcelLayout &layout = loaded->manifest.parcel;
  if (!is_contained(layout.symbols, symbol))
    return failure("kernel.json lets no host statement write to '{0}'", symbol);
  CopiesAtStop counted(costs);
  WholeSymbol whole = wholeOf(symbol);
  for (const Parcel &parcel : parcelsOf(places, whole, layout.elements))
    sendParcel(whole, parcel, words, costs);
  return Error::success();
}

Error HostLink::replace(StringRef symbol, const WordSet &places,
                        ArrayRef<uint32_t> words, LaunchCosts &costs) {
  auto isThere = [&](const auto &entry) { return entry.symbol == symbol; };
  if (count_if(loaded->manifest.arrays, isThere) > 1 ||
      any_of(loaded->manifest.lists, isThere))
    return send(symbol, places, words, costs);
  CopiesAtStop counted(costs);
  if (is_contained(marked, symbol)) {
    fill(symbol, mark, costs);
    return Error::success();
  }
  WholeSymbol whole = wholeOf(symbol);
  for (const Parcel &parcel : parcelsAround(places, whole))
    sendParcel(whole, parcel, words, costs);
  return Error::success();
}

Expected<LaunchData> HostLink::finish(const LaunchData &sent,
                                      LaunchCosts &costs) {
  const Manifest &manifest = loaded->manifest;
  LaunchData received;
  read({.symbol = "outputs", .elements = manifest.outputWords},
       received.outputs, costs);
  std::deque<Arrival> arrivals;
  for (const std::string &name : make_first_range(sent.symbols)) {
    if (!manifest.writes(name))
      continue;
    WholeSymbol whole = wholeOf(name);
    if (!whole.holders) {
      SymbolWindow distinct = whole;
      distinct.width = whole.distinctPes[0];
      distinct.height = whole.distinctPes[1];
      read(distinct, received.symbols[name], costs);
      continue;
    }
    received.symbols[name].resize(whole.hostWords());
    WordSet lastWords(whole.elements);
    for (int64_t block : seq(std::ssize(*whole.holders)))
      lastWords.insert((block + 1) * whole.elements - 1);
    request(whole, prefixesAround(lastWords, whole), arrivals, costs);
  }
  if (Error error = wait(costs, /*isLast=*/true))
    return error;
  for (const auto &[whole, parcel, words] : arrivals)
    parcel.forEachWord(
        whole, [&, &all = received.symbols[whole.symbol]](
                   int64_t at, int64_t place) { all[place] = words[at]; });

  for (const std::string &name : marked) {
    std::vector<bool> &stored = received.stored[name];
    for (auto [word, before] :
         zip(received.symbols.at(name), sent.symbols.at(name))) {
      stored.push_back(word != mark);
      if (word == mark)
        word = before;
    }
  }
  return received;
}

} // namespace stencil::runtime
