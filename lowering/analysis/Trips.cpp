#include "lowering/analysis/Trips.h"

#include "dialects/stencil/Lists.h"
#include "lowering/analysis/Interval.h"

using namespace mlir;
using namespace stencil;

std::optional<int64_t> stencil::constantTripCount(scf::ForOp loop) {
  LinearForm distance =
      linearFormOf(loop.getUpperBound()) - linearFormOf(loop.getLowerBound());
  LinearForm step = linearFormOf(loop.getStep());
  if (!distance.isConstant() || !step.isConstant() || step.constant <= 0)
    return std::nullopt;
  return llvm::divideCeilSigned(std::max<int64_t>(distance.constant, 0),
                                step.constant);
}

static double tripsOrNominal(Operation *op) {
  auto loop = dyn_cast<scf::ForOp>(op);
  if (!loop)
    return isa<scf::WhileOp>(op) ? kNominalTrips : 1;
  if (std::optional<int64_t> trips = constantTripCount(loop))
    return *trips;
  if (auto likely = loop->getAttrOfType<IntegerAttr>(attr::kLikelyTrips))
    return double(likely.getInt());
  Interval range = intervalOf(LinearForm::atom(loop.getInductionVar()));
  return range.isBounded()
             ? double(range.size()) / linearFormOf(loop.getStep()).constant
             : kNominalTrips;
}

double stencil::runsOf(Operation *op, Operation *scope) {
  double runs = 1;
  while ((op = op->getParentOp()) != scope)
    runs *= tripsOrNominal(op);
  return runs;
}

std::optional<int64_t> stencil::lastCounterOf(scf::ForOp loop) {
  if (!linearFormOf(loop.getLowerBound()).isConstant() ||
      constantTripCount(loop).value_or(0) == 0)
    return std::nullopt;
  return intervalOf(LinearForm::atom(loop.getInductionVar())).max;
}

bool stencil::hasKnownLastTrip(Operation *inner, Operation *outer) {
  auto loop = dyn_cast<scf::ForOp>(inner);
  return loop && lastCounterOf(loop) &&
         (inner == outer || hasKnownLastTrip(inner->getParentOp(), outer));
}
