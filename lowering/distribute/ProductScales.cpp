#include "lowering/distribute/ProductScales.h"

#include "dialects/stencil/Pairs.h"
#include "dialects/stencil/Stencil.h"
#include "lowering/analysis/Dependence.h"
#include "lowering/distribute/WeightedSum.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/IR/Matchers.h"

using namespace mlir;
using namespace stencil;

/// A larger constant may be what keeps a product in range.
static bool isNearOne(double factor) {
  return std::abs(factor) >= 0x1p-8 && std::abs(factor) <= 0x1p8;
}

static bool isProductOfVariables(Operation *op, scf::ForOp loop) {
  return isa<arith::MulFOp>(op) && op->getResult(0).getType().isF32() &&
         llvm::none_of(op->getOperands(), [&](Value operand) {
           return loop.isDefinedOutsideOfLoop(operand);
         });
}

/// Gives what is left of `value` without its constant factor.
static Value takeFactor(Value value, double &factor) {
  FloatAttr constant;
  auto product = value.getDefiningOp<arith::MulFOp>();
  if (auto negation = value.getDefiningOp<arith::NegFOp>()) {
    factor = -factor;
    return takeFactor(negation.getOperand(), factor);
  }
  if (!product || !matchPattern(product.getRhs(), m_Constant(&constant)) ||
      !isNearOne(factor * constant.getValueAsDouble()))
    return value;
  factor *= constant.getValueAsDouble();
  return takeFactor(product.getLhs(), factor);
}

/// The number by which the terms of `first` exceed those of `second`, if any.
static std::optional<double> ratioOf(ArrayRef<WeightedTerm> first,
                                     ArrayRef<WeightedTerm> second) {
  std::optional<double> ratio;
  if (first.size() != second.size())
    return ratio;
  for (const WeightedTerm &term : first) {
    const auto *other = llvm::find_if(second, [&](const WeightedTerm &each) {
      return each.value == term.value &&
             each.weight.symbol == term.weight.symbol;
    });
    if (other == second.end())
      return std::nullopt;
    if (!ratio && other->weight.factor != 0)
      ratio = term.weight.factor / other->weight.factor;
    if (term.weight.factor != ratio.value_or(0) * other->weight.factor)
      return std::nullopt;
  }
  return ratio && isNearOne(*ratio) ? ratio : std::nullopt;
}

/// Writes each sum that is a factor as a constant times a sum with a term of
/// weight 1, and as a multiple of an earlier one if it can.
static void normaliseFactors(scf::ForOp loop) {
  WeightedSums sums(loop, /*zerosAreWeights=*/true);
  SmallVector<std::pair<Value, SmallVector<WeightedTerm>>> known;
  for (Operation *root : sums.rootsIn(*loop.getBody())) {
    auto isFactor = [&](Operation *user) {
      return isProductOfVariables(user, loop);
    };
    SmallVector<WeightedTerm> terms = sums.termsOf(root);
    if (terms.size() < 2 || llvm::none_of(root->getUsers(), isFactor))
      continue;
    WeightedTerm whole;
    for (auto &[value, others] : known)
      if (std::optional<double> ratio = ratioOf(terms, others))
        whole = {value, {*ratio}};
    if (!whole.value) {
      auto *lead = llvm::find_if(terms, [](const WeightedTerm &term) {
        return term.value && !term.weight.symbol &&
               isNearOne(term.weight.factor);
      });
      if (lead != terms.end() &&
          llvm::none_of(terms, [](const WeightedTerm &term) {
            return term.value && term.weight.isUnit();
          }))
        whole.weight.factor = lead->weight.factor;
      // Dividing only by a weight that all have keeps their ratios exact.
      if (llvm::any_of(terms, [&](const WeightedTerm &term) {
            return term.weight.factor != 0 && !whole.weight.isLike(term.weight);
          }))
        whole.weight.factor = 1;
      for (WeightedTerm &term : terms)
        term.weight.factor /= whole.weight.factor;
      whole.value = sums.build(root, terms);
      known.emplace_back(whole.value, terms);
    }
    sums.replace(root, whole);
  }
}

