#include "lowering/analysis/Aliases.h"
#include "lowering/analysis/Interval.h"
#include "lowering/analysis/Slices.h"
#include "lowering/normalise/NormalisePasses.h"
#include "lowering/normalise/Rewrites.h"

#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/IR/Dominance.h"
#include "mlir/IR/Matchers.h"
#include "mlir/Transforms/CSE.h"
#include "mlir/Transforms/GreedyPatternRewriteDriver.h"

namespace stencil {
#define GEN_PASS_DEF_SIMPLIFY
#include "lowering/normalise/NormalisePasses.h.inc"
} // namespace stencil

using namespace mlir;
using namespace stencil;

static bool isCarrier(Operation *op) {
  return isa<scf::ForOp, scf::WhileOp, scf::IfOp>(op);
}

/// The values that an effect, a result or the flow of control depends on.
static SetVector<Value> liveValues(func::FuncOp kernel) {
  SmallVector<Value> observed;
  kernel.walk([&](Operation *op) {
    if (auto loop = dyn_cast<scf::ForOp>(op))
      observed.push_back(loop.getInductionVar());
    else if (isa<scf::IfOp, scf::ConditionOp>(op))
      observed.push_back(op->getOperand(0));
    else if (!isCarrier(op) &&
             !(isa<scf::YieldOp>(op) && isCarrier(op->getParentOp())) &&
             (op->getNumRegions() || !wouldOpBeTriviallyDead(op)))
      llvm::append_range(observed, op->getOperands());
  });
  return sliceOf(observed, Through::Everything);
}

/// Breaks each dead cycle of carried values, which leaves it plainly unused.
static bool breakDeadCycles(func::FuncOp kernel) {
  SetVector<Value> live = liveValues(kernel);
  bool changed = false;
  kernel.walk([&](LoopLikeOpInterface loop) {
    if (!isCarrier(loop))
      return;
    for (BlockArgument carried : loop.getRegionIterArgs()) {
      if (live.contains(carried) || carried.use_empty())
        continue;
      carried.replaceAllUsesWith(loop.getTiedLoopInit(carried)->get());
      changed = true;
    }
  });
  return changed;
}

void stencil::removeDeadValues(func::FuncOp kernel) {
  RewritePatternSet list(kernel.getContext());
  for (StringRef name :
       {scf::ForOp::getOperationName(), scf::WhileOp::getOperationName(),
        scf::IfOp::getOperationName()})
    populateRegionBranchOpInterfaceCanonicalizationPatterns(list, name);
  FrozenRewritePatternSet patterns(std::move(list));
  GreedyRewriteConfig config;
  config.enableFolding(false).enableConstantCSE(false);
  config.setRegionSimplificationLevel(GreedySimplifyRegionLevel::Normal);
  breakDeadCycles(kernel);
  do
    (void)applyPatternsGreedily(kernel, patterns, config);
  while (breakDeadCycles(kernel));
}

/// Whether no loop through which `value` comes can hold an older `root`.
static bool precedesCarriers(Value root, Value value,
                             DominanceInfo &dominance) {
  SetVector<Value> reached;
  reached.insert(value);
  for (size_t next = 0; next < reached.size(); ++next) {
    Value link = reached[next];
    SmallVector<Value, 2> sources = sourcesOf(link);
    if (!sources.empty() && isa<BlockArgument>(link) &&
        !dominance.properlyDominates(root,
                                     link.getParentBlock()->getParentOp()))
      return false;
    reached.insert_range(sources);
  }
  return true;
}

/// Replaces carried values that can only ever be one value, such as the equal
/// offsets of two pointers that are swapped.
static bool forwardSoleSources(func::FuncOp kernel, DominanceInfo &dominance) {
  bool changed = false;
  kernel.walk([&](LoopLikeOpInterface loop) {
    SmallVector<Value> values(loop.getRegionIterArgs());
    llvm::append_range(values, loop->getResults());
    for (Value value : values) {
      if (value.use_empty())
        continue;
      SmallVector<Value> roots = rootsOf(value);
      // What was never set may as well be that value too.
      llvm::erase_if(
          roots, [](Value root) { return root.getDefiningOp<ub::PoisonOp>(); });
      if (roots.size() != 1 || roots[0].getType() != value.getType() ||
          !dominance.properlyDominates(roots[0], loop) ||
          !precedesCarriers(roots[0], value, dominance))
        continue;
      value.replaceAllUsesWith(roots[0]);
      changed = true;
    }
  });
  return changed;
}

