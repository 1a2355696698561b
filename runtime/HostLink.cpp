#include "runtime/HostLink.h"

#include <unistd.h>

using namespace llvm;

namespace stencil::runtime {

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

/// A NaN that no operation makes from other numbers, and that the kernel cannot
/// copy from what it reads.
static uint32_t chooseMark(const LaunchData &sent) {
  uint32_t mark = 0x7fe5a3c1;
  auto holdsMark = [&](ArrayRef<uint32_t> words) {
    // Arithmetic may change the sign of a NaN, and make it quiet.
    return any_of(words, [&](uint32_t word) {
      return (word | 0x80400000) == (mark | 0x80400000);
    });
  };
  while (holdsMark(sent.inputs) ||
         any_of(make_second_range(sent.symbols), holdsMark))
    ++mark;
  return mark;
}

Expected<LaunchData> HostLink::launch(const LaunchData &sent,
                                      LaunchCosts &costs, uint64_t cycleLimit) {
  const Manifest &manifest = loaded->manifest;
  auto everywhere = [&](const Symbol &symbol) {
    return SymbolWindow{.symbol = symbol.name,
                        .is16Bit = symbol.is16Bit,
                        .width = manifest.width,
                        .height = manifest.height,
                        .elements = symbol.elements};
  };
  auto write = [&](const SymbolWindow &window, ArrayRef<uint32_t> words) {
    costs.copiedBytes += sizeof(uint32_t) * words.size();
    device->write(window, words);
  };
  auto read = [&](const SymbolWindow &window, std::vector<uint32_t> &words) {
    words.resize(window.words());
    costs.copiedBytes += sizeof(uint32_t) * words.size();
    device->read(window, words);
  };

  // What is only written is not sent. One row of marks stands in for it, and
  // shows afterwards which elements the kernel left alone.
  std::map<std::string, std::vector<uint32_t>> marked;
  for (const Symbol &symbol : manifest.symbols)
    if (!loaded->isTuned && manifest.onlyWritesFloatsTo(symbol.name))
      marked[symbol.name].resize(manifest.width * symbol.elements);
  uint32_t mark = marked.empty() ? 0 : chooseMark(sent);
  for (std::vector<uint32_t> &row : make_second_range(marked))
    fill(row, mark);
  for (const auto &[name, words] : sent.symbols)
    write(everywhere(*manifest.findSymbol(name)),
          marked.contains(name) ? marked[name] : words);

  std::vector<uint32_t> inputRow;
  for (int64_t pe = 0; pe < manifest.width; ++pe)
    append_range(inputRow, sent.inputs);
  if (!inputRow.empty())
    write(everywhere({.name = "inputs", .elements = std::ssize(sent.inputs)}),
          inputRow);

  device->limitCycles(cycleLimit);
  device->run(manifest.entry);

  LaunchData received;
  read({.symbol = "outputs", .elements = manifest.outputWords},
       received.outputs);
  for (const std::string &name : make_first_range(sent.symbols))
    if (manifest.writes(name))
      read(everywhere(*manifest.findSymbol(name)), received.symbols[name]);
  if (Error error = device->wait().moveInto<Statistics>(costs)) {
    loaded = nullptr;
    return error;
  }

  for (const std::string &name : make_first_range(marked)) {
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
