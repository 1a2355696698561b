// Orders the statements of a nest into sweeps.
#ifndef STENCIL_LOWERING_RAISE_SCHEDULE_H
#define STENCIL_LOWERING_RAISE_SCHEDULE_H

#include "lowering/raise/Statement.h"

namespace stencil {

/// Either statements that share a sweep, or loads of one array that are to read
/// a snapshot taken at this place.
struct Step {
  llvm::SmallVector<const Statement *> statements;
  llvm::SmallVector<Access> snapshotLoads;
};

/// Finds steps that keep every dependence of the nest at `root`, although the
/// points of a sweep run in any order. Within a sweep, each point keeps the
/// order of the source.
MaybeObstacle schedule(mlir::Operation *root,
                       llvm::ArrayRef<Statement> statements,
                       std::vector<Step> &steps);

} // namespace stencil

#endif // STENCIL_LOWERING_RAISE_SCHEDULE_H
