#include "dialects/stencil/Combiners.h"
#include "dialects/stencil/Levels.h"
#include "dialects/stencil/SweepOrder.h"
#include "lowering/analysis/Aliases.h"
#include "lowering/analysis/Dependence.h"
#include "lowering/analysis/Interval.h"
#include "lowering/analysis/Parity.h"
#include "lowering/analysis/Updates.h"
#include "lowering/distribute/DistributePasses.h"
#include "lowering/distribute/PinnedLine.h"
#include "lowering/model/BranchCost.h"
#include "lowering/model/VectorForms.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/IR/IRMapping.h"
#include "mlir/IR/PatternMatch.h"

namespace stencil {
#define GEN_PASS_DEF_FLATTENBRANCHESPASS
#include "lowering/distribute/DistributePasses.h.inc"
} // namespace stencil

using namespace mlir;
using namespace stencil;

using Arm = SetVector<Operation *>;
/// What the first and the second arm give.
using Outcomes = std::pair<Value, Value>;

static bool isSameElement(Access first, Access second) {
  return first.buffer() == second.buffer() &&
         llvm::equal(llvm::map_range(first.indices(),
                                     [](Value i) { return linearFormOf(i); }),
                     llvm::map_range(second.indices(),
                                     [](Value i) { return linearFormOf(i); }));
}

/// Whether they are different elements in all turns of `loop`, or in any one
/// turn if those run in order.
static bool areApart(Access first, Access second, Operation *loop) {
  if (!mayAlias(first.buffer(), second.buffer()))
    return true;
  bool isOrdered = isa<scf::ForOp>(loop) && !loop->hasAttr(attr::kParallel);
  return llvm::any_of(
      llvm::zip(first.indices(), second.indices()), [&](auto indices) {
        LinearForm own = linearFormOf(std::get<0>(indices));
        LinearForm gap = own - linearFormOf(std::get<1>(indices));
        return gap.isConstant() && gap.constant != 0 &&
               (isOrdered || own.isConstant());
      });
}

/// Whether `value` depends on a counter of `sweep`, other than by a subscript.
static bool followsIndices(Value value, SweepOp sweep) {
  SetVector<Value> needed;
  needed.insert(value);
  for (size_t next = 0; next < needed.size(); ++next) {
    Value part = needed[next];
    Operation *op = part.getDefiningOp();
    if (!isDefinedIn(part, sweep) || Access(op))
      continue;
    if (!op && part.getType().isIndex())
      return true;
    if (op)
      op->walk([&](Operation *inner) {
        if (!Access(inner))
          needed.insert_range(inner->getOperands());
      });
  }
  return false;
}

/// Whether the index on `axis` is at a constant distance from the point. Beyond
/// the grid's edge that is in a halo, or in a buffer for a neighbour's column.
static bool movesWithPoint(Access access, unsigned axis, SweepOp sweep) {
  if (!access.type().getMemorySpace() || scaleOf(access.type()) != kFinest ||
      scaleOf(sweep) != kFinest)
    return false;
  // What is read from farther off travels by other routes.
  constexpr int64_t kNear = 16;
  return llvm::any_of(llvm::seq(kGridRank), [&](unsigned dim) {
    if (gridOf(access.type()).getAxes()[dim] != axis || sweep.isEverywhere(dim))
      return false;
    LinearForm distance = linearFormOf(access.indices()[axis]) -
                          LinearForm::atom(sweep.getCoordinate(dim)) +
                          gridOf(access.type()).getOrigin()[dim];
    return distance.isConstant() && std::abs(distance.constant) <= kNear;
  });
}

/// A test of the indices may be all that keeps an access near its point, or
/// keeps two points from one element.
static bool isAloneWithoutTest(Access access, SweepOp sweep) {
  if (access.type().getMemorySpace())
    for (int64_t axis : gridOf(access.type()).getAxes())
      if (axis != kReplicated && !movesWithPoint(access, axis, sweep))
        return false;
  if (!access.isStore())
    return true;
  for (Operation *op = access->getParentOp();
       op != sweep && !isDefinedIn(access.buffer(), op); op = op->getParentOp())
    if (op->hasAttr(attr::kParallel) &&
        llvm::none_of(access.indices(), [&](Value index) {
          LinearForm form = linearFormOf(index);
          return form.terms.size() == 1 &&
                 form.terms[0].atom == cast<scf::ForOp>(op).getInductionVar();
        }))
      return false;
  return true;
}

