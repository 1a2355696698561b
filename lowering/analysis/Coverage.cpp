#include "lowering/analysis/Coverage.h"

#include "lowering/analysis/Slices.h"
#include "lowering/analysis/Trips.h"

#include "mlir/Dialect/Arith/IR/Arith.h"

using namespace mlir;
using namespace stencil;
using Sum = IntegerSystem::Sum;
using Bounds = SmallVector<std::pair<Sum, Interval>>;

IndexedAccess::IndexedAccess(Access access) : access(access) {
  for (Value index : access.indices())
    indices.push_back(linearFormOf(index));
}

/// Whether every run of `op` stores to the element that `store` does.
static bool alwaysStoresLike(Operation &op, Access store) {
  if (isa<scf::IfOp>(op))
    return llvm::all_of(op.getRegions(), [&](Region &branch) {
      return llvm::any_of(branch.getOps(), [&](Operation &inner) {
        return alwaysStoresLike(inner, store);
      });
    });
  Access other(&op);
  return other && other.isStore() && other.buffer() == store.buffer() &&
         llvm::all_of(
             llvm::zip(other.indices(), store.indices()), [&](auto pair) {
               auto [mine, theirs] = pair;
               return isWithin(linearFormOf(mine) - linearFormOf(theirs),
                               {0, 0}, &op);
             });
}

namespace {
/// Finds when one store is sure to have written the element that an access
/// touches, in the same run of the body of `scope`.
class Cover {
public:
  /// With `nest`, the store need only run at some time in the body, but what it
  /// writes must not depend on values that change in `nest`.
  Cover(IntegerSystem &system, const IndexedAccess &wanted,
        const IndexedAccess &store, Operation *scope, Operation *nest)
      : system(system), wanted(wanted), store(store.access), scope(scope),
        nest(nest), indices(store.indices.begin(), store.indices.end()) {}

  /// Conditions that together are enough; none if the store may never cover.
  std::optional<Bounds> find();

private:
  Operation *wantedIn(Block *block) const {
    return nest ? nullptr
                : block->findAncestorOpInBlock(*wanted.access.operation());
  }
  bool isSteady(const LinearForm &form) const;
  bool isInIndices(scf::ForOp loop) const {
    return llvm::any_of(indices, [&](const std::optional<LinearForm> &form) {
      return form && form->coefficientOf(loop.getInductionVar());
    });
  }
  bool solveForCounter(scf::ForOp around, bool mustBeSame);
  bool addGuard(Value condition, bool truth);

  IntegerSystem &system;
  const IndexedAccess &wanted;
  Access store;
  Operation *scope, *nest;

  /// The store's indices; those that gave a counter are taken out.
  SmallVector<std::optional<LinearForm>> indices;
  /// The trip of each loop in which the store reaches the element.
  SmallVector<std::pair<Value, Sum>, 0> trips;
  /// What the conditions around the store ask of the counters.
  SmallVector<std::pair<LinearForm, Interval>> guards;
  Bounds bounds;
  /// By how many trips of the loops around both the store is ahead.
  Sum lead;
};
} // namespace

bool Cover::isSteady(const LinearForm &form) const {
  return llvm::all_of(atomsOf(form), [&](Value atom) {
    if (!isDefinedIn(atom, nest ? nest : scope))
      return true;
    Operation *owner = atom.getParentBlock()->getParentOp();
    while (owner != scope && isa<scf::IfOp>(owner))
      owner = owner->getParentOp();
    return !nest && owner == scope;
  });
}

bool Cover::solveForCounter(scf::ForOp around, bool mustBeSame) {
  Value counter = around.getInductionVar();
  auto hasCounter = [&](const std::optional<LinearForm> &form) {
    return form && form->coefficientOf(counter);
  };
  auto *index = llvm::find_if(indices, hasCounter);
  if (index == indices.end())
    return constantTripCount(around).value_or(0) > 0;

  LinearForm rest = (*index)->substitute(counter, 0);
  LinearForm lower = linearFormOf(around.getLowerBound());
  LinearForm upper = linearFormOf(around.getUpperBound());
  int64_t sign = (*index)->coefficientOf(counter);
  index->reset();
  if (std::abs(sign) != 1 || linearFormOf(around.getStep()) != 1 ||
      !isSteady(rest) || !isSteady(lower) || !isSteady(upper) ||
      isInIndices(around))
    return false;

  Sum trip = (system.sumOf(wanted.indices[index - indices.begin()]) -
              system.sumOf(rest)) *
             sign;
  trips.emplace_back(counter, trip);
  bounds.push_back({trip - system.sumOf(lower), {0, Interval::kInfinity}});
  bounds.push_back({system.sumOf(upper) - trip, {1, Interval::kInfinity}});
  if (wantedIn(around.getBody())) {
    Sum ahead = system.sumOf(counter) - trip;
    bounds.push_back({ahead, {0, mustBeSame ? 0 : Interval::kInfinity}});
    lead = lead + ahead;
  }
  return true;
}

