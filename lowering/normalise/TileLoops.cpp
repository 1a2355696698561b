#include "lowering/normalise/TileLoops.h"

#include "lowering/analysis/Aliases.h"
#include "lowering/analysis/Slices.h"
#include "lowering/analysis/Tabulator.h"
#include "lowering/normalise/LoopEdits.h"

using namespace mlir;
using namespace stencil;

Operation *stencil::soleWork(Block *block) {
  auto work = llvm::make_filter_range(*block, [](Operation &op) {
    return op.getNumRegions() || !isMemoryEffectFree(&op);
  });
  return llvm::hasSingleElement(work) ? &*work.begin() : nullptr;
}

scf::IfOp stencil::guardOf(scf::ForOp loop) {
  auto guard = dyn_cast_or_null<scf::IfOp>(soleWork(loop.getBody()));
  if (!guard || !llvm::equal(guard.getResults(), loop.getYieldedValues()))
    return nullptr;
  bool idlesOtherwise =
      !guard.elseBlock() ||
      (llvm::hasSingleElement(*guard.elseBlock()) &&
       llvm::equal(guard.elseYield().getOperands(), loop.getRegionIterArgs()));
  return idlesOtherwise ? guard : nullptr;
}

static bool isSum(Operation *op) {
  return isa<arith::ArithDialect>(op->getDialect()) &&
         linearFormOf(op->getResult(0)) != LinearForm::atom(op->getResult(0));
}

/// The difference of the sides of a comparison that is the same as a signed
/// one.
static std::optional<LinearForm> differenceOf(Operation *op) {
  auto test = dyn_cast<arith::CmpIOp>(op);
  if (!test)
    return std::nullopt;
  LinearForm left = linearFormOf(test.getLhs());
  LinearForm right = linearFormOf(test.getRhs());
  if (test.getPredicate() >= arith::CmpIPredicate::ult &&
      std::min(intervalOf(left).min, intervalOf(right).min) < 0)
    return std::nullopt;
  return left - right;
}

/// Outside the spans, the counters may decide nothing but the spans' bounds.
std::optional<std::vector<TileLoops::Observer>>
TileLoops::observersOf(ValueRange counters, bool mustBeInSpans) const {
  std::vector<Observer> seen;
  SetVector<Value> reached(counters.begin(), counters.end());
  DenseSet<Operation *> comparisons;
  SetVector<Operation *> bounding;
  auto isBound = [&](OpOperand &use) {
    return use.getOperandNumber() < 2 &&
           llvm::any_of(
               found,
               [&](const TileSpan &span) {
                 return span.loop == use.getOwner();
               });
  };
  for (size_t next = 0; next < reached.size(); ++next)
    for (OpOperand &use : reached[next].getUses()) {
      Operation *user = use.getOwner();
      if (isSum(user))
        reached.insert(user->getResult(0));
      else if (mustBeInSpans && !spanAround(user)) {
        if (!isBound(use) &&
            linearFormOf(use.get()).coefficientOf(outer.getInductionVar()) != 0)
          bounding.insert(user);
      } else if (std::optional<LinearForm> gap = differenceOf(user); !gap)
        seen.push_back({&use, linearFormOf(use.get())});
      else if (comparisons.insert(user).second)
        seen.push_back({&use, *gap, true});
    }
  for (size_t next = 0; next < bounding.size(); ++next) {
    Operation *op = bounding[next];
    if (op->getNumRegions() || !op->getNumResults() ||
        !isMemoryEffectFree(op) || spanAround(op))
      return std::nullopt;
    for (OpOperand &use : op->getUses())
      if (!isBound(use))
        bounding.insert(use.getOwner());
  }
  return seen;
}

const TileSpan *TileLoops::spanAround(Operation *op) const {
  for (const TileSpan &span : found)
    if (span.loop->isProperAncestor(op))
      return &span;
  return nullptr;
}

bool TileLoops::addSpan(scf::ForOp loop, int64_t shift) {
  int64_t stride = *constantOf(loop.getStep());
  std::optional<int64_t> trips = constantTripCount(loop);
  if ((trips && constantOf(loop.getLowerBound()) &&
       *trips * stride < std::abs(shift)) ||
      spanAround(loop) || llvm::any_of(found, [&](const TileSpan &span) {
        return loop->isAncestor(span.loop);
      }))
    return false;
  Tabulator tabulator(outer.getInductionVar(), first, step, count);
  const Tabulator::Column *lower = tabulator.columnOf(loop.getLowerBound());
  const Tabulator::Column *upper = tabulator.columnOf(loop.getUpperBound());
  if (!lower || !upper)
    return false;

  TileSpan span{loop, shift};
  for (int64_t tile = 0; tile < count; ++tile) {
    int64_t start = (*lower)[tile] + shift * tile;
    int64_t length = (*upper)[tile] - (*lower)[tile];
    if (length <= 0 || (start - lower->front()) % stride != 0)
      return false;
    span.ranges.push_back({start, start + (length - 1) / stride * stride});
  }
  for (auto [one, next] :
       llvm::zip(span.ranges, llvm::drop_begin(span.ranges))) {
    auto [low, high] =
        span.rises() ? std::pair(one, next) : std::pair(next, one);
    if (high.min <= low.min || high.max < low.max ||
        high.min > low.max + stride)
      return false;
    span.overlaps |= high.min <= low.max;
  }
  // A window that slides from point to point is no tile.
  if (!span.whole().isBounded() ||
      (span.overlaps &&
       std::abs(span.ranges.back().min - span.ranges.front().min) < count))
    return false;
  found.push_back(std::move(span));
  return true;
}

