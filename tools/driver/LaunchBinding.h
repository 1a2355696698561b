// Decides whether a kernel is compiled now or at its launch.
#ifndef STENCIL_TOOLS_DRIVER_LAUNCHBINDING_H
#define STENCIL_TOOLS_DRIVER_LAUNCHBINDING_H

#include "backend/host/LaunchText.h"
#include "tools/driver/Output.h"

namespace stencil {

/// Gives `launch` the files of an imported kernel, or the IR and the list of
/// values from which a launch makes them.
mlir::LogicalResult compileOrDefer(mlir::ModuleOp module,
                                   const Settings &settings,
                                   KernelLaunch &launch, Output &output);

/// Applies `--bind` to the arguments of a kernel that came as IR.
mlir::LogicalResult bindArguments(mlir::ModuleOp module,
                                  const Settings &settings);

} // namespace stencil

#endif // STENCIL_TOOLS_DRIVER_LAUNCHBINDING_H
