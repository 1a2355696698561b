#include "lowering/analysis/Updates.h"

#include "dialects/stencil/Combiners.h"
#include "lowering/analysis/Dependence.h"
#include "lowering/analysis/HostStatements.h"
#include "lowering/analysis/Interval.h"
#include "lowering/analysis/Trips.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/IR/Matchers.h"

using namespace mlir;
using namespace stencil;

/// Whether nothing is stored between two loads, the first of which comes first.
static bool readSameMemory(Operation *first, Operation *second) {
  while (!first->getBlock()->findAncestorOpInBlock(*second))
    first = first->getParentOp();
  second = first->getBlock()->findAncestorOpInBlock(*second);
  if (second->isBeforeInBlock(first))
    std::swap(first, second);
  return llvm::none_of(
      llvm::make_range(first->getIterator(), std::next(second->getIterator())),
      [](Operation &op) {
        return stopsIn(&op) || llvm::any_of(accessesIn(&op), [](Access access) {
                 return access.isStore();
               });
      });
}

bool stencil::areEqual(Value first, Value second, unsigned depth) {
  if (first == second)
    return true;
  Operation *left = first.getDefiningOp(), *right = second.getDefiningOp();
  if (!left || !right || depth == 0 || left->getNumRegions() != 0 ||
      !OperationEquivalence::isEquivalentTo(
          left, right, OperationEquivalence::ignoreValueEquivalence, nullptr,
          OperationEquivalence::IgnoreLocations))
    return false;
  if (isa<memref::LoadOp>(left) ? !readSameMemory(left, right)
                                : !isMemoryEffectFree(left))
    return false;
  return llvm::all_of(llvm::seq(left->getNumOperands()), [&](unsigned i) {
    return areEqual(left->getOperand(i), right->getOperand(i), depth - 1);
  });
}

/// Sets the combiner of an update that takes its value when `comparison` of
/// that value with the old one is `truth`.
static bool setExtremum(Update &update, Operation *comparison, bool truth,
                        bool valueIsLeft, bool isZeroExtended) {
  auto floats = dyn_cast<arith::CmpFOp>(comparison);
  StringRef name =
      floats ? stringifyEnum(floats.getPredicate())
             : stringifyEnum(cast<arith::CmpIOp>(comparison).getPredicate());
  // An ordering is spelt o, u or s, then gt, ge, lt or le.
  if (name.size() != 3 || (name[1] != 'g' && name[1] != 'l'))
    return false;
  bool isMax = ((name[1] == 'g') == valueIsLeft) == truth;
  update.combiner =
      extremeOf(isMax ? Keeps::Larger : Keeps::Smaller,
                floats                             ? CombinerRule::Floats
                : name[0] == 'u' || isZeroExtended ? CombinerRule::Unsigned
                                                   : CombinerRule::Signed);
  if (floats)
    update.nanRule =
        (name[0] == 'o') == truth ? NanRule::KeepOld : NanRule::TakeNew;
  return true;
}

namespace {
using Path = SmallVector<Update>;

/// One side of an `arith.select` or an `scf.if`.
struct Side {
  Value value;
  /// Where an update on this side happens.
  Update place;
};

/// Follows a scalar back from its final value to its first.
class Tracer {
public:
  /// `end` is the one use through which the scalar may leave `scope`.
  Tracer(Value start, OpOperand &end, Operation *scope)
      : start(start), end(end), scope(scope) {}

  std::optional<UpdateChain> run();

private:
  bool taint(Value value);
  bool taintUser(OpOperand &use);
  bool isTainted(Value value) const { return tainted.contains(value); }

  std::optional<Path> trace(Value value, Value base);
  std::optional<Path> traceOp(OpResult result, Value base);
  std::optional<Path> traceOrAssign(Value value, Value base, Update place);
  std::optional<Path> traceCombination(Operation *op, Value base);
  std::optional<Path> traceChoice(OpResult result, Value base);
  std::optional<Path> mergeSides(Operation *choice, ArrayRef<Side> sides,
                                 Value base);
  bool matchExtremum(Value condition, bool truth, Value old, Update &update);
  bool feedsOnly(const Update &update) const;
  bool isElementKnownAt(scf::ForOp loop) const;
  void appendFlattened(Path &path, const Update &update);
  bool narrowExtremes(Path &path) const;

