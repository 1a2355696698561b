// The `sim` device: the embedded simulator.
#include "runtime/Device.h"
#include "simulator/Simulator.h"

#include "llvm/ADT/StringSet.h"

using namespace llvm;

namespace stencil::runtime {
namespace {

class SimDevice : public Device {
public:
  Error load(const Kernel &kernel) override;
  void write(SymbolWindow window, ArrayRef<uint32_t> words) override;
  void run(std::string function) override;
  void read(SymbolWindow window, MutableArrayRef<uint32_t> words) override;
  Expected<Statistics> wait() override;
  void limitCycles(uint64_t cycles) override { cycleLimit = cycles; }

private:
  Error start(cslsim::RunOptions options);
  Error obey();

  std::map<const Kernel *, cslsim::Program> programs;
  const Kernel *loaded = nullptr;
  std::optional<cslsim::Simulator> simulator;
  /// Whether `simulator` was set up for these commands alone.
  bool isSpent = false;
  std::vector<std::function<Error()>> commands;
  uint64_t cycleLimit = 0;
  Statistics statistics;
  StringSet<> printedWarnings;
};

} // namespace

static Expected<cslsim::Program> compile(const Kernel &kernel) {
  cslsim::CompileOptions options;
  Expected<std::string> layout = cslsim::parseCompilerFlags(
      ArrayRef(kernel.manifest.cslc).drop_front(), options);
  if (!layout)
    return layout.takeError();
  options.sdk = kernel.manifest.sdk == "1.4" ? cslsim::SdkRelease::V1_4
                                             : cslsim::SdkRelease::V2_10;
  options.files = kernel.files;
  return cslsim::Program::compile(*layout, options);
}

/// Users did not write the CSL, so a place in it tells them nothing.
static Error inUsersTerms(const Kernel &kernel, Error error) {
  std::string text = toString(std::move(error));
  StringRef headline = StringRef(text).split('\n').first;
  if (kernel.isTuned || !headline.split(':').first.ends_with(".csl"))
    return createStringError(text);
  if (headline.contains("division by zero"))
    return failure("the region divides an integer by zero; to find the place, "
                   "compile with -fsanitize=undefined and run with "
                   "STENCIL_DEVICE=host");
  return failure("this is a bug in stencil-translate, not in your program. "
                 "Please report it with the source and the lines below.\n{0}",
                 text);
}

Error SimDevice::start(cslsim::RunOptions options) {
  simulator.reset();
  return cslsim::Simulator::load(programs.at(loaded), std::move(options))
      .moveInto(simulator);
}

Error SimDevice::load(const Kernel &kernel) {
  if (!programs.contains(&kernel)) {
    Expected<cslsim::Program> program = compile(kernel);
    if (!program)
      return inUsersTerms(kernel, program.takeError());
    programs.emplace(&kernel, std::move(*program));
  }
  loaded = &kernel;
  Expected<cslsim::RunOptions> options = cslsim::RunOptions::fromEnvironment();
  return options ? start(std::move(*options)) : options.takeError();
}

static cslsim::ElementSize sizeOf(const SymbolWindow &window) {
  return window.is16Bit ? cslsim::ElementSize::Bits16
                        : cslsim::ElementSize::Bits32;
}

void SimDevice::write(SymbolWindow window, ArrayRef<uint32_t> words) {
  int64_t rows = std::ssize(words) == window.words() ? window.height : 1;
  for (int64_t y = window.y; y < window.y + window.height; y += rows)
    commands.emplace_back([=, this] {
      return simulator->copyToDevice(window.symbol,
                                     {window.x, y, window.width, rows}, words,
                                     sizeOf(window));
    });
}

void SimDevice::run(std::string function) {
  commands.emplace_back([function = std::move(function), this]() -> Error {
    Expected<cslsim::LaunchStatistics> counts = simulator->launch(function);
    if (!counts)
      return counts.takeError();
    statistics.cycles += counts->cycles;
    statistics.elementOps += counts->elementOps;
    statistics.waveletsIn += counts->waveletsIn;
    statistics.bytes = counts->bytes;
    return Error::success();
  });
}

void SimDevice::read(SymbolWindow window, MutableArrayRef<uint32_t> words) {
  commands.emplace_back([=, this] {
    return simulator->copyFromDevice(
        window.symbol, {window.x, window.y, window.width, window.height}, words,
        sizeOf(window));
  });
}

/// A simulator takes its limit and its trace as it starts. So for those it
/// starts again, which costs the PEs their memory.
Error SimDevice::obey() {
  std::vector<std::function<Error()>> queue = std::exchange(commands, {});
  Expected<cslsim::RunOptions> options = cslsim::RunOptions::fromEnvironment();
  if (!options)
    return options.takeError();
  bool isLimited = cycleLimit != 0, isTraced = !options->traceFile.empty();
  if (isLimited) {
    options->maxCycles = std::exchange(cycleLimit, 0);
    options->traceFile.clear();
  }
  isSpent = isLimited || isTraced;
  if (!simulator || isLimited)
    if (Error error = start(std::move(*options)))
      return error;
  for (const std::function<Error()> &command : queue)
    if (Error error = command())
      return error;
  return simulator->stop();
}

Expected<Statistics> SimDevice::wait() {
  statistics = {};
  Error error = obey();
  if (simulator)
    for (const std::string &warning : simulator->warnings())
      if (printedWarnings.insert(warning).second)
        errs() << "stencil: warning: kernel '" << loaded->manifest.name
               << "': " << warning << "\n";
  if (isSpent)
    simulator.reset();
  if (error)
    return inUsersTerms(*loaded, std::move(error));
  return statistics;
}

std::unique_ptr<Device> createSimDevice() {
  return std::make_unique<SimDevice>();
}

} // namespace stencil::runtime
