// Reductions that the fabric cannot do are rewritten as ones that it can, over
// arrays that hold each point's part.
#include "dialects/stencil/Combiners.h"
#include "lowering/analysis/Aliases.h"
#include "lowering/analysis/LoopRoles.h"
#include "lowering/analysis/Slices.h"
#include "lowering/analysis/Updates.h"
#include "lowering/normalise/LoopEdits.h"
#include "lowering/normalise/NormalisePasses.h"
#include "lowering/normalise/Rewrites.h"

#include "mlir/IR/IRMapping.h"

namespace stencil {
#define GEN_PASS_DEF_EXPANDREDUCTIONS
#include "lowering/normalise/NormalisePasses.h.inc"
} // namespace stencil

using namespace mlir;
using namespace stencil;

namespace {
/// The points at which an op of a nest may run, in the source's order.
class NestPoints {
public:
  /// None unless only branches and bounded loops lie around `site` in `nest`.
  static std::optional<NestPoints> around(Operation *site, scf::ForOp nest);

  /// A new array that holds `value` for each point that reaches `site`, and
  /// `filler` for any other.
  Value record(Value value, Operation *site, Value filler, StringRef name);
  SmallVector<Value> indicesAt(IndexBuilder &builder) const;

  using Visit =
      function_ref<SmallVector<Value>(ValueRange indices, ValueRange state)>;
  /// Builds loops over the first `rank` axes, which carry `state`.
  SmallVector<Value> visit(IndexBuilder &builder, size_t rank, ValueRange state,
                           Visit body, SmallVector<Value> indices = {}) const;

  scf::ForOp nest;
  SmallVector<Value> counters;
  SmallVector<Interval> ranges;
  bool reachesAll = true;
};
} // namespace

std::optional<NestPoints> NestPoints::around(Operation *site, scf::ForOp nest) {
  NestPoints points{nest};
  int64_t count = 1;
  for (Operation *op = site; op != nest;) {
    op = op->getParentOp();
    auto loop = dyn_cast<scf::ForOp>(op);
    points.reachesAll &=
        loop && lastCounterOf(loop) && constantOf(loop.getStep()) == 1;
    if (isa<scf::IfOp>(op))
      continue;
    Interval range = loop ? intervalOf(LinearForm::atom(loop.getInductionVar()))
                          : Interval();
    if (!range.isBounded() || (count *= range.size()) > INT32_MAX)
      return std::nullopt;
    points.counters.insert(points.counters.begin(), loop.getInductionVar());
    points.ranges.insert(points.ranges.begin(), range);
  }
  return points;
}

SmallVector<Value> NestPoints::indicesAt(IndexBuilder &builder) const {
  SmallVector<Value> indices;
  for (auto [counter, range] : llvm::zip(counters, ranges))
    indices.push_back(builder.build(LinearForm::atom(counter) - range.min));
  return indices;
}

SmallVector<Value> NestPoints::visit(IndexBuilder &builder, size_t rank,
                                     ValueRange state, Visit body,
                                     SmallVector<Value> indices) const {
  if (indices.size() == rank)
    return body(indices, state);
  Value zero = builder.number(0), one = builder.number(1);
  Value end = builder.number(ranges[indices.size()].size());
  auto loop =
      scf::ForOp::create(builder, zero, end, one, state,
                         [](OpBuilder &, Location, Value, ValueRange) {});
  OpBuilder::InsertionGuard restore(builder);
  builder.setInsertionPointToStart(loop.getBody());
  indices.push_back(loop.getInductionVar());
  scf::YieldOp::create(
      builder, visit(builder, rank, loop.getRegionIterArgs(), body, indices));
  return loop.getResults();
}

Value NestPoints::record(Value value, Operation *site, Value filler,
                         StringRef name) {
  IndexBuilder before(nest), builder(site);
  auto array = memref::AllocaOp::create(
      before,
      MemRefType::get(llvm::map_to_vector(ranges, std::mem_fn(&Interval::size)),
                      value.getType()));
  array->setAttr(attr::kName, before.getStringAttr(name));
  if (filler)
    visit(before, ranges.size(), {}, [&](ValueRange indices, ValueRange) {
      memref::StoreOp::create(before, filler, array, indices);
      return SmallVector<Value>();
    });
  memref::StoreOp::create(builder, value, array, indicesAt(builder));
  return array;
}

