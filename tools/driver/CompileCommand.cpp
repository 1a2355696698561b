#include "tools/driver/CompileCommand.h"

#include "tools/driver/Installation.h"

#include "clang/Driver/Compilation.h"
#include "clang/Driver/Driver.h"
#include "clang/Driver/ToolChain.h"
#include "clang/Driver/Types.h"
#include "clang/Frontend/CompilerInstance.h"
#include "clang/Frontend/TextDiagnosticPrinter.h"
#include "clang/Lex/PreprocessorOptions.h"
#include "clang/Options/Options.h"
#include "clang/Tooling/JSONCompilationDatabase.h"
#include "clang/Tooling/Tooling.h"
#include "llvm/Option/Arg.h"
#include "llvm/Option/ArgList.h"
#include "llvm/TargetParser/Host.h"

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

Expected<BuildDatabase> BuildDatabase::open(const std::string &folder,
                                            std::vector<std::string> flags) {
  BuildDatabase build;
  build.flags = std::move(flags);
  if (folder.empty())
    return build;
  build.path = folder + "/compile_commands.json";
  ErrorOr<std::unique_ptr<MemoryBuffer>> buffer =
      MemoryBuffer::getFile(build.path);
  if (!buffer)
    return createStringError("cannot read '" + build.path +
                             "': " + buffer.getError().message() +
                             "; CMake writes it when configured with "
                             "-DCMAKE_EXPORT_COMPILE_COMMANDS=ON");
  std::string problem;
  std::unique_ptr<CompilationDatabase> database =
      JSONCompilationDatabase::loadFromBuffer((*buffer)->getBuffer(), problem,
                                              JSONCommandLineSyntax::Gnu);
  if (!database)
    return createStringError("cannot use '" + build.path + "': " + problem);
  build.database =
      expandResponseFiles(std::move(database), vfs::getRealFileSystem());
  return build;
}

std::vector<std::string> BuildDatabase::files() const {
  namespace types = clang::driver::types;
  if (!database)
    return {};
  std::vector<std::string> files = database->getAllFiles();
  llvm::erase_if(files, [](StringRef file) {
    return !is_contained(
        {types::TY_C, types::TY_CXX},
        types::lookupTypeForExtension(sys::path::extension(file).ltrim('.')));
  });
  sort(files);
  return files;
}

bool BuildDatabase::usesPlugin(const std::string &file) const {
  return any_of(database->getCompileCommands(file),
                [](const CompileCommand &command) {
                  return any_of(command.CommandLine, [](StringRef word) {
                    return word.ends_with("StencilPlugin.so");
                  });
                });
}

Expected<CompileCommand>
BuildDatabase::commandFor(const std::string &file,
                          const std::string &hostSource) const {
  CompileCommand command(".", file, {STENCIL_CLANG, "--", file}, "");
  if (database) {
    std::vector<CompileCommand> commands;
    if (!hostSource.empty())
      commands = database->getCompileCommands(fullPath(hostSource));
    if (commands.empty())
      commands = database->getCompileCommands(fullPath(file));
    if (commands.empty())
      return createStringError("'" + path + "' has no command for '" + file +
                               "'; give its flags after '--' in place of -p");
    command = commands.front();
    llvm::erase_if(command.CommandLine, isFlagOfGccAlone);
    command = transferCompileCommand(command, fullPath(file));
    command.CommandLine =
        getClangStripDependencyFileAdjuster()(command.CommandLine, file);
    if (!sys::fs::is_directory(command.Directory))
      return createFileError(
          command.Directory,
          std::make_error_code(std::errc::no_such_file_or_directory));
  }

  std::vector<std::string> &words = command.CommandLine;
  words.insert(find(words, "--"), flags.begin(), flags.end());
  words = getClangStripOutputAdjuster()(words, file);
  words = getClangSyntaxOnlyAdjuster()(words, file);
  // One line of flags may serve both C and C++.
  bool isC = sys::path::extension(file) == ".c";
  auto isOtherStandard = [&](StringRef word) {
    return word.starts_with("-std=") && word.contains("++") == isC;
  };
  if (!database &&
      none_of(words, [](StringRef word) { return word.starts_with("-x"); }))
    llvm::erase_if(words, isOtherStandard);
  llvm::erase_if(words,
                 [](StringRef word) { return word.starts_with("-fplugin"); });
  // The user's own compiler gives the warnings later.
  words.insert(find(words, "--"), {"-Wno-everything", "-Qunused-arguments"});
  words.insert(words.begin() + 1, "-resource-dir=" STENCIL_CLANG_RESOURCES);
  return command;
}

/// All files are read through one cache, in which a path must mean one file.
static void resolvePaths(clang::CompilerInvocation &invocation,
                         vfs::FileSystem &folder) {
  auto resolve = [&](std::string &path) {
    SmallString<128> full(path);
    if (folder.exists(full) && !folder.makeAbsolute(full))
      path = full.str();
  };
  for (auto &entry : invocation.getHeaderSearchOpts().UserEntries)
    resolve(entry.Path);
  resolve(invocation.getHeaderSearchOpts().Sysroot);
  clang::PreprocessorOptions &preprocessor = invocation.getPreprocessorOpts();
  for_each(preprocessor.Includes, resolve);
  for_each(preprocessor.MacroIncludes, resolve);
  for_each(preprocessor.EmbedEntries, resolve);
  if (!preprocessor.ImplicitPCHInclude.empty())
    resolve(preprocessor.ImplicitPCHInclude);
}

std::optional<ParsePlan> planParse(const CompileCommand &command,
                                   bool isQuiet) {
  auto words = map_to_vector(command.CommandLine, [](const std::string &word) {
    return word.c_str();
  });
  IntrusiveRefCntPtr<vfs::FileSystem> folder = vfs::createPhysicalFileSystem();
  std::ignore = folder->setCurrentWorkingDirectory(command.Directory);
  std::unique_ptr<clang::DiagnosticOptions> options =
      clang::CreateAndPopulateDiagOpts(words);
  clang::TextDiagnosticPrinter printer(isQuiet ? nulls() : errs(), *options);
  IntrusiveRefCntPtr<clang::DiagnosticsEngine> diagnostics =
      clang::CompilerInstance::createDiagnostics(*folder, *options, &printer,
                                                 /*ShouldOwnClient=*/false);

  clang::driver::Driver driver(words.front(), sys::getDefaultTargetTriple(),
                               *diagnostics, "stencil-translate", folder);
  std::unique_ptr<clang::driver::Compilation> compilation(
      driver.BuildCompilation(words));
  const opt::ArgStringList *arguments =
      compilation ? getCC1Arguments(diagnostics.get(), compilation.get())
                  : nullptr;
  if (!arguments)
    return std::nullopt;
  ParsePlan plan{std::shared_ptr<clang::CompilerInvocation>(
      newInvocation(diagnostics.get(), *arguments, words.front()))};
  if (diagnostics->hasErrorOccurred())
    return std::nullopt;
  if (command.Directory != ".")
    resolvePaths(*plan.invocation, *folder);

  // Clang's omp.h is a package of its own. The tool chain also looks in GCC's.
  std::string own =
      plan.invocation->getHeaderSearchOpts().ResourceDir + "/include/omp.h";
  std::string found =
      compilation->getDefaultToolChain().GetFilePath("include/omp.h");
  if (!folder->exists(own) && sys::path::is_absolute(found))
    plan.standIns.emplace_back(own, found);
  return plan;
}

} // namespace stencil