  Value start;
  OpOperand &end;
  Operation *scope;
  /// The values that depend on the scalar.
  DenseSet<Value> tainted;
  DenseMap<std::pair<Value, Value>, std::optional<Path>> paths;
  llvm::SetVector<Value> carriers;
  /// Whether the scalar went through a wider type, or through `!= 0`.
  bool isResized = false, isTested = false;
  bool wasSignExtended = false, wasZeroExtended = false;
};
} // namespace

bool Tracer::taint(Value value) {
  return !tainted.insert(value).second ||
         llvm::all_of(value.getUses(),
                      [&](OpOperand &use) { return taintUser(use); });
}

bool Tracer::taintUser(OpOperand &use) {
  if (&use == &end)
    return true;
  Operation *user = use.getOwner();
  if (isa<scf::YieldOp>(user)) {
    Operation *parent = user->getParentOp();
    if (parent == scope || isa<scf::WhileOp>(parent))
      return false;
    auto loop = dyn_cast<scf::ForOp>(parent);
    return taint(parent->getResult(use.getOperandNumber())) &&
           (!loop || taint(loop.getRegionIterArg(use.getOperandNumber())));
  }
  if (auto loop = dyn_cast<scf::ForOp>(user))
    return loop.getTiedLoopResult(&use) &&
           taint(loop.getTiedLoopResult(&use)) &&
           taint(loop.getTiedLoopRegionIterArg(&use));
  return !isa<scf::WhileOp, scf::ConditionOp>(user) &&
         wouldOpBeTriviallyDead(user) &&
         llvm::all_of(user->getResults(),
                      [&](Value result) { return taint(result); });
}

std::optional<Path> Tracer::trace(Value value, Value base) {
  if (value == base)
    return Path();
  auto result = dyn_cast<OpResult>(value);
  if (!result || !base.getParentRegion()->isAncestor(value.getParentRegion()))
    return std::nullopt;
  if (auto known = paths.find({value, base}); known != paths.end())
    return known->second;
  std::optional<Path> path = traceOp(result, base);
  return paths[{value, base}] = path;
}

std::optional<Path> Tracer::traceOrAssign(Value value, Value base,
                                          Update place) {
  if (isTainted(value))
    return trace(value, base);
  place.value = value;
  // The result of a loop is what it assigns last.
  if (auto loop = value.getDefiningOp<scf::ForOp>()) {
    if (!place.conditions.empty() || loop->getBlock() != place.site->getBlock())
      return Path{place};
    std::optional<UpdateChain> inner =
        updatesOf(loop, cast<OpResult>(value).getResultNumber());
    if (inner && !inner->combiner() && value.hasOneUse()) {
      Path path;
      if (!isAlwaysAssigned(*inner, loop))
        path.push_back(
            {loop, {}, loop.getTiedLoopInit(cast<OpResult>(value))->get()});
      llvm::append_range(path, inner->updates);
      return path;
    }
  }
  return Path{place};
}

/// Whether `update` alone uses its value, which is lost once it is flattened.
bool Tracer::feedsOnly(const Update &update) const {
  return llvm::all_of(update.value.getUsers(), [&](Operation *user) {
    return (user == update.site || isa<arith::CmpFOp, arith::CmpIOp>(user)) &&
           user->getNumResults() == 1 && isTainted(user->getResult(0));
  });
}

/// An update cannot move into `loop` if its element is only chosen afterwards,
/// as in `heat[basin[i][j]] += column`.
bool Tracer::isElementKnownAt(scf::ForOp loop) const {
  auto isLate = [&](const LinearForm::Term &term) {
    Operation *op = term.atom.getDefiningOp();
    return op && op->getBlock() == loop->getBlock() &&
           !op->isBeforeInBlock(loop);
  };
  auto load = start.getDefiningOp<memref::LoadOp>();
  return !load || llvm::none_of(load.getIndices(), [&](Value index) {
    return llvm::any_of(linearFormOf(index).terms, isLate);
  });
}

