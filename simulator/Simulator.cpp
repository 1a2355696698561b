// The public interface, where thrown failures become llvm::Errors.
#include "simulator/Simulator.h"

#include "simulator/language/Compilation.h"
#include "simulator/machine/Machine.h"

#include "llvm/Support/Process.h"

using namespace cslsim;
using llvm::Error;
using llvm::Expected;

static Error attempt(llvm::function_ref<void()> action) {
  try {
    action();
    return Error::success();
  } catch (const Failure &failure) {
    return llvm::createStringError(failure.message);
  }
}

static Error command(Machine &machine, llvm::function_ref<void()> action) {
  if (machine.hasFailed)
    return llvm::createStringError(
        "csl-sim: error: the simulation has already failed");
  Error error = attempt(action);
  machine.hasFailed = static_cast<bool>(error);
  return error;
}

Expected<Program> Program::compile(StringRef layoutFile,
                                   const CompileOptions &options) {
  auto image = std::make_shared<Image>();
  if (Error error =
          attempt([&] { Compilation(options, *image).run(layoutFile); }))
    return error;
  return Program(std::move(image));
}

Size Program::size() const { return image->size; }

Size Program::fabricOffsets() const { return image->fabricOffsets; }

size_t Program::parameterSets() const { return image->tiles.size(); }

int64_t Program::bytes() const {
  int64_t most = 0;
  for (const Tile &tile : image->tiles)
    most = std::max(most, tile.bytes);
  return most;
}

std::vector<std::string> Program::exportedNames() const {
  std::vector<std::string> names;
  names.reserve(image->names.size());
  for (const ExportedName &exported : image->names)
    names.push_back(exported.name);
  return names;
}

Expected<std::vector<std::string>>
Program::parameterTypes(StringRef function) const {
  const ExportedName *exported = image->findName(function);
  if (!exported || !exported->isFunction)
    return llvm::createStringError(
        "csl-sim: error: the layout exports no function '" + function + "'");
  return exported->parameterTypes;
}

ArrayRef<std::string> Program::warnings() const {
  return image->warnings.lines();
}

std::map<std::string, std::string> Program::sources() const {
  std::map<std::string, std::string> files;
  for (const SourceFile &file : image->sources)
    if (!file.isLibrary)
      files.emplace(file.name, file.text);
  return files;
}

std::function<void(const Progress &)> cslsim::terminalProgress() {
  if (!llvm::sys::Process::StandardErrIsDisplayed())
    return nullptr;
  return [](const Progress &progress) {
    llvm::errs() << "\r\x1b[K";
    if (progress.finishedPes < progress.pes)
      llvm::errs() << formatv("csl-sim: {0:N} modelled cycles in {1:F0} s, "
                              "{2:N} of {3:N} PEs finished",
                              progress.cycles, progress.seconds,
                              progress.finishedPes, progress.pes);
  };
}

Expected<RunOptions> RunOptions::fromEnvironment() {
  using llvm::sys::Process;
  RunOptions options;
  options.progress = terminalProgress();
  options.traceFile = Process::GetEnv("CSL_SIM_TRACE").value_or("");
  for (auto [name, number] : {std::pair{"CSL_SIM_SEED", &options.shuffleSeed},
                              {"CSL_SIM_MAX_CYCLES", &options.maxCycles}}) {
    std::string text = Process::GetEnv(name).value_or("");
    if (!text.empty() && StringRef(text).getAsInteger(10, *number))
      return llvm::createStringError(Twine("csl-sim: error: ") + name +
                                     " must be a number, not '" + text + "'");
  }
  std::string fmacs = Process::GetEnv("CSL_SIM_FMACS").value_or("");
  if (!llvm::is_contained({"", "fused", "unfused"}, fmacs))
    return llvm::createStringError(
        "csl-sim: error: CSL_SIM_FMACS must be fused or unfused, not '" +
        fmacs + "'");
  options.roundsTwice = fmacs == "unfused";
  return options;
}

Simulator::Simulator(std::unique_ptr<Machine> machine)
    : machine(std::move(machine)) {}
Simulator::Simulator(Simulator &&) noexcept = default;
Simulator &Simulator::operator=(Simulator &&) noexcept = default;
Simulator::~Simulator() = default;

Expected<Simulator> Simulator::load(const Program &program,
                                    RunOptions options) {
  std::unique_ptr<Machine> machine;
  if (Error error = attempt([&] {
        machine = std::make_unique<Machine>(program.image, std::move(options));
      }))
    return error;
  return Simulator(std::move(machine));
}

static unsigned bytesOf(ElementSize size) {
  return size == ElementSize::Bits16 ? 2 : 4;
}

Error Simulator::copyToDevice(StringRef symbol, Rectangle area,
                              ArrayRef<uint32_t> words, ElementSize size) {
  return command(*machine, [&] {
    machine->copyToDevice(symbol, area, words, ::bytesOf(size));
  });
}

Error Simulator::copyFromDevice(StringRef symbol, Rectangle area,
                                llvm::MutableArrayRef<uint32_t> words,
                                ElementSize size) {
  return command(*machine, [&] {
    machine->copyFromDevice(symbol, area, words, ::bytesOf(size));
  });
}

Error Simulator::streamToDevice(int64_t color, Rectangle area,
                                ArrayRef<uint32_t> words) {
  return command(*machine,
                 [&] { machine->streamToDevice(color, area, words); });
}

Error Simulator::streamFromDevice(int64_t color, Rectangle area,
                                  llvm::MutableArrayRef<uint32_t> words) {
  return command(*machine,
                 [&] { machine->streamFromDevice(color, area, words); });
}

Expected<LaunchStatistics> Simulator::launch(StringRef function,
                                             ArrayRef<uint32_t> arguments) {
  LaunchStatistics statistics;
  if (Error error = command(
          *machine, [&] { statistics = machine->launch(function, arguments); }))
    return error;
  return statistics;
}

Expected<std::vector<uint8_t>> Simulator::readSymbol(int64_t x, int64_t y,
                                                     StringRef name) {
  std::vector<uint8_t> bytes;
  if (Error error = attempt([&] { bytes = machine->readSymbol(x, y, name); }))
    return error;
  return bytes;
}

Error Simulator::stop() {
  return command(*machine, [&] { machine->stop(); });
}

ArrayRef<std::string> Simulator::warnings() const {
  return machine->warnings.lines();
}
