// Offloads within one compile: a nested compiler translates the file, and the
// real one is then given the edited text in place of what is on the disk.
#include "tools/driver/DiagnosticBridge.h"
#include "tools/driver/LargeStack.h"
#include "tools/driver/Translation.h"

#include "clang/Frontend/CompilerInstance.h"
#include "clang/Frontend/FrontendPluginRegistry.h"
#include "clang/Lex/PreprocessorOptions.h"
#include "llvm/Support/Regex.h"
#include "llvm/Support/SaveAndRestore.h"

#include <csignal>

using namespace clang;

namespace stencil {
namespace {

struct EditedSources {
  /// Empty if there is no region.
  std::string main;
  /// By path.
  std::map<std::string, std::string> headers;
};

/// The rest of the program, which the plugin edits in other compiles.
struct Neighbours {
  std::vector<std::string> files;
  std::string buildFolder;
};

class Plugin : public PluginASTAction {
  ActionType getActionType() override { return AddBeforeMainAction; }
  bool ParseArgs(const CompilerInstance &compiler,
                 const std::vector<std::string> &arguments) override;
  std::unique_ptr<ASTConsumer> CreateASTConsumer(CompilerInstance &compiler,
                                                 StringRef file) override;

  Settings settings;
  Neighbours neighbours;
};

} // namespace

/// Copied in, so that compiling needs no flag but the plugin's.
constexpr llvm::StringLiteral kRuntimeHeader =
#include "runtime/__stencil_launch.h.inc"
    ;

/// The nested compiler makes its own instance of every plugin.
static thread_local bool isNested = false;

static const FrontendPluginRegistry::Add<Plugin>
    registration("stencil", "Runs marked loops on a Cerebras wafer");

static bool canReplace(const ParsedFile &file, FileID header,
                       SourceLocation region) {
  CompilerInstance &compiler = *file.compiler;
  const SourceManager &sources = compiler.getSourceManager();
  auto entries = llvm::count_if(file.includes, [&](const Include &include) {
    return include.entered.isValid() &&
           include.file == sources.getFileEntryForID(header);
  });
  if (entries != 1)
    reportError(compiler.getDiagnostics(), region,
                "the plugin cannot offload a region in a header that is "
                "precompiled or read more than once",
                "include the header once, or use stencil-translate");
  else if (sources.isBeforeInTranslationUnit(
               region, sources.getLocForStartOfFile(sources.getMainFileID())))
    reportError(compiler.getDiagnostics(), region,
                "a region cannot come from a header given with -include",
                "include the header in the source");
  return !compiler.getDiagnostics().hasErrorOccurred();
}

static EditedSources editedSourcesOf(const ParsedFile &main) {
  main.enter();
  const SourceManager &sources = main.compiler->getSourceManager();
  const Edits &edits = *main.edits;
  EditedSources edited;
  for (auto [file, region] : edits.files()) {
    if (file != main.mainFile && canReplace(main, file, region))
      edited.headers[sources.getFileEntryRefForID(file)->getName().str()] =
          edits.textOf(file);
  }
  if (!edits.isEmpty())
    edited.main = kRuntimeHeader.str() + edits.prelude() + "#line 1\n" +
                  edits.textOf(main.mainFile) + edits.ending();
  return edited;
}

static bool failed(llvm::Error error, const CompilerInstance &compiler) {
  if (!error)
    return false;
  reportError(compiler.getDiagnostics(), SourceLocation(),
              "StencilPlugin: " + toString(std::move(error)));
  return true;
}

bool Plugin::ParseArgs(const CompilerInstance &compiler,
                       const std::vector<std::string> &arguments) {
  if (isNested)
    return false;
  for (StringRef argument : arguments) {
    if (argument.consume_front("out="))
      settings.outputFolder = argument;
    else if (argument.consume_front("file="))
      neighbours.files.push_back(argument.str());
    else if (argument.consume_front("p="))
      neighbours.buildFolder = argument;
    else if (failed(settings.apply(argument), compiler))
      return false;
  }
  if (settings.emit)
    return !failed(llvm::createStringError(
                       "a compile cannot stop at IR; use stencil-translate "
                       "for '--emit'"),
                   compiler);
  return !failed(settings.validate(), compiler);
}

/// The user's compile, less all that it would write or warn about.
static std::shared_ptr<CompilerInvocation>
nestedInvocation(const CompilerInvocation &outer) {
  auto nested = std::make_shared<CompilerInvocation>(outer);
  nested->getDependencyOutputOpts() = DependencyOutputOptions();
  nested->getFrontendOpts().ProgramAction = frontend::ParseSyntaxOnly;
  nested->getFrontendOpts().DisableFree = false;
  nested->getPreprocessorOpts().RetainRemappedFileBuffers = true;
  DiagnosticOptions &diagnostics = nested->getDiagnosticOpts();
  diagnostics.Warnings.emplace_back("no-everything");
  diagnostics.DiagnosticLogFile.clear();
  diagnostics.DiagnosticSerializationFile.clear();
  diagnostics.VerifyDiagnostics = false;
  return nested;
}

/// The flags of this compile that a file of the other language can share.
static std::vector<std::string> sharedFlags(const CompilerInstance &compiler) {
  std::vector<std::string> flags;
  for (const auto &entry : compiler.getHeaderSearchOpts().UserEntries)
    if (entry.Group == frontend::Angled || entry.Group == frontend::Quoted)
      flags.push_back("-I" + entry.Path);
  for (const auto &[macro, isUndefine] : compiler.getPreprocessorOpts().Macros)
    flags.push_back((isUndefine ? "-U" : "-D") + macro);
  if (compiler.getLangOpts().OpenMP)
    flags.emplace_back(compiler.getLangOpts().OpenMPSimd ? "-fopenmp-simd"
                                                         : "-fopenmp");
  return flags;
}

static std::optional<ParsePlan> planNeighbour(CompilerInstance &compiler,
                                              const std::string &file,
                                              const Neighbours &neighbours,
                                              const BuildDatabase &build) {
  bool isC = llvm::sys::path::extension(file) == ".c";
  if (neighbours.buildFolder.empty() &&
      isC != bool(compiler.getLangOpts().CPlusPlus)) {
    ParsePlan plan{nestedInvocation(compiler.getInvocation())};
    FrontendInputFile &input = plan.invocation->getFrontendOpts().Inputs[0];
    input = FrontendInputFile(file, input.getKind().getLanguage());
    return plan;
  }
  llvm::Expected<tooling::CompileCommand> command = build.commandFor(file);
  if (failed(command.takeError(), compiler))
    return std::nullopt;
  return planParse(*command);
}

/// Nothing if there were errors.
static std::optional<EditedSources>
runNested(CompilerInstance &compiler, StringRef file, const Settings &settings,
          const Neighbours &neighbours, Output &output) {
  llvm::SaveAndRestore nesting(isNested, true);
  bool hasBuild = !neighbours.buildFolder.empty();
  llvm::Expected<BuildDatabase> build = BuildDatabase::open(
      neighbours.buildFolder,
      hasBuild ? std::vector<std::string>() : sharedFlags(compiler));
  if (failed(build.takeError(), compiler))
    return std::nullopt;
  using Role = ParsedFile::Role;
  SourceSet sources(*build, compiler.getVirtualFileSystemPtr(),
                    &compiler.getDiagnosticClient());
  if (!sources.add({nestedInvocation(compiler.getInvocation())}, Role::Written))
    return std::nullopt;
  for (const std::string &other : neighbours.files) {
    if (llvm::sys::fs::equivalent(other, file))
      continue;
    std::optional<ParsePlan> plan =
        planNeighbour(compiler, other, neighbours, *build);
    if (!plan || !sources.add(*plan, Role::Elsewhere))
      return std::nullopt;
  }
  // Regions in the build's other files may need edits in this one.
  sources.addFromBuild(
      [&](StringRef text) {
        static const llvm::Regex marker(
            "pragma.*(stencil|scop)|stencil::kernel",
            llvm::Regex::IgnoreCase | llvm::Regex::Newline);
        return marker.match(text) ||
               llvm::any_of(settings.functions, [&](StringRef name) {
                 return text.contains(name.substr(name.rfind(':') + 1));
               });
      },
      /*onlyEdited=*/true);

  translateRegions(sources, settings, output,
                   /*isWhole=*/!hasBuild);
  EditedSources edited = editedSourcesOf(*sources.files().front());
  if (sources.hasErrors())
    return std::nullopt;
  // For -MD, whose list starts with the main file.
  const SourceManager &read = sources.files().front()->ast().getSourceManager();
  for (const auto &collector : compiler.getDependencyCollectors())
    for (const ParsedFile *one : sources.files())
      for (FileID own : one->ownFiles())
        collector->maybeAddDependency(
            llvm::sys::path::remove_leading_dotslash(
                read.getFileEntryRefForID(own)->getName()),
            false, false, false, false);
  return edited;
}

static void install(const EditedSources &edited, SourceManager &sources) {
  auto replace = [&](FileEntryRef file, StringRef text) {
    sources.overrideFileContents(
        file, llvm::MemoryBuffer::getMemBufferCopy(text, file.getName()));
  };
  for (const auto &[path, text] : edited.headers)
    replace(*sources.getFileManager().getOptionalFileRef(path), text);
  if (edited.main.empty())
    return;
  // The main file's FileID covers only its old length, so make a new one.
  FileEntryRef main = *sources.getFileEntryRefForID(sources.getMainFileID());
  replace(main, edited.main);
  sources.setMainFileID(
      sources.createFileID(main, SourceLocation(), SrcMgr::C_User));
}

/// Fails the compile with no further message, since the reason has been given.
static void failQuietly(DiagnosticsEngine &diagnostics) {
  DiagnosticConsumer *client = diagnostics.getClient();
  bool ownsClient = diagnostics.takeClient().release() != nullptr;
  diagnostics.setClient(new IgnoringDiagConsumer);
  diagnostics.Report(
      diagnostics.getCustomDiagID(DiagnosticsEngine::Fatal, "not translated"));
  diagnostics.setClient(client, ownsClient);
}

static bool offload(CompilerInstance &compiler, StringRef file,
                    const Settings &settings, const Neighbours &neighbours) {
  namespace fs = llvm::sys::fs;
  // This compile has already read the pipe, so the nested one would see
  // nothing.
  if (file == "-" || fs::get_file_type(file) == fs::file_type::fifo_file)
    return !failed(
        llvm::createStringError("the source must be a file, not a pipe"),
        compiler);
  // A write past `ulimit -f` then fails like any other.
  std::signal(SIGXFSZ, SIG_IGN);
  Output output;
  std::optional<EditedSources> edited =
      runNested(compiler, file, settings, neighbours, output);
  if (!edited || failed(output.deliver(settings), compiler)) {
    // Give Clang an empty file: the refused code may nest too deeply for its
    // stack.
    install({.main = "\n"}, compiler.getSourceManager());
    return false;
  }
  install(*edited, compiler.getSourceManager());
  // Launches are macros, which Clang leaves alone in preprocessed input.
  if (!edited->main.empty())
    compiler.getPreprocessor().SetEnableMacroExpansion();
  return true;
}

std::unique_ptr<ASTConsumer>
Plugin::CreateASTConsumer(CompilerInstance &compiler, StringRef file) {
  runOnLargeStack([&] {
    if (!offload(compiler, file, settings, neighbours))
      failQuietly(compiler.getDiagnostics());
  });
  return std::make_unique<ASTConsumer>();
}

} // namespace stencil
