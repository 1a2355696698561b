#include "backend/Kernel.h"

#include "backend/Text.h"

using namespace mlir;
using namespace stencil;

constexpr std::pair<StringLiteral, StringLiteral> kLibrary[] = {
#include "backend/LibraryFiles.inc"
};

/// Adds the files of the library that `text` imports, and theirs.
static void addImports(StringRef text, KernelFiles &files) {
  for (auto [name, source] : kLibrary)
    if (text.contains(("@import_module(\"" + name + "\"").str()) &&
        files.emplace(name, source).second)
      addImports(source, files);
}

FailureOr<KernelFiles> stencil::printKernel(ModuleOp module) {
  auto layouts = module.getOps<csl::LayoutOp>();
  if (!llvm::hasSingleElement(layouts))
    return module.emitOpError("must hold one csl.layout");
  FailureOr<std::string> program = printProgram(module);
  if (failed(program))
    return failure();
  csl::LayoutOp layout = *layouts.begin();
  KernelFiles files{{"pe.csl", *program},
                    {"layout.csl", printLayout(layout)},
                    {"resources.csl", printResources(layout)},
                    {"kernel.json", printManifest(layout)},
                    {
                        "run.py",
#include "backend/host/run.py.inc"
                    }};
  addImports(files["pe.csl"], files);
  addImports(files["layout.csl"], files);
  return files;
}
