// When short messages go in rounds, and what they then take.
#ifndef STENCIL_LOWERING_MODEL_ROUNDCOSTS_H
#define STENCIL_LOWERING_MODEL_ROUNDCOSTS_H

#include "dialects/csl/Csl.h"
#include "lowering/model/ColumnCosts.h"

#include <deque>

namespace stencil::model {

/// Past this many elements, a shift's wait is too small a part of it to matter.
constexpr int64_t kLongestInRound = 64;
/// Up to this many, four sends are quicker than the turns of the multicast.
constexpr int64_t kShortColumn = 8;
/// To start an operation whose descriptors are in DSRs already.
constexpr double kKeptStartCycles = 1;

/// The wavelets that any channel holds between two PEs, by the documented
/// depths of their queues, even if a wavelet takes two of those words.
inline int64_t queuedWaveletsOf(Chip chip) {
  return chip == Chip::Wse2 ? 2 : 6;
}

/// Whether a streamed sum of `columns` is one round.
bool isSummedInRound(Neighbours columns, double elements);

/// One message of a round, out and in, with its share of the waiting.
double cyclesInRound(double elements, Chip chip);

/// Follows one PE through its rounds. Its neighbours keep the same pace.
class RoundClock {
public:
  explicit RoundClock(Chip chip) : chip(chip) {}

  /// The cycles that `op` waits, if it takes `starting` and then `running`.
  double waitAt(mlir::Operation *op, double starting, double running);

private:
  Chip chip;
  double now = 0;
  /// For each message under way, when its first wavelet can be used.
  std::deque<double> arrivals;
  /// When black and white PEs take turns, a neighbour sends only after it has
  /// received everything. This is when that first message can be used.
  double firstAnswer = 0;
};

} // namespace stencil::model

#endif // STENCIL_LOWERING_MODEL_ROUNDCOSTS_H
