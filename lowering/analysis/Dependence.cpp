#include "lowering/analysis/Dependence.h"

#include "dialects/stencil/Stencil.h"
#include "lowering/analysis/Aliases.h"

#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/SCF/IR/SCF.h"

using namespace mlir;
using namespace stencil;

Access::Access(Operation *op)
    : op(isa_and_nonnull<memref::LoadOp, memref::StoreOp>(op) ? op : nullptr) {}

SmallVector<Access> stencil::accessesIn(Operation *root) {
  SmallVector<Access> accesses;
  root->walk([&](Operation *op) {
    if (Access access{op})
      accesses.push_back(access);
  });
  return accesses;
}

bool stencil::isDefinedIn(Value value, Operation *op) {
  return op->isAncestor(value.getParentBlock()->getParentOp());
}

/// Whether `value` can differ between the two accesses.
static bool differs(Value value, Operation *scope, Iteration when) {
  if (!isDefinedIn(value, scope))
    return false;
  if (when != Iteration::Same)
    return true;
  for (Operation *op = value.getParentBlock()->getParentOp(); op != scope;
       op = op->getParentOp())
    if (isa<scf::ForOp, scf::WhileOp, SweepOp>(op))
      return true;
  return false;
}

static bool mayBeOneArray(Value first, Value second, Operation *scope,
                          Iteration when) {
  if (!differs(first, scope, when) && !differs(second, scope, when))
    return mayAlias(first, second);
  // An array declared in a loop is a new one in each iteration.
  return when == Iteration::Same || when == Iteration::Any || first != second ||
         !first.getDefiningOp<memref::AllocaOp>();
}

std::optional<IntegerSystem> stencil::overlapOf(Access first, Access second,
                                                Operation *scope,
                                                Iteration when) {
  if (!shareRoot(first.buffer(), second.buffer()))
    return std::nullopt;
  bool isCarried = when == Iteration::Later || when == Iteration::Different;
  Value counter =
      isCarried ? cast<scf::ForOp>(scope).getInductionVar() : Value();
  auto isShared = [&](const LinearForm::Term &term) {
    return !differs(term.atom, scope, when);
  };

  // Most pairs are settled by one axis, without the solver.
  FormEvaluator evaluator;
  for (auto [left, right] : llvm::zip(first.indices(), second.indices())) {
    LinearForm mine = evaluator.form(left), theirs = evaluator.form(right);
    if (evaluator.interval(mine)
            .intersect(evaluator.interval(theirs))
            .isEmpty())
      return std::nullopt;
    LinearForm gap = mine - theirs;
    int64_t stride = mine.coefficientOf(counter);
    if (!gap.isConstant() ||
        !llvm::all_of(mine.substitute(counter, 0).terms, isShared))
      continue;
    if (stride == 0 ? gap.constant != 0
                    : gap.constant == 0 || (when == Iteration::Later &&
                                            (gap.constant > 0) != (stride > 0)))
      return std::nullopt;
  }
  if (!mayBeOneArray(first.buffer(), second.buffer(), scope, when))
    return std::nullopt;

  IntegerSystem system(
      [=](Value value) { return differs(value, scope, when); });
  for (auto [left, right] : llvm::zip(first.indices(), second.indices())) {
    IntegerSystem::Sum mine = system.sumOf(left, 0);
    system.assumeWithin(mine - system.sumOf(right, 1), {0, 0});
  }
  if (isCarried) {
    IntegerSystem::Sum start = system.sumOf(counter, 0);
    system.assumeOutside(
        system.sumOf(counter, 1) - start,
        {when == Iteration::Later ? -Interval::kInfinity : 0, 0});
  }
  system.assumeReached(first.operation(), 0);
  system.assumeReached(second.operation(), 1);
  return system;
}

bool stencil::mayOverlap(Access first, Access second, Operation *scope,
                         Iteration when) {
  std::optional<IntegerSystem> overlap = overlapOf(first, second, scope, when);
  return overlap && overlap->mayHold();
}

bool stencil::mayReadOwnStore(Access load, Operation *sweep) {
  bool isAfterLoad = false;
  for (Access store : accessesIn(sweep)) {
    isAfterLoad |= store.operation() == load.operation();
    if (!store.isStore() || !mayOverlap(store, load, sweep, Iteration::Same))
      continue;
    if (!isAfterLoad)
      return true;
    for (Operation *op = store->getParentOp(); op != sweep;
         op = op->getParentOp())
      if (op->isAncestor(load.operation()) &&
          (isa<scf::WhileOp>(op) ||
           (isa<scf::ForOp>(op) &&
            mayOverlap(store, load, op, Iteration::Later))))
        return true;
  }
  return false;
}
