#include "lowering/vectorise/ShortLoops.h"

#include "lowering/analysis/Trips.h"
#include "lowering/analysis/VectorOps.h"
#include "lowering/model/MemoryUse.h"

#include "mlir/Dialect/SCF/Utils/Utils.h"

using namespace mlir;
using namespace stencil;

constexpr StringLiteral kUnrollAttr = "csl.unroll";

void stencil::markIfShort(scf::ForOp loop, ArrayRef<LaneDimension> dimensions) {
  constexpr int64_t kShortVector = 256;
  if (laneCountOf(dimensions) < kShortVector)
    loop->setAttr(kUnrollAttr, UnitAttr::get(loop.getContext()));
}

/// The loops to unroll, inner ones first.
static SmallVector<scf::ForOp> chooseLoops(Operation *root, int64_t room) {
  constexpr int64_t kMostBytes = 8192;
  int64_t spare = room / 2;
  SmallVector<scf::ForOp> chosen;
  DenseMap<Operation *, int64_t> growth;
  root->walk([&](scf::ForOp loop) {
    std::optional<int64_t> trips = constantTripCount(loop);
    if (!loop->removeAttr(kUnrollAttr) || !trips)
      return;
    for (Operation &op : *loop.getBody())
      if (op.hasAttr(kByLaneAttr) ||
          (isa<scf::ForOp>(op) && !growth.contains(&op)))
        return;
    int64_t inside = 0;
    loop.walk([&](scf::ForOp inner) { inside += growth.lookup(inner); });
    int64_t once = codeBytesOf(loop) + inside, bytes = once * *trips;
    if (bytes > std::min(kMostBytes, spare))
      return;
    growth[loop] = bytes - once;
    spare -= bytes - inside;
    chosen.push_back(loop);
  });
  return chosen;
}

void stencil::unrollShortLoops(Operation *root, int64_t room) {
  for (scf::ForOp loop : chooseLoops(root, room))
    (void)loopUnrollFull(loop);
}

void stencil::assumeUnrolled(Operation *trial, int64_t room) {
  for (scf::ForOp loop : chooseLoops(trial, room))
    loop.getInductionVar().replaceAllUsesWith(loop.getLowerBound());
}
