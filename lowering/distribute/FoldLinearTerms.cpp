#include "lowering/analysis/BufferUses.h"
#include "lowering/analysis/View.h"
#include "lowering/distribute/DistributePasses.h"
#include "lowering/distribute/Identities.h"
#include "lowering/distribute/ProductScales.h"
#include "lowering/distribute/WeightedSum.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/IR/Dominance.h"
#include "mlir/Transforms/CSE.h"

namespace stencil {
#define GEN_PASS_DEF_FOLDLINEARTERMSPASS
#include "lowering/distribute/DistributePasses.h.inc"
} // namespace stencil

using namespace mlir;
using namespace stencil;

/// CSE cannot merge loads that have a store to another array between them.
static void mergeLoads(scf::ForOp loop) {
  if (!loop->hasAttr(attr::kParallel))
    return;
  SmallVector<memref::LoadOp> known;
  for (Operation &op : llvm::make_early_inc_range(*loop.getBody())) {
    auto load = dyn_cast<memref::LoadOp>(op);
    if (!load && !isMemoryEffectFree(&op))
      llvm::erase_if(known, [&](memref::LoadOp earlier) {
        return mayWrite(&op, earlier.getMemRef());
      });
    if (!load)
      continue;
    auto *same = llvm::find_if(known, [&](memref::LoadOp earlier) {
      return llvm::equal(earlier->getOperands(), load->getOperands());
    });
    if (same == known.end()) {
      known.push_back(load);
      continue;
    }
    load->replaceAllUsesWith(*same);
    load.erase();
  }
}

/// Rewrites `(a * w) * b` and `(c * w) * b` so that they share `b * w`.
static void shareScaledFactors(scf::ForOp loop) {
  struct Product {
    arith::MulFOp outer, scaled;
  };
  llvm::MapVector<std::pair<Value, Value>, SmallVector<Product>> alike;
  for (auto outer : loop.getOps<arith::MulFOp>())
    for (unsigned side : {0, 1}) {
      auto scaled = outer->getOperand(side).getDefiningOp<arith::MulFOp>();
      auto factor = outer->getOperand(1 - side).getDefiningOp<memref::LoadOp>();
      if (!scaled || !scaled->hasOneUse() ||
          scaled->getBlock() != loop.getBody() ||
          !loop.isDefinedOutsideOfLoop(scaled.getRhs()) || !factor ||
          factor->getBlock() != loop.getBody())
        continue;
      alike[{factor, scaled.getRhs()}].push_back({outer, scaled});
    }
  for (auto &[factors, products] : alike) {
    if (products.size() < 2)
      continue;
    OpBuilder builder(products[0].outer);
    Value shared = arith::MulFOp::create(builder, products[0].outer.getLoc(),
                                         factors.first, factors.second);
    for (auto [outer, scaled] : products) {
      outer->setOperands({scaled.getLhs(), shared});
      scaled.erase();
    }
  }
}

/// Whether both are loads of one array, 8 bytes apart modulo 16.
static bool areInOppositeBanks(Value first, Value second) {
  auto a = first ? first.getDefiningOp<memref::LoadOp>() : nullptr;
  auto b = second ? second.getDefiningOp<memref::LoadOp>() : nullptr;
  if (!a || !b || a.getMemRef() != b.getMemRef())
    return false;
  LinearForm apart;
  for (auto [i, j, stride] : llvm::zip_equal(a.getIndices(), b.getIndices(),
                                             View::of(a.getMemRef()).strides))
    apart += (linearFormOf(i) - linearFormOf(j)) * stride;
  return apart.isConstant() && llvm::mod(apart.constant, 4) == 2;
}

/// Adds up pairs of terms of one weight that can be read side by side. Their
/// sums are temporaries, which can be put in any bank.
static void addPairs(SmallVectorImpl<WeightedTerm> &terms, Operation *root) {
  ImplicitLocOpBuilder builder(root->getLoc(), root);
  for (WeightedTerm *term = terms.begin(); term != terms.end(); ++term) {
    auto *partner = std::find_if(term, terms.end(), [&](const auto &other) {
      return term->weight.isLike(other.weight) &&
             areInOppositeBanks(term->value, other.value);
    });
    if (partner == terms.end())
      continue;
    if ((term->weight.factor < 0) == (partner->weight.factor < 0))
      term->value = arith::AddFOp::create(builder, term->value, partner->value);
    else
      term->value = arith::SubFOp::create(builder, term->value, partner->value);
    terms.erase(partner);
  }
}

namespace {
struct Sum {
  Operation *root;
  SmallVector<WeightedTerm> terms;
};

/// Two terms of a sum, as `scale` times `parts`.
struct TermPair {
  Sum *sum;
  std::array<WeightedTerm, 2> parts;
  Weight scale;
};
} // namespace

