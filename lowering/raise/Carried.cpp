#include "lowering/raise/Carried.h"

#include "dialects/stencil/Combiners.h"
#include "dialects/stencil/Pairs.h"
#include "lowering/analysis/Updates.h"
#include "lowering/raise/GridLoops.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Arith/Utils/Utils.h"
#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/IR/Matchers.h"

using namespace mlir;
using namespace stencil;

static void contribute(OpBuilder &builder, Location loc, Combiner combiner,
                       Value value, Value slot) {
  ReduceOp::create(builder, loc, value, slot, ValueRange(), combiner);
}

static Value unlessNan(OpBuilder &builder, Location loc, Value old,
                       Value next) {
  Value isNan = builder.createOrFold<arith::CmpFOp>(
      loc, arith::CmpFPredicate::UNO, old, old);
  return builder.createOrFold<arith::SelectOp>(loc, isNan, old, next);
}

void stencil::storeReduced(OpBuilder &builder, ReduceOp contribution, Value old,
                           Value next, ValueRange indices) {
  Location loc = contribution.getLoc();
  if (contribution.getKeepsNan())
    next = unlessNan(builder, loc, old, next);
  memref::StoreOp::create(builder, loc, next, contribution.getMemref(),
                          indices);
}

void stencil::expandContribution(ReduceOp contribution) {
  OpBuilder builder(contribution);
  Location loc = contribution.getLoc();
  Value target = contribution.getMemref();
  Value old =
      memref::LoadOp::create(builder, loc, target, contribution.getIndices());
  Value next = buildCombination(builder, loc, contribution.getCombiner(), old,
                                contribution.getValue());
  storeReduced(builder, contribution, old, next, contribution.getIndices());
  contribution.erase();
}

/// The type in which sweeps reduce `value`.
static Type reducedTypeOf(Value value) {
  Builder builder(value.getContext());
  Type type = getElementTypeOrSelf(value);
  auto kernel = value.getParentRegion()->getParentOfType<func::FuncOp>();
  if (type.isF64() && kernel->hasAttr(attr::kPairs))
    return type;
  return isa<FloatType>(type) ? Type(builder.getF32Type())
                              : builder.getI32Type();
}

/// Converts to or from that type.
static Value resize(OpBuilder &builder, Location loc, Value value, Type type,
                    Combiner combiner) {
  if (type.isInteger(1) && value.getType() != type)
    return arith::CmpIOp::create(
        builder, loc, arith::CmpIPredicate::ne, value,
        arith::ConstantIntOp::create(builder, loc, 0, 32));
  bool isUnsigned = value.getType().isInteger(1) ||
                    ruleOf(combiner, type)->domain == CombinerRule::Unsigned;
  return convertScalarToDtype(builder, loc, value, type, isUnsigned);
}

/// A builder at the place of `update`, under its conditions.
static OpBuilder builderAt(const Update &update) {
  OpBuilder builder(update.site);
  Location loc = update.site->getLoc();
  SmallVector<Value> conditions;
  for (auto [condition, truth] : update.conditions)
    conditions.push_back(
        truth ? condition
              : arith::XOrIOp::create(
                    builder, loc, condition,
                    arith::ConstantIntOp::create(builder, loc, 1, 1)));
  enterGuard(builder, loc, conditions);
  return builder;
}

static Value contributionOf(OpBuilder &builder, const Update &update,
                            Type type) {
  Location loc = update.site->getLoc();
  Value value = resize(builder, loc, update.value, type, *update.combiner);
  if (!update.isSubtracted)
    return value;
  if (isa<FloatType>(type))
    return arith::NegFOp::create(builder, loc, value);
  return arith::SubIOp::create(
      builder, loc, arith::ConstantIntOp::create(builder, loc, 0, 32), value);
}

/// Replaces the old chain of carried values by constants. All that still reads
/// it is the short-circuit test of `&&` or `||`, which must now always evaluate
/// its right side.
static void detach(const UpdateChain &chain, Operation *outermost) {
  OpBuilder builder(outermost);
  for (Value carrier : chain.carriers) {
    Type type = carrier.getType();
    carrier.replaceAllUsesWith(arith::ConstantOp::create(
        builder, outermost->getLoc(),
        chain.combiner() == Combiner::And ? builder.getOneAttr(type)
                                          : builder.getZeroAttr(type)));
  }
}

