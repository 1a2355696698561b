// The `sdk` and `appliance` devices. Cerebras's host API is Python, so both
// keep a script running and hand it their commands through files.
#include "runtime/Cache.h"
#include "runtime/Process.h"
#include "runtime/Request.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/MemoryBuffer.h"
#include "llvm/Support/Program.h"

using namespace llvm;

namespace stencil::runtime {
namespace {

class SdkDevice : public Device {
public:
  explicit SdkDevice(DeviceSettings settings) : settings(std::move(settings)) {}
  ~SdkDevice() override { endSession(); }

  Error load(const Kernel &kernel) override;
  void write(SymbolWindow window, ArrayRef<uint32_t> words) override {
    pending.write(window, words);
  }
  void run(std::string function) override { pending.run(function); }
  void call(std::string function, std::vector<int32_t> arguments) override {
    pending.run(function, arguments);
  }
  void begin(uint64_t) override { pending = Request(); }
  void read(SymbolWindow window, MutableArrayRef<uint32_t> words) override {
    pending.read(window, words);
  }
  Expected<Statistics> wait() override;
  Expected<Statistics> pause() override;

private:
  bool isAppliance() const { return settings.name == "appliance"; }
  Expected<std::string> findTool(StringRef name) const;
  std::vector<std::string> compilerFlags(const Kernel &kernel) const;
  Expected<Files> compile(const Kernel &kernel) const;
  Expected<std::vector<std::string>> serverCommand() const;
  void endSession();

