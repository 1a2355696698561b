// Prints a kernel that has been lowered to the csl dialect.
#ifndef STENCIL_BACKEND_KERNEL_H
#define STENCIL_BACKEND_KERNEL_H

#include "mlir/IR/BuiltinOps.h"

#include <map>
#include <string>

namespace stencil {

/// The text of each file in a kernel's folder, by file name.
using KernelFiles = std::map<std::string, std::string>;

/// Gives the CSL, `kernel.json` and `run.py`.
mlir::FailureOr<KernelFiles> printKernel(mlir::ModuleOp module);

} // namespace stencil

#endif // STENCIL_BACKEND_KERNEL_H