/// None if taking them out would part a term from others of its weight.
static std::optional<TermPair> pairOf(Sum &sum, WeightedTerm first,
                                      WeightedTerm second) {
  auto isAlone = [&](const WeightedTerm &term) {
    return !term.value || term.weight.isUnit() ||
           llvm::count_if(sum.terms, [&](const WeightedTerm &other) {
             return other.value && other.weight.isLike(term.weight);
           }) == 1;
  };
  bool areLike =
      first.value && second.value && first.weight.isLike(second.weight);
  if (!areLike && !(isAlone(first) && isAlone(second)))
    return std::nullopt;
  double sign = first.weight.factor < 0 ? -1 : 1;
  Weight scale = areLike ? first.weight : Weight{sign};
  for (Weight *weight : {&first.weight, &second.weight})
    *weight = areLike ? Weight{weight->factor < 0 ? -sign : sign}
                      : Weight{weight->factor * sign, weight->symbol};
  return TermPair{&sum, {first, second}, scale};
}

/// The places of the pair of terms that the most sums have.
static SmallVector<TermPair> commonestPair(MutableArrayRef<Sum> all) {
  // Pairs are counted in the order in which their values are first met.
  DenseMap<Value, size_t> ranks{{nullptr, SIZE_MAX}};
  using Key = std::tuple<Value, Value, uint64_t>;
  llvm::MapVector<std::pair<Key, Key>, SmallVector<TermPair>> places;
  auto keyOf = [](const WeightedTerm &term) {
    return Key(term.value, term.weight.symbol,
               std::bit_cast<uint64_t>(term.weight.factor));
  };
  auto isOrdinary = [](const WeightedTerm &term) {
    return !term.value || !isCarried(term.value);
  };
  for (Sum &sum : all) {
    for (const WeightedTerm &term : sum.terms)
      ranks.try_emplace(term.value, ranks.size());
    for (const WeightedTerm &first :
         llvm::make_filter_range(sum.terms, isOrdinary))
      for (const WeightedTerm &second :
           llvm::make_filter_range(sum.terms, isOrdinary))
        if (ranks[first.value] < ranks[second.value] &&
            (second.value || second.weight.factor != 0))
          if (std::optional<TermPair> pair = pairOf(sum, first, second))
            places[{keyOf(pair->parts[0]), keyOf(pair->parts[1])}].push_back(
                *pair);
  }
  SmallVector<TermPair> best;
  for (const SmallVector<TermPair> &pairs : llvm::make_second_range(places))
    if (pairs.size() > std::max<size_t>(best.size(), 1))
      best = pairs;
  return best;
}

/// Adds up once the terms that several sums have in common.
static void sharePairs(MutableArrayRef<Sum> all, WeightedSums &sums) {
  // The search is cubic, so it is left out of very long sums.
  constexpr size_t kMostPairs = 4096;
  size_t count = 0;
  for (const Sum &sum : all)
    count += sum.terms.size() * sum.terms.size();
  for (SmallVector<TermPair> pairs;
       count <= kMostPairs && !(pairs = commonestPair(all)).empty();) {
    // The first sum takes the pair as it is.
    if (pairs[0].scale.factor < 0)
      for (TermPair &pair : pairs)
        for (Weight *weight :
             {&pair.scale, &pair.parts[0].weight, &pair.parts[1].weight})
          weight->factor = -weight->factor;
    Value shared = sums.build(pairs[0].sum->root, pairs[0].parts);
    for (const TermPair &pair : pairs) {
      llvm::erase_if(pair.sum->terms, [&](const WeightedTerm &term) {
        return term.value == pair.parts[0].value ||
               term.value == pair.parts[1].value;
      });
      pair.sum->terms.push_back({shared, pair.scale});
    }
  }
}

namespace {
struct FoldLinearTerms
    : stencil::impl::FoldLinearTermsPassBase<FoldLinearTerms> {
  using FoldLinearTermsPassBase::FoldLinearTermsPassBase;

  void runOnOperation() override {
    // Control code and recurrences keep their order: there is little to gain,
    // and a comparison such as `time < end` is best left exact.
    getOperation().walk(mergeLoads);
    IRRewriter rewriter(&getContext());
    eliminateCommonSubExpressions(rewriter, getAnalysis<DominanceInfo>(),
                                  getOperation());
    getOperation().walk([&](scf::ForOp loop) {
      if (!loop->hasAttr(attr::kParallel))
        return;
      applyIdentities(loop);
      takeScalesOutOfProducts(loop);
      WeightedSums sums(loop, /*zerosAreWeights=*/true);
      SmallVector<Sum> all;
      for (Operation *root : sums.rootsIn(*loop.getBody()))
        all.push_back({root, sums.termsOf(root)});
      sharePairs(all, sums);
      // Backwards, since a later sum may have an earlier one among its terms.
      for (auto &[root, terms] : llvm::reverse(all)) {
        if (pairs)
          addPairs(terms, root);
        sums.replace(root, terms);
      }
      shareScaledFactors(loop);
    });
  }
};
} // namespace
