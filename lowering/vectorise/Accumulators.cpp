#include "lowering/vectorise/Accumulators.h"

#include "mlir/Dialect/SCF/IR/SCF.h"

using namespace mlir;
using namespace stencil;

const CombinerRule *stencil::ruleAppliedTo(OpOperand &use) {
  if (const CombinerRule *rule = ruleOf(use.getOwner()))
    return rule;
  return use.getOperandNumber() == 0 ? ruleInvertedBy(use.getOwner()) : nullptr;
}

/// Whether a loop goes on using `state` after it has updated it. One element of
/// memory could not hold both the old value and the new.
static bool isKeptByLoop(Value state, Operation *user) {
  if (auto loop = dyn_cast<scf::ForOp>(user);
      loop && llvm::count(loop.getInitArgs(), state) > 1)
    return true;
  auto around = user->getParentOfType<scf::ForOp>();
  return around && state.getParentBlock()->findAncestorOpInBlock(*around);
}

/// All that `start` flows into on its way to `end`; empty if anything else
/// looks at it.
static SetVector<Value> statesBetween(Value start, OpOperand &end) {
  const CombinerRule *rule = nullptr;
  SetVector<Value> states;
  states.insert(start);
  for (size_t i = 0; i < states.size(); ++i) {
    Value state = states[i];
    DenseSet<Operation *> takers;
    for (OpOperand &use : state.getUses()) {
      Operation *user = use.getOwner(), *parent = user->getParentOp();
      takers.insert(state.getParentBlock()->findAncestorOpInBlock(*user));
      auto loop = dyn_cast<scf::ForOp>(user);
      const CombinerRule *applied = ruleAppliedTo(use);
      if (&use == &end)
        continue;
      if (isKeptByLoop(state, user))
        return {};
      if (loop && loop.getTiedLoopRegionIterArg(&use)) {
        states.insert(loop.getTiedLoopRegionIterArg(&use));
      } else if (isa<scf::YieldOp>(user) && user != end.getOwner() &&
                 isa<scf::ForOp, scf::IfOp>(parent)) {
        states.insert(parent->getResult(use.getOperandNumber()));
      } else if (applied && (!rule || rule == applied)) {
        rule = applied;
        states.insert(user->getResult(0));
      } else {
        return {};
      }
    }
    if (takers.size() > 1)
      return {};
  }
  return states;
}

LogicalResult Accumulators::add(BlockArgument start, unsigned number) {
  OpOperand &end = start.getOwner()->getTerminator()->getOpOperand(number);
  SetVector<Value> own = statesBetween(start, end);
  auto isOwn = [&](Value value) { return own.contains(value); };
  for (Value state : own) {
    if (!states.insert({state, number}).second)
      return failure();
    Operation *op = state.getDefiningOp();
    if (!op)
      continue;
    unsigned result = cast<OpResult>(state).getResultNumber();
    bool isValid = op->getNumRegions() > 0 ||
                   llvm::count_if(op->getOperands(), isOwn) == 1;
    for (Region &region : op->getRegions())
      isValid &= isOwn(region.front().getTerminator()->getOperand(result));
    if (auto loop = dyn_cast<scf::ForOp>(op))
      isValid &= isOwn(loop.getRegionIterArg(result));
    if (!isValid)
      return failure();
  }
  return success(isOwn(end.get()));
}
