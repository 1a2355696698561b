// Orders the statements of a nest into sweeps.
#ifndef STENCIL_LOWERING_RAISE_SCHEDULE_H
#define STENCIL_LOWERING_RAISE_SCHEDULE_H

#include "dialects/stencil/SweepOrder.h"
#include "lowering/raise/Statement.h"

namespace stencil {

/// Statements that one copy of their nest serves.
using SweepPart = llvm::SmallVector<const Statement *>;

/// Either statements that share a sweep, or loads of one array that are to read
/// a snapshot taken at this place.
struct Step {
  /// Each point runs them in turn. Only an ordered sweep has several.
  llvm::SmallVector<SweepPart, 1> parts;
  std::optional<SweepOrder> order;
  /// The loads that may see what an earlier point of the sweep has stored.
  llvm::SmallVector<Access> freshLoads;
  llvm::SmallVector<Access> snapshotLoads;
};

/// Finds steps that keep every dependence of the nest at `root`, on a grid of
/// `rank` dimensions. The points of a sweep run in any order, unless some of
/// its statements depend on their own results at other points.
MaybeObstacle schedule(mlir::Operation *root, unsigned rank,
                       llvm::ArrayRef<Statement> statements,
                       std::vector<Step> &steps);

} // namespace stencil

#endif // STENCIL_LOWERING_RAISE_SCHEDULE_H
