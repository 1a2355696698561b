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
  void call(std::string function, std::vector<int32_t> arguments) override;
  Expected<Statistics> wait() override { return obey(/*isLast=*/true); }
  Expected<Statistics> pause() override { return obey(/*isLast=*/false); }
  void begin(uint64_t cycleLimit) override;

private:
  Error start(cslsim::RunOptions options);
  Expected<Statistics> obey(bool isLast);

  std::map<const Kernel *, cslsim::Program> programs;
  const Kernel *loaded = nullptr;
  std::optional<cslsim::Simulator> simulator;
  /// Whether `simulator` was set up for this launch alone.
  bool isSpent = false;
  std::vector<std::function<Error()>> commands;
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
  isSpent = false;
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

void SimDevice::call(std::string function, std::vector<int32_t> arguments) {
  commands.emplace_back([=, this] {
    std::vector<uint32_t> words(arguments.begin(), arguments.end());
    return simulator->launch(function, words).takeError();
  });
}

/// The cycle limit and the trace are fixed when a simulator starts. So setting
/// them means a new simulator, and the PEs' memory is lost.
void SimDevice::begin(uint64_t cycleLimit) {
  commands.clear();
  commands.emplace_back([=, this]() -> Error {
    Expected<cslsim::RunOptions> options =
        cslsim::RunOptions::fromEnvironment();
    if (!options)
      return options.takeError();
    bool isLimited = cycleLimit != 0, isTraced = !options->traceFile.empty();
    if (isLimited) {
      options->maxCycles = cycleLimit;
      options->traceFile.clear();
    }
    bool wasSpent = std::exchange(isSpent, isLimited || isTraced);
    return wasSpent || isLimited ? start(std::move(*options))
                                 : Error::success();
  });
}

Expected<Statistics> SimDevice::obey(bool isLast) {
  statistics = {};
  Error error = [&]() -> Error {
    for (const std::function<Error()> &command : std::exchange(commands, {}))
      if (Error failed = command())
        return failed;
    return isLast ? simulator->stop() : Error::success();
  }();
  if (simulator)
    for (const std::string &warning : simulator->warnings())
      if (printedWarnings.insert(warning).second)
        errs() << "stencil: warning: kernel '" << loaded->manifest.name
               << "': " << warning << "\n";
  if (isSpent && isLast)
    simulator.reset();
  if (error)
    return inUsersTerms(*loaded, std::move(error));
  return statistics;
}

std::unique_ptr<Device> createSimDevice() {
  return std::make_unique<SimDevice>();
}

} // namespace stencil::runtime