namespace {
/// Rewrites one result of a loop.
class Extractor {
public:
  Extractor(scf::ForOp loop, unsigned number, const UpdateChain &chain)
      : loop(loop), loc(loop.getLoc()), before(loop), after(loop.getContext()),
        initial(loop.getInitArgs()[number]), chain(chain) {
    after.setInsertionPointAfter(loop);
  }

  /// The new result; null if the chain has a form that is not supported.
  Value run() { return chain.combiner() ? reduce() : lastValue(); }

private:
  Value createSlot(Value first);
  Value reduce();
  Value flag();
  Value lastValue();
  Value keepLastAssigned(Value kept, const PointAxes &points,
                         ArrayRef<scf::ForOp> loops);

  scf::ForOp loop;
  Location loc;
  OpBuilder before, after;
  Value initial;
  const UpdateChain &chain;
};
} // namespace

Value Extractor::createSlot(Value first) {
  Value slot = memref::AllocaOp::create(before, loc,
                                        MemRefType::get({}, first.getType()));
  memref::StoreOp::create(before, loc, first, slot);
  return slot;
}

Value Extractor::reduce() {
  Combiner combiner = *chain.combiner();
  NanRule nanRule = chain.updates.front().nanRule;
  Type type = reducedTypeOf(initial);
  // The start may be a NaN that has to stay. Compare with it last, so that no
  // sweep has to allow for a NaN.
  bool comparesLast = nanRule == NanRule::KeepOld;
  Value slot =
      createSlot(comparesLast ? buildIdentity(before, loc, combiner, type)
                              : resize(before, loc, initial, type, combiner));
  if (chain.startsAsTruth)
    RequireOp::create(
        before, loc,
        before.createOrFold<arith::CmpIOp>(
            loc, arith::CmpIPredicate::ule, initial,
            arith::ConstantOp::create(before, loc,
                                      before.getOneAttr(initial.getType()))),
        "a flag that this loop updates with && or || must start as 0 or 1");
  // A sum of magnitudes is a NaN just if one of them is.
  Value magnitudes;
  if (nanRule == NanRule::TakeNew)
    magnitudes = createSlot(
        arith::ConstantOp::create(before, loc, before.getF32FloatAttr(0)));

  for (const Update &update : chain.updates) {
    OpBuilder builder = builderAt(update);
    Location at = update.site->getLoc();
    Value value = contributionOf(builder, update, type);
    contribute(builder, at, combiner, value, slot);
    if (magnitudes)
      contribute(
          builder, at, Combiner::Add,
          math::AbsFOp::create(
              builder, at,
              resize(builder, at, value, builder.getF32Type(), Combiner::Add)),
          magnitudes);
  }

  if (magnitudes) {
    Location at = chain.updates.front().site->getLoc();
    Value sum = memref::LoadOp::create(after, at, magnitudes);
    RequireOp::create(
        after, at,
        arith::CmpFOp::create(after, at, arith::CmpFPredicate::ORD, sum, sum),
        "a NaN reached this minimum or maximum, whose result then depends on "
        "the order of the points; fmin and fmax skip NaNs in any order");
  }
  Value result = resize(after, loc, memref::LoadOp::create(after, loc, slot),
                        initial.getType(), combiner);
  if (!comparesLast)
    return result;
  Value isBetter = arith::CmpFOp::create(after, loc,
                                         combiner == Combiner::MaxFloat
                                             ? arith::CmpFPredicate::OGT
                                             : arith::CmpFPredicate::OLT,
                                         result, initial);
  return arith::SelectOp::create(after, loc, isBetter, result, initial);
}

/// `if (c) changed = 1`: it only matters whether any point assigns.
Value Extractor::flag() {
  Value slot = createSlot(arith::ConstantIntOp::create(before, loc, 0, 32));
  Value one = arith::ConstantIntOp::create(before, loc, 1, 32);
  for (const Update &update : chain.updates) {
    OpBuilder builder = builderAt(update);
    contribute(builder, update.site->getLoc(), Combiner::Or, one, slot);
  }
  Value isSet = resize(after, loc, memref::LoadOp::create(after, loc, slot),
                       after.getI1Type(), Combiner::Or);
  return arith::SelectOp::create(after, loc, isSet, chain.updates.front().value,
                                 initial);
}

