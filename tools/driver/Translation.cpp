#include "tools/driver/Translation.h"

#include "frontend/Refusal.h"
#include "tools/driver/Compile.h"
#include "tools/driver/DiagnosticBridge.h"
#include "tools/driver/LaunchBinding.h"
#include "tools/driver/TeamText.h"

using namespace clang;

namespace stencil {
namespace {

class RegionTranslator {
public:
  RegionTranslator(SourceSet &sources, const Settings &settings, Output &output)
      : sources(sources), settings(settings), output(output),
        options{
            .program = &sources.program,
            .functions = settings.functions,
            .bindings = {settings.bindings.begin(), settings.bindings.end()},
            .namedBindings = settings.namedBindings,
            .bindAtLaunch = settings.bindAtLaunch} {}

  void translate(ParsedFile &file);
  void warnOfUnused() const;

private:
  std::optional<KernelLaunch> translateInstance(ParsedFile &file,
                                                const SourceRegion &region,
                                                const Instance &instance,
                                                TeamText &team);
  void makeNameUnique(Instance &instance, const SourceRegion &region,
                      const ParsedFile &file);
  void link(ParsedFile &file, ImportedKernel &kernel);

  SourceSet &sources;
  const Settings &settings;
  Output &output;
  const FrontendOptions options;

