#include "lowering/PassRunner.h"

#include "mlir/Pass/Pass.h"
#include "mlir/Pass/PassInstrumentation.h"

using namespace mlir;
using namespace stencil;

namespace {
struct PassWatcher : PassInstrumentation {
  PassWatcher(PassRunner &runner, const Options &options)
      : runner(runner), options(options) {}

  void runAfterPass(Pass *pass, Operation *op) override {
    // A nest of passes has no name.
    if (!pass->getArgument().empty())
      runner.afterPass(pass->getArgument(), op, options);
  }

  PassRunner &runner;
  const Options &options;
};
} // namespace

LogicalResult PassRunner::run(ModuleOp module, const Options &options,
                              ArrayRef<Part> parts) {
  PassManager passes(module.getContext());
  for (Part part : parts)
    part(passes, options);
  passes.addInstrumentation(std::make_unique<PassWatcher>(*this, options));
  return passes.run(module);
}

void PassRunner::afterPass(StringRef name, Operation *op,
                           const Options &options) {
  names.insert(name);
  if (options.printAfter != name && options.printAfter != "all")
    return;
  std::string text;
  llvm::raw_string_ostream stream(text);
  op->print(stream, OpPrintingFlags().useLocalScope());
  llvm::errs() << "// After " << name << "\n" << text << "\n";
}

LogicalResult PassRunner::checkPrinted(Location loc,
                                       const Options &options) const {
  StringRef wanted = options.printAfter;
  if (wanted.empty() || wanted == "all" || names.contains(wanted))
    return success();
  InFlightDiagnostic error = emitError(loc)
                             << "'--print-after' names '" << wanted
                             << "', but no such pass ran";
  error.attachNote() << "these did: " << llvm::join(names, ", ");
  return error;
}