/// Takes `total += row`, where `row` is a sum, as one sum over both loops.
void Tracer::appendFlattened(Path &path, const Update &update) {
  auto loop = update.value.getDefiningOp<scf::ForOp>();
  std::optional<UpdateChain> inner;
  if (loop && loop->getBlock() == update.site->getBlock() &&
      update.conditions.empty() && !update.isSubtracted &&
      update.value.getType() == start.getType() && feedsOnly(update) &&
      isElementKnownAt(loop))
    inner = updatesOf(loop, cast<OpResult>(update.value).getResultNumber());
  if (!inner || inner->startsAsTruth || inner->combiner() != update.combiner ||
      inner->updates.front().nanRule != update.nanRule) {
    path.push_back(update);
    return;
  }
  Update first = update;
  first.value = loop.getTiedLoopInit(cast<OpResult>(update.value))->get();
  // A NaN that starts an inner extremum would hide the rest of its row.
  if (update.nanRule == NanRule::KeepOld &&
      !matchPattern(first.value, m_Constant())) {
    path.push_back(update);
    return;
  }
  llvm::append_range(path, inner->updates);
  carriers.insert_range(inner->carriers);
  if (update.combiner != Combiner::Add ||
      !(matchPattern(first.value, m_Zero()) ||
        matchPattern(first.value, m_AnyZeroFloat())))
    path.push_back(first);
}

std::optional<Path> Tracer::traceCombination(Operation *op, Value base) {
  Value old = op->getOperand(0), value = op->getOperand(1);
  bool isSubtracted = ruleInvertedBy(op);
  Combiner combiner =
      (isSubtracted ? ruleInvertedBy(op) : ruleOf(op))->combiner;
  if (!isTainted(old) && !isSubtracted)
    std::swap(old, value);
  std::optional<Path> path = isTainted(value) ? std::nullopt : trace(old, base);
  if (path)
    appendFlattened(*path, {op, {}, value, combiner, isSubtracted});
  return path;
}

bool Tracer::matchExtremum(Value condition, bool truth, Value old,
                           Update &update) {
  Operation *op = condition.getDefiningOp();
  if (!op)
    return false;
  if (isa<arith::XOrIOp>(op) && matchPattern(op->getOperand(1), m_One()))
    return matchExtremum(op->getOperand(0), !truth, old, update);

  // Take `mask && v > m` apart, in each of its spellings.
  auto isFalse = [](Value value) { return matchPattern(value, m_Zero()); };
  if (auto branch = dyn_cast<scf::IfOp>(op)) {
    unsigned number = cast<OpResult>(condition).getResultNumber();
    if (!truth || isTainted(branch.getCondition()) ||
        !isFalse(branch.elseYield().getOperand(number)) ||
        !update.conditions.empty() ||
        branch->getBlock() != update.site->getBlock())
      return false;
    update.site = branch.thenYield();
    return matchExtremum(update.site->getOperand(number), truth, old, update);
  }
  if (truth && (isa<arith::AndIOp>(op) ||
                (isa<arith::SelectOp>(op) && isFalse(op->getOperand(2))))) {
    Value mask = op->getOperand(0), rest = op->getOperand(1);
    if (isTainted(mask))
      std::swap(mask, rest);
    update.conditions.emplace_back(mask, true);
    return !isTainted(mask) && matchExtremum(rest, truth, old, update);
  }
  if (!isa<arith::CmpFOp, arith::CmpIOp>(op))
    return false;

  Value left = op->getOperand(0), right = op->getOperand(1);
  bool isZeroExtended = false;
  if (Operation *widen = left.getDefiningOp();
      left.getType() != old.getType() &&
      isa_and_nonnull<arith::ExtSIOp, arith::ExtUIOp, arith::ExtFOp>(widen) &&
      right.getDefiningOp() &&
      right.getDefiningOp()->getName() == widen->getName()) {
    isZeroExtended = isa<arith::ExtUIOp>(widen);
    left = widen->getOperand(0);
    right = right.getDefiningOp()->getOperand(0);
  }
  Value compared = right == old ? left : right;
  if ((left != old && right != old) || isTainted(compared) ||
      !areEqual(compared, update.value))
    return false;
  update.value = compared;
  return setExtremum(update, op, truth, right == old, isZeroExtended);
}