namespace {
/// A scalar that a nest passes from point to point, and changes at one place.
struct Thread {
  unsigned number;
  /// The values before and after that place.
  Value old, next;
  /// All the values that it passes through.
  SetVector<Value> links;

  /// Whether anything looks at it, but for `ops`.
  bool isSeenOutside(ArrayRef<Operation *> ops) const {
    return llvm::any_of(links, [&](Value link) {
      return llvm::any_of(link.getUses(), [&](OpOperand &use) {
        Operation *user = use.getOwner();
        if (auto loop = dyn_cast<scf::ForOp>(user))
          return !links.contains(loop.getTiedLoopRegionIterArg(&use));
        if (!isa<scf::YieldOp>(user))
          return !llvm::is_contained(ops, user);
        Operation *owner = user->getParentOp();
        auto loop = dyn_cast<scf::ForOp>(owner);
        unsigned number = use.getOperandNumber();
        return isa<scf::WhileOp>(owner) ||
               !links.contains(loop ? loop.getRegionIterArg(number)
                                    : Value(owner->getResult(number)));
      });
    });
  }
};
} // namespace

/// Follows what `nest` yields inwards, through loops and through branches that
/// leave it alone on one side.
static std::optional<Thread> threadOf(scf::ForOp nest, unsigned number) {
  Thread thread{number, nest.getRegionIterArg(number),
                nest.getYieldedValues()[number]};
  while (true) {
    thread.links.insert_range(ArrayRef{thread.old, thread.next});
    SmallVector<Value, 2> sources = sourcesOf(thread.next);
    if (auto loop = thread.next.getDefiningOp<scf::ForOp>()) {
      if (sources[0] != thread.old)
        return std::nullopt;
      thread.old =
          loop.getRegionIterArg(cast<OpResult>(thread.next).getResultNumber());
      thread.next = sources[1];
      continue;
    }
    if (!thread.next.getDefiningOp<scf::IfOp>() ||
        !llvm::is_contained(sources, thread.old))
      break;
    Value changed = sources[sources[0] == thread.old];
    if (!llvm::is_contained(sliceOf(changed, Through::Sums), thread.old))
      break;
    thread.next = changed;
  }
  return thread.next.getDefiningOp() ? std::optional(thread) : std::nullopt;
}

/// Makes the loops carry `thread` unchanged, and gives it `result` after them.
static void cut(scf::ForOp nest, const Thread &thread, Value result) {
  nest.getResult(thread.number).replaceAllUsesWith(result);
  Value(thread.next).replaceAllUsesWith(thread.old);
}

/// Whether `value` is computed from any scalar that `nest` carries.
static bool isCarried(Value value, scf::ForOp nest) {
  SetVector<Value> slice = sliceOf(value, Through::Everything);
  return llvm::any_of(nest.getRegionIterArgs(),
                      [&](Value carried) { return slice.contains(carried); });
}