  DeviceSettings settings;
  /// The SDK's container sees only the folder that it starts in, and has a /tmp
  /// of its own.
  std::unique_ptr<ScratchFolder> folder;
  std::unique_ptr<Process> server;
  Request pending;
  /// The middle row and column of PEs, and what their stopwatches last showed.
  std::vector<std::pair<SymbolWindow, std::vector<uint32_t>>> stopwatches;
};

} // namespace

constexpr StringLiteral kWorkerScript =
#include "runtime/worker.py.inc"
    ;
constexpr StringLiteral kApplianceScript =
#include "runtime/appliance.py.inc"
    ;
constexpr StringLiteral kRelayScript =
#include "runtime/relay.sh.inc"
    ;

Expected<std::string> SdkDevice::findTool(StringRef name) const {
  ErrorOr<std::string> found = sys::findProgramByName(name);
  SmallString<128> path(found ? *found : "");
  if (found && !sys::fs::make_absolute(path))
    return std::string(path);
  return failure("the '{0}' device needs '{1}' on PATH; {2}", settings.name,
                 name,
                 isAppliance() ? "activate the environment of cerebras_sdk"
                               : "add the Cerebras SDK's folder, or run the "
                                 "program under 'csl-sim exec --'");
}

/// Kernels that version 0.1 wrote have no stopwatch.
static bool hasStopwatch(const Kernel &kernel) {
  auto layout = kernel.files.find("layout.csl");
  return layout != kernel.files.end() &&
         StringRef(layout->second).contains("param timed:");
}

/// A real system takes only code that was compiled for its whole fabric.
std::vector<std::string> SdkDevice::compilerFlags(const Kernel &kernel) const {
  const Manifest &manifest = kernel.manifest;
  std::vector<std::string> flags(manifest.cslc.begin() + 1,
                                 manifest.cslc.end());
  if (hasStopwatch(kernel))
    flags.emplace_back("--params=timed:1");
  if (isAppliance() ? settings.applianceSimulates
                    : settings.systemAddress.empty())
    return flags;
  std::string dims = settings.fabricDims;
  if (dims.empty())
    dims = manifest.target == "wse2" ? "757,996" : "762,1172";
  for (std::string &flag : flags)
    if (flag.starts_with("--fabric-dims="))
      flag = "--fabric-dims=" + dims;
  return flags;
}

Expected<Files> SdkDevice::compile(const Kernel &kernel) const {
  Expected<std::string> tool = findTool(isAppliance() ? "python3" : "cslc");
  if (!tool)
    return tool.takeError();
  Files files = kernel.files;
  std::vector<std::string> command = {*tool};
  if (isAppliance()) {
    files["appliance.py"] = kApplianceScript;
    append_values(command, "appliance.py", "compile", settings.clientOptions);
  }
  std::vector<std::string> flags = compilerFlags(kernel);
  append_range(command, flags);

  Files key = files;
  key["flags"] = join(flags, "\n");
  if (Error error = identifyProgram(*tool).moveInto(key["compiler"]))
    return error;
  if (isAppliance()) {
    // The Python's path stands for the client's version, since each version is
    // installed in its own environment.
    key["environment"] = *tool;
  }
  return cachedFiles(key, [&](const std::string &folder) -> Error {
    if (Error error = writeFiles(folder, files))
      return error;
    return Process::run(command, folder).takeError();
  });
}

Expected<std::vector<std::string>> SdkDevice::serverCommand() const {
  Expected<std::string> tool =
      findTool(isAppliance() ? "python3" : "cs_python");
  if (!tool)
    return tool.takeError();
  std::vector<std::string> command = {*tool};
  if (isAppliance())
    append_values(command, "appliance.py", "serve", settings.clientOptions);
  else if (settings.systemAddress.empty())
    command.emplace_back("worker.py");
  else
    append_values(command, "worker.py", "--cmaddr=" + settings.systemAddress);
  return command;
}

void SdkDevice::endSession() {
  if (server)
    if (Error error = server->finish())
      errs() << "stencil: warning: the SDK did not stop cleanly: "
             << toString(std::move(error)) << "\n";
  server.reset();
  folder.reset();
}

Error SdkDevice::load(const Kernel &kernel) {
  endSession();
  stopwatches.clear();
  int64_t width = kernel.manifest.width, height = kernel.manifest.height;
  if (hasStopwatch(kernel))
    for (SymbolWindow line : {SymbolWindow{.y = height / 2, .width = width},
                              SymbolWindow{.x = width / 2, .height = height}}) {
      line.symbol = "stopwatch";
      line.elements = 2;
      stopwatches.emplace_back(line, std::vector<uint32_t>(line.words()));
    }
  Expected<Files> files = compile(kernel);
  if (!files)
    return files.takeError();
  (*files)["worker.py"] = kWorkerScript;
  if (isAppliance())
    (*files)["relay.sh"] = kRelayScript;
  Expected<std::vector<std::string>> command = serverCommand();
  if (!command)
    return command.takeError();
  if (Error error = ScratchFolder::make().moveInto(folder))
    return error;
  if (Error error = writeFiles(folder->path(), *files))
    return error;
  return Process::start(*command, folder->path()).moveInto(server);
}

Expected<Statistics> SdkDevice::wait() {
  auto before = stopwatches;
  for (auto &[line, words] : stopwatches)
    read(line, words);
  Expected<Statistics> statistics = pause();
  if (!statistics)
    return statistics;
  for (auto [old, now] :
       zip_equal(make_second_range(before), make_second_range(stopwatches)))
    for (size_t i = 0; i < now.size(); i += 2)
      statistics->cycles =
          std::max(statistics->cycles,
                   Make_64(now[i + 1], now[i]) - Make_64(old[i + 1], old[i]));
  return statistics;
}

Expected<Statistics> SdkDevice::pause() {
  Request request = std::exchange(pending, Request());
  if (Error error = writeFile(folder->path() + "/request",
                              [&](raw_ostream &file) { request.print(file); }))
    return error;

  if (Error error = server->ask("go", "stencil: answered\n")) {
    std::optional<std::string> log =
        expectedToOptional(readFile(folder->path() + "/sim.log"));
    if (!log)
      return error;
    return failure("{0}\nThe end of sim.log:\n{1}", toString(std::move(error)),
                   StringRef(*log).take_back(4000).rtrim());
  }

  std::string path = folder->path() + "/reply";
  auto reply = MemoryBuffer::getFile(path, /*IsText=*/false,
                                     /*RequiresNullTerminator=*/false);
  if (!reply)
    return failure("cannot read '{0}': {1}", path, reply.getError().message());
  if (!request.takeReply((*reply)->getBuffer()))
    return failure("'{0}' came back with the wrong size", path);
  reply->reset();
  std::ignore = sys::fs::remove(path);
  return Statistics{};
}

std::unique_ptr<Device> createSdkDevice(const DeviceSettings &settings) {
  return std::make_unique<SdkDevice>(settings);
}

} // namespace stencil::runtime