/// The updates that both sides share happen anyway; the others only on a side.
std::optional<Path> Tracer::mergeSides(Operation *choice, ArrayRef<Side> sides,
                                       Value base) {
  std::array<Path, 2> found;
  for (auto [side, path] : llvm::zip(sides, found)) {
    std::optional<Path> traced = traceOrAssign(side.value, base, side.place);
    if (!traced)
      return std::nullopt;
    path = std::move(*traced);
  }
  auto isInside = [&](const Update &update) {
    return choice->isProperAncestor(update.site);
  };
  size_t shared =
      std::ranges::mismatch(found[0], found[1],
                            [](const Update &left, const Update &right) {
                              return left.site == right.site &&
                                     left.value == right.value &&
                                     left.conditions == right.conditions;
                            })
          .in1 -
      found[0].begin();
  Path path(ArrayRef(found[0]).take_front(shared));

  // An assignment on one side overwrites whatever came before on the other.
  for (bool isAssigned : {false, true})
    for (unsigned number : {0, 1}) {
      if (isTainted(sides[number].value) == isAssigned)
        continue;
      bool isOverwritten = !isTainted(sides[1 - number].value);
      for (Update update : llvm::drop_begin(found[number], shared)) {
        if (!isAssigned && !isOverwritten && !isInside(update)) {
          if (!update.site->getBlock()->findAncestorOpInBlock(*choice))
            return std::nullopt;
          update.site = choice;
          update.conditions.emplace_back(choice->getOperand(0), number == 0);
        }
        path.push_back(update);
      }
    }
  return path;
}

std::optional<Path> Tracer::traceChoice(OpResult result, Value base) {
  Operation *choice = result.getOwner();
  Value condition = choice->getOperand(0);
  SmallVector<Side, 2> sides;
  for (unsigned number : {0, 1}) {
    if (isa<arith::SelectOp>(choice)) {
      sides.push_back({choice->getOperand(1 + number),
                       {choice, {{condition, number == 0}}}});
      continue;
    }
    Operation *yield = choice->getRegion(number).front().getTerminator();
    sides.push_back({yield->getOperand(result.getResultNumber()), {yield}});
  }
  if (!isTainted(condition))
    return mergeSides(choice, sides, base);

  Update update;
  Value old = condition;
  if (!isTainted(sides[0].value) && !isTainted(sides[1].value)) {
    // `all && v` and `any || v`.
    bool isAnd = matchPattern(sides[1].value, m_Zero());
    if (!result.getType().isInteger(1) ||
        !(isAnd || matchPattern(sides[0].value, m_One())))
      return std::nullopt;
    const Side &side = sides[isAnd ? 0 : 1];
    update = {
        side.place.site, {}, side.value, isAnd ? Combiner::And : Combiner::Or};
  } else {
    bool takesFirst = isTainted(sides[1].value);
    old = sides[takesFirst ? 1 : 0].value;
    update = {choice, {}, sides[takesFirst ? 0 : 1].value};
    if (isTainted(update.value) ||
        !matchExtremum(condition, takesFirst, old, update))
      return std::nullopt;
  }
  std::optional<Path> path = trace(old, base);
  if (path)
    appendFlattened(*path, update);
  return path;
}

