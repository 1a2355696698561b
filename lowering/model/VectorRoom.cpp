#include "lowering/model/VectorRoom.h"

#include "lowering/analysis/VectorOps.h"
#include "lowering/model/VectorForms.h"

#include "mlir/Dialect/Arith/IR/Arith.h"

#include <cmath>

using namespace mlir;
using namespace stencil;
using namespace stencil::model;

VectorDemand VectorDemand::of(Block &body, double lanes) {
  constexpr double kStartCycles = 7;
  // A function has a scalar loop beside it, for unusual arguments.
  constexpr int64_t kOperationBytes = 10, kScalarLoopBytes = 64;
  constexpr int64_t kOwnTemporaries = 3;
  VectorDemand demand{lanes};
  DenseSet<Value> divisors;
  DenseMap<Operation *, int64_t> dying;
  int64_t live = 0;
  for (Operation &op : body) {
    live -= dying.lookup(&op);
    std::optional<FormCost> function = functionCostOf(&op);
    std::optional<FormCost> cost = function ? function : wordCostOf(&op);
    if (!cost && !vectorKindOf(&op))
      continue;
    bool sharesReciprocal =
        isa<arith::DivFOp>(op) && !divisors.insert(op.getOperand(1)).second;
    int operations = cost && !sharesReciprocal ? cost->operations : 1;
    demand.startCycles += kStartCycles * operations;
    demand.codeBytes +=
        kOperationBytes * operations / (cost && !function ? 2 : 1) +
        (function ? kScalarLoopBytes : 0);
    demand.temporaries =
        std::max(demand.temporaries, live + (function ? kOwnTemporaries : 1));
    // A value with one use is built where that needs it.
    if (op.hasOneUse())
      continue;
    Operation *last = &op;
    for (Operation *user : op.getUsers())
      if (Operation *own = body.findAncestorOpInBlock(*user);
          last->isBeforeInBlock(own))
        last = own;
    live += last != &op;
    ++dying[last];
  }
  return demand;
}

int64_t VectorRoom::codeBytes() const {
  int64_t bytes = 0;
  for (const VectorDemand &demand : demands)
    bytes += demand.codeBytes;
  return bytes;
}

double VectorRoom::startCycles(int64_t bytes) const {
  constexpr double kNarrowest = 8;
  bytes -= codeBytes();
  double cycles = 0;
  for (const VectorDemand &demand : demands) {
    double laneBytes = 4 * double(demand.temporaries + 1);
    double width = double(bytes) / laneBytes;
    // The last strip may need code of its own.
    if (width < demand.lanes)
      width -= double(demand.codeBytes) / laneBytes;
    if (width < std::min(kNarrowest, demand.lanes))
      return INFINITY;
    cycles += demand.startCycles * std::ceil(demand.lanes / width);
  }
  return cycles;
}
