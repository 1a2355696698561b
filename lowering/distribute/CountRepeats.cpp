#include "dialects/csl_stencil/CslStencil.h"
#include "lowering/analysis/HostStatements.h"
#include "lowering/distribute/DistributePasses.h"
#include "lowering/model/MemoryUse.h"

namespace stencil {
#define GEN_PASS_DEF_COUNTREPEATSPASS
#include "lowering/distribute/DistributePasses.h.inc"
} // namespace stencil

using namespace mlir;
using namespace stencil;

constexpr int64_t kCallBytes = 24;
/// A vector operation takes several times the bytes of a scalar one. If code
/// shorter than kLongCode has no room for that, the data is what fills the PE.
constexpr int64_t kVectorGrowth = 4, kLongCode = 6144;
/// With fewer repeats than this, the guess would err by more than it gains.
constexpr double kMostDistinct = 0.75;

/// Only a guess at what will be one function, so a hash will do.
static llvm::hash_code outlineOf(Operation *root) {
  llvm::hash_code outline = 0;
  root->walk([&](Operation *op) {
    if (!isPure(op) || isa<FloatType>(op->getResultTypes().empty()
                                          ? NoneType::get(op->getContext())
                                          : op->getResultTypes().front()))
      outline = llvm::hash_combine(outline, op->getName());
  });
  return outline;
}

/// The bytes in `holder` that calls would save, given the code `seen` so far.
static int64_t repeatedBytesIn(Operation *holder,
                               DenseSet<llvm::hash_code> &seen) {
  int64_t bytes = 0;
  for (Region &region : holder->getRegions())
    for (Operation &op : region.getOps()) {
      if (op.getNumRegions() == 0 || isa<csl_stencil::ApplyOp>(op))
        continue;
      bool isControl = !op.hasAttr(attr::kParallel);
      if (hostStatementsIn(&op).empty() && !seen.insert(outlineOf(&op)).second)
        bytes += std::max<int64_t>(ownCodeBytesOf(&op) - kCallBytes, 0);
      else if (isControl)
        bytes += repeatedBytesIn(&op, seen);
    }
  return bytes;
}

namespace {
struct CountRepeats : stencil::impl::CountRepeatsPassBase<CountRepeats> {
  using CountRepeatsPassBase::CountRepeatsPassBase;

  void runOnOperation() override {
    func::FuncOp function = getOperation();
    function->removeAttr(kDistinctAttr);
    int64_t code = ownCodeBytesOf(function);
    if (freeBytesOf(function, factsOf(chip)) >=
        code * (code < kLongCode ? 1 : kVectorGrowth))
      return;
    DenseSet<llvm::hash_code> seen;
    double distinct = 1 - double(repeatedBytesIn(function, seen)) /
                              double(std::max<int64_t>(code, 1));
    if (distinct <= kMostDistinct)
      function->setAttr(kDistinctAttr,
                        Builder(function).getF64FloatAttr(distinct));
  }
};
} // namespace
