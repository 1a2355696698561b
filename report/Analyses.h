// The parts of a report, each read from one form of the kernel.
#ifndef STENCIL_REPORT_ANALYSES_H
#define STENCIL_REPORT_ANALYSES_H

#include "dialects/stencil/Stencil.h"
#include "lowering/analysis/Dependence.h"
#include "lowering/model/Prediction.h"
#include "report/RepeatedWork.h"
#include "report/Report.h"

namespace stencil::report {

using model::Portion;

SourceLine placeOf(mlir::Location loc);
/// The report's entry for that line, which is added if there is none.
LineCost &lineAt(mlir::Location loc, Report &report);

// From the stencil stage.

/// How far an access in a sweep lies from the sweep's point along `dim`.
std::optional<int64_t> offsetOf(Access access, unsigned dim);
Sweep shapeOf(SweepOp sweep, Pair gridSize);

/// The fewest datapath cycles that each op of `sweep` can take. A linear
/// expression is charged to its last op. What `repeats` shows to be done
/// already is free.
llvm::DenseMap<mlir::Operation *, double>
leastCyclesIn(SweepOp sweep, const TargetFacts &facts,
              const RepeatedWork *repeats = nullptr);

/// What a step asks of the part of the grid from `lower` to `upper`.
struct Demand {
  double points = 0, startUpCycles = 0;
  Bound bound;
};
Demand demandOf(mlir::func::FuncOp kernel, const Portion &step,
                const TargetFacts &facts, Pair lower, Pair upper);

/// The least that a step takes if its pipelines must fill; otherwise 0.
double chainCyclesOf(mlir::func::FuncOp raised, const Portion &step, Chip chip);

/// Needs the report's cycles.
void describeRun(mlir::func::FuncOp raised, Portion step, csl::LayoutOp layout,
                 Report &report);

// From the lowered kernel.

std::vector<ScalarStatement> scalarStatementsOf(mlir::func::FuncOp raised,
                                                mlir::func::FuncOp lowered,
                                                const Translation &options);

} // namespace stencil::report

#endif // STENCIL_REPORT_ANALYSES_H
