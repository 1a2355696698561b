#include "tools/stencil-translate/Tool.h"

#include "tools/driver/Compile.h"
#include "tools/driver/HostSource.h"
#include "tools/driver/LargeStack.h"
#include "tools/driver/TranslateAction.h"
#include "tools/stencil-translate/CompileCommand.h"
#include "tools/stencil-translate/Installation.h"

#include "clang/Basic/Version.h"
#include "clang/Tooling/Tooling.h"
#include "llvm/Support/InitLLVM.h"
#include "llvm/Support/WithColor.h"

#include <csignal>

using namespace llvm;
namespace tooling = clang::tooling;

namespace stencil {
namespace {

struct CommandLine {
  Settings settings;
  std::vector<std::string> files;
  std::string buildFolder;
  std::vector<std::string> compilerFlags;
  bool help = false, version = false;
};

/// Adds a file's host source to the output, beside its kernels.
class HostSourceAction : public TranslateAction {
public:
  HostSourceAction(const Settings &settings, Output &output, std::string name)
      : TranslateAction(settings, output), name(std::move(name)) {}

private:
  void useEdits(Edits &edits) override {
    output.hostSources[name] = printHostSource(
        getCompilerInstance().getPreprocessor(), includes, edits, *checks);
  }

  std::string name;
};

} // namespace

static void printHelp() {
  outs()
      << R"(Translates the marked loops of C and C++ files into CSL for a Cerebras wafer.

usage: stencil-translate FILE... -o DIR [options] [-p BUILD_DIR | -- COMPILER_FLAGS]

FILE is C, C++ or IR (.mlir, or - for standard input).

  -o DIR
      Where to write each file's host source and each kernel's folder
  -p BUILD_DIR
      Take each file's compiler flags from BUILD_DIR/compile_commands.json
)";
  printOptionHelp(outs());
  outs() << "  --help, --version\n";
}

static Expected<CommandLine> parseCommandLine(ArrayRef<char *> words) {
  CommandLine line;
  while (!words.empty()) {
    StringRef word = words.consume_front();
    if (word == "--") {
      line.compilerFlags.assign(words.begin(), words.end());
      break;
    }
    if (word == "-" || !word.starts_with("-")) {
      line.files.push_back(word.str());
      continue;
    }
    if (StringRef("DIUWm").contains(word[1]) || word.starts_with("-std="))
      return createStringError("'" + word +
                               "' is a compiler flag; put it after '--'");
    auto [name, value] = word.ltrim('-').split('=');
    std::string option = word.ltrim('-').str();
    bool takesValue = name == "o" || name == "p" || optionTakesValue(name);
    if (takesValue && !word.contains('=') && !words.empty() &&
        !StringRef(words.front()).starts_with("--")) {
      value = words.consume_front();
      option += "=" + value.str();
    }
    if ((name == "o" || name == "p") && value.empty())
      return createStringError("'-" + name + "' needs a folder");
    if (name == "o")
      line.settings.outputFolder = value;
    else if (name == "p")
      line.buildFolder = value;
    else if (name == "help" || name == "h")
      line.help = true;
    else if (name == "version")
      line.version = true;
    else if (Error error = line.settings.apply(option))
      return error;
  }
  return line;
}

static bool isIr(StringRef file) {
  return file == "-" || file.ends_with(".mlir");
}

static std::string hostSourceName(StringRef file) {
  return (sys::path::stem(file) + ".host" + sys::path::extension(file)).str();
}

static Error validate(const CommandLine &line) {
  if (line.files.empty())
    return createStringError("no input file; see --help");
  if (line.settings.outputFolder.empty() && !line.settings.emit &&
      !line.settings.report)
    return createStringError("no output folder; give one with -o DIR");
  StringMap<StringRef> sourceOf;
  for (StringRef file : line.files) {
    if (isIr(file))
      continue;
    if (std::error_code code =
            sys::fs::access(file, sys::fs::AccessMode::Exist))
      return createStringError("cannot read '" + file + "': " + code.message());
    if (sys::fs::is_directory(file))
      return createStringError("'" + file + "' is a folder; name its files");
    auto [entry, isNew] = sourceOf.try_emplace(hostSourceName(file), file);
    if (!isNew && !line.settings.emit)
      return createStringError("both '" + entry->second + "' and '" + file +
                               "' would become '" + entry->first() +
                               "'; translate them into different folders");
  }
  return line.settings.validate();
}

/// Gives false if the file's problems have been printed as diagnostics.
static Expected<bool> translateFile(const CommandLine &line,
                                    const std::string &file, Output &output) {
  if (isIr(file))
    return succeeded(translateIrFile(file, line.settings, output));
  Expected<tooling::CompileCommand> command = parseCommandFor(
      file, line.settings.outputFolder + "/" + hostSourceName(file),
      line.buildFolder, line.compilerFlags);
  if (!command)
    return command.takeError();
  IntrusiveRefCntPtr<vfs::FileSystem> disk = vfs::createPhysicalFileSystem();
  if (std::error_code code =
          disk->setCurrentWorkingDirectory(command->Directory))
    return createFileError(command->Directory, code);
  auto files =
      makeIntrusiveRefCnt<clang::FileManager>(clang::FileSystemOptions(), disk);
  return tooling::ToolInvocation(
             command->CommandLine,
             std::make_unique<HostSourceAction>(line.settings, output,
                                                hostSourceName(file)),
             files.get())
      .run();
}

static Expected<bool> run(ArrayRef<char *> words) {
  Expected<CommandLine> line = parseCommandLine(words);
  if (!line)
    return line.takeError();
  if (line->help)
    printHelp();
  if (line->version)
    outs() << "stencil-translate " STENCIL_VERSION
              " (Clang " CLANG_VERSION_STRING ")\n";
  if (line->help || line->version)
    return true;
  if (Error error = validate(*line))
    return error;

  Output output;
  bool allTranslated = true;
  for (const std::string &file : line->files) {
    Expected<bool> translated = translateFile(*line, file, output);
    if (!translated)
      return translated;
    allTranslated &= *translated;
  }
  if (!allTranslated)
    return false;
  if (Error error = output.deliver(line->settings))
    return error;
  return true;
}

int toolMain(int argc, char **argv) {
  InitLLVM init(argc, argv);
  // A write past `ulimit -f` then fails like any other.
  std::signal(SIGXFSZ, SIG_IGN);
  install_bad_alloc_error_handler([](void *, const char *, bool) {
    std::fputs("stencil-translate: error: out of memory\n", stderr);
    std::_Exit(1);
  });
  setBugReportMsg("This is a bug in stencil-translate. Please report it with "
                  "the input and the lines below.\n");
  int status = 1;
  runOnLargeStack([&] {
    Expected<bool> succeeded = run(ArrayRef(argv + 1, argv + argc));
    if (!succeeded)
      WithColor::error(errs(), "stencil-translate")
          << toString(succeeded.takeError()) << "\n";
    else if (*succeeded)
      status = 0;
  });
  return status;
}

} // namespace stencil