/// Multiplies along the last axis, then the one before, as recurrences.
static bool expandProduct(scf::ForOp nest, const Thread &thread, bool strict) {
  Operation *product = thread.next.getDefiningOp();
  if (!isa<arith::MulFOp, arith::MulIOp>(product) ||
      !llvm::is_contained(product->getOperands(), thread.old) ||
      thread.isSeenOutside(product))
    return false;
  Value factor = product->getOperand(product->getOperand(0) == thread.old);
  std::optional<NestPoints> points = NestPoints::around(product, nest);
  if (!points || isCarried(factor, nest) || factor.getType().isIndex())
    return false;

  IndexBuilder builder(nest);
  Type type = factor.getType();
  if (strict && isa<FloatType>(type))
    emitRemark(product->getLoc(), "a product here is formed row by row, so "
                                  "--fp=strict cannot keep its order");
  Value one = arith::ConstantOp::create(builder, builder.getOneAttr(type));
  Value parts = points->record(factor, product,
                               points->reachesAll ? nullptr : one, "factors");
  builder.setInsertionPointAfter(nest);
  auto multiply = [&](Value left, Value right) -> Value {
    if (isa<FloatType>(type))
      return arith::MulFOp::create(builder, left, right);
    return arith::MulIOp::create(builder, left, right);
  };
  // The products of one axis gather on its last line.
  SmallVector<Value> lasts;
  for (size_t axis = points->ranges.size(); axis-- > 0;) {
    NestPoints steps = *points;
    --steps.ranges[axis].max;
    steps.visit(builder, axis + 1, {}, [&](ValueRange at, ValueRange) {
      SmallVector<Value> from(at);
      from.append(lasts);
      SmallVector<Value> to = from;
      to[axis] = builder.build(LinearForm::atom(at[axis]) + 1);
      Value before = memref::LoadOp::create(builder, parts, from);
      Value own = memref::LoadOp::create(builder, parts, to);
      memref::StoreOp::create(builder, multiply(before, own), parts, to);
      return SmallVector<Value>();
    });
    lasts.insert(lasts.begin(), builder.number(steps.ranges[axis].size()));
  }
  cut(nest, thread,
      multiply(nest.getInitArgs()[thread.number],
               memref::LoadOp::create(builder, parts, lasts)));
  return true;
}

namespace {
/// `if (mask && key > best) best = key, where = ...`.
class BestPoint {
public:
  BestPoint(scf::ForOp nest, const Thread &best) : nest(nest), best(best) {}

  bool match(ArrayRef<Thread> threads);
  void expand();

private:
  bool matchCondition();
  bool takesKey() const;
  Value beats(IndexBuilder &builder, Value challenger, Value holder) const;
  Value findWinner(IndexBuilder &builder, Value keys, Value top) const;

  scf::ForOp nest;
  const Thread &best;
  SmallVector<const Thread *> followers;
  std::optional<NestPoints> points;
  Value condition, key;
  Operation *test = nullptr;
  /// Whether the first of equal keys wins, and whether greater ones do.
  bool isStrict = false, isMaximum = false;
};
} // namespace

/// Finds the one part of the condition that looks at the best so far.
bool BestPoint::matchCondition() {
  SmallVector<Value> pending{condition};
  while (!pending.empty()) {
    Value part = pending.pop_back_val();
    if (!isCarried(part, nest))
      continue;
    Operation *op = part.getDefiningOp();
    if (!op || (part != condition && !part.hasOneUse()))
      return false;
    // The right side of `&&` stays in its branch if it reads memory.
    if (isa<scf::IfOp>(op) && constantOf(sourcesOf(part)[1]) == 0 &&
        !isCarried(op->getOperand(0), nest))
      pending.push_back(sourcesOf(part)[0]);
    else if (isa<arith::AndIOp>(op))
      llvm::append_range(pending, op->getOperands());
    else if (isa<arith::CmpFOp, arith::CmpIOp>(op) && !test)
      test = op;
    else
      return false;
  }
  if (!test || !llvm::is_contained(test->getOperands(), best.old))
    return false;
  bool isKeyLeft = test->getOperand(1) == best.old;
  key = test->getOperand(isKeyLeft ? 0 : 1);
  auto floats = dyn_cast<arith::CmpFOp>(test);
  StringRef name =
      floats ? stringifyEnum(floats.getPredicate())
             : stringifyEnum(cast<arith::CmpIOp>(test).getPredicate());
  // An ordering is spelt o, u or s, then gt, ge, lt or le.
  if (name.size() != 3 || (name[1] != 'g' && name[1] != 'l') ||
      (floats && name[0] != 'o'))
    return false;
  isStrict = name[2] == 't';
  isMaximum = (name[1] == 'g') == isKeyLeft;
  return !isCarried(key, nest) && !key.getType().isIndex();
}

