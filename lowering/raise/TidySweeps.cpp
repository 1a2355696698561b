#include "lowering/raise/Arrays.h"
#include "lowering/raise/RaisePasses.h"

#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/IR/Matchers.h"
#include "mlir/Transforms/GreedyPatternRewriteDriver.h"

namespace stencil {
#define GEN_PASS_DEF_TIDYSWEEPSPASS
#include "lowering/raise/RaisePasses.h.inc"
} // namespace stencil

using namespace mlir;
using namespace stencil;

static LogicalResult inlineDecidedBranch(scf::IfOp branch,
                                         PatternRewriter &rewriter) {
  APInt truth;
  if (!matchPattern(branch.getCondition(), m_ConstantInt(&truth)))
    return failure();
  Region &taken = branch->getRegion(truth.isOne() ? 0 : 1);
  if (taken.empty()) {
    rewriter.eraseOp(branch);
    return success();
  }
  Operation *yield = taken.front().getTerminator();
  rewriter.inlineBlockBefore(&taken.front(), branch);
  rewriter.replaceOp(branch, yield->getOperands());
  rewriter.eraseOp(yield);
  return success();
}

static LogicalResult dropEmptyElse(scf::IfOp branch,
                                   PatternRewriter &rewriter) {
  if (branch.getNumResults() != 0 || !branch.elseBlock() ||
      !llvm::hasSingleElement(*branch.elseBlock()))
    return failure();
  rewriter.eraseBlock(branch.elseBlock());
  return success();
}

static LogicalResult makeTemporary(memref::AllocaOp declaration,
                                   PatternRewriter &rewriter) {
  if (declaration->getParentOfType<SweepOp>())
    return failure();
  rewriter.replaceOp(declaration,
                     createTemporary(declaration, declaration.getType(),
                                     arrayNameOf(declaration)));
  return success();
}

namespace {
/// The canonicaliser would do more, but it reorders the operands of combiners
/// and turns the conditions around them into selects.
struct TidySweepsPass : stencil::impl::TidySweepsPassBase<TidySweepsPass> {
  void runOnOperation() override {
    RewritePatternSet patterns(&getContext());
    patterns.add(inlineDecidedBranch).add(dropEmptyElse).add(makeTemporary);
    (void)applyPatternsGreedily(getOperation(), std::move(patterns));
  }
};
} // namespace