/// Whether the accesses of `branch` may run although its condition says not.
static bool canRunUnguarded(scf::IfOp branch, SweepOp sweep) {
  bool testsIndices =
      branch
          .walk([&](scf::IfOp inner) -> WalkResult {
            return failure(followsIndices(inner.getCondition(), sweep));
          })
          .wasInterrupted();
  Operation *loop = testsIndices ? sweep : branch.getOperation();
  while (!isa<scf::ForOp, SweepOp>(loop))
    loop = loop->getParentOp();
  SmallVector<Access> around = accessesIn(loop);
  return llvm::all_of(accessesIn(branch), [&](Access access) {
    if (testsIndices && !isAloneWithoutTest(access, sweep))
      return false;
    for (auto [axis, index] : llvm::enumerate(access.indices()))
      if (!Interval{0, access.type().getDimSize(axis) - 1}.contains(
              intervalOf(linearFormOf(index))) &&
          (access.isStore() || !movesWithPoint(access, axis, sweep)))
        return false;
    return !access.isStore() || llvm::all_of(around, [&](Access other) {
      return isSameElement(access, other) || areApart(access, other, loop) ||
             differInColour(access, other, branch, sweep);
    });
  });
}

/// The values that the accumulators of the loops in `sweep` pass through.
static DenseSet<Value> partialsOf(SweepOp sweep) {
  SetVector<Value> partials;
  partials.insert_range(sweep.getAccumulators());
  sweep.walk([&](scf::ForOp loop) {
    if (!loop->hasAttr(attr::kParallel))
      return;
    // A parallel loop may also carry a recurrence, such as a maximum that
    // decays. Its start would be no harmless term.
    for (auto [number, carried] : llvm::enumerate(loop.getRegionIterArgs()))
      if (std::optional<UpdateChain> chain = updatesOf(loop, number);
          chain && chain->combiner())
        partials.insert(carried);
  });
  for (size_t next = 0; next < partials.size(); ++next)
    for (OpOperand &use : Value(partials[next]).getUses()) {
      Operation *user = use.getOwner();
      if (auto loop = dyn_cast<scf::ForOp>(user)) {
        if (Value argument = loop.getTiedLoopRegionIterArg(&use))
          partials.insert(argument);
      } else if (isa<scf::YieldOp>(user)) {
        if (isa<scf::ForOp, scf::IfOp>(user->getParentOp()))
          partials.insert(
              user->getParentOp()->getResult(use.getOperandNumber()));
      } else if (ruleOf(user) || ruleInvertedBy(user)) {
        partials.insert(user->getResult(0));
      }
    }
  return {partials.begin(), partials.end()};
}

/// What the accumulator whose state is `value` began as, or null. As a term of
/// an extremum that changes nothing, even if it is a NaN.
static Value originOf(Value value, const DenseSet<Value> &partials) {
  // An earlier loop may have combined in another way, but not for a sweep.
  bool passesLoop = false;
  while (partials.contains(value)) {
    Operation *op = value.getDefiningOp();
    if (auto sweep = dyn_cast<SweepOp>(value.getParentBlock()->getParentOp());
        sweep && !op)
      return sweep
          .getInits()[cast<BlockArgument>(value).getArgNumber() - kGridRank];
    if (auto loop = dyn_cast<scf::ForOp>(
            op ? op : value.getParentBlock()->getParentOp())) {
      passesLoop |= op != nullptr;
      value = op ? loop.getTiedLoopInit(cast<OpResult>(value))->get()
                 : loop.getTiedLoopInit(cast<BlockArgument>(value))->get();
    } else if (auto branch = dyn_cast<scf::IfOp>(op)) {
      value = branch.thenYield().getOperand(
          cast<OpResult>(value).getResultNumber());
      // Only the other arm holds the accumulator, so this is not its start.
      if (!partials.contains(value))
        return nullptr;
    } else {
      value = op->getOperand(partials.contains(op->getOperand(0)) ? 0 : 1);
    }
  }
  return passesLoop ? nullptr : value;
}

static bool isFloatExtremum(const CombinerRule *rule) {
  return rule && rule->domain == CombinerRule::Floats &&
         rule->keeps != Keeps::Neither;
}

