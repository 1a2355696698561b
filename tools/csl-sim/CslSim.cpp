// csl-sim: checks CSL, and runs commands with stand-ins for the Cerebras SDK.
#include "simulator/Simulator.h"

#include "llvm/Support/FileSystem.h"
#include "llvm/Support/FormatVariadic.h"
#include "llvm/Support/InitLLVM.h"
#include "llvm/Support/JSON.h"
#include "llvm/Support/Path.h"
#include "llvm/Support/Process.h"

#include <unistd.h>

using namespace cslsim;
using namespace llvm;

static constexpr StringLiteral usage = R"(usage:
  csl-sim check [--sdk=2.10|1.4] LAYOUT [cslc flags]
      Compile a layout and report its errors, warnings and memory. Without
      flags it is checked for the WSE-3, with memcpy.
  csl-sim exec [--sdk=2.10|1.4] [--seed=N] [--trace=FILE] [--max-cycles=N]
               [--fmacs=fused|unfused] -- COMMAND...
      Run a command with stand-ins for cslc and cs_python on its PATH.
      --seed shuffles task order and link delays; --trace writes a file for
      Perfetto; --max-cycles fails a launch that takes more modelled cycles;
      --fmacs=unfused makes @fmacs round its product before it adds.
  csl-sim --help | --version
)";

static Error usageError(const Twine &message) {
  return createStringError("csl-sim: error: " + message + "\n" + usage.rtrim());
}

static Expected<SdkRelease> parseSdk(StringRef version) {
  if (version != "2.10" && version != "1.4")
    return usageError("the SDK must be 2.10 or 1.4, not '" + version + "'");
  return version == "1.4" ? SdkRelease::V1_4 : SdkRelease::V2_10;
}

static Expected<Program> compile(StringRef layout, CompileOptions &options,
                                 StringRef sdk) {
  if (Error error = parseSdk(sdk).moveInto(options.sdk))
    return error;
  Expected<Program> program = Program::compile(layout, options);
  if (program)
    for (const std::string &warning : program->warnings())
      errs() << warning << '\n';
  return program;
}

static std::string sdkOfEnvironment() {
  return sys::Process::GetEnv("CSL_SIM_SDK").value_or("2.10");
}

static Error check(ArrayRef<std::string> arguments) {
  std::string sdk = sdkOfEnvironment(), layout;
  std::vector<std::string> flags{"--arch=wse3", "--memcpy"};
  for (StringRef argument : arguments) {
    if (argument.consume_front("--sdk="))
      sdk = argument;
    else
      flags.push_back(argument.str());
  }
  CompileOptions options;
  if (Error error = parseCompilerFlags(flags, options).moveInto(layout))
    return error;
  Expected<Program> program = compile(layout, options, sdk);
  if (!program)
    return program.takeError();
  outs() << formatv("{0} by {1} PEs, {2} parameter sets, at most {3} bytes on "
                    "a PE\n",
                    program->size().width, program->size().height,
                    program->parameterSets(), program->bytes());
  return Error::success();
}

static Error writeJson(const Twine &file, const json::Value &value) {
  return writeToOutput(file.str(), [&](raw_ostream &out) {
    out << formatv("{0:2}\n", value);
    return Error::success();
  });
}

/// The stand-in for cslc. In place of binaries it keeps the sources, which the
/// runtime compiles again.
static Error standInForCompiler(ArrayRef<std::string> arguments) {
  CompileOptions options;
  std::string layout, folder = "out", sdk = sdkOfEnvironment();
  if (Error error =
          parseCompilerFlags(arguments, options, &folder).moveInto(layout))
    return error;
  if (!options.fabricDims)
    return createStringError("csl-sim: error: cslc needs --fabric-dims");
  if (options.memcpy && none_of(arguments, [](StringRef argument) {
        return argument.starts_with("--fabric-offsets");
      }))
    return createStringError("csl-sim: error: --memcpy needs --fabric-offsets");
  Expected<Program> program = compile(layout, options, sdk);
  if (!program)
    return program.takeError();

  json::Object params, colors, sources;
  for (const auto &[name, value] : options.params)
    params[json::fixUTF8(name)] = std::to_string(value);
  for (const auto &[name, value] : options.colors)
    colors[json::fixUTF8(name)] = std::to_string(value);
  for (const auto &[name, text] : program->sources())
    sources[json::fixUTF8(name)] = json::fixUTF8(text);
  json::Array flags;
  for (const std::string &argument : arguments)
    flags.push_back(json::fixUTF8(argument));
  if (std::error_code code = sys::fs::create_directories(folder))
    return createFileError(folder, code);
  if (Error error = writeJson(folder + "/out.json",
                              json::Object{{"params", std::move(params)},
                                           {"colors", std::move(colors)}}))
    return error;
  return writeJson(folder + "/csl-sim.json",
                   json::Object{{"sdk", sdk},
                                {"flags", std::move(flags)},
                                {"sources", std::move(sources)}});
}