static bool isChoice(const Thread &thread) {
  return isa<arith::SelectOp, scf::IfOp>(thread.next.getDefiningOp()) &&
         sourcesOf(thread.next)[1] == thread.old;
}

/// An integer's own update may have become a minimum or a maximum.
bool BestPoint::takesKey() const {
  if (isChoice(best))
    return areEqual(sourcesOf(best.next)[0], key);
  Operation *op = best.next.getDefiningOp();
  const CombinerRule *rule = ruleOf(op);
  auto integers = dyn_cast<arith::CmpIOp>(test);
  return rule && integers && condition == test->getResult(0) &&
         op->getBlock() == test->getBlock() &&
         rule->keeps == (isMaximum ? Keeps::Larger : Keeps::Smaller) &&
         (rule->domain == CombinerRule::Unsigned) ==
             (integers.getPredicate() >= arith::CmpIPredicate::ult) &&
         llvm::is_contained(op->getOperands(), key) &&
         llvm::is_contained(op->getOperands(), best.old);
}

bool BestPoint::match(ArrayRef<Thread> threads) {
  if (isChoice(best))
    condition = best.next.getDefiningOp()->getOperand(0);
  else
    for (Operation *user : best.old.getUsers())
      if (isa<arith::CmpIOp>(user))
        condition = user->getResult(0);
  if (!condition || !matchCondition() || !takesKey() ||
      best.isSeenOutside({test, best.next.getDefiningOp()}))
    return false;

  DenseSet<Value> decided{best.next};
  for (const Thread &thread : threads) {
    Operation *choice = thread.next.getDefiningOp();
    if (&thread == &best || !isChoice(thread) ||
        choice->getOperand(0) != condition)
      continue;
    if (thread.isSeenOutside(choice) || thread.next.getType().isIndex() ||
        choice->getBlock() != best.next.getDefiningOp()->getBlock() ||
        isCarried(sourcesOf(thread.next)[0], nest))
      return false;
    followers.push_back(&thread);
    decided.insert(thread.next);
  }
  for (Operation *user : condition.getUsers())
    if (!wouldOpBeTriviallyDead(user) ||
        !llvm::all_of(user->getResults(),
                      [&](Value result) { return decided.contains(result); }))
      return false;
  // Keys are recorded at the test, so no other branch may lie between it and
  // the update.
  if (!best.next.getDefiningOp()->getBlock()->findAncestorOpInBlock(*test))
    return false;
  points = NestPoints::around(test, nest);
  return !followers.empty() && points &&
         test->getParentOfType<scf::ForOp>() ==
             best.next.getDefiningOp()->getParentOfType<scf::ForOp>() &&
         (isStrict || isa<FloatType>(key.getType()) ||
          (points->reachesAll && condition == test->getResult(0)));
}

Value BestPoint::beats(IndexBuilder &builder, Value challenger,
                       Value holder) const {
  IRMapping mapping;
  mapping.map(key, challenger);
  mapping.map(best.old, holder);
  return builder.clone(*test, mapping)->getResult(0);
}

/// The number of the first point whose key is `top`, or of the last; or one
/// that no point has.
Value BestPoint::findWinner(IndexBuilder &builder, Value keys,
                            Value top) const {
  Value none =
      arith::ConstantIntOp::create(builder, isStrict ? INT32_MAX : -1, 32);
  auto compare = [&](ValueRange at, ValueRange winner) -> SmallVector<Value> {
    Value own = memref::LoadOp::create(builder, keys, at);
    Value isTop = isa<FloatType>(own.getType())
                      ? Value(arith::CmpFOp::create(
                            builder, arith::CmpFPredicate::OEQ, own, top))
                      : builder.compare(arith::CmpIPredicate::eq, own, top);
    LinearForm number;
    for (auto [index, range] : llvm::zip(at, points->ranges))
      number = number * range.size() + LinearForm::atom(index);
    Value claim = arith::SelectOp::create(
        builder, isTop, builder.convert(builder.build(number), none.getType()),
        none);
    return {
        buildCombination(builder, builder.getLoc(),
                         isStrict ? Combiner::MinSigned : Combiner::MaxSigned,
                         winner[0], claim)};
  };
  return points->visit(builder, points->ranges.size(), none, compare)[0];
}