void stencil::takeScalesOutOfProducts(scf::ForOp loop) {
  normaliseFactors(loop);
  DenseMap<std::pair<Value, Value>, Value> products;
  DenseSet<Value> scaled;
  WeightedSums sums(loop, /*zerosAreWeights=*/true);
  for (Operation *root : sums.rootsIn(*loop.getBody()))
    for (const WeightedTerm &term : sums.termsOf(root))
      if (term.value && term.value.hasOneUse() && !term.weight.isUnit())
        scaled.insert(term.value);
  for (auto product :
       llvm::make_early_inc_range(loop.getOps<arith::MulFOp>())) {
    if (!isProductOfVariables(product, loop))
      continue;
    double factor = 1;
    Value left = takeFactor(product.getLhs(), factor);
    Value right = takeFactor(product.getRhs(), factor);
    // A multiple that others share is worth keeping, unless a scaling follows.
    auto savesOp = [&](Value operand, Value rest) {
      return operand != rest &&
             llvm::all_of(operand.getUsers(),
                          [&](Operation *user) { return user == product; });
    };
    bool isAbsorbed = (left != product.getLhs() && right != product.getRhs()) ||
                      llvm::all_of(product->getUsers(),
                                   llvm::IsaPred<arith::AddFOp, arith::SubFOp>);
    bool saves =
        savesOp(product.getLhs(), left) || savesOp(product.getRhs(), right);
    if (factor != 1 && !(saves && isAbsorbed) && !scaled.erase(product))
      continue;
    ImplicitLocOpBuilder builder(product.getLoc(), product);
    Value result = products.lookup({right, left});
    if (!result && !(result = products.lookup({left, right})))
      result = products[{left, right}] =
          arith::MulFOp::create(builder, left, right);
    if (factor != 1) {
      OpBuilder ahead(loop);
      Value scale = arith::ConstantOp::create(
          ahead, product.getLoc(), ahead.getF32FloatAttr(float(factor)));
      result = arith::MulFOp::create(builder, result, scale);
    }
    product.replaceAllUsesWith(result);
    product.erase();
  }
  for (Operation &op :
       llvm::make_early_inc_range(llvm::reverse(*loop.getBody())))
    if (isOpTriviallyDead(&op))
      op.erase();
}

/// The weight that most of `terms` have, or 1 if some need no product already.
static double commonestWeight(ArrayRef<WeightedTerm> terms) {
  double commonest = 1;
  ptrdiff_t most = 1;
  for (const WeightedTerm &term : terms) {
    if (!term.value || term.weight.symbol || term.weight.isUnit())
      return 1;
    ptrdiff_t count = llvm::count_if(terms, [&](const WeightedTerm &other) {
      return other.weight.isLike(term.weight);
    });
    if (count > most && isNearOne(term.weight.factor))
      std::tie(most, commonest) =
          std::pair(count, std::abs(term.weight.factor));
  }
  return commonest;
}

void stencil::moveWeightsToFactors(Operation *scope) {
  WeightedSums sums(scope);
  SmallVector<arith::MulFOp> factors;
  auto isInvariant = [&](Value value) { return !isDefinedIn(value, scope); };
  scope->walk([&](arith::MulFOp factor) {
    if (factor.getType().isF32() && !isAsWritten(factor) &&
        factor->getParentOp()->hasAttr(attr::kParallel) &&
        llvm::count_if(factor->getOperands(), isInvariant) == 1 &&
        llvm::any_of(factor->getOperands(),
                     [](Value operand) {
                       return operand.getDefiningOp<memref::LoadOp>() !=
                              nullptr;
                     }) &&
        llvm::any_of(factor->getUsers(), [&](Operation *user) {
          return isa<arith::MulFOp>(user) &&
                 llvm::none_of(user->getOperands(), isInvariant);
        }))
      factors.push_back(factor);
  });
  // A factor of a product is inside no sum, so none of these is erased.
  for (arith::MulFOp factor : factors) {
    SmallVector<Operation *> roots = sums.rootsIn(*factor->getBlock()), scaled;
    SmallVector<OpOperand *> uses;
    double weight = 0;
    // All its products must agree, or it would be needed twice.
    for (OpOperand &use : factor->getUses()) {
      auto product = dyn_cast<arith::MulFOp>(use.getOwner());
      Value other =
          product ? product->getOperand(1 - use.getOperandNumber()) : Value();
      if (other && isInvariant(other))
        continue;
      Operation *root = other ? other.getDefiningOp() : nullptr;
      double own = llvm::is_contained(roots, root) && root->hasOneUse()
                       ? commonestWeight(sums.termsOf(root))
                       : 1;
      weight = weight == 0 || weight == own ? own : 1;
      scaled.push_back(root);
      uses.push_back(&use);
    }
    if (weight == 1)
      continue;
    OpBuilder builder(factor);
    unsigned side = isInvariant(factor.getRhs());
    Value moved = arith::MulFOp::create(
        builder, factor.getLoc(), factor->getOperand(1 - side),
        sums.valueOf({weight, factor->getOperand(side)}, factor.getLoc()));
    for (OpOperand *use : uses)
      use->set(moved);
    for (Operation *root : scaled) {
      SmallVector<WeightedTerm> terms = sums.termsOf(root);
      for (WeightedTerm &term : terms)
        term.weight.factor /= weight;
      sums.replace(root, terms);
    }
  }
}