static void prependToVariable(const char *name, const Twine &folder) {
  std::string rest = sys::Process::GetEnv(name).value_or("");
  setenv(name, (folder + (rest.empty() ? "" : ":") + rest).str().c_str(), 1);
}

static Error exec(ArrayRef<std::string> arguments, const std::string &self) {
  constexpr std::pair<StringLiteral, const char *> variables[] = {
      {"--sdk", "CSL_SIM_SDK"},
      {"--seed", "CSL_SIM_SEED"},
      {"--fmacs", "CSL_SIM_FMACS"},
      {"--trace", "CSL_SIM_TRACE"},
      {"--max-cycles", "CSL_SIM_MAX_CYCLES"}};
  for (; !arguments.empty() && arguments.front() != "--";
       arguments = arguments.drop_front()) {
    auto [flag, text] = StringRef(arguments.front()).split('=');
    const auto *variable = find_if(
        variables, [&](const auto &entry) { return entry.first == flag; });
    if (variable == std::end(variables) || text.empty())
      return usageError("expected an option or '--', got '" +
                        arguments.front() + "'");
    SmallString<128> value(text);
    // The command may change its directory.
    if (flag == "--trace")
      ExitOnError("csl-sim: ")(errorCodeToError(sys::fs::make_absolute(value)));
    setenv(variable->second, value.c_str(), 1);
  }
  if (arguments.size() < 2)
    return usageError("expected '--' and a command");
  if (Error error = parseSdk(sdkOfEnvironment()).takeError())
    return error;
  if (Error error = RunOptions::fromEnvironment().takeError())
    return error;

  StringRef prefix = sys::path::parent_path(sys::path::parent_path(self));
  prependToVariable("PATH", prefix + "/lib/csl-sim/bin");
  prependToVariable("PYTHONPATH", prefix + "/lib/csl-sim/python");
  setenv("CSL_SIM", self.c_str(), 1);
  setenv("CSL_SIM_PYTHON", CSL_SIM_PYTHON, /*replace=*/0);
  std::vector<char *> command;
  for (const std::string &argument : arguments.drop_front())
    command.push_back(const_cast<char *>(argument.c_str()));
  command.push_back(nullptr);
  execvp(command.front(), command.data());
  return createStringError("csl-sim: error: cannot run '" + arguments[1] +
                           "': " + errnoAsErrorCode().message());
}

static Error run(StringRef command, ArrayRef<std::string> arguments,
                 const char *self) {
  if (command == "check")
    return check(arguments);
  if (command == "cslc")
    return standInForCompiler(arguments);
  if (command == "exec")
    return exec(arguments, sys::fs::getMainExecutable(
                               self, reinterpret_cast<void *>(&run)));
  if (command == "--version")
    outs() << "csl-sim " STENCIL_VERSION "\n";
  else if (command == "--help" || command == "-h")
    outs() << usage;
  else
    return usageError("expected 'check' or 'exec'");
  return Error::success();
}

int main(int argc, char **argv) {
  InitLLVM llvm(argc, argv);
  std::vector<std::string> arguments(argv + std::min(argc, 2), argv + argc);
  if (Error error = run(argc > 1 ? argv[1] : "", arguments, argv[0])) {
    errs() << toString(std::move(error)) << '\n';
    return 1;
  }
  return 0;
}
