// The time that a lowered kernel takes.
#ifndef STENCIL_LOWERING_MODEL_PREDICTION_H
#define STENCIL_LOWERING_MODEL_PREDICTION_H

#include "dialects/Target.h"
#include "dialects/csl/Csl.h"
#include "lowering/model/Walker.h"
#include "lowering/model/Work.h"

namespace stencil::model {

/// Whether `arm` is the scalar form of a maximum, which runs only on NaNs.
bool runsOnlyOnNaN(mlir::Region &arm);

/// A PE of each parity from each run that shares its code.
llvm::SmallVector<Pair> representativesOf(csl::LayoutOp layout);

struct Prediction {
  Work work;
  bool hasOpenLoop = false;
};

/// The work of a step, given the PEs that stand for all the others. `fabric`
/// sets the length of reductions and broadcasts.
mlir::FailureOr<Prediction> predict(mlir::func::FuncOp lowered, Step step,
                                    Chip chip, llvm::ArrayRef<Pair> pes,
                                    Pair fabric);

} // namespace stencil::model

#endif // STENCIL_LOWERING_MODEL_PREDICTION_H
