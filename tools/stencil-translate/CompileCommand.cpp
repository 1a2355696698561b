#include "tools/stencil-translate/CompileCommand.h"

#include "tools/stencil-translate/Installation.h"

#include "clang/Options/Options.h"
#include "clang/Tooling/JSONCompilationDatabase.h"
#include "clang/Tooling/Tooling.h"
#include "llvm/Option/Arg.h"
#include "llvm/Option/ArgList.h"

using namespace llvm;
using namespace clang::tooling;

namespace stencil {

static std::string fullPath(StringRef file) {
  SmallString<128> path(getAbsolutePath(file));
  sys::path::remove_dots(path, /*remove_dot_dot=*/true);
  return std::string(path);
}

/// A build may use GCC, whose optimiser has flags that Clang does not know.
static bool isFlagOfGccAlone(const std::string &word) {
  unsigned index = 0, missing = 0;
  const char *words[] = {word.c_str()};
  return (word.starts_with("-f") || word.starts_with("-m")) &&
         clang::getDriverOptTable()
             .ParseArgs(words, index, missing,
                        opt::Visibility(clang::options::ClangOption))
             .hasArg(clang::options::OPT_UNKNOWN);
}

static Expected<CompileCommand> commandFromBuild(const std::string &file,
                                                 const std::string &hostSource,
                                                 const std::string &folder) {
  std::string path = folder + "/compile_commands.json", problem;
  ErrorOr<std::unique_ptr<MemoryBuffer>> buffer = MemoryBuffer::getFile(path);
  if (!buffer)
    return createStringError("cannot read '" + path +
                             "': " + buffer.getError().message() +
                             "; CMake writes it when configured with "
                             "-DCMAKE_EXPORT_COMPILE_COMMANDS=ON");
  std::unique_ptr<CompilationDatabase> database =
      JSONCompilationDatabase::loadFromBuffer((*buffer)->getBuffer(), problem,
                                              JSONCommandLineSyntax::Gnu);
  if (!database)
    return createStringError("cannot use '" + path + "': " + problem);
  database = expandResponseFiles(std::move(database), vfs::getRealFileSystem());

  std::vector<CompileCommand> commands =
      database->getCompileCommands(fullPath(hostSource));
  if (commands.empty())
    commands = database->getCompileCommands(fullPath(file));
  if (commands.empty())
    return createStringError("'" + path + "' has no command for '" + file +
                             "'; give its flags after '--' in place of -p");
  CompileCommand command = commands.front();
  llvm::erase_if(command.CommandLine, isFlagOfGccAlone);
  command = transferCompileCommand(command, fullPath(file));
  command.CommandLine =
      getClangStripDependencyFileAdjuster()(command.CommandLine, file);
  return command;
}

Expected<CompileCommand>
parseCommandFor(const std::string &file, const std::string &hostSource,
                const std::string &buildFolder,
                const std::vector<std::string> &flags) {
  CompileCommand command(".", file, {STENCIL_CLANG, "--", file}, "");
  if (!buildFolder.empty())
    if (Error error =
            commandFromBuild(file, hostSource, buildFolder).moveInto(command))
      return error;

  std::vector<std::string> &words = command.CommandLine;
  words.insert(find(words, "--"), flags.begin(), flags.end());
  words = getClangStripOutputAdjuster()(words, file);
  words = getClangSyntaxOnlyAdjuster()(words, file);
  llvm::erase_if(words,
                 [](StringRef word) { return word.starts_with("-fplugin"); });
  // The user's own compiler gives the warnings later.
  words.insert(find(words, "--"), {"-Wno-everything", "-Qunused-arguments"});
  words.insert(words.begin() + 1, "-resource-dir=" STENCIL_CLANG_RESOURCES);
  return command;
}

} // namespace stencil