void TileLoops::findSpan(Operation *op, const LinearForm &form, int64_t drift) {
  int64_t moved = form.coefficientOf(outer.getInductionVar()) * step - drift;
  SmallVector<scf::ForOp> loops;
  for (Operation *around = op->getParentOp(); around != outer;
       around = around->getParentOp())
    if (auto loop = dyn_cast<scf::ForOp>(around))
      loops.push_back(loop);
  for (scf::ForOp loop : llvm::reverse(loops))
    if (int64_t stride = form.coefficientOf(loop.getInductionVar());
        stride != 0 && moved != 0 && moved % stride == 0 &&
        addSpan(loop, moved / stride))
      return;
}

TileLoops::TileLoops(scf::ForOp tiles) : outer(tiles) {
  count = constantTripCount(tiles).value_or(0);
  if (count < 2 || count > Tabulator::kMostEntries ||
      !constantOf(tiles.getLowerBound()) || loopsIn(tiles).size() < 2)
    return;
  first = *constantOf(tiles.getLowerBound());
  step = *constantOf(tiles.getStep());
  tiles.getBody()->walk<WalkOrder::PreOrder>([&](scf::ForOp loop) {
    if (isDefinedIn(loop.getLowerBound(), tiles))
      addSpan(loop, 0);
  });
  // Loads come last, since a loop over their offsets looks like a tile too.
  std::vector<Observer> seen = *observersOf(tiles.getInductionVar(), false);
  SmallVector<Value> stored;
  for (Access access : accessesIn(tiles))
    if (access.isStore())
      llvm::append_range(stored, access.indices());
  SetVector<Value> placing = sliceOf(stored, Through::Sums);
  std::ranges::stable_partition(seen, [&](const Observer &observer) {
    return placing.contains(observer.use->get());
  });
  for (const Observer &observer : seen)
    findSpan(observer.use->getOwner(), observer.form, 0);
}

int64_t TileLoops::driftOf(const LinearForm &form, const TileSpan &span) const {
  return form.coefficientOf(outer.getInductionVar()) * step -
         form.coefficientOf(scf::ForOp(span.loop).getInductionVar()) *
             span.shift;
}

/// Where the source's counters simply add, their sum becomes the new counter.
int64_t TileLoops::originOf(const TileSpan &span) const {
  return span.shift == step ? first : 0;
}

LinearForm TileLoops::merged(const LinearForm &form,
                             const TileSpan &span) const {
  Value counter = scf::ForOp(span.loop).getInductionVar();
  return form.substitute(outer.getInductionVar(), first)
      .substitute(counter, LinearForm::atom(counter) - originOf(span));
}

Interval TileLoops::windowOf(const LinearForm &form, const TileSpan &span,
                             size_t tile) const {
  Value counter = scf::ForOp(span.loop).getInductionVar();
  LinearForm inFirst = form.substitute(outer.getInductionVar(), first);
  return intervalOf(inFirst.substitute(counter, span.ranges[tile].min))
      .hull(intervalOf(inFirst.substitute(counter, span.ranges[tile].max)));
}

/// Whether `user` is one of the accesses `exempt`, or only helps address them.
static bool onlyAddresses(OpOperand &use, const DenseSet<Operation *> &exempt) {
  Operation *user = use.getOwner();
  if (Access access{user})
    return exempt.contains(user) &&
           use.getOperandNumber() > access.bufferOperand().getOperandNumber();
  return isa<SubscriptOp, arith::AddIOp, arith::MulIOp>(user) &&
         llvm::all_of(user->getUses(), [&](OpOperand &next) {
           return onlyAddresses(next, exempt);
         });
}

/// The outcome of a comparison that its interval decides.
static bool isDecided(const LinearForm &difference) {
  return !intervalOf(difference).contains({0, 0});
}

