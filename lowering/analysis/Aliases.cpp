#include "lowering/analysis/Aliases.h"

#include "dialects/stencil/Stencil.h"
#include "lowering/analysis/IntegerSystem.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "llvm/ADT/SetVector.h"

using namespace mlir;
using namespace stencil;

static Operation *ownerOf(Value value) {
  Operation *op = value.getDefiningOp();
  return op ? op : value.getParentBlock()->getParentOp();
}

SmallVector<Value, 2> stencil::sourcesOf(Value value) {
  Operation *owner = ownerOf(value);
  auto argument = dyn_cast<BlockArgument>(value);
  unsigned number = argument ? argument.getArgNumber()
                             : cast<OpResult>(value).getResultNumber();
  if (auto conversion = dyn_cast<memref::CastOp>(owner))
    return {conversion.getSource()};
  if (auto select = dyn_cast<arith::SelectOp>(owner))
    return {select.getTrueValue(), select.getFalseValue()};
  if (auto branch = dyn_cast<scf::IfOp>(owner))
    return {branch.thenYield().getOperand(number),
            branch.elseYield().getOperand(number)};
  if (auto loop = dyn_cast<scf::ForOp>(owner)) {
    if (argument && number-- == 0)
      return {};
    return {loop.getInitArgs()[number], loop.getYieldedValues()[number]};
  }
  if (auto loop = dyn_cast<scf::WhileOp>(owner)) {
    if (argument && argument.getOwner() == loop.getBeforeBody())
      return {loop.getInits()[number], loop.getYieldOp().getOperand(number)};
    return {loop.getConditionOp().getArgs()[number]};
  }
  return {};
}

SmallVector<Value, 2> stencil::valuesFedBy(OpOperand &use) {
  Operation *user = use.getOwner();
  unsigned number = use.getOperandNumber();
  if (isa<HostOp>(user))
    return {};
  if (auto loop = dyn_cast<scf::ForOp>(user)) {
    if (!loop.getTiedLoopResult(&use))
      return {};
    return {loop.getTiedLoopResult(&use), loop.getTiedLoopRegionIterArg(&use)};
  }
  Operation *owner =
      isa<scf::YieldOp, scf::ConditionOp>(user) ? user->getParentOp() : user;
  if (auto loop = dyn_cast<scf::WhileOp>(owner)) {
    if (!isa<scf::ConditionOp>(user))
      return {loop.getBeforeArguments()[number]};
    if (number == 0)
      return {};
    return {loop.getResult(number - 1), loop.getAfterArguments()[number - 1]};
  }
  if (auto loop = dyn_cast<scf::ForOp>(owner))
    return {loop.getResult(number), loop.getRegionIterArg(number)};
  if (owner != user)
    return {owner->getResult(number)};
  return {user->result_begin(), user->result_end()};
}

SmallVector<Value> stencil::rootsOf(Value buffer) {
  SmallVector<Value> roots;
  llvm::SmallSetVector<Value, 8> reached;
  reached.insert(buffer);
  for (size_t next = 0; next < reached.size(); ++next) {
    SmallVector<Value, 2> sources = sourcesOf(reached[next]);
    if (sources.empty())
      roots.push_back(reached[next]);
    reached.insert_range(sources);
  }
  return roots;
}

bool stencil::shareRoot(Value first, Value second) {
  if (first == second)
    return true;
  SmallVector<Value> roots = rootsOf(first);
  return llvm::any_of(rootsOf(second), [&](Value root) {
    return llvm::is_contained(roots, root);
  });
}

/// The ops and blocks from the function down to the definition of `value`.
static SmallVector<std::pair<Block *, Operation *>> pathTo(Value value) {
  SmallVector<std::pair<Block *, Operation *>> path{
      {value.getParentBlock(), value.getDefiningOp()}};
  for (Operation *op = path[0].first->getParentOp(); op && op->getBlock();
       op = op->getParentOp())
    path.emplace_back(op->getBlock(), op);
  std::ranges::reverse(path);
  return path;
}

/// Whether `first` gets its value before `second`. A result comes after all
/// that its op holds.
static bool isDefinedBefore(Value first, Value second) {
  auto firstPath = pathTo(first), secondPath = pathTo(second);
  for (auto [mine, theirs] : llvm::zip(firstPath, secondPath)) {
    if (mine.first != theirs.first)
      return mine.first->getParent()->getRegionNumber() <
             theirs.first->getParent()->getRegionNumber();
    if (mine.second != theirs.second)
      return !mine.second ||
             (theirs.second && mine.second->isBeforeInBlock(theirs.second));
  }
  return firstPath.size() > secondPath.size();
}

namespace {
/// Follows two buffers back in step, looking for a run in which they end up
/// the same, or else for one in which they end up different.
class PairSearch {
public:
  explicit PairSearch(bool wantSame) : wantSame(wantSame) {}

  bool finds(Value first, Value second) {
    if (first == second)
      return wantSame && choicesMayHold();
    if (!shareRoot(first, second))
      return !wantSame && choicesMayHold();
    if (sourcesOf(first).empty() ||
        (!sourcesOf(second).empty() && isDefinedBefore(first, second)))
      std::swap(first, second);

    Operation *owner = ownerOf(first);
    SmallVector<Value, 2> mine = sourcesOf(first), theirs(mine.size(), second);
    if (owner == ownerOf(second) &&
        first.getParentBlock() == second.getParentBlock())
      theirs = sourcesOf(second);

    if (isa<memref::CastOp>(owner))
      return finds(mine[0], theirs[0]);
    if (isa<arith::SelectOp, scf::IfOp>(owner))
      return llvm::any_of(llvm::seq(2), [&](int side) {
        choices.emplace_back(owner->getOperand(0), side == 0);
        bool found = finds(mine[side], theirs[side]);
        choices.pop_back();
        return found;
      });

    if (!choicesMayHold() || !visited.insert({first, second}).second)
      return false;
    // The conditions met so far belong to another iteration.
    auto outer = std::exchange(choices, {});
    bool found = llvm::any_of(llvm::zip(mine, theirs), [&](auto pair) {
      return finds(std::get<0>(pair), std::get<1>(pair));
    });
    choices = std::move(outer);
    return found;
  }

private:
  bool choicesMayHold() const {
    if (choices.size() < 2)
      return true;
    IntegerSystem system;
    for (auto [condition, truth] : choices)
      system.assume(condition, truth);
    return system.mayHold();
  }

  bool wantSame;
  SmallVector<std::pair<Value, bool>> choices;
  DenseSet<std::pair<Value, Value>> visited;
};
} // namespace

bool stencil::mayAlias(Value first, Value second) {
  return PairSearch(/*wantSame=*/true).finds(first, second);
}

bool stencil::mustAlias(Value first, Value second) {
  return !PairSearch(/*wantSame=*/false).finds(first, second);
}
