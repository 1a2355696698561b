// The waits that pipelines add to the work of one PE.
#ifndef STENCIL_LOWERING_MODEL_WAVEFRONTS_H
#define STENCIL_LOWERING_MODEL_WAVEFRONTS_H

#include "dialects/csl/Csl.h"
#include "lowering/model/Work.h"

namespace stencil::model {

/// A sampled run of a call that all PEs make.
struct Meeting {
  csl::CallOp call;
  /// The runs that it stands for, and their work since the meeting before.
  double times = 0, cycles = 0;
  /// The ops around it, from the inside out, with the runs that each stands
  /// for.
  llvm::SmallVector<std::pair<mlir::Operation *, double>> scopes;
  /// How many columns and rows of PEs have little of that work.
  Pair idle{};
};

struct WavefrontWaits {
  /// For each meeting.
  llvm::SmallVector<double> cycles;
  /// To fill pipelines that stay full for all the turns that were counted.
  double firstFill = 0;
};

/// A PE that sends only after it has received lags behind the PE before it, by
/// the work in between. The last PE sets the time.
WavefrontWaits waitsAt(llvm::ArrayRef<Meeting> meetings, Pair fabric);

/// The shifts in `kernel` whose PEs lag behind each other, since a pipeline
/// stays full in a loop around them, and whether each runs against its flow.
llvm::SmallVector<std::pair<csl::CallOp, bool>>
shiftsInFullPipelines(mlir::Operation *kernel);

} // namespace stencil::model

#endif // STENCIL_LOWERING_MODEL_WAVEFRONTS_H
