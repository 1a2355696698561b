// Chooses the form in which a linalg op runs, by pricing a trial of each.
#ifndef STENCIL_LOWERING_VECTORISE_VECTORPLAN_H
#define STENCIL_LOWERING_VECTORISE_VECTORPLAN_H

#include "dialects/Target.h"
#include "lowering/vectorise/Lanes.h"

namespace stencil {

struct VectorPlan {
  /// Whether the op stays whole, to run as scalar loops.
  bool isByLane = false;
  /// The dimensions that become loops, outermost first. Each is numbered among
  /// those that are left by then.
  llvm::SmallVector<unsigned> peeled;
  /// The width of the strips of the first dimension that is left; 0 for none.
  int64_t width = 0;
  /// What becomes of the lanes that full strips leave over.
  enum class Rest {
    /// They get a copy of the code.
    Copy,
    /// There are none.
    None,
    /// The last strip starts early, and does some lanes again.
    Overlap,
    /// They share the code, whose vectors then have no constant length.
    Ragged
  } rest = Rest::Copy;

  double cycles = 0;
  /// The bytes by which the code grows.
  int64_t growth = 0;

  /// The quickest plan whose code and temporaries fit `room` bytes.
  static VectorPlan choose(const LaneOp &op, Chip chip, bool strict,
                           int64_t room);
  /// Within the room that the op was given, or else all that is free.
  static VectorPlan choose(const LaneOp &op, Chip chip, bool strict);

  /// Replaces `op` by the loop over the first peeled dimension, and gives the
  /// op inside it.
  mlir::linalg::LinalgOp applyFirstStep(const LaneOp &op) const;
  void apply(LaneOp op) const;
};

} // namespace stencil

#endif // STENCIL_LOWERING_VECTORISE_VECTORPLAN_H
