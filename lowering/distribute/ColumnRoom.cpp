#include "lowering/distribute/ColumnRoom.h"

#include "lowering/analysis/BufferUses.h"
#include "lowering/analysis/ColumnReads.h"
#include "lowering/analysis/Dependence.h"
#include "lowering/analysis/Interval.h"
#include "lowering/distribute/BundleSums.h"
#include "lowering/model/VectorForms.h"
#include "lowering/model/VectorRoom.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"

using namespace mlir;
using namespace stencil;

static int64_t pointsOf(SweepOp sweep) {
  Extents tile = tileAround(sweep);
  Value counter = soleColumnLoopOf(sweep).getInductionVar();
  return tile[0] * tile[1] * intervalOf(LinearForm::atom(counter)).size();
}

int64_t stencil::steadyBytesOf(SweepOp sweep) {
  Operation *steps = nullptr;
  for (Operation *op = sweep; op; op = op->getParentOp())
    if (isa<scf::ForOp, scf::WhileOp>(op))
      steps = op;
  if (!steps)
    return 0;
  DenseSet<Value> steady;
  int64_t functions = 0;
  auto isSteady = [&](Value value) {
    return !isDefinedIn(value, steps) || steady.contains(value);
  };
  for (Operation &op : *soleColumnLoopOf(sweep).getBody()) {
    if (auto load = dyn_cast<memref::LoadOp>(op)) {
      if (isSteady(load.getMemRef()) && !mayWrite(steps, load.getMemRef()))
        steady.insert(load);
    } else if (!op.getNumRegions() &&
               llvm::all_of(op.getOperands(), isSteady)) {
      steady.insert_range(op.getResults());
      // A quotient by a scalar is only a product.
      functions +=
          model::functionCostOf(&op) &&
          (!isa<arith::DivFOp>(op) || steady.contains(op.getOperand(1)));
    }
  }
  return 4 * functions * pointsOf(sweep);
}

int64_t stencil::vectorBytesOf(SweepOp sweep) {
  auto demand = model::VectorDemand::of(*soleColumnLoopOf(sweep).getBody(), 1);
  // In strips, code also has to move its descriptors.
  return demand.codeBytes * 3 / 2 +
         4 * (demand.temporaries + 1) * std::min(pointsOf(sweep), kUsefulLanes);
}
