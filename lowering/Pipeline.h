// The whole pipeline, shared by the tool, the plugin and stencil-opt.
#ifndef STENCIL_LOWERING_PIPELINE_H
#define STENCIL_LOWERING_PIPELINE_H

#include "lowering/model/Options.h"

#include "mlir/IR/BuiltinOps.h"
#include "mlir/IR/DialectRegistry.h"
#include "mlir/Pass/PassManager.h"

namespace stencil {

/// The forms that a kernel passes through, in order.
enum class Stage { Imported, Stencil, CslStencil, Csl };

/// Copies of a kernel on its way down, for the report.
struct Snapshots {
  /// At the stencil and csl-stencil stages, and in `csl` before it is cut into
  /// tasks. Null for a form that the kernel came in past.
  mlir::OwningOpRef<mlir::ModuleOp> raised, distributed, lowered;
};

void registerDialects(mlir::DialectRegistry &registry);
void registerPasses();

/// Adds the passes from the imported stage to the normalised one.
void normalise(mlir::OpPassManager &module, const Options &options);

/// Takes a module that holds one kernel from the stage that it is at to
/// `last`. Failures have been reported as diagnostics at the user's source.
mlir::LogicalResult lowerTo(Stage last, mlir::ModuleOp module,
                            const Options &options,
                            Snapshots *snapshots = nullptr);

} // namespace stencil

#endif // STENCIL_LOWERING_PIPELINE_H
