// The parts of a report, each read from one form of the kernel.
#ifndef STENCIL_REPORT_ANALYSES_H
#define STENCIL_REPORT_ANALYSES_H

#include "dialects/stencil/Stencil.h"
#include "lowering/analysis/Dependence.h"
#include "report/Report.h"
#include "report/Walker.h"

namespace stencil::report {

Place placeOf(mlir::Location loc);

// From the stencil stage.

/// How far an access in a sweep lies from the sweep's point along `dim`.
std::optional<int64_t> offsetOf(Access access, unsigned dim);
Sweep shapeOf(SweepOp sweep, Pair gridSize);

/// The fewest datapath cycles that each op of `sweep` can take. A linear
/// expression is charged to its last op.
llvm::DenseMap<mlir::Operation *, double>
leastCyclesIn(SweepOp sweep, const TargetFacts &facts);

/// What a step asks of the part of the grid from `lower` to `upper`.
struct Demand {
  double points = 0;
  Bound bound;
};
Demand demandOf(mlir::func::FuncOp kernel, Step step, const TargetFacts &facts,
                Pair lower, Pair upper);

// From the lowered kernel.

/// Whether `arm` is the scalar form of a maximum, which runs only on NaNs.
bool runsOnlyOnNaN(mlir::Region &arm);

struct Prediction {
  Work work;
  bool hasOpenLoop = false;
};

/// The work of a step, given the PEs that stand for all the others. `fabric`
/// sets the length of reductions and broadcasts.
mlir::FailureOr<Prediction> predict(mlir::func::FuncOp lowered, Step step,
                                    Chip chip, llvm::ArrayRef<Pair> pes,
                                    Pair fabric);

std::vector<ScalarStatement> scalarStatementsOf(mlir::func::FuncOp raised,
                                                mlir::func::FuncOp lowered,
                                                const Options &options);

} // namespace stencil::report

#endif // STENCIL_REPORT_ANALYSES_H