/// The keys are stored, since two sweeps might round one expression
/// differently.
void BestPoint::expand() {
  IndexBuilder builder(nest);
  Value start = nest.getInitArgs()[best.number], loser;
  bool isMasked = condition != test->getResult(0);
  if (auto type = dyn_cast<FloatType>(key.getType()); type && !isStrict)
    loser = arith::ConstantFloatOp::create(
        builder, type, APFloat::getNaN(type.getFloatSemantics()));
  else
    loser = start;
  Value keys =
      points->record(key, test, points->reachesAll ? nullptr : loser, "keys");
  if (isMasked) {
    IndexBuilder inside(best.next.getDefiningOp());
    inside.setInsertionPoint(
        scf::IfOp::create(inside, inside.negate(condition)).thenYield());
    memref::StoreOp::create(inside, loser, keys, points->indicesAt(inside));
  }

  builder.setInsertionPointAfter(nest);
  builder.setLoc(test->getLoc());
  auto keepBest = [&](ValueRange at, ValueRange top) -> SmallVector<Value> {
    Value own = memref::LoadOp::create(builder, keys, at);
    return {arith::SelectOp::create(builder, beats(builder, own, top[0]), own,
                                    top[0])};
  };
  Value top = points->visit(builder, points->ranges.size(), start, keepBest)[0];
  Value number =
      builder.convert(findWinner(builder, keys, top), builder.getIndexType());
  Value isWon = builder.both(
      beats(builder, top, start),
      builder.compare(arith::CmpIPredicate::sge, number, builder.number(0)));

  number = arith::MaxSIOp::create(builder, number, builder.number(0));
  IRMapping winner;
  SmallVector<Value> place;
  for (auto [counter, range] :
       llvm::reverse(llvm::zip(points->counters, points->ranges))) {
    Value size = builder.number(range.size());
    place.insert(place.begin(), arith::RemUIOp::create(builder, number, size));
    winner.map(counter, builder.build(LinearForm::atom(place[0]) + range.min));
    number = arith::DivUIOp::create(builder, number, size);
  }
  for (const Thread *follower : followers) {
    Value taken = sourcesOf(follower->next)[0];
    Operation *site = follower->next.getDefiningOp();
    if (auto branch = dyn_cast<scf::IfOp>(site))
      site = branch.thenYield();
    taken = isHoistable(taken, nest, points->counters)
                ? hoist(builder, taken, nest, winner)
                : memref::LoadOp::create(
                      builder, points->record(taken, site, nullptr, "at_best"),
                      place);
    cut(nest, *follower,
        arith::SelectOp::create(builder, isWon, taken,
                                nest.getInitArgs()[follower->number]));
  }
  cut(nest, best, top);
  // Every point that might win now records what it would leave.
  test->getResult(0).replaceAllUsesWith(IndexBuilder(test).truth(true));
}

static bool expandOne(scf::ForOp nest, bool strict) {
  SmallVector<Thread, 0> threads;
  for (unsigned number : llvm::seq(nest.getNumResults()))
    if (std::optional<Thread> thread = threadOf(nest, number))
      threads.push_back(std::move(*thread));
  for (const Thread &thread : threads) {
    if (expandProduct(nest, thread, strict))
      return true;
    if (BestPoint search(nest, thread); search.match(threads)) {
      search.expand();
      return true;
    }
  }
  return false;
}

namespace {
struct ExpandReductionsPass
    : stencil::impl::ExpandReductionsBase<ExpandReductionsPass> {
  using ExpandReductionsBase::ExpandReductionsBase;

  void runOnOperation() override {
    while (true) {
      LoopRoles roles(getOperation());
      if (llvm::none_of(loopsIn(getOperation()), [&](scf::ForOp loop) {
            return roles.isGrid(loop) && !roles.nestAround(loop) &&
                   expandOne(loop, strictFloats);
          }))
        return;
      simplify(getOperation());
    }
  }
};
} // namespace
