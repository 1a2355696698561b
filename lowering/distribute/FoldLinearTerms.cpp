#include "lowering/analysis/BufferUses.h"
#include "lowering/analysis/View.h"
#include "lowering/distribute/DistributePasses.h"
#include "lowering/distribute/WeightedSum.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/SCF/IR/SCF.h"

namespace stencil {
#define GEN_PASS_DEF_FOLDLINEARTERMSPASS
#include "lowering/distribute/DistributePasses.h.inc"
} // namespace stencil

using namespace mlir;
using namespace stencil;

/// Rewrites `(a * w) * b` and `(c * w) * b` so that they share `b * w`.
static void shareScaledFactors(scf::ForOp loop) {
  struct Product {
    arith::MulFOp outer, scaled;
  };
  llvm::MapVector<std::pair<Value, Value>, SmallVector<Product>> alike;
  // CSE cannot merge loads that have a store to another array between them.
  auto firstLike = [&](memref::LoadOp load) -> Value {
    if (!mayWrite(loop, load.getMemRef()))
      for (auto other : loop.getOps<memref::LoadOp>())
        if (other->isBeforeInBlock(load) &&
            llvm::equal(other->getOperands(), load->getOperands()))
          return other;
    return load;
  };
  for (auto outer : loop.getOps<arith::MulFOp>())
    for (unsigned side : {0, 1}) {
      auto scaled = outer->getOperand(side).getDefiningOp<arith::MulFOp>();
      auto factor = outer->getOperand(1 - side).getDefiningOp<memref::LoadOp>();
      if (!scaled || !scaled->hasOneUse() ||
          scaled->getBlock() != loop.getBody() ||
          !loop.isDefinedOutsideOfLoop(scaled.getRhs()) || !factor ||
          factor->getBlock() != loop.getBody())
        continue;
      alike[{firstLike(factor), scaled.getRhs()}].push_back({outer, scaled});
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
struct FoldLinearTerms
    : stencil::impl::FoldLinearTermsPassBase<FoldLinearTerms> {
  using FoldLinearTermsPassBase::FoldLinearTermsPassBase;

  void runOnOperation() override {
    // Control code and recurrences keep their order: there is little to gain,
    // and a comparison such as `time < end` is best left exact.
    getOperation().walk([&](scf::ForOp loop) {
      if (!loop->hasAttr(attr::kParallel))
        return;
      WeightedSums sums(loop);
      for (Operation *root : sums.rootsIn(*loop.getBody())) {
        SmallVector<WeightedTerm> terms = sums.termsOf(root);
        if (pairs)
          addPairs(terms, root);
        sums.replace(root, terms);
      }
      shareScaledFactors(loop);
    });
  }
};
} // namespace
