#include "tools/driver/Compile.h"

#include "tools/driver/LaunchBinding.h"

#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/IR/Remarks.h"
#include "mlir/Parser/Parser.h"
#include "mlir/Support/FileUtilities.h"
#include "mlir/Support/ToolUtilities.h"
#include "llvm/Support/JSON.h"
#include "llvm/Support/SourceMgr.h"
#include "llvm/Support/WithColor.h"

using namespace mlir;

namespace stencil {

namespace {

class RemarkPrinter : public remark::detail::MLIRRemarkStreamerBase {
  void streamOptimizationRemark(const remark::detail::Remark &remark) override {
    InFlightDiagnostic diagnostic = emitRemark(remark.getLocation());
    for (const auto &piece : remark.getArgs())
      diagnostic << piece.val;
  }
};

} // namespace

std::unique_ptr<MLIRContext> createContext(const Settings &settings) {
  DialectRegistry registry;
  registerDialects(registry);
  auto context =
      std::make_unique<MLIRContext>(registry, MLIRContext::Threading::DISABLED);
  context->loadAllAvailableDialects();
  context->printOpOnDiagnostic(false);
  if (settings.remarks)
    std::ignore = remark::enableOptimizationRemarks(
        *context, std::make_unique<RemarkPrinter>(),
        std::make_unique<remark::RemarkEmittingPolicyAll>(),
        {.all = ".*",
         .passed = "",
         .missed = "",
         .analysis = "",
         .failed = ""});
  return context;
}

static std::string nameOf(const KernelFiles &files) {
  llvm::json::Value manifest =
      llvm::cantFail(llvm::json::parse(files.at("kernel.json")));
  return manifest.getAsObject()->getString("name")->str();
}

static LogicalResult addKernel(Location location, const KernelFiles &files,
                               Output &output) {
  std::string name = nameOf(files);
  if (name.empty() || name.starts_with('.') ||
      name.find_first_of(StringRef("/\0", 2)) != std::string::npos)
    return emitError(location)
           << "the kernel's name '" << name << "' cannot name a folder";
  if (output.kernels.try_emplace(name, files).first->second == files)
    return success();
  InFlightDiagnostic error = emitError(location)
                             << "another kernel is also named '" << name << "'";
  error.attachNote() << "rename one with '#pragma stencil name(...)'";
  return error;
}

FailureOr<KernelFiles> compileKernel(ModuleOp module, const Settings &settings,
                                     Output &output) {
  Snapshots snapshots;
  const Options &options = settings.lowering;
  if (failed(lowerTo(settings.emit.value_or(Stage::Csl), module, options,
                     &snapshots)))
    return failure();
  const TargetFacts &facts = factsOf(options.chip);
  report::Translation translation{
      .raised = snapshots.raised.get(),
      .distributed = snapshots.distributed.get(),
      .lowered = snapshots.lowered.get(),
      .chip = options.chip,
      .optimise = options.optimise,
      .strictFloats = options.strictFloats,
      .fabric = options.fabric.empty()
                    ? report::Pair{facts.width, facts.height}
                    : report::Pair{options.fabric[0], options.fabric[1]},
      .isTileForced = !options.tile.empty(),
      .isBrief = !settings.report};
  if (settings.remarks)
    report::remarkOnScalarStatements(translation);
  if (settings.emit) {
    llvm::raw_string_ostream stream(output.printed);
    if (!output.printed.empty())
      stream << kDefaultSplitMarker << "\n";
    module.print(stream);
    stream << "\n";
    return KernelFiles();
  }
  FailureOr<KernelFiles> files = printKernel(module);
  size_t kernels = output.kernels.size();
  if (failed(files) || failed(addKernel(module.getLoc(), *files, output)))
    return failure();
  // A kernel in a header is translated once for each file that includes it.
  if (output.kernels.size() == kernels ||
      (!settings.report && (!translation.raised || !options.optimise)))
    return files;
  FailureOr<report::Report> report =
      report::describe(translation, module.getLoc());
  if (failed(report))
    return failure();
  report::warnOfCliffs(*report, translation);
  output.reports.push_back(std::move(*report));
  return files;
}

static LogicalResult translateIr(std::unique_ptr<llvm::MemoryBuffer> piece,
                                 const llvm::MemoryBufferRef &file,
                                 const Settings &settings, Output &output) {
  // The piece points into the file, which therefore gives the line numbers.
  llvm::SourceMgr sources;
  sources.AddNewSourceBuffer(
      llvm::MemoryBuffer::getMemBuffer(file, /*RequiresNullTerminator=*/false),
      SMLoc());
  sources.AddNewSourceBuffer(std::move(piece), SMLoc());
  std::unique_ptr<MLIRContext> context = createContext(settings);
  SourceMgrDiagnosticHandler printer(sources, context.get());

  OwningOpRef<ModuleOp> module =
      parseSourceFile<ModuleOp>(sources, context.get());
  if (!module)
    return failure();
  if (module->getBody()->empty())
    return module->emitError("there is no kernel in this IR");
  // The text has no place for the location of a counter or of an empty yield.
  module->walk([](scf::YieldOp yield) {
    Location around = yield->getParentOp()->getLoc();
    if (yield.getNumOperands() == 0)
      yield->setLoc(around);
    for (BlockArgument value : yield->getBlock()->getArguments())
      value.setLoc(around);
  });
  if (failed(bindArguments(*module, settings)))
    return failure();
  return compileKernel(*module, settings, output);
}

LogicalResult translateIrFile(const std::string &path, const Settings &settings,
                              Output &output) {
  std::string problem;
  std::unique_ptr<llvm::MemoryBuffer> file = openInputFile(path, &problem);
  if (file && file->getBufferSize() == 0)
    problem = "'" + path + "' is empty";
  if (!problem.empty()) {
    llvm::WithColor::error(llvm::errs(), "stencil-translate")
        << problem << "\n";
    return failure();
  }
  StringRef text = file->getBuffer();
  text.consume_front("\xEF\xBB\xBF");
  return splitAndProcessBuffer(
      llvm::MemoryBuffer::getMemBuffer(text, file->getBufferIdentifier()),
      [&](std::unique_ptr<llvm::MemoryBuffer> piece,
          const llvm::MemoryBufferRef &whole, raw_ostream &) {
        return translateIr(std::move(piece), whole, settings, output);
      },
      llvm::nulls());
}

} // namespace stencil
