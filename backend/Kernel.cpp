#include "backend/Kernel.h"

#include "backend/Text.h"

using namespace mlir;
using namespace stencil;

FailureOr<KernelFiles> stencil::printKernel(ModuleOp module) {
  auto layouts = module.getOps<csl::LayoutOp>();
  if (!llvm::hasSingleElement(layouts))
    return module.emitOpError("must hold one csl.layout");
  FailureOr<std::string> program = printProgram(module);
  if (failed(program))
    return failure();
  return KernelFiles{{"pe.csl", *program},
                     {"layout.csl", printLayout(*layouts.begin())},
                     {"kernel.json", printManifest(*layouts.begin())},
                     {
                         "channel.csl",
#include "backend/library/channel.csl.inc"
                     },
                     {
                         "comms.csl",
#include "backend/library/comms.csl.inc"
                     },
                     {
                         "cross.csl",
#include "backend/library/cross.csl.inc"
                     },
                     {
                         "ports.csl",
#include "backend/library/ports.csl.inc"
                     },
                     {
                         "routes.csl",
#include "backend/library/routes.csl.inc"
                     },
                     {
                         "run.py",
#include "backend/host/run.py.inc"
                     }};
}
