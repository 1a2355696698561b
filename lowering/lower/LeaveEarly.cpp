#include "lowering/analysis/Aliases.h"
#include "lowering/lower/LowerPasses.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/IR/Matchers.h"

namespace stencil {
#define GEN_PASS_DEF_LEAVEEARLYPASS
#include "lowering/lower/LowerPasses.h.inc"
} // namespace stencil

using namespace mlir;
using namespace stencil;

/// What `value` comes to in a trip that starts with `flag` cleared.
static Value whenCleared(Value value, Value flag) {
  Operation *op = value.getDefiningOp();
  if (matchPattern(value, m_Zero()) && value.getType().isInteger(1))
    return flag;
  if (isa_and_nonnull<scf::IfOp, arith::SelectOp>(op) &&
      whenCleared(op->getOperand(0), flag) == flag)
    return whenCleared(sourcesOf(value)[1], flag);
  if (isa_and_nonnull<arith::AndIOp>(op) &&
      llvm::is_contained(op->getOperands(), flag))
    return flag;
  return value;
}

static bool idlesWithout(scf::ForOp loop, Value flag) {
  auto isIdle = [&](Operation &op) {
    auto branch = dyn_cast<scf::IfOp>(op);
    if (!branch || whenCleared(branch.getCondition(), flag) != flag)
      return wouldOpBeTriviallyDead(&op);
    return !branch.elseBlock() ||
           llvm::all_of(branch.elseBlock()->without_terminator(),
                        [](Operation &other) { return isPure(&other); });
  };
  return flag.getType().isInteger(1) &&
         llvm::all_of(
             llvm::zip(loop.getRegionIterArgs(), loop.getYieldedValues()),
             [&](auto pair) {
               auto [old, next] = pair;
               return whenCleared(next, flag) == old;
             }) &&
         llvm::all_of(loop.getBody()->without_terminator(), isIdle);
}

static void leaveWhenCleared(scf::ForOp loop, unsigned flag) {
  ImplicitLocOpBuilder builder(loop.getLoc(), loop);
  SmallVector<Value> inits{loop.getLowerBound()};
  llvm::append_range(inits, loop.getInitArgs());
  auto early =
      scf::WhileOp::create(builder, ValueRange(inits).getTypes(), inits);

  Block *body = loop.getBody();
  ValueRange state =
      builder
          .createBlock(&early.getBefore(), {}, body->getArgumentTypes(),
                       llvm::map_to_vector(body->getArguments(),
                                           std::mem_fn(&BlockArgument::getLoc)))
          ->getArguments();
  Value hasTrips = arith::CmpIOp::create(builder, arith::CmpIPredicate::slt,
                                         state[0], loop.getUpperBound());
  scf::ConditionOp::create(
      builder, arith::AndIOp::create(builder, hasTrips, state[flag]), state);

  Operation *yield = body->getTerminator();
  builder.setInsertionPoint(yield);
  Value next =
      arith::AddIOp::create(builder, loop.getInductionVar(), loop.getStep());
  yield->insertOperands(0, next);
  early.getAfter().takeBody(loop.getRegion());
  loop->replaceAllUsesWith(early.getResults().drop_front());
  loop.erase();
}

namespace {
struct LeaveEarly : stencil::impl::LeaveEarlyPassBase<LeaveEarly> {
  void runOnOperation() override {
    getOperation().walk([](scf::ForOp loop) {
      for (BlockArgument flag : loop.getRegionIterArgs())
        if (idlesWithout(loop, flag))
          return leaveWhenCleared(loop, flag.getArgNumber());
    });
  }
};
} // namespace