static LogicalResult readTable(memref::LoadOp load, PatternRewriter &rewriter) {
  auto reference = load.getMemref().getDefiningOp<memref::GetGlobalOp>();
  if (!reference || load.getIndices().size() != 1)
    return failure();
  auto table = SymbolTable::lookupNearestSymbolFrom<memref::GlobalOp>(
      load, reference.getNameAttr());
  ElementsAttr elements = table.getConstantInitValue();
  std::optional<int64_t> index = constantOf(load.getIndices()[0]);
  if (!elements || !index || *index < 0 || *index >= elements.size() ||
      !hasConstantSubscriptsInBounds(load.getIndices()[0]))
    return failure();
  rewriter.replaceOpWithNewOp<arith::ConstantOp>(
      load, cast<TypedAttr>(elements.getValues<Attribute>()[*index]));
  return success();
}

/// Computes both sides of a branch that only chooses integers or pointers.
static LogicalResult speculate(scf::IfOp branch, PatternRewriter &rewriter) {
  auto isCheap = [](Operation &op) {
    return isPure(&op) && op.getNumRegions() == 0;
  };
  if (branch.getNumResults() == 0 ||
      llvm::any_of(branch.getResultTypes(), llvm::IsaPred<FloatType>) ||
      !llvm::all_of(*branch.thenBlock(), isCheap) ||
      !llvm::all_of(*branch.elseBlock(), isCheap))
    return failure();
  for (Block *side : {branch.thenBlock(), branch.elseBlock()})
    for (Operation &op : llvm::make_early_inc_range(side->without_terminator()))
      rewriter.moveOpBefore(&op, branch);
  SmallVector<Value> selects;
  for (auto [ifTrue, ifFalse] : llvm::zip(branch.thenYield().getOperands(),
                                          branch.elseYield().getOperands()))
    selects.push_back(arith::SelectOp::create(
        rewriter, branch.getLoc(), branch.getCondition(), ifTrue, ifFalse));
  rewriter.replaceOp(branch, selects);
  return success();
}

static LogicalResult selectToLogic(arith::SelectOp select,
                                   PatternRewriter &rewriter) {
  if (!select.getType().isInteger(1))
    return failure();
  Value condition = select.getCondition(), fixed = select.getTrueValue(),
        other = select.getFalseValue();
  if (!matchPattern(fixed, m_Constant())) {
    if (!matchPattern(other, m_Constant()))
      return failure();
    std::swap(fixed, other);
  }
  bool isOr = matchPattern(fixed, m_One());
  if (!isOr && !matchPattern(fixed, m_Zero()))
    return failure();
  if (isOr != (fixed == select.getTrueValue()))
    condition = arith::XOrIOp::create(
        rewriter, select.getLoc(), condition,
        arith::ConstantIntOp::create(rewriter, select.getLoc(), 1, 1));
  if (isOr)
    rewriter.replaceOpWithNewOp<arith::OrIOp>(select, condition, other);
  else
    rewriter.replaceOpWithNewOp<arith::AndIOp>(select, condition, other);
  return success();
}

static LogicalResult selectToExtreme(arith::SelectOp select,
                                     PatternRewriter &rewriter) {
  using enum arith::CmpIPredicate;
  auto test = select.getCondition().getDefiningOp<arith::CmpIOp>();
  if (!test || test.getPredicate() == eq || test.getPredicate() == ne)
    return failure();
  Value left = test.getLhs(), right = test.getRhs();
  bool isMinimum =
      llvm::is_contained({slt, sle, ult, ule}, test.getPredicate());
  if (select.getTrueValue() == right && select.getFalseValue() == left)
    isMinimum = !isMinimum;
  else if (select.getTrueValue() != left || select.getFalseValue() != right)
    return failure();
  bool isSigned = test.getPredicate() < ult;
  if (isSigned && isMinimum)
    rewriter.replaceOpWithNewOp<arith::MinSIOp>(select, left, right);
  else if (isSigned)
    rewriter.replaceOpWithNewOp<arith::MaxSIOp>(select, left, right);
  else if (isMinimum)
    rewriter.replaceOpWithNewOp<arith::MinUIOp>(select, left, right);
  else
    rewriter.replaceOpWithNewOp<arith::MaxUIOp>(select, left, right);
  return success();
}

/// The importer guards an unsigned loop against a start that has wrapped round.
static LogicalResult dropSignTest(arith::CmpIOp test,
                                  PatternRewriter &rewriter) {
  if (test.getPredicate() != arith::CmpIPredicate::slt ||
      !test.getLhs().getType().isIndex() ||
      !matchPattern(test.getRhs(), m_Zero()))
    return failure();
  Interval range = intervalOf(linearFormOf(test.getLhs()));
  if (!range.isBounded() || range.min < 0)
    return failure();
  rewriter.replaceOpWithNewOp<arith::ConstantIntOp>(test, 0, 1);
  return success();
}

