// Offloads within one compile: a nested compiler translates the file, and the
// real one is then given the edited text in place of what is on the disk.
#include "tools/driver/DiagnosticBridge.h"
#include "tools/driver/LargeStack.h"
#include "tools/driver/TranslateAction.h"

#include "clang/Frontend/CompilerInstance.h"
#include "clang/Frontend/FrontendPluginRegistry.h"
#include "clang/Lex/PreprocessorOptions.h"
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

class NestedAction : public TranslateAction {
public:
  using TranslateAction::TranslateAction;
  EditedSources edited;

private:
  void useEdits(Edits &edits) override;
  bool canReplace(FileID header, SourceLocation region);
};

class Plugin : public PluginASTAction {
  ActionType getActionType() override { return AddBeforeMainAction; }
  bool ParseArgs(const CompilerInstance &compiler,
                 const std::vector<std::string> &arguments) override;
  std::unique_ptr<ASTConsumer> CreateASTConsumer(CompilerInstance &compiler,
                                                 StringRef file) override;

  Settings settings;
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

bool NestedAction::canReplace(FileID header, SourceLocation region) {
  CompilerInstance &compiler = getCompilerInstance();
  const SourceManager &sources = compiler.getSourceManager();
  auto entries = llvm::count_if(includes, [&](const Include &include) {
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

void NestedAction::useEdits(Edits &edits) {
  const SourceManager &sources = getCompilerInstance().getSourceManager();
  for (auto [file, region] : edits.files()) {
    if (file != sources.getMainFileID() && canReplace(file, region))
      edited.headers[sources.getFileEntryRefForID(file)->getName().str()] =
          edits.textOf(file);
  }
  if (!edits.files().empty())
    edited.main = kRuntimeHeader.str() + edits.prelude() + "#line 1\n" +
                  edits.textOf(sources.getMainFileID());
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

static bool runNested(CompilerInstance &compiler, FrontendAction &action) {
  llvm::SaveAndRestore nesting(isNested, true);
  CompilerInstance nested(nestedInvocation(compiler.getInvocation()),
                          compiler.getPCHContainerOperations());
  nested.setVirtualFileSystem(compiler.getVirtualFileSystemPtr());
  nested.createDiagnostics(
      new ForwardingDiagnosticConsumer(compiler.getDiagnosticClient()));
  nested.setVerboseOutputStream(llvm::nulls());
  nested.ExecuteAction(action);
  return !nested.getDiagnostics().hasErrorOccurred();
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
  // The main file's present ID has room only for its old length.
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
                    const Settings &settings) {
  namespace fs = llvm::sys::fs;
  // This compile has drained it, and the nested one would see nothing.
  if (file == "-" || fs::get_file_type(file) == fs::file_type::fifo_file)
    return !failed(
        llvm::createStringError("the source must be a file, not a pipe"),
        compiler);
  // A write past `ulimit -f` then fails like any other.
  std::signal(SIGXFSZ, SIG_IGN);
  Output output;
  NestedAction action(settings, output);
  if (!runNested(compiler, action) ||
      failed(output.deliver(settings), compiler)) {
    // Clang's own stack may be too small for the code that was refused.
    install({.main = "\n"}, compiler.getSourceManager());
    return false;
  }
  install(action.edited, compiler.getSourceManager());
  // Launches are macros, which Clang leaves alone in preprocessed input.
  if (!action.edited.main.empty())
    compiler.getPreprocessor().SetEnableMacroExpansion();
  return true;
}

std::unique_ptr<ASTConsumer>
Plugin::CreateASTConsumer(CompilerInstance &compiler, StringRef file) {
  runOnLargeStack([&] {
    if (!offload(compiler, file, settings))
      failQuietly(compiler.getDiagnostics());
  });
  return std::make_unique<ASTConsumer>();
}

} // namespace stencil
