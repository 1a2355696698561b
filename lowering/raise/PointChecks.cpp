#include "lowering/raise/PointChecks.h"

#include "lowering/analysis/Slices.h"
#include "lowering/analysis/Trips.h"

using namespace mlir;
using namespace stencil;

bool stencil::forEachTurn(PointBody &body, FormulaWriter &formulas,
                          ArrayRef<Operation *> window,
                          function_ref<void()> visit) {
  constexpr int64_t kMostTurns = 1024;
  int64_t turns = 1;
  for (Operation *loop : window)
    if ((turns *= *constantTripCount(cast<scf::ForOp>(loop))) > kMostTurns)
      return false;
  for (int64_t turn : llvm::seq(turns)) {
    SmallVector<std::pair<Value, int64_t>> counters;
    for (Operation *op : window) {
      auto loop = cast<scf::ForOp>(op);
      int64_t trips = *constantTripCount(loop);
      counters.emplace_back(loop.getInductionVar(),
                            linearFormOf(loop.getLowerBound()).constant +
                                turn % trips *
                                    linearFormOf(loop.getStep()).constant);
      turn /= trips;
    }
    formulas.setCounters(body.loop.getInductionVar(), counters);
    visit();
  }
  formulas.setCounters(body.loop.getInductionVar());
  return true;
}

/// Whether `check` holds wherever a point reaches it, if the host can tell.
static std::optional<int64_t>
formulaOfCheck(PointBody &body, FormulaWriter &formulas, RequireOp check) {
  SetVector<Operation *> window;
  ImplicitLocOpBuilder here(check.getLoc(), check);
  Value holds = check.getCondition();
  for (Operation *op = check, *outer; (outer = op->getParentOp()) != body.loop;
       op = outer) {
    auto branch = dyn_cast<scf::IfOp>(outer);
    if (!branch && !lastCounterOf(cast<scf::ForOp>(outer)))
      return std::nullopt;
    if (!branch)
      continue;
    Value yes = arith::ConstantIntOp::create(here, 1, 1);
    bool isThen = op->getBlock() == branch.thenBlock();
    holds = arith::SelectOp::create(here, branch.getCondition(),
                                    isThen ? holds : yes, isThen ? yes : holds);
  }
  std::optional<int64_t> all;
  if (body.isPlace(holds, window))
    forEachTurn(body, formulas, window.getArrayRef(), [&] {
      int64_t own = formulas.formulaOf(holds);
      all = all ? formulas.conjunction(*all, own) : own;
    });
  return all;
}

/// `form` without the minima and maxima that are known to do nothing at `at`.
static LinearForm withoutClamps(LinearForm form, Operation *at) {
  for (Value atom : atomsOf(form)) {
    Operation *op = atom.getDefiningOp();
    if (!isa_and_nonnull<arith::MinSIOp, arith::MaxSIOp>(op) ||
        !constantOf(op->getOperand(1)))
      continue;
    Interval kept;
    (isa<arith::MinSIOp>(op) ? kept.max : kept.min) =
        *constantOf(op->getOperand(1));
    LinearForm plain = withoutClamps(linearFormOf(op->getOperand(0)), at);
    if (isWithin(plain, kept, at))
      form = form.substitute(atom, plain);
  }
  return form;
}

/// Takes off the clamps that would keep indices harmless if `check` failed.
static void trust(RequireOp check) {
  OpBuilder builder(check);
  auto passed =
      scf::IfOp::create(builder, check.getLoc(), check.getCondition());
  for (Operation *later = check; (later = later->getNextNode());)
    for (Access access : accessesIn(later))
      for (auto [axis, index] : llvm::enumerate(access.indices())) {
        LinearForm form = linearFormOf(index);
        LinearForm plain = withoutClamps(form, passed.thenYield());
        builder.setInsertionPoint(access.operation());
        if (plain != form)
          access.setIndex(axis, plain.build(builder, access->getLoc()));
      }
  passed.erase();
}

SmallVector<PointCheck> stencil::takeChecks(PointBody &body,
                                            FormulaWriter &formulas) {
  SmallVector<PointCheck> taken;
  body.loop.walk([&](RequireOp check) {
    if (std::optional<int64_t> formula =
            formulaOfCheck(body, formulas, check)) {
      taken.push_back({*formula, check.getMessageAttr(), check.getLoc()});
      trust(check);
      check.erase();
    }
  });
  return taken;
}

void stencil::checkOnDevice(
    scf::ForOp loop, ArrayRef<PointCheck> checks,
    function_ref<Value(ImplicitLocOpBuilder &, int64_t)> word) {
  auto here = ImplicitLocOpBuilder::atBlockBegin(loop.getLoc(), loop.getBody());
  Block *body = loop.getBody();
  auto branch =
      scf::IfOp::create(here, loop.getResultTypes(),
                        word(here, checks.front().formula), true, true);
  branch.thenBlock()->getOperations().splice(
      branch.thenBlock()->end(), body->getOperations(),
      std::next(branch->getIterator()), body->end());
  here.setInsertionPointToEnd(body);
  scf::YieldOp::create(here, branch.getResults());
  here.setInsertionPointToEnd(branch.elseBlock());
  here.setInsertionPoint(scf::YieldOp::create(here, loop.getRegionIterArgs()));
  for (const PointCheck &check : checks.drop_front())
    RequireOp::create(here, check.at, word(here, check.formula), check.message);
}
