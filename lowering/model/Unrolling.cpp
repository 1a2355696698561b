#include "lowering/model/Unrolling.h"

#include "dialects/csl/Csl.h"
#include "lowering/analysis/Trips.h"
#include "lowering/model/Costs.h"

#include "mlir/Dialect/Arith/IR/Arith.h"

using namespace mlir;
using namespace stencil;

int64_t stencil::copiesOfBody(Operation *loop) {
  auto copies = loop->getAttrOfType<IntegerAttr>(kCopiesAttr);
  return copies ? copies.getInt() : 1;
}

int64_t stencil::periodOf(Value variable) {
  auto loop = dyn_cast<scf::ForOp>(variable.getParentBlock()->getParentOp());
  Value now = variable;
  for (int64_t turns = 1; loop && turns <= loop.getNumResults(); ++turns) {
    auto argument = dyn_cast<BlockArgument>(now);
    OpOperand *init = argument ? loop.getTiedLoopInit(argument) : nullptr;
    if (!init || !getConstantIntValue(init->get()))
      break;
    now = loop.getTiedLoopYieldedValue(argument)->get();
    if (now == variable)
      return turns;
  }
  return 0;
}

bool stencil::willBeComptime(Value value) {
  SetVector<Value> needed;
  needed.insert(value);
  for (size_t i = 0; i < needed.size(); ++i) {
    Operation *op = needed[i].getDefiningOp();
    if (op ? !isa<csl::ClipOp>(op) &&
                 !isa<arith::ArithDialect>(op->getDialect())
           : copiesOfBody(Value(needed[i]).getParentBlock()->getParentOp()) ==
                     1 ||
                 periodOf(needed[i]) == 0)
      return false;
    if (op)
      needed.insert_range(op->getOperands());
  }
  return true;
}

double stencil::shareOfJumps(Operation *loop) {
  int64_t copies = copiesOfBody(loop);
  std::optional<int64_t> trips =
      copies > 1 ? constantTripCount(cast<scf::ForOp>(loop)) : std::nullopt;
  if (!trips)
    return 1 / double(copies);
  int64_t turns = *trips / copies;
  return turns > 1 ? double(turns) / double(*trips) : 0;
}

double stencil::cyclesOfLeftovers(scf::ForOp loop) {
  constexpr double kCounting = 8, kChoosingArm = 4;
  int64_t copies = copiesOfBody(loop);
  if (copies == 1 || constantTripCount(loop))
    return 0;
  return kCounting + (llvm::isPowerOf2_64(copies) ? 0 : model::kDivideCycles) +
         double(copies - 1) / 2 * (model::kBackEdgeCycles + kChoosingArm);
}
