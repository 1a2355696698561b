// The time that a lowered kernel takes.
#ifndef STENCIL_LOWERING_MODEL_PREDICTION_H
#define STENCIL_LOWERING_MODEL_PREDICTION_H

#include "dialects/Target.h"
#include "dialects/csl/Csl.h"
#include "lowering/model/Walker.h"
#include "lowering/model/Work.h"

#include "llvm/ADT/MapVector.h"

namespace stencil::model {

/// A PE of each parity from each run that shares its code.
llvm::SmallVector<Pair> representativesOf(csl::LayoutOp layout);

/// Fewer: those of the middle row and column, which cross every face, if not
/// the corners.
llvm::SmallVector<Pair> middlePesOf(csl::LayoutOp layout);

/// Whether `call` is an exchange with neighbours.
bool isNear(csl::CallOp call);

struct Prediction {
  Work work;
  bool hasOpenLoop = false;
  /// To fill the pipelines that then stay full from step to step.
  double fillCycles = 0;
  /// The part of the work that is waiting in pipelines.
  double pipelineCycles = 0;
  /// The same work, by the op that does it. A rough prediction leaves it out.
  llvm::MapVector<mlir::Operation *, Work> byOp;
};

/// The work of a step, given the PEs that stand for all the others. `fabric`
/// sets the length of reductions and broadcasts.
Prediction predict(mlir::func::FuncOp lowered, const Portion &step, Chip chip,
                   llvm::ArrayRef<Pair> pes, Pair fabric);

/// A quicker and rougher prediction of a whole launch, to compare mappings by.
double launchCyclesOf(mlir::ModuleOp lowered, Chip chip);

} // namespace stencil::model

#endif // STENCIL_LOWERING_MODEL_PREDICTION_H
