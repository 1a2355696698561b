#include "lowering/distribute/WeightedSum.h"

#include "dialects/stencil/Pairs.h"
#include "lowering/analysis/Dependence.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/IR/Matchers.h"

using namespace mlir;
using namespace stencil;

/// Constants outside this range could overflow or vanish when multiplied
/// together, where the source's products with the data did not.
static bool isModerate(double factor) {
  return std::abs(factor) >= 1e-18 && std::abs(factor) <= 1e18;
}

static std::optional<double> constantOf(Value value) {
  FloatAttr constant;
  if (!matchPattern(value, m_Constant(&constant)))
    return std::nullopt;
  return constant.getValueAsDouble();
}

bool WeightedSums::isInvariant(Value value) const {
  return !isDefinedIn(value, scope);
}

bool WeightedSums::isLinear(Operation *op) const {
  if (op->getNumResults() != 1 || !op->getResult(0).getType().isF32())
    return false;
  if (isAsWritten(op))
    return false;
  auto scales = [&](Value value) {
    return isInvariant(value) && isModerate(constantOf(value).value_or(1));
  };
  if (isa<arith::MulFOp>(op))
    return llvm::any_of(op->getOperands(), [&](Value operand) {
      return scales(operand) || (zerosAreWeights && constantOf(operand) == 0.0);
    });
  if (isa<arith::DivFOp>(op))
    return scales(op->getOperand(1));
  return isa<arith::AddFOp, arith::SubFOp, arith::NegFOp>(op);
}

/// Whether a sum that uses `op` takes it apart too. A shared sum stays whole,
/// but a shared multiple of one term costs nothing to repeat.
bool WeightedSums::isInner(Operation *op, Block *block) const {
  if (!op || op->getBlock() != block || !isLinear(op))
    return false;
  if (op->hasOneUse())
    return true;
  return !isa<arith::AddFOp, arith::SubFOp>(op) &&
         llvm::none_of(op->getOperands(),
                       [&](Value operand) {
                         Operation *source = operand.getDefiningOp();
                         return source && source->getBlock() == block &&
                                isLinear(source);
                       }) &&
         llvm::all_of(op->getUsers(), [&](Operation *user) {
           return user->getBlock() == block && isLinear(user);
         });
}

SmallVector<Operation *> WeightedSums::rootsIn(Block &block) const {
  SmallVector<Operation *> roots;
  for (Operation &op : block) {
    if (!isLinear(&op) || op.use_empty())
      continue;
    Operation *user = *op.user_begin();
    if (!isInner(&op, &block) || user->getBlock() != &block || !isLinear(user))
      roots.push_back(&op);
  }
  return roots;
}

template <typename Op>
Value WeightedSums::compute(Location loc, Value left, Value right) {
  Value &result = computed[{Op::getOperationName(), left, right}];
  if (!result)
    result = Op::create(ahead, loc, left, right);
  return result;
}

Value WeightedSums::valueOf(Weight weight, Location loc) {
  if (weight.symbol && weight.factor == 1)
    return weight.symbol;
  FloatAttr number = ahead.getF32FloatAttr(weight.factor);
  Value &constant = constants[number];
  if (!constant)
    constant = arith::ConstantOp::create(ahead, loc, number);
  return weight.symbol ? compute<arith::MulFOp>(loc, weight.symbol, constant)
                       : constant;
}

Weight WeightedSums::scaled(Weight weight, Value invariant, bool divide) {
  if (std::optional<double> constant = constantOf(invariant))
    return {divide ? weight.factor / *constant : weight.factor * *constant,
            weight.symbol};
  Location loc = invariant.getLoc();
  if (divide)
    weight.symbol = compute<arith::DivFOp>(
        loc, valueOf({1, weight.symbol}, loc), invariant);
  else
    weight.symbol = weight.symbol
                        ? compute<arith::MulFOp>(loc, weight.symbol, invariant)
                        : invariant;
  return weight;
}

void WeightedSums::add(SmallVectorImpl<WeightedTerm> &terms, WeightedTerm term,
                       Location loc) {
  auto *same = llvm::find_if(terms, [&](const WeightedTerm &other) {
    return other.value == term.value;
  });
  if (same == terms.end())
    terms.push_back(term);
  else if (same->weight.symbol == term.weight.symbol)
    same->weight.factor += term.weight.factor;
  else
    same->weight = {1, compute<arith::AddFOp>(loc, valueOf(same->weight, loc),
                                              valueOf(term.weight, loc))};
}

