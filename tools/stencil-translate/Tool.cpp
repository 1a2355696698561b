#include "tools/stencil-translate/Tool.h"

#include "tools/driver/Compile.h"
#include "tools/driver/HostSource.h"
#include "tools/driver/Installation.h"
#include "tools/driver/LargeStack.h"
#include "tools/driver/Translation.h"

#include "clang/Basic/Version.h"
#include "llvm/Support/InitLLVM.h"
#include "llvm/Support/WithColor.h"

#include <csignal>

using namespace llvm;

namespace stencil {
namespace {

struct CommandLine {
  Settings settings;
  std::vector<std::string> files;
  std::string buildFolder;
  std::vector<std::string> compilerFlags;
  bool help = false, version = false;
};

} // namespace

static void printHelp() {
  outs()
      << R"(Translates the marked loops of C and C++ files into CSL for a Cerebras wafer.

usage: stencil-translate FILE... -o DIR [options] [-p BUILD_DIR | -- COMPILER_FLAGS]

FILE is C, C++ or IR (.mlir, or - for standard input). The C and C++ files are
one program: a region may call what another of them defines.

  -o DIR
      Where to write each file's host source and each kernel's folder
  -p BUILD_DIR
      Take each file's compiler flags from BUILD_DIR/compile_commands.json, and
      look for missing definitions in the other files that it lists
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

/// Gives false if problems have been printed as diagnostics.
static Expected<bool> translateSources(const CommandLine &line,
                                       Output &output) {
  Expected<BuildDatabase> build =
      BuildDatabase::open(line.buildFolder, line.compilerFlags);
  if (!build)
    return build.takeError();
  SourceSet sources(*build, vfs::getRealFileSystem());
  bool allParsed = true;
  for (const std::string &file : line.files) {
    if (isIr(file))
      continue;
    Expected<clang::tooling::CompileCommand> command = build->commandFor(
        file, line.settings.outputFolder + "/" + hostSourceName(file));
    if (!command)
      return command.takeError();
    std::optional<ParsePlan> plan = planParse(*command);
    allParsed &= plan && sources.add(*plan, ParsedFile::Role::Written);
  }
  if (allParsed)
    translateRegions(sources, line.settings, output);

  if (allParsed && !sources.hasErrors() && !line.settings.emit)
    for (ParsedFile *file : sources.files()) {
      if (!file->isNamed)
        continue;
      file->enter();
      output.hostSources[hostSourceName(file->path)] =
          printHostSource(file->compiler->getPreprocessor(), file->includes,
                          *file->edits, *file->checks);
    }
  sources.printCounts();
  return allParsed && !sources.hasErrors();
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
  if (Error error = translateSources(*line, output).moveInto(allTranslated))
    return error;
  for (const std::string &file : make_filter_range(line->files, isIr))
    allTranslated &= succeeded(translateIrFile(file, line->settings, output));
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
