#include "lowering/model/RoundCosts.h"

#include "dialects/csl/library/Rounds.h"
#include "lowering/model/TransferCosts.h"

#include "mlir/Dialect/Utils/StaticValueUtils.h"

using namespace mlir;
using namespace stencil;
using namespace stencil::model;
using namespace csl::library;

bool model::isSummedInRound(Neighbours columns, double elements) {
  bool couldMulticast =
      columns.size() - llvm::count(columns, csl_stencil::Neighbour{}) >= 4;
  return elements <= double(couldMulticast ? kShortColumn : kLongestInRound) &&
         llvm::all_of(columns, [](csl_stencil::Neighbour column) {
           return std::abs(column[0]) + std::abs(column[1]) <= 1;
         });
}

double model::cyclesInRound(double elements, Chip chip) {
  // Most operations find a DSR, and most rounds have about four messages.
  constexpr double kStartCycles = 2, kMessages = 4;
  double crossings = elements > double(queuedWaveletsOf(chip)) ? 2 : 0.5;
  return 2 * (kStartCycles + elements) +
         crossings * cyclesToCross(1, chip) / kMessages;
}

double RoundClock::waitAt(Operation *op, double starting, double running) {
  // On a chessboard the two ends of each message fall a little out of step,
  // unless the start of an operation hides that.
  constexpr double kJitter = 4;
  now += starting;
  double wait = 0, crossing = cyclesToCross(1, chip);
  auto call = dyn_cast<csl::CallOp>(op);
  if (call && running > 0 && isPost(call)) {
    if (getConstantIntValue(call.getArgument("posters")) == AllSquares)
      arrivals.push_back(now + crossing);
    else
      firstAnswer = now + running + starting + 2 * crossing;
  } else if (call && running > 0 && isTake(call) && arrivals.empty()) {
    wait = std::max({firstAnswer - now, kJitter - starting, 0.0});
  } else if (call && running > 0 && isTake(call)) {
    wait = std::max(arrivals.front() - now, 0.0);
    arrivals.pop_front();
  }
  now += wait + running;
  return wait;
}