/// Fails unless the condition only compares sums.
bool Cover::addGuard(Value condition, bool truth) {
  using enum arith::CmpIPredicate;
  if (auto both = condition.getDefiningOp<arith::AndIOp>(); both && truth)
    return addGuard(both.getLhs(), true) && addGuard(both.getRhs(), true);
  auto test = condition.getDefiningOp<arith::CmpIOp>();
  if (!test || test.getLhs().getType().isInteger(1))
    return false;
  arith::CmpIPredicate predicate =
      truth ? test.getPredicate() : arith::invertPredicate(test.getPredicate());
  if (predicate == ne || predicate >= ult)
    return false;
  Interval allowed;
  if (predicate != slt && predicate != sle)
    allowed.min = predicate == sgt;
  if (predicate != sgt && predicate != sge)
    allowed.max = -(predicate == slt);
  guards.emplace_back(linearFormOf(test.getLhs()) - linearFormOf(test.getRhs()),
                      allowed);
  return true;
}

std::optional<Bounds> Cover::find() {
  bool isInBranch = false;
  Operation *outermostApart = store.operation();
  for (Operation *inner = outermostApart, *op = inner->getParentOp();
       op != scope; inner = op, op = op->getParentOp()) {
    bool isShared = wantedIn(inner->getBlock());
    if (auto around = dyn_cast<scf::ForOp>(op)) {
      // In the trip that the access is in, a loop of any length is running.
      if (isShared && !constantTripCount(around) && !isInIndices(around))
        isInBranch = true;
      else if (!solveForCounter(around, isInBranch))
        return std::nullopt;
    } else if (!alwaysStoresLike(*op, store)) {
      auto branch = dyn_cast<scf::IfOp>(op);
      if (!isShared &&
          !(branch && addGuard(branch.getCondition(),
                               inner->getBlock() == branch.thenBlock())))
        return std::nullopt;
      isInBranch |= isShared;
    }
    if (!wantedIn(outermostApart->getBlock()))
      outermostApart = op;
  }

  for (auto [form, index] : llvm::zip(indices, wanted.indices)) {
    if (form && !isSteady(*form))
      return std::nullopt;
    if (form)
      bounds.push_back({system.sumOf(*form) - system.sumOf(index), {0, 0}});
  }
  for (auto [form, allowed] : guards) {
    Sum sum;
    for (auto &[counter, trip] : trips) {
      sum = sum + trip * form.coefficientOf(counter);
      form = form.substitute(counter, 0);
    }
    if (!isSteady(form))
      return std::nullopt;
    bounds.push_back({sum + system.sumOf(form), allowed});
  }
  if (!nest &&
      !outermostApart->isBeforeInBlock(wantedIn(outermostApart->getBlock())))
    bounds.push_back({lead, {1, Interval::kInfinity}});
  return bounds;
}

/// Whether `system` may hold with no store among `elements` giving cover.
static bool mayBeUncovered(IntegerSystem &system, const IndexedAccess &wanted,
                           ArrayRef<IndexedAccess> elements, Operation *scope,
                           Operation *nest) {
  for (const IndexedAccess &store : elements)
    if (store.access.isStore())
      if (auto bounds = Cover(system, wanted, store, scope, nest).find())
        system.assumeAnyOutside(*bounds);
  return system.mayHold();
}

bool stencil::mayReadOlder(IntegerSystem &system, const IndexedAccess &load,
                           ArrayRef<IndexedAccess> elements, Operation *scope) {
  return mayBeUncovered(system, load, elements, scope, nullptr);
}

/// Without `nest`: whether every load reads an element that the same iteration
/// of `scope` has already stored. With `nest`: whether every element that any
/// store may write is sure to be written in each iteration of `scope`.
static bool coversAll(ArrayRef<IndexedAccess> elements, Operation *scope,
                      Operation *nest) {
  return llvm::none_of(elements, [&](const IndexedAccess &wanted) {
    if (wanted.access.isStore() != (nest != nullptr))
      return false;
    IntegerSystem system;
    system.assumeReached(wanted.access.operation());
    return mayBeUncovered(system, wanted, elements, scope, nest);
  });
}

bool stencil::isFilledBeforeRead(ArrayRef<IndexedAccess> elements,
                                 Operation *scope) {
  return coversAll(elements, scope, nullptr);
}

bool stencil::writesAllEachTime(ArrayRef<IndexedAccess> elements,
                                Operation *scope, Operation *nest) {
  return coversAll(elements, scope, nest);
}

bool stencil::isSurelyStored(Access access, Operation *nest) {
  SmallVector<IndexedAccess> elements;
  for (Access other : accessesIn(nest))
    if (other.buffer() == access.buffer())
      elements.emplace_back(other);
  IntegerSystem system;
  system.assumeReached(access.operation());
  return !mayBeUncovered(system, access, elements, nest->getParentOp(),
                         nest->isAncestor(access.operation()) ? nullptr : nest);
}
