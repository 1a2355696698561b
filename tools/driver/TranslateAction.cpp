#include "tools/driver/TranslateAction.h"

#include "tools/driver/Compile.h"
#include "tools/driver/DiagnosticBridge.h"

#include "clang/Frontend/CompilerInstance.h"

using namespace clang;

namespace stencil {

std::unique_ptr<ASTConsumer>
TranslateAction::CreateASTConsumer(CompilerInstance &compiler, StringRef) {
  recordIncludes(compiler.getPreprocessor(), includes);
  checks.emplace(compiler.getPreprocessor(), includes);
  return std::make_unique<ASTConsumer>();
}

static stencil::FrontendOptions frontendOptionsOf(const Settings &settings) {
  return {.functions = settings.functions,
          .bindings = {settings.bindings.begin(), settings.bindings.end()},
          .bindAtLaunch = settings.bindAtLaunch};
}

static std::optional<KernelLaunch> translateInstance(ASTContext &ast,
                                                     const SourceRegion &region,
                                                     const Instance &instance,
                                                     const Settings &settings,
                                                     Output &output) {
  std::unique_ptr<mlir::MLIRContext> context = createContext(settings);
  DiagnosticBridge bridge(*context, ast.getDiagnostics(), region.location);
  std::optional<ImportedKernel> kernel = importKernel(
      ast, region, instance, frontendOptionsOf(settings), *context);
  if (!kernel)
    return std::nullopt;

  PresumedLoc place = ast.getSourceManager().getPresumedLoc(region.location);
  KernelLaunch launch{
      .name = instance.name,
      .location =
          llvm::formatv("{0}:{1}", place.getFilename(), place.getLine()),
      .captures = kernel->captures,
      .condition = instance.condition,
      .needsClang = instance.needsClang || kernel->captures.needsClang};
  if (settings.bindAtLaunch && !settings.emit)
    launch.sizes = nameUnboundSizes(*kernel->module);
  mlir::FailureOr<KernelFiles> files =
      !launch.sizes.empty() ? deferKernel(*kernel->module, settings)
                            : compileKernel(*kernel->module, settings, output);
  if (failed(files))
    return std::nullopt;
  launch.files = std::move(*files);
  return launch;
}

void TranslateAction::ExecuteAction() {
  ASTFrontendAction::ExecuteAction();
  ASTContext &ast = getCompilerInstance().getASTContext();
  DiagnosticsEngine &diagnostics = ast.getDiagnostics();
  if (diagnostics.hasErrorOccurred())
    return;

  Edits edits(getCompilerInstance().getPreprocessor());
  for (const SourceRegion &region :
       findRegions(ast, frontendOptionsOf(settings))) {
    std::vector<KernelLaunch> launches;
    for (const auto &instance : region.instances) {
      std::optional<KernelLaunch> launch =
          translateInstance(ast, region, instance, settings, output);
      if (launch) {
        checks->addKernel(ast, region, instance, launch->captures);
        launches.push_back(std::move(*launch));
      } else if (!diagnostics.hasErrorOccurred()) {
        reportError(diagnostics, region.location,
                    "internal error: this region failed with no reason given");
      }
    }
    if (!diagnostics.hasErrorOccurred())
      edits.addRegion(region, launches);
  }
  if (!diagnostics.hasErrorOccurred() && !settings.emit)
    useEdits(edits);
}

} // namespace stencil