/// Whether every accumulator in `branch` can be given a term that leaves it as
/// it is.
static bool canMaskTerms(scf::IfOp branch, const DenseSet<Value> &partials) {
  auto isPartial = [&](Value value) { return partials.contains(value); };
  WalkResult walk = branch.walk([&](Operation *op) -> WalkResult {
    if (isa<scf::YieldOp>(op))
      return success(llvm::all_of(op->getOpOperands(), [&](OpOperand &use) {
        Value result = op->getParentOp()->getResult(use.getOperandNumber());
        // Each chain is given a start of its own, so two cannot share a link.
        bool forks = op->getParentOp() != branch && isPartial(result) &&
                     !result.hasOneUse();
        return isPartial(use.get()) == isPartial(result) && !forks;
      }));
    if (llvm::none_of(op->getOperands(), isPartial))
      return success();
    const CombinerRule *rule = ruleOf(op) ? ruleOf(op) : ruleInvertedBy(op);
    return success(
        rule && op->hasOneUse() &&
        isPartial(op->getOperand(0)) != isPartial(op->getOperand(1)) &&
        (ruleOf(op) || isPartial(op->getOperand(0))) &&
        (!isFloatExtremum(rule) || originOf(op->getResult(0), partials)));
  });
  // Both arms must go on from one state, which a shared use shows.
  return !walk.wasInterrupted() &&
         llvm::all_of(branch.getResults(), [&](OpResult result) {
           auto startOf = [&](Value value) {
             while (isDefinedIn(value, branch)) {
               Operation *op = value.getDefiningOp();
               auto inner = dyn_cast<scf::IfOp>(op);
               value = inner ? inner.thenYield().getOperand(
                                   cast<OpResult>(value).getResultNumber())
                             : *llvm::find_if(op->getOperands(), isPartial);
             }
             return value;
           };
           unsigned number = result.getResultNumber();
           return !isPartial(result) ||
                  startOf(branch.thenYield().getOperand(number)) ==
                      startOf(branch.elseYield().getOperand(number));
         });
}

namespace {
/// Puts both arms of a branch in line, and chooses among their outcomes.
class Flattener {
public:
  Flattener(scf::IfOp branch, bool isUniform, bool strict,
            DenseSet<Value> &partials)
      : branch(branch), builder(branch.getLoc(), branch), isUniform(isUniform),
        strict(strict), partials(partials) {}
  void run();

private:
  /// An element that an arm stores to.
  struct Stored {
    Access store;
    std::array<Value, 2> values;
  };

  SmallVector<Value> inlineArm(unsigned side);
  Value choose(Value first, Value second) {
    return builder.createOrFold<arith::SelectOp>(branch.getCondition(), first,
                                                 second);
  }
  void unlessSkipped(OpOperand &use, unsigned side, OpFoldResult otherwise);
  OpOperand *maskTerms(Value end, unsigned side);
  Value merge(Outcomes outcomes, int depth, DenseMap<Outcomes, Value> &merged);
  double cyclesOf(ArrayRef<Value> values) const;
  SmallVector<Value> chooseAll(ArrayRef<Outcomes> outcomes);

  scf::IfOp branch;
  ImplicitLocOpBuilder builder;
  bool isUniform, strict;
  DenseSet<Value> &partials;
  /// The op that stood before the branch.
  Operation *before = branch->getPrevNode();
  std::array<Arm, 2> arms;
  SmallVector<Stored> stored;
};
} // namespace

/// The stores stay behind. Gives what the arm yields.
SmallVector<Value> Flattener::inlineArm(unsigned side) {
  Region &region = branch->getRegion(side);
  if (region.empty())
    return {};
  for (Operation &op :
       llvm::make_early_inc_range(region.front().without_terminator())) {
    Access access(&op);
    Stored *element = llvm::find_if(stored, [&](const Stored &other) {
      return access && isSameElement(access, other.store);
    });
    if (access && access.isStore()) {
      if (element == stored.end())
        element = &stored.emplace_back(Stored{access});
      element->values[side] = op.getOperand(0);
    } else if (element != stored.end() && element->values[side]) {
      op.getResult(0).replaceAllUsesWith(element->values[side]);
    } else {
      op.moveBefore(branch);
      arms[side].insert(&op);
    }
  }
  return region.front().getTerminator()->getOperands();
}

