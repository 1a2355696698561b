// Takes kernels from IR to files.
#ifndef STENCIL_TOOLS_DRIVER_COMPILE_H
#define STENCIL_TOOLS_DRIVER_COMPILE_H

#include "tools/driver/Output.h"
#include "tools/driver/Settings.h"

#include <memory>

namespace stencil {

/// Under `--remarks`, what passes say through `mlir::remark` becomes
/// diagnostics.
std::unique_ptr<mlir::MLIRContext> createContext(const Settings &settings);

/// Lowers a module and adds it to `output`. Gives its files, of which there
/// are none under `--emit`.
mlir::FailureOr<KernelFiles>
compileKernel(mlir::ModuleOp module, const Settings &settings, Output &output);

/// Compiles each kernel of a file of IR, which `// -----` lines divide.
mlir::LogicalResult translateIrFile(const std::string &path,
                                    const Settings &settings, Output &output);

} // namespace stencil

#endif // STENCIL_TOOLS_DRIVER_COMPILE_H