  std::vector<SourceRegion> regions;
  /// By the name of each kernel, the file and the offset of its region.
  llvm::StringMap<std::pair<const FileEntry *, unsigned>> places;
  /// The names of the checks that launches make.
  llvm::StringSet<> checked;
};

} // namespace

/// Gives each file what the launch needs of it, and has it check its own flags.
void RegionTranslator::link(ParsedFile &file, ImportedKernel &kernel) {
  ImportedKernel::Links &links = kernel.links;
  llvm::SetVector<ParsedFile *> used;
  for (const FunctionDecl *function : links.functions) {
    ParsedFile &home = sources.fileOf(function->getASTContext());
    SourceRange text = home.ast()
                           .getSourceManager()
                           .getExpansionRange(function->getSourceRange())
                           .getAsRange();
    home.enter();
    home.checks->addKernel(
        home.ast(),
        {.location = text.getBegin(),
         .body = CharSourceRange::getCharRange(text)},
        {.function = function, .statements = {function->getBody()}},
        kernel.captures);
    if (home.isNamed && &home != &file)
      used.insert(&home);
  }
  file.enter();

  // The program then links only with the very text that the kernel came from.
  for (ParsedFile *home : used) {
    std::string name = home->prefix + "_as_translated";
    std::string head =
        llvm::formatv("__attribute__((__visibility__(\"default\"))) void "
                      "{0}(void) __asm__(\"{0}\");\n",
                      name);
    links.declarations.insert(head);
    links.definitions.emplace_back(
        &home->ast(), llvm::formatv("{0}void {1}(void) {{}\n", head, name));
    kernel.captures.setup.push_back(name + "();");
  }
  for (const std::string &text : links.declarations)
    file.edits->declare(text);
  for (const auto &[ast, text] : links.openings)
    sources.fileOf(*ast).edits->declare(text);
  for (const auto &[ast, text] : links.definitions)
    sources.fileOf(*ast).edits->append(text);

  const SourceManager &text = file.ast().getSourceManager();
  for (const Captures::Insertion &insertion : kernel.captures.insertions) {
    FileID outermost =
        text.getFileID(SourceLocation::getFromRawEncoding(insertion.location));
    while (text.getIncludeLoc(outermost).isValid())
      outermost = text.getFileID(text.getIncludeLoc(outermost));
    auto home = llvm::find_if(sources.files(), [&](const ParsedFile *one) {
      return one->mainFile == outermost;
    });
    (home == sources.files().end() ? &file : *home)->edits->insert(insertion);
  }
}

std::optional<KernelLaunch>
RegionTranslator::translateInstance(ParsedFile &file,
                                    const SourceRegion &region,
                                    const Instance &instance, TeamText &team) {
  ASTContext &ast = file.ast();
  std::unique_ptr<mlir::MLIRContext> context = createContext(settings);
  DiagnosticBridge bridge(*context, ast.getDiagnostics(), region.location);
  std::optional<ImportedKernel> kernel =
      importKernel(ast, region, instance, options, *context);
  if (!kernel)
    return std::nullopt;
  link(file, *kernel);
  if (file.role != ParsedFile::Role::Written)
    return std::nullopt;
  team.add(instance, *kernel);

  PresumedLoc place = ast.getSourceManager().getPresumedLoc(region.location);
  KernelLaunch launch{
      .name = instance.name,
      .location =
          llvm::formatv("{0}:{1}", place.getFilename(), place.getLine()),
      .captures = kernel->captures,
      .condition = instance.condition,
      .needsClang = instance.needsClang || kernel->captures.needsClang};
  if (failed(compileOrDefer(*kernel->module, settings, launch, output)))
    return std::nullopt;
  for (const Captures::Check &check : launch.captures.checks)
    checked.insert(check.name);
  return launch;
}

/// Static functions of two files may share a name. A region in a header is one
/// kernel for all the files that include it.
void RegionTranslator::makeNameUnique(Instance &instance,
                                      const SourceRegion &region,
                                      const ParsedFile &file) {
  const SourceManager &text = file.ast().getSourceManager();
  auto [id, offset] = text.getDecomposedLoc(region.location);
  std::pair place(text.getFileEntryForID(id), offset);
  std::string stem = instance.name;
  for (int count = 2;
       places.try_emplace(instance.name, place).first->second != place; ++count)
    instance.name = stem + "_" + std::to_string(count);
}

void RegionTranslator::translate(ParsedFile &file) {
  file.enter();
  ASTContext &ast = file.ast();
  DiagnosticsEngine &diagnostics = ast.getDiagnostics();
  // Its own compile reports its problems.
  bool isWritten = file.role == ParsedFile::Role::Written;
  diagnostics.setSuppressAllDiagnostics(!isWritten);
  for (SourceRegion &region : findRegions(ast, options)) {
    std::vector<KernelLaunch> launches;
    TeamText team;
    for (Instance &instance : region.instances) {
      makeNameUnique(instance, region, file);
      std::optional<KernelLaunch> launch =
          translateInstance(file, region, instance, team);
      if (launch) {
        file.checks->addKernel(ast, region, instance, launch->captures);
        launches.push_back(std::move(*launch));
      } else if (!diagnostics.hasErrorOccurred()) {
        reportError(diagnostics, region.location,
                    "internal error: this region failed with no reason given");
      }
    }
    if (isWritten && !diagnostics.hasErrorOccurred()) {
      file.edits->addRegion(region, launches);
      team.addTo(*file.edits, region, launches);
    }
    regions.push_back(region);
  }
}

void RegionTranslator::warnOfUnused() const {
  const ParsedFile &first = *sources.files().front();
  DiagnosticsEngine &diagnostics = first.ast().getDiagnostics();
  SourceLocation start =
      first.ast().getSourceManager().getLocForStartOfFile(first.mainFile);
  std::string where =
      llvm::count_if(sources.files(), std::mem_fn(&ParsedFile::isNamed)) == 1
          ? "this file"
          : "these files";
  for (const std::string &name : settings.functions)
    if (llvm::none_of(regions, [&](const SourceRegion &region) {
          return region.instances.empty() ||
                 isNamed(region.instances.front().function, name);
        }))
      frontend::warn(diagnostics, start,
                     llvm::formatv("no function named '{0}' is defined in {1}",
                                   name, where));
  if (regions.empty())
    frontend::warn(diagnostics, start,
                   "no stencil region in " + where +
                       "; mark a loop with '#pragma stencil' or a function "
                       "with [[stencil::kernel]]");
  for (const auto &[name, value] : settings.bindings)
    if (!regions.empty() &&
        llvm::none_of(checked.keys(), [&](llvm::StringRef whole) {
          return whole == name || whole.ends_with("." + name) ||
                 whole.ends_with("->" + name);
        }))
      frontend::warn(diagnostics, start,
                     llvm::formatv("'--bind {0}={1}' has no effect: no region "
                                   "uses an integer named '{0}'",
                                   name, value));
  for (const auto &[name, value] : settings.namedBindings)
    if (!checked.contains(name))
      frontend::warn(
          diagnostics, start,
          llvm::formatv(
              "'--bind {0}={1}' has no effect: '{0}' is no function pointer of "
              "a region, nor an array of the same type as '{1}'",
              name, value));
}

void translateRegions(SourceSet &sources, const Settings &settings,
                      Output &output, bool isWhole) {
  RegionTranslator translator(sources, settings, output);
  // Files that are found on the way are read only for their definitions.
  for (ParsedFile *file : std::vector(sources.files()))
    translator.translate(*file);
  if (isWhole && !sources.hasErrors() && !sources.files().empty())
    translator.warnOfUnused();
}

} // namespace stencil
