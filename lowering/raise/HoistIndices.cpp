#include "lowering/analysis/Aliases.h"
#include "lowering/analysis/HostStatements.h"
#include "lowering/raise/Arrays.h"
#include "lowering/raise/RaisePasses.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/SCF/IR/SCF.h"

namespace stencil {
#define GEN_PASS_DEF_HOISTINDICESPASS
#include "lowering/raise/RaisePasses.h.inc"
} // namespace stencil

using namespace mlir;
using namespace stencil;

/// Whether `load` gives the same value, and is in bounds, before `around`.
static bool isSteadyIn(Access load, Operation *around) {
  return llvm::all_of(llvm::zip(load.indices(), load.type().getShape()),
                      [&](auto pair) {
                        auto [index, extent] = pair;
                        return isWithin(linearFormOf(index), {0, extent - 1},
                                        around);
                      }) &&
         !hostMayWrite(around, load.buffer()) &&
         llvm::none_of(accessesIn(around), [&](Access other) {
           return other.isStore() && shareRoot(other.buffer(), load.buffer());
         });
}

static void hoist(Operation *op) {
  Access load(op);
  if (op->getNumResults() != 1 || op->getNumRegions() != 0 ||
      isa<FloatType>(op->getResult(0).getType()) || !(load || isPure(op)))
    return;
  // Only leaving a loop is a gain; a condition may say what the op means.
  Operation *target = nullptr;
  for (Operation *around = op->getParentOp();
       !isa<func::FuncOp, SweepOp>(around); around = around->getParentOp()) {
    if (llvm::any_of(op->getOperands(),
                     [&](Value value) { return isDefinedIn(value, around); }) ||
        (load && !isSteadyIn(load, around)))
      break;
    if (!isa<scf::IfOp>(around))
      target = around;
  }
  if (target)
    op->moveBefore(target);
}

/// Rewrites an access to one of two buffers as a branch between two accesses.
static void splitChoiceOfBuffer(Access access) {
  auto choice = access.buffer().getDefiningOp<arith::SelectOp>();
  // A choice that does not follow a counter of the access is a swap.
  if (!choice || llvm::none_of(access.indices(), [&](Value index) {
        return llvm::any_of(linearFormOf(index).terms, [&](const auto &term) {
          scf::ForOp loop = loopOfCounter(term.atom);
          return loop && loop->isAncestor(choice);
        });
      }))
    return;
  OpBuilder builder(access.operation());
  auto branch =
      scf::IfOp::create(builder, access->getLoc(), access->getResultTypes(),
                        choice.getCondition(),
                        /*addThenBlock=*/true, /*addElseBlock=*/true);
  for (auto [region, buffer] :
       llvm::zip(branch->getRegions(), choice->getOperands().drop_front())) {
    builder.setInsertionPointToStart(&region.front());
    Access copy(builder.clone(*access.operation()));
    copy.bufferOperand().set(buffer);
    scf::YieldOp::create(builder, access->getLoc(), copy->getResults());
    splitChoiceOfBuffer(copy);
  }
  access->replaceAllUsesWith(branch);
  access->erase();
}

namespace {
struct HoistIndicesPass
    : stencil::impl::HoistIndicesPassBase<HoistIndicesPass> {
  void runOnOperation() override {
    SmallVector<Operation *> ops;
    getOperation().getBody().walk([&](Operation *op) { ops.push_back(op); });
    llvm::for_each(ops, hoist);
    llvm::for_each(accessesIn(getOperation()), splitChoiceOfBuffer);
  }
};
} // namespace