/// Gives `use` the value `otherwise` in the lanes that skip its arm.
void Flattener::unlessSkipped(OpOperand &use, unsigned side,
                              OpFoldResult otherwise) {
  OpBuilder::InsertionGuard guard(builder);
  builder.setInsertionPoint(use.getOwner());
  Value neutral = dyn_cast<Value>(otherwise);
  if (!neutral)
    neutral = arith::ConstantOp::create(
        builder, cast<TypedAttr>(cast<Attribute>(otherwise)));
  use.set(side ? choose(neutral, use.get()) : choose(use.get(), neutral));
}

/// Gives the use by which the arm first takes the accumulator, if it does.
OpOperand *Flattener::maskTerms(Value end, unsigned side) {
  OpOperand *start = nullptr;
  for (Operation *op; arms[side].contains(op = end.getDefiningOp());
       end = start->get()) {
    unsigned state = partials.contains(op->getOperand(0)) ? 0 : 1;
    Type type = end.getType();
    TypedAttr neutral = ruleOf(op) ? identityOf(ruleOf(op)->combiner, type)
                                   : builder.getZeroAttr(type);
    if (isa<arith::AddFOp>(op))
      neutral = builder.getFloatAttr(type, strict ? -0.0 : 0.0);
    OpOperand &term = op->getOpOperand(1 - state);
    if (isFloatExtremum(ruleOf(op)))
      unlessSkipped(term, side, originOf(end, partials));
    else
      unlessSkipped(term, side, Attribute(neutral));
    start = &op->getOpOperand(state);
  }
  return start;
}

/// Where both arms do the same to different operands, as an upwind scheme does,
/// it may be cheaper to choose the operands and do it once.
Value Flattener::merge(Outcomes outcomes, int depth,
                       DenseMap<Outcomes, Value> &merged) {
  if (Value known = merged.lookup(outcomes))
    return known;
  Operation *first = outcomes.first.getDefiningOp();
  Operation *second = outcomes.second.getDefiningOp();
  Value result;
  if (outcomes.first == outcomes.second ||
      (first && second && first->hasTrait<OpTrait::ConstantLike>() &&
       first->getAttrDictionary() == second->getAttrDictionary()) ||
      (arms[0].contains(first) && arms[1].contains(second) && Access(first) &&
       Access(second) && isSameElement(Access(first), Access(second)))) {
    result = outcomes.first;
  } else if (depth > 0 && arms[0].contains(first) && arms[1].contains(second) &&
             first->getName() == second->getName() &&
             first->getAttrDictionary() == second->getAttrDictionary() &&
             first->getNumOperands() &&
             llvm::all_of(first->getOperandTypes(),
                          llvm::IsaPred<Float32Type>) &&
             first->getOperandTypes() == second->getOperandTypes()) {
    SmallVector<Value> operands;
    for (auto [own, other] :
         llvm::zip_equal(first->getOperands(), second->getOperands()))
      operands.push_back(merge({own, other}, depth - 1, merged));
    Operation *both = builder.clone(*first);
    both->setOperands(operands);
    result = both->getResult(0);
  } else {
    result = choose(outcomes.first, outcomes.second);
  }
  return merged[outcomes] = result;
}

/// Of all that has been put in line for the sake of `values`.
double Flattener::cyclesOf(ArrayRef<Value> values) const {
  SetVector<Value> needed(values.begin(), values.end());
  double cycles = 0;
  for (size_t next = 0; next < needed.size(); ++next) {
    Operation *op = Value(needed[next]).getDefiningOp();
    if (!op || op->getBlock() != branch->getBlock() || Access(op) ||
        (before && !before->isBeforeInBlock(op)))
      continue;
    cycles += model::cyclesInVector(op);
    needed.insert_range(op->getOperands());
  }
  return cycles;
}

SmallVector<Value> Flattener::chooseAll(ArrayRef<Outcomes> outcomes) {
  SmallVector<Value> best;
  for (int depth : {0, 1, 2, 64}) {
    DenseMap<Outcomes, Value> merged;
    SmallVector<Value> chosen;
    for (Outcomes pair : outcomes)
      chosen.push_back(merge(pair, depth, merged));
    if (depth == 0 || cyclesOf(chosen) < cyclesOf(best))
      best = chosen;
    if (isUniform)
      break;
  }
  return best;
}

