// The `sim` device: the embedded simulator.
#include "runtime/Device.h"
#include "simulator/Simulator.h"

#include "llvm/ADT/StringSet.h"

using namespace llvm;

namespace stencil::runtime {
namespace {

class SimDevice : public Device {
public:
  Error load(const Kernel &kernel, uint64_t cycleLimit) override;
  Expected<Statistics> launch(const Kernel &kernel,
                              Transfer &transfer) override;

private:
  Expected<Statistics> run(const Manifest &manifest, Transfer &transfer);

  std::map<const Kernel *, cslsim::Program> programs;
  std::optional<cslsim::Simulator> simulator;
  StringSet<> printedWarnings;
};

} // namespace

static Expected<cslsim::Program> compile(const Kernel &kernel) {
  cslsim::CompileOptions options;
  Expected<std::string> layout = cslsim::parseCompilerFlags(
      ArrayRef(kernel.manifest.cslc).drop_front(), options);
  if (!layout)
    return layout.takeError();
  options.sdk =
      kernel.manifest.sdk == "1.4" ? cslsim::Sdk::V1_4 : cslsim::Sdk::V2_10;
  options.files = kernel.files;
  return cslsim::Program::compile(*layout, options);
}

/// Users did not write the CSL, so a place in it tells them nothing.
static Error inUsersTerms(const Kernel &kernel, Error error) {
  std::string text = toString(std::move(error));
  StringRef headline = StringRef(text).split('\n').first;
  if (kernel.isTuned || !headline.split(':').first.ends_with(".csl"))
    return createStringError(text);
  for (auto [fault, deed] :
       {std::pair{"division by zero", "divides an integer by zero"},
        {"a shift by the width",
         "shifts by a negative count, or by the width of the type or more"},
        {"a conversion of a float",
         "converts a float to an integer type that cannot hold it"}})
    if (headline.contains(fault))
      return failure("the region {0}, which C leaves undefined; to find the "
                     "place, compile with -fsanitize=undefined,float-cast-"
                     "overflow and run with STENCIL_DEVICE=host",
                     deed);
  return failure("this is a bug in stencil-translate, not in your program. "
                 "Please report it with the source and the lines below.\n{0}",
                 text);
}

Error SimDevice::load(const Kernel &kernel, uint64_t cycleLimit) {
  if (!programs.contains(&kernel)) {
    Expected<cslsim::Program> program = compile(kernel);
    if (!program)
      return inUsersTerms(kernel, program.takeError());
    programs.emplace(&kernel, std::move(*program));
  }
  Expected<cslsim::RunOptions> options = cslsim::RunOptions::fromEnvironment();
  if (!options)
    return options.takeError();
  if (cycleLimit) {
    options->maxCycles = cycleLimit;
    options->traceFile.clear();
  }
  return cslsim::Simulator::load(programs.at(&kernel), std::move(*options))
      .moveInto(simulator);
}

Expected<Statistics> SimDevice::launch(const Kernel &kernel,
                                       Transfer &transfer) {
  Expected<Statistics> statistics = run(kernel.manifest, transfer);
  for (const std::string &warning : simulator->warnings())
    if (printedWarnings.insert(warning).second)
      errs() << "stencil: warning: kernel '" << kernel.manifest.name
             << "': " << warning << "\n";
  simulator.reset();
  if (!statistics)
    return inUsersTerms(kernel, statistics.takeError());
  return statistics;
}

static cslsim::ElementSize sizeOf(const Symbol &symbol) {
  return symbol.is16Bit ? cslsim::ElementSize::Bits16
                        : cslsim::ElementSize::Bits32;
}

Expected<Statistics> SimDevice::run(const Manifest &manifest,
                                    Transfer &transfer) {
  cslsim::Rectangle all{0, 0, manifest.width, manifest.height};
  for (auto &[name, words] : transfer.symbols)
    if (Error error = simulator->copyToDevice(
            name, all, words, sizeOf(*manifest.findSymbol(name))))
      return error;
  if (!transfer.inputs.empty()) {
    std::vector<uint32_t> words;
    for (int64_t pe = 0; pe < all.width * all.height; ++pe)
      append_range(words, transfer.inputs);
    if (Error error = simulator->copyToDevice("inputs", all, words))
      return error;
  }

  Expected<cslsim::LaunchStatistics> counts = simulator->launch(manifest.entry);
  if (!counts)
    return counts.takeError();

  if (Error error = simulator->copyFromDevice("outputs", {}, transfer.outputs))
    return error;
  for (auto &[name, words] : transfer.symbols)
    if (manifest.writes(name))
      if (Error error = simulator->copyFromDevice(
              name, all, words, sizeOf(*manifest.findSymbol(name))))
        return error;
  if (Error error = simulator->stop())
    return error;
  return Statistics{counts->cycles, counts->elementOps, counts->waveletsIn,
                    counts->bytes};
}

std::unique_ptr<Device> createSimDevice() {
  return std::make_unique<SimDevice>();
}

} // namespace stencil::runtime