std::optional<Path> Tracer::traceOp(OpResult result, Value base) {
  Operation *op = result.getOwner();
  if (ruleOf(op) || ruleInvertedBy(op))
    return traceCombination(op, base);
  if (isa<arith::SelectOp, scf::IfOp>(op))
    return traceChoice(result, base);

  if (auto loop = dyn_cast<scf::ForOp>(op)) {
    BlockArgument argument = loop.getRegionIterArg(result.getResultNumber());
    carriers.insert_range(ArrayRef<Value>{argument, result});
    std::optional<Path> path =
        traceOrAssign(loop.getTiedLoopInit(result)->get(), base, {loop});
    std::optional<Path> inner =
        traceOrAssign(loop.getTiedLoopYieldedValue(argument)->get(), argument,
                      {loop.getBody()->getTerminator()});
    if (!path || !inner)
      return std::nullopt;
    llvm::append_range(*path, *inner);
    return path;
  }

  auto test = dyn_cast<arith::CmpIOp>(op);
  if (test && test.getPredicate() == arith::CmpIPredicate::ne &&
      matchPattern(test.getRhs(), m_Zero()))
    isTested = true;
  else if (isa<arith::ExtSIOp, arith::ExtUIOp, arith::ExtFOp>(op) ||
           (isa<arith::TruncIOp, arith::TruncFOp>(op) &&
            result.getType() == start.getType() &&
            !result.getType().isInteger(1)))
    isResized = true;
  else
    return std::nullopt;
  wasSignExtended |= isa<arith::ExtSIOp>(op);
  wasZeroExtended |= isa<arith::ExtUIOp>(op);
  return trace(op->getOperand(0), base);
}

/// C takes the extreme of two `short`s as `int`s, which changes nothing.
bool Tracer::narrowExtremes(Path &path) const {
  if (wasSignExtended == wasZeroExtended || !start.getType().isInteger() ||
      start.getType().getIntOrFloatBitWidth() >= 32)
    return false;
  int64_t count = int64_t(1) << start.getType().getIntOrFloatBitWidth();
  Interval whole = wasZeroExtended ? Interval{0, count - 1}
                                   : Interval{-count / 2, count / 2 - 1};
  for (Update &update : path) {
    const CombinerRule *rule =
        update.combiner ? ruleOf(*update.combiner, start.getType()) : nullptr;
    if (!rule || rule->keeps == Keeps::Neither ||
        rule->domain != CombinerRule::Signed ||
        !update.value.getType().isInteger(32) ||
        !whole.contains(intervalOf(linearFormOf(update.value))))
      return false;
    if (wasZeroExtended)
      update.combiner = extremeOf(rule->keeps, CombinerRule::Unsigned);
  }
  return true;
}

std::optional<UpdateChain> Tracer::run() {
  if (!start.getType().isIntOrIndexOrFloat() || !taint(start))
    return std::nullopt;
  std::optional<Path> path = traceOrAssign(end.get(), start, {end.getOwner()});
  if (!path || path->empty())
    return std::nullopt;

  const Update &first = path->front();
  bool isLogical =
      first.combiner == Combiner::Or || first.combiner == Combiner::And;
  bool holdsTruth = true;
  for (const Update &update : *path) {
    if (update.combiner != first.combiner || update.nanRule != first.nanRule)
      return std::nullopt;
    holdsTruth &= update.value.getType().isInteger(1);
  }
  bool isTruth = start.getType().isInteger(1);
  if ((isTested && !(isLogical && (isTruth || holdsTruth))) ||
      (isResized && !isLogical && first.combiner != Combiner::Add &&
       !narrowExtremes(*path)) ||
      (isTruth && first.combiner && !isLogical))
    return std::nullopt;
  return UpdateChain{std::move(*path), std::move(carriers),
                     isTested && !isTruth};
}

bool stencil::isAlwaysAssigned(const UpdateChain &chain, scf::ForOp loop) {
  const Update &update = chain.updates.front();
  return chain.updates.size() == 1 && update.conditions.empty() &&
         hasKnownLastTrip(update.site->getParentOp(), loop);
}

std::optional<UpdateChain> stencil::updatesOf(scf::ForOp loop,
                                              unsigned number) {
  BlockArgument argument = loop.getRegionIterArg(number);
  std::optional<UpdateChain> chain =
      Tracer(argument, *loop.getTiedLoopYieldedValue(argument), loop).run();
  if (chain)
    chain->carriers.insert(argument);
  return chain;
}

std::optional<UpdateChain> stencil::updatesOf(memref::LoadOp load,
                                              memref::StoreOp store) {
  if (load->getBlock() != store->getBlock() ||
      !llvm::equal(load.getIndices(), store.getIndices()))
    return std::nullopt;
  return Tracer(load, store.getValueMutable(), load->getParentOp()).run();
}