/// Every point keeps what it assigned last, and a maximum over the numbers of
/// the assigning iterations finds the point to ask.
Value Extractor::keepLastAssigned(Value kept, const PointAxes &points,
                                  ArrayRef<scf::ForOp> loops) {
  LinearForm number;
  SmallVector<Interval> ranges;
  for (scf::ForOp around : loops) {
    LinearForm counter = LinearForm::atom(around.getInductionVar());
    Interval range = ranges.emplace_back(intervalOf(counter));
    if (!range.isBounded())
      return nullptr;
    number = number * range.size() + counter - range.min;
    if (intervalOf(number).max > INT32_MAX)
      return nullptr;
  }

  Value none = arith::ConstantIntOp::create(before, loc, -1, 32);
  Value slot = createSlot(none);
  for (const Update &update : chain.updates) {
    OpBuilder builder = builderAt(update);
    Location at = update.site->getLoc();
    memref::StoreOp::create(builder, at, update.value, kept,
                            points.build(builder, at));
    contribute(builder, at, Combiner::MaxSigned,
               resize(builder, at, number.build(builder, at), none.getType(),
                      Combiner::MaxSigned),
               slot);
  }

  Value last = memref::LoadOp::create(after, loc, slot);
  Value rest =
      LinearForm::atom(arith::MaxSIOp::create(
                           after, loc, last,
                           arith::ConstantIntOp::create(after, loc, 0, 32)))
          .build(after, loc);
  SmallVector<LinearForm> counters;
  for (auto [around, range] : llvm::reverse(llvm::zip(loops, ranges))) {
    Value size = arith::ConstantIndexOp::create(after, loc, range.size());
    Value digit = arith::RemUIOp::create(after, loc, rest, size);
    if (llvm::is_contained(points.loops, around))
      counters.insert(counters.begin(), LinearForm::atom(digit) + range.min);
    rest = arith::DivUIOp::create(after, loc, rest, size);
  }
  Value value = memref::LoadOp::create(after, loc, kept,
                                       points.build(after, loc, counters));
  return arith::SelectOp::create(
      after, loc,
      arith::CmpIOp::create(after, loc, arith::CmpIPredicate::eq, last, none),
      initial, value);
}

Value Extractor::lastValue() {
  const Update &first = chain.updates.front();
  if (!isDefinedIn(first.value, loop) &&
      llvm::all_of(chain.updates, [&](const Update &update) {
        return update.value == first.value;
      }))
    return flag();

  auto gridLoopsAround = [&](const Update &update) {
    SmallVector<scf::ForOp> loops = loopsAround(update.site, loop);
    while (!loops.empty() && !isGridLoop(loops.back()))
      loops.pop_back();
    return loops;
  };
  SmallVector<scf::ForOp> loops = gridLoopsAround(first);
  auto scalar =
      MemRefType::get({}, initial.getType().isIndex() ? before.getI32Type()
                                                      : initial.getType());
  PointAxes points(loops, scalar);
  if (points.loops.empty() || initial.getType().isIndex() ||
      llvm::any_of(chain.updates, [&](const Update &update) {
        return gridLoopsAround(update) != loops;
      }))
    return nullptr;
  Value kept = createTemporary(loop, points.expand(scalar), "last_value");

  if (!isAlwaysAssigned(chain, loop))
    return keepLastAssigned(kept, points, loops);

  OpBuilder builder(first.site);
  Location at = first.site->getLoc();
  SmallVector<Value> isLast;
  SmallVector<LinearForm> counters;
  for (scf::ForOp around : loopsAround(first.site, loop)) {
    int64_t last = *lastCounterOf(around);
    isLast.push_back(buildEqual(
        builder, at, LinearForm::atom(around.getInductionVar()), last));
    if (llvm::is_contained(points.loops, around))
      counters.push_back(last);
  }
  enterGuard(builder, at, isLast);
  memref::StoreOp::create(builder, at, first.value, kept,
                          points.build(builder, at));
  return memref::LoadOp::create(after, loc, kept,
                                points.build(after, loc, counters));
}

