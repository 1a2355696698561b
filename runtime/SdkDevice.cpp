// The `sdk` and `appliance` devices. Cerebras's host API is Python, so both
// keep a script running and hand it each launch through files.
#include "runtime/Cache.h"
#include "runtime/Device.h"
#include "runtime/Process.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/Program.h"

#include <cstring>

using namespace llvm;

namespace stencil::runtime {
namespace {

class SdkDevice : public Device {
public:
  explicit SdkDevice(Environment environment)
      : environment(std::move(environment)) {}
  ~SdkDevice() override { endSession(); }

  Error load(const Kernel &kernel, uint64_t) override;
  Expected<Statistics> launch(const Kernel &kernel,
                              Transfer &transfer) override;

private:
  bool isAppliance() const { return environment.device == "appliance"; }
  Expected<std::string> findTool(StringRef name) const;
  std::vector<std::string> compilerFlags(const Manifest &manifest) const;
  Expected<Files> compile(const Kernel &kernel) const;
  Expected<std::vector<std::string>> serverCommand() const;
  void endSession();

  Environment environment;
  const Kernel *loaded = nullptr;
  /// The SDK's container sees only the folder that it starts in.
  SmallString<128> folder;
  std::unique_ptr<Process> server;
};

} // namespace

constexpr StringLiteral kApplianceScript =
#include "runtime/appliance.py.inc"
    ;

Expected<std::string> SdkDevice::findTool(StringRef name) const {
  ErrorOr<std::string> found = sys::findProgramByName(name);
  SmallString<128> path(found ? *found : "");
  if (found && !sys::fs::make_absolute(path))
    return std::string(path);
  return failure("the '{0}' device needs '{1}' on PATH; {2}",
                 environment.device, name,
                 isAppliance() ? "activate the environment of cerebras_sdk"
                               : "add the Cerebras SDK's folder, or run the "
                                 "program under 'csl-sim exec --'");
}

/// A real system takes only code that was compiled for its whole fabric.
std::vector<std::string>
SdkDevice::compilerFlags(const Manifest &manifest) const {
  std::vector<std::string> flags(manifest.cslc.begin() + 1,
                                 manifest.cslc.end());
  if (!isAppliance() && environment.systemAddress.empty())
    return flags;
  std::string dims = environment.fabricDims;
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
    append_values(command, "appliance.py", "compile");
  }
  append_range(command, compilerFlags(kernel.manifest));

  Files key = files;
  key["flags"] = join(drop_begin(command), "\n");
  if (Error error = identifyProgram(*tool).moveInto(key["compiler"]))
    return error;
  if (isAppliance()) {
    // Each release of the client has its own environment.
    key["environment"] = *tool;
  }
  return cachedFiles(key, [&](const std::string &folder) -> Error {
    if (Error error = writeFiles(folder, files))
      return error;
    return Process::run(command, folder);
  });
}

Expected<std::vector<std::string>> SdkDevice::serverCommand() const {
  Expected<std::string> tool =
      findTool(isAppliance() ? "python3" : "cs_python");
  if (!tool)
    return tool.takeError();
  if (isAppliance())
    return std::vector<std::string>{*tool, "appliance.py", "serve"};
  std::vector<std::string> command = {*tool, "run.py", "--name=out", "--serve"};
  if (!environment.systemAddress.empty())
    command.push_back("--cmaddr=" + environment.systemAddress);
  return command;
}

void SdkDevice::endSession() {
  if (server)
    if (Error error = server->finish())
      errs() << "stencil: warning: the SDK did not stop cleanly: "
             << toString(std::move(error)) << "\n";
  if (!folder.empty())
    std::ignore = sys::fs::remove_directories(folder);
  server.reset();
  folder.clear();
  loaded = nullptr;
}

Error SdkDevice::load(const Kernel &kernel, uint64_t) {
  if (loaded == &kernel)
    return Error::success();
  endSession();
  Expected<Files> compiled = compile(kernel);
  if (!compiled)
    return compiled.takeError();
  Expected<std::vector<std::string>> command = serverCommand();
  if (!command)
    return command.takeError();

  if (std::error_code code = sys::fs::createUniqueDirectory("stencil", folder))
    return failure("cannot make a folder for the SDK to run in: {0}; set "
                   "TMPDIR to one that can be written",
                   code.message());
  if (Error error = writeFiles(folder, *compiled))
    return error;
  if (Error error = Process::start(*command, folder.c_str()).moveInto(server))
    return error;
  loaded = &kernel;
  return Error::success();
}

static Error readWords(const Twine &path, std::vector<uint32_t> &words) {
  Expected<std::string> bytes = readFile(path);
  if (!bytes)
    return bytes.takeError();
  if (bytes->size() != words.size() * sizeof(uint32_t))
    return failure("'{0}' came back with the wrong size", path);
  std::memcpy(words.data(), bytes->data(), bytes->size());
  return Error::success();
}

static Error writeWords(const Twine &path, ArrayRef<uint32_t> words) {
  return writeFile(path, StringRef(reinterpret_cast<const char *>(words.data()),
                                   words.size() * sizeof(uint32_t)));
}

Expected<Statistics> SdkDevice::launch(const Kernel &kernel,
                                       Transfer &transfer) {
  for (const auto &[name, words] : transfer.symbols)
    if (Error error = writeWords(folder + "/" + name + ".in", words))
      return error;
  if (Error error = writeWords(folder + "/inputs.in", transfer.inputs))
    return error;

  if (Error error = server->ask("launch", "stencil: launched\n")) {
    loaded = nullptr;
    Expected<std::string> log = readFile(folder + "/sim.log");
    if (!log) {
      consumeError(log.takeError());
      return error;
    }
    return failure("{0}\nThe end of sim.log:\n{1}", toString(std::move(error)),
                   StringRef(*log).take_back(4000).rtrim());
  }

  for (auto &[name, words] : transfer.symbols)
    if (kernel.manifest.writes(name))
      if (Error error = readWords(folder + "/" + name + ".out", words))
        return error;
  if (Error error = readWords(folder + "/outputs.out", transfer.outputs))
    return error;
  return Statistics{};
}

std::unique_ptr<Device> createSdkDevice(const Environment &environment) {
  return std::make_unique<SdkDevice>(environment);
}

} // namespace stencil::runtime
