#include "lowering/distribute/Passes.h"
#include "lowering/distribute/WeightedSum.h"

#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/Dialect/SCF/IR/SCF.h"

namespace stencil {
#define GEN_PASS_DEF_FOLDLINEARTERMSPASS
#include "lowering/distribute/Passes.h.inc"
} // namespace stencil

using namespace mlir;
using namespace stencil;

namespace {
struct FoldLinearTerms
    : stencil::impl::FoldLinearTermsPassBase<FoldLinearTerms> {
  void runOnOperation() override {
    // Control code and recurrences keep their order: there is little to gain,
    // and a comparison such as `time < end` is best left exact.
    getOperation().walk([](scf::ForOp loop) {
      if (!loop->hasAttr(attr::kParallel))
        return;
      WeightedSums sums(loop);
      for (Operation *root : sums.rootsIn(*loop.getBody()))
        sums.replace(root, sums.termsOf(root));
    });
  }
};
} // namespace