bool TileLoops::seesOnlyPositions(const DenseSet<Operation *> &exempt) {
  SmallVector<Value> counters{outer.getInductionVar()};
  for (TileSpan &span : found)
    counters.push_back(span.loop.getInductionVar());
  std::optional<std::vector<Observer>> seen = observersOf(counters, true);
  if (!seen)
    return false;
  observers.clear();
  for (Observer &observer : *seen) {
    if (onlyAddresses(*observer.use, exempt))
      continue;
    if (driftOf(observer.form, *spanAround(observer.use->getOwner())) != 0) {
      if (!observer.isDifference || !isDecided(observer.form))
        return false;
      observer.form = intervalOf(observer.form).min > 0 ? 1 : -1;
    }
    observers.push_back(observer);
  }
  return true;
}

/// Whether `observer` treats the two counters as one index, or crosses from one
/// tile to the next.
bool TileLoops::crossesRows(const Observer &observer,
                            const TileSpan &span) const {
  scf::ForOp inner = span.loop;
  int64_t stride = observer.form.coefficientOf(inner.getInductionVar());
  Operation *user = observer.use->getOwner();
  bool isApart = inner->getParentOfType<scf::ForOp>() != outer;
  if (stride == 0)
    return false;
  // A flat array has one subscript for its rows and columns too.
  if (isa<SubscriptOp>(user))
    return (isApart && found.size() == 1) ||
           llvm::none_of(user->getUsers(),
                         [](Operation *next) { return bool(Access(next)); });
  Access access(user);
  if (!access)
    return isa<arith::CmpIOp>(user);
  if (isApart && loopsIn(inner).size() > 1)
    for (auto between = inner->getParentOfType<scf::ForOp>(); between != outer;
         between = between->getParentOfType<scf::ForOp>())
      if (int64_t own = observer.form.coefficientOf(between.getInductionVar());
          own && std::abs(own) < std::abs(stride))
        return true;
  return llvm::any_of(observers, [&](const Observer &other) {
    Access neighbour(other.use->getOwner());
    return neighbour && shareRoot(neighbour.buffer(), access.buffer()) &&
           other.form - observer.form == LinearForm(stride);
  });
}

bool TileLoops::isIntended() const {
  return step > 1 ||
         llvm::any_of(found,
                      [](const TileSpan &span) {
                        return !constantTripCount(span.loop);
                      }) ||
         llvm::any_of(observers, [&](const Observer &observer) {
           return crossesRows(observer, *spanAround(observer.use->getOwner()));
         });
}

/// Narrows `loop` to the iterations that the condition around its body admits.
static void absorbGuard(scf::ForOp loop) {
  scf::IfOp guard = guardOf(loop);
  if (!guard || constantOf(loop.getStep()) != 1)
    return;
  Interval range = rangeOf(loop.getInductionVar(), &guard.thenBlock()->front());
  if (range.isEmpty() || !range.isBounded())
    return;
  IndexBuilder builder(loop);
  loop.setLowerBound(builder.number(range.min));
  loop.setUpperBound(builder.number(range.max + 1));
  for (Value conjunct : conjunctsOf(guard.getCondition()))
    if (Operation *test = conjunct.getDefiningOp();
        test && loop->isAncestor(test) && truthOf(conjunct, test) == true)
      conjunct.replaceAllUsesWith(builder.truth(true));
}

static void makeSigned(arith::CmpIOp test) {
  using enum arith::CmpIPredicate;
  for (auto [from, to] : {std::pair(ult, slt), std::pair(ule, sle),
                          std::pair(ugt, sgt), std::pair(uge, sge)})
    if (test.getPredicate() == from)
      test.setPredicate(to);
}

void TileLoops::merge() {
  for (const Observer &observer : observers) {
    Operation *user = observer.use->getOwner();
    IndexBuilder builder(user);
    const TileSpan &span = *spanAround(user);
    // A difference from data, such as INT_MAX for "none", may pass 32 bits, so
    // such a comparison keeps its two sides.
    LinearForm right;
    if (observer.isDifference && !intervalOf(observer.form).isBounded())
      right = merged(linearFormOf(user->getOperand(1)), span);
    Value value = builder.build(merged(observer.form, span) + right);
    if (observer.isDifference) {
      user->setOperands({value, builder.build(right)});
      makeSigned(cast<arith::CmpIOp>(user));
    } else {
      observer.use->set(builder.convert(value, observer.use->get().getType()));
    }
  }
  for (TileSpan &span : found) {
    IndexBuilder builder(span.loop);
    span.loop.setLowerBound(builder.number(span.whole().min + originOf(span)));
    span.loop.setUpperBound(
        builder.number(span.whole().max + originOf(span) + 1));
  }
  inlineBody(outer, outer.getLowerBound());
  for (TileSpan &span : found)
    absorbGuard(span.loop);
}