static LogicalResult dropRepeatedCheck(RequireOp check,
                                       PatternRewriter &rewriter) {
  if (llvm::none_of(check.getCondition().getUsers(), [&](Operation *user) {
        return isa<RequireOp>(user) && user->getBlock() == check->getBlock() &&
               user->isBeforeInBlock(check);
      }))
    return failure();
  rewriter.eraseOp(check);
  return success();
}

static FrozenRewritePatternSet simplifications(MLIRContext *context,
                                               bool mayBeUnset) {
  RewritePatternSet patterns(context);
  for (RegisteredOperationName name : context->getRegisteredOperations())
    name.getCanonicalizationPatterns(patterns, context);
  patterns.add(readTable).add(speculate);
  // A select ignores an uninitialised value that it does not choose, but `|`
  // would pass the poison on.
  if (!mayBeUnset)
    patterns.add(selectToLogic);
  patterns.add(selectToExtreme).add(dropSignTest).add(dropRepeatedCheck);
  return patterns;
}

/// After each change the greedy driver rescans every op around it, which is
/// quadratic in an unrolled body and cubic in a chain of branches. Within the
/// scope of one block it does not.
static void foldLongBlocks(func::FuncOp kernel,
                           const FrozenRewritePatternSet &patterns) {
  constexpr unsigned kLongBlock = 256, kDeepBlock = 16;
  SmallVector<std::pair<Block *, bool>> blocks;
  kernel.walk([&](Block *block) {
    Operation *outer = block->getParentOp();
    for (unsigned depth = 0; outer && depth < kDeepBlock; ++depth)
      outer = outer->getParentOp();
    if (outer || llvm::hasNItemsOrMore(*block, kLongBlock))
      blocks.emplace_back(block, outer != nullptr);
  });
  for (auto [block, isDeep] : blocks) {
    SmallVector<Operation *> ops;
    for (Operation &op : llvm::reverse(block->without_terminator()))
      if (isDeep || op.getNumRegions() == 0)
        ops.push_back(&op);
      else if (isa<scf::IfOp>(op) && op.getNumResults())
        op.walk([&](Operation *inner) { ops.push_back(inner); });
    GreedyRewriteConfig config;
    config.setScope(block->getParent());
    config.setStrictness(GreedyRewriteStrictness::ExistingAndNewOps);
    (void)applyOpPatternsGreedily(ops, patterns, config);
  }
}

static SmallVector<ub::PoisonOp> unsetNumbersIn(func::FuncOp kernel) {
  SmallVector<ub::PoisonOp> unset;
  kernel.walk([&](ub::PoisonOp op) {
    if (!isa<MemRefType>(op.getType()))
      unset.push_back(op);
  });
  return unset;
}

void stencil::defineNumbers(func::FuncOp kernel) {
  for (ub::PoisonOp op : unsetNumbersIn(kernel)) {
    IRRewriter rewriter(op);
    rewriter.replaceOpWithNewOp<arith::ConstantOp>(
        op, rewriter.getZeroAttr(op.getType()));
  }
}

static void rewriteAll(func::FuncOp kernel, bool mayBeUnset) {
  FrozenRewritePatternSet patterns =
      simplifications(kernel.getContext(), mayBeUnset);
  IRRewriter rewriter(kernel.getContext());
  GreedyRewriteConfig config;
  config.setUseTopDownTraversal();
  for (bool changed = true; changed;) {
    foldLongBlocks(kernel, patterns);
    (void)applyPatternsGreedily(kernel, patterns, config);
    DominanceInfo dominance;
    changed = false;
    eliminateCommonSubExpressions(rewriter, dominance, kernel, &changed);
    changed |= forwardSoleSources(kernel, dominance);
    changed |= breakDeadCycles(kernel);
  }
}

void stencil::simplify(func::FuncOp kernel) {
  if (!unsetNumbersIn(kernel).empty()) {
    rewriteAll(kernel, /*mayBeUnset=*/true);
    defineNumbers(kernel);
  }
  rewriteAll(kernel, /*mayBeUnset=*/false);
}

namespace {
struct SimplifyPass : stencil::impl::SimplifyBase<SimplifyPass> {
  void runOnOperation() override { simplify(getOperation()); }
};
} // namespace
