// Lowers the most promising mappings for real, and keeps the quickest that
// fits.
#ifndef STENCIL_LOWERING_RAISE_TRIALS_H
#define STENCIL_LOWERING_RAISE_TRIALS_H

#include "lowering/raise/Mapper.h"

#include "mlir/IR/BuiltinOps.h"

namespace stencil {

/// One mapping, lowered on a copy of the module.
struct Trial {
  Mapping mapping;
  mlir::OwningOpRef<mlir::ModuleOp> module;
  enum class Outcome { Lowered, TooLarge, Refused } outcome = Outcome::Refused;
  /// What the passes said, which the user has not seen.
  std::vector<mlir::Diagnostic> diagnostics;

  void showDiagnostics();
};

/// Takes a module that has just been raised by `mapping` down to `csl`.
using LowerRaised =
    llvm::function_ref<mlir::LogicalResult(mlir::ModuleOp, const Mapping &)>;

/// The winner among `ranked`, which are `mapper`'s for the kernel of `module`.
/// If there is none, the trial whose failure says most.
Trial runTrials(mlir::ModuleOp module, Mapper &mapper,
                llvm::ArrayRef<Mapping> ranked, const Options &options,
                LowerRaised lower);

} // namespace stencil

#endif // STENCIL_LOWERING_RAISE_TRIALS_H