void stencil::extractCarriedScalars(scf::ForOp loop) {
  // Tracing looks for stores, so it is done before any is added.
  SmallVector<std::pair<OpResult, UpdateChain>> chains;
  for (OpResult result : loop.getResults())
    if (!result.use_empty())
      if (auto chain = updatesOf(loop, result.getResultNumber()))
        chains.emplace_back(result, std::move(*chain));

  SmallVector<const UpdateChain *> extracted;
  for (auto &[result, chain] : chains)
    if (Value value = Extractor(loop, result.getResultNumber(), chain).run()) {
      result.replaceAllUsesWith(value);
      extracted.push_back(&chain);
    }
  for (const UpdateChain *chain : extracted)
    detach(*chain, loop);
}

/// Rewrites `if (c) m[k] = v` as `m[k] = c ? v : old`, if that is its form.
static void makeUnconditional(Access store, Access old) {
  auto branch = dyn_cast<scf::IfOp>(store->getParentOp());
  if (!branch || branch->getBlock() != old->getBlock() ||
      branch.getNumResults() != 0 || branch.elseBlock())
    return;
  OpBuilder builder(branch);
  Location loc = branch.getLoc();
  auto choice =
      scf::IfOp::create(builder, loc, old->getResultTypes(),
                        branch.getCondition(), /*withElseRegion=*/true);
  choice.getThenRegion().takeBody(branch.getThenRegion());
  choice.thenYield()->setOperands(store->getOperand(0));
  builder.setInsertionPointToEnd(choice.elseBlock());
  scf::YieldOp::create(builder, loc, old->getResults());
  store->moveAfter(choice);
  store->setOperand(0, choice.getResult(0));
  branch.erase();
}

/// Brings each update of an element as near to one load and one store as it
/// can.
static SmallVector<Access> pairUp(ArrayRef<Access> accesses) {
  SmallVector<Access> kept;
  for (Access access : accesses) {
    Access old = kept.empty() ? Access() : kept.back();
    // In a loop of its own, the access may follow a store that stands after it.
    if (old && !old.isStore() && llvm::equal(old.indices(), access.indices()) &&
        old->getBlock()->findAncestorOpInBlock(*access.operation()) &&
        old->getParentOfType<LoopLikeOpInterface>() ==
            access->getParentOfType<LoopLikeOpInterface>()) {
      if (!access.isStore()) {
        access->replaceAllUsesWith(old.operation());
        access->erase();
        continue;
      }
      if (accessesIn(access->getParentOp()).back().operation() ==
          access.operation())
        makeUnconditional(access, old);
    }
    kept.push_back(access);
  }
  return kept;
}

/// Whether a `while` loop at a point of the grid holds `access`.
static bool isInPointsWhile(Access access) {
  Operation *op = access->getParentOfType<scf::WhileOp>();
  while (op && !isGridLoop(op))
    op = op->getParentOp();
  return op != nullptr;
}

void stencil::extractArrayReduction(ArrayRef<Access> written) {
  // A sweep's totals cannot pass through such a loop.
  if (llvm::any_of(written, isInPointsWhile))
    return;
  SmallVector<Access> accesses = pairUp(written);
  Type type = accesses.front().type().getElementType();
  if (accesses.size() % 2 != 0 ||
      type != reducedTypeOf(accesses.front().buffer()))
    return;
  SmallVector<UpdateChain> chains;
  for (size_t pair = 0; pair < accesses.size(); pair += 2) {
    auto load = dyn_cast<memref::LoadOp>(accesses[pair].operation());
    auto store = dyn_cast<memref::StoreOp>(accesses[pair + 1].operation());
    auto chain = load && store ? updatesOf(load, store) : std::nullopt;
    if (!chain || !chain->combiner() || chain->startsAsTruth ||
        chain->updates.front().nanRule == NanRule::TakeNew)
      return;
    chains.push_back(std::move(*chain));
    if (chains.back().combiner() != chains.front().combiner() ||
        chains.back().updates.front().nanRule !=
            chains.front().updates.front().nanRule)
      return;
  }

  for (auto [pair, chain] : llvm::enumerate(chains)) {
    Access load = accesses[2 * pair];
    for (const Update &update : chain.updates) {
      OpBuilder builder = builderAt(update);
      ReduceOp::create(builder, update.site->getLoc(),
                       contributionOf(builder, update, type), load.buffer(),
                       load.indices(), *chain.combiner(),
                       update.nanRule == NanRule::KeepOld);
    }
    accesses[2 * pair + 1]->erase();
    chain.carriers.insert(load->getResult(0));
    detach(chain, load.operation());
    load->erase();
  }
}