/// The operand for which zero, or less, would take a vector function's slow
/// path.
static OpOperand *touchyOperandOf(Operation *op) {
  if (!isa<arith::DivFOp, math::SqrtOp, math::RsqrtOp, math::CbrtOp,
           math::LogOp, math::Log2Op, math::Log10Op, math::PowFOp>(op))
    return nullptr;
  OpOperand &use = op->getOpOperand(isa<arith::DivFOp>(op));
  Operation *source = use.get().getDefiningOp();
  return isDefinedIn(use.get(), op->getParentOfType<SweepOp>()) &&
                 !(source && source->hasTrait<OpTrait::ConstantLike>())
             ? &use
             : nullptr;
}

void Flattener::run() {
  std::array<SmallVector<Value>, 2> yielded{inlineArm(0), inlineArm(1)};
  SmallVector<Outcomes> outcomes;
  SmallVector<Value> results;
  for (auto [result, first, second] :
       llvm::zip(branch.getResults(), yielded[0], yielded[1])) {
    if (!partials.contains(result)) {
      outcomes.emplace_back(first, second);
      results.push_back(result);
      continue;
    }
    maskTerms(first, 0);
    OpOperand *start = maskTerms(second, 1);
    if (start)
      start->set(first);
    result.replaceAllUsesWith(start ? second : first);
  }
  for (auto [store, values] : stored) {
    for (Value &value : values)
      if (!value)
        value =
            memref::LoadOp::create(builder, store.buffer(), store.indices());
    outcomes.emplace_back(values[0], values[1]);
  }

  SmallVector<Value> chosen = chooseAll(outcomes);
  for (auto [result, value] : llvm::zip(results, chosen))
    result.replaceAllUsesWith(value);
  for (auto [element, value] :
       llvm::zip_equal(stored, llvm::drop_begin(chosen, results.size()))) {
    element.store->setOperand(0, value);
    element.store->moveBefore(branch);
  }
  for (auto [side, arm] : llvm::enumerate(arms))
    for (Operation *op : arm)
      if (OpOperand *use = isUniform ? nullptr : touchyOperandOf(op))
        unlessSkipped(*use, side,
                      builder.getFloatAttr(use->get().getType(), 1));

  Operation *last = branch->getPrevNode();
  for (Value result : branch.getResults())
    partials.erase(result);
  branch.erase();
  while (last != before) {
    Operation *op = std::exchange(last, last->getPrevNode());
    if (!isOpTriviallyDead(op))
      continue;
    for (Value result : op->getResults())
      partials.erase(result);
    op->erase();
  }
}

namespace {
struct FlattenBranches
    : stencil::impl::FlattenBranchesPassBase<FlattenBranches> {
  using FlattenBranchesPassBase::FlattenBranchesPassBase;

  void runOnOperation() override {
    auto tile = getOperation()->getAttrOfType<DenseI64ArrayAttr>(attr::kTile);
    if (tile)
      getOperation().walk([&](SweepOp sweep) {
        if (!SweepOrder::of(sweep))
          flatten(sweep, tile);
      });
  }

  void flatten(SweepOp sweep, ArrayRef<int64_t> tile) {
    DenseSet<Value> partials = partialsOf(sweep);
    SmallVector<std::pair<scf::IfOp, bool>> chosen;
    sweep.walk<WalkOrder::PreOrder>([&](scf::IfOp outer) {
      if (outer->hasAttr(kColourAttr))
        return WalkResult::advance();
      for (unsigned dim : llvm::seq<unsigned>(kGridRank))
        if (std::optional<PinnedLine> line = PinnedLine::of(sweep, dim);
            line && line->guard == outer && tile[dim] > 1)
          return WalkResult::advance();
      model::BranchCost cost(outer, {tile[0], tile[1]}, strict);
      WalkResult terms = outer.walk([&](scf::IfOp branch) -> WalkResult {
        return success(cost.isQuickerMasked() &&
                       canMaskTerms(branch, partials));
      });
      if (terms.wasInterrupted() || !canRunUnguarded(outer, sweep))
        return WalkResult::advance();
      outer.walk([&](scf::IfOp branch) {
        chosen.emplace_back(branch, !cost.varies(branch.getCondition()));
      });
      return WalkResult::skip();
    });
    for (auto [branch, isUniform] : chosen)
      Flattener(branch, isUniform, strict, partials).run();
  }
};
} // namespace