SmallVector<WeightedTerm> WeightedSums::termsOf(Operation *root) {
  SmallVector<WeightedTerm> terms, pending{{root->getResult(0), {}}};
  while (!pending.empty()) {
    auto [value, weight] = pending.pop_back_val();
    Operation *op = value.getDefiningOp();
    Weight negated{-weight.factor, weight.symbol};
    if (isInvariant(value)) {
      add(terms, {nullptr, scaled(weight, value, false)}, root->getLoc());
    } else if (op != root &&
               (!isInner(op, root->getBlock()) || !isModerate(weight.factor))) {
      add(terms, {value, weight}, root->getLoc());
    } else if (isa<arith::NegFOp>(op)) {
      pending.push_back({op->getOperand(0), negated});
    } else if (isa<arith::AddFOp, arith::SubFOp>(op)) {
      pending.push_back(
          {op->getOperand(1), isa<arith::SubFOp>(op) ? negated : weight});
      pending.push_back({op->getOperand(0), weight});
    } else {
      unsigned scale = isInvariant(op->getOperand(1)) ? 1 : 0;
      pending.push_back(
          {op->getOperand(1 - scale),
           scaled(weight, op->getOperand(scale), isa<arith::DivFOp>(op))});
    }
  }
  return terms;
}

bool stencil::isCarried(Value value) {
  return isa<BlockArgument>(value) || value.getDefiningOp()->getNumRegions();
}

static void eraseUnused(Operation *root) {
  SetVector<Operation *> pending;
  pending.insert(root);
  Block *block = root->getBlock();
  while (!pending.empty()) {
    Operation *op = pending.pop_back_val();
    if (op->getBlock() != block || !isOpTriviallyDead(op))
      continue;
    for (Value operand : op->getOperands())
      if (Operation *source = operand.getDefiningOp())
        pending.insert(source);
    op->erase();
  }
}

Value WeightedSums::build(Operation *root, ArrayRef<WeightedTerm> terms) {
  // Terms of one weight, up to sign, are added before they are scaled.
  SmallVector<SmallVector<WeightedTerm>> groups;
  SmallVector<WeightedTerm> constant, carried;
  for (const WeightedTerm &term : terms) {
    auto *group = llvm::find_if(groups, [&](ArrayRef<WeightedTerm> others) {
      return others[0].weight.isLike(term.weight);
    });
    // Drop the zero that a sum starts from. Keep it in `0 + x`, where it may be
    // meant to turn -0 into 0.
    if (!term.value && term.weight.factor == 0 && !term.weight.symbol &&
        terms.size() > 2)
      continue;
    if (!term.value)
      constant.push_back(term);
    else if (isCarried(term.value) && term.weight.isUnit() &&
             term.weight.factor > 0)
      carried.push_back(term);
    else if (group != groups.end())
      group->push_back(term);
    else
      groups.push_back({term});
  }
  // The unscaled terms begin the chain, so each other group is one
  // multiply-add.
  llvm::stable_sort(groups, [](const auto &a, const auto &b) {
    return a[0].weight.isUnit() > b[0].weight.isUnit();
  });

  OpBuilder builder(root);
  Location loc = root->getLoc();
  auto accumulate = [&](Value sum, Value term, bool subtract) -> Value {
    if (!sum)
      return subtract ? arith::NegFOp::create(builder, loc, term) : term;
    if (subtract)
      return arith::SubFOp::create(builder, loc, sum, term);
    return arith::AddFOp::create(builder, loc, sum, term);
  };

  Value sum;
  // `1 - x` needs no negation.
  if (constant.size() == 1 && groups.size() == 1 &&
      llvm::all_of(groups[0], [](const WeightedTerm &term) {
        return term.weight.isUnit() && term.weight.factor < 0;
      })) {
    sum = valueOf(constant.pop_back_val().weight, loc);
    for (const WeightedTerm &term : groups.pop_back_val())
      sum = accumulate(sum, term.value, true);
  }
  for (SmallVector<WeightedTerm> &group : groups) {
    llvm::stable_sort(group, [](const auto &a, const auto &b) {
      return (a.weight.factor > 0) > (b.weight.factor > 0);
    });
    Weight weight = group[0].weight;
    bool scales = !weight.isUnit() || (weight.factor < 0 && groups.size() > 1);
    Value part;
    for (const WeightedTerm &term : group)
      part =
          accumulate(part, term.value,
                     (term.weight.factor < 0) != (scales && weight.factor < 0));
    if (scales && weight.isUnit())
      part = arith::NegFOp::create(builder, loc, part);
    else if (scales)
      part = arith::MulFOp::create(builder, loc, part, valueOf(weight, loc));
    sum = accumulate(sum, part, false);
  }
  for (const WeightedTerm &term : constant)
    sum = accumulate(sum, valueOf(term.weight, loc), false);
  // An accumulator stays the first operand of the last addition.
  for (const WeightedTerm &term : llvm::reverse(carried))
    sum = sum ? accumulate(term.value, sum, false) : term.value;
  return sum;
}

void WeightedSums::replace(Operation *root, ArrayRef<WeightedTerm> terms) {
  root->getResult(0).replaceAllUsesWith(build(root, terms));
  eraseUnused(root);
}
