// Shows the analyses what the source knows of an index that comes from data.
#include "lowering/analysis/Aliases.h"
#include "lowering/analysis/FloatRange.h"
#include "lowering/analysis/Interval.h"
#include "lowering/analysis/Slices.h"
#include "lowering/normalise/LoopEdits.h"
#include "lowering/normalise/NormalisePasses.h"
#include "lowering/normalise/Rewrites.h"

namespace stencil {
#define GEN_PASS_DEF_FOLLOWDATA
#include "lowering/normalise/NormalisePasses.h.inc"
} // namespace stencil

using namespace mlir;
using namespace stencil;

static SetVector<Value> addressSlice(func::FuncOp kernel) {
  SmallVector<Value> indices;
  for (Access access : accessesIn(kernel))
    llvm::append_range(indices, access.indices());
  return sliceOf(indices, Through::Everything);
}

/// Takes out of `loads` those whose arrays `root` may change.
static void forgetChanged(SmallVector<Access> &loads, Operation *root) {
  if (loads.empty())
    return;
  root->walk([&](Operation *op) {
    if (Access access{op}; access && access.isStore())
      llvm::erase_if(loads, [&](Access load) {
        return shareRoot(load.buffer(), access.buffer());
      });
    else if (!access && !isa<RequireOp>(op) && !isMemoryEffectFree(op) &&
             !op->hasTrait<OpTrait::HasRecursiveMemoryEffects>())
      loads.clear();
  });
}

/// Lets a test of `level[i]` speak for the index `level[i]` under it.
static bool reuseLoads(Block &block, SmallVector<Access> earlier,
                       const DenseSet<Value> &buffers) {
  bool changed = false;
  for (Operation &op : llvm::make_early_inc_range(block)) {
    Access load(&op);
    if (load && !load.isStore() && buffers.contains(load.buffer())) {
      auto *same = llvm::find_if(earlier, [&](Access other) {
        return other.buffer() == load.buffer() &&
               llvm::equal(other.indices(), load.indices());
      });
      if (same == earlier.end()) {
        earlier.push_back(load);
        continue;
      }
      op.replaceAllUsesWith(same->operation());
      op.erase();
      changed = true;
      continue;
    }
    if (!isa<scf::IfOp>(op))
      forgetChanged(earlier, &op);
    for (Region &region : op.getRegions())
      for (Block &inner : region)
        changed |= reuseLoads(inner, earlier, buffers);
    if (isa<scf::IfOp>(op))
      forgetChanged(earlier, &op);
  }
  return changed;
}

/// Repeats on the integer the bounds that its float has. That changes only what
/// a NaN gives, which C leaves undefined.
static bool boundConversion(Value whole) {
  Operation *op = whole.getDefiningOp();
  if (!isa_and_nonnull<arith::FPToSIOp, arith::FPToUIOp>(op))
    return false;
  FloatRange range = floatRangeOf(op->getOperand(0));
  FloatRange absolute = range.from(0);
  if (range.base.isConstant())
    range = {0, std::trunc(absolute.min), std::trunc(absolute.max)};
  else
    range = {range.base, std::floor(range.min),
             absolute.min >= 0 ? std::floor(range.max) : std::ceil(range.max)};
  Interval type = FormEvaluator::rangeOfType(whole.getType());
  if (!(absolute.min > std::max<int64_t>(type.min, INT32_MIN / 2) &&
        absolute.max < std::min<int64_t>(type.max, INT32_MAX / 2) &&
        range.min <= range.max) ||
      llvm::any_of(atomsOf(range.base), [&](Value atom) {
        return !atom.getParentRegion()->isAncestor(op->getParentRegion());
      }))
    return false;

  IndexBuilder builder(op);
  Value raw = builder.clone(*op)->getResult(0);
  Value distance =
      builder.clamp(builder.build(LinearForm::atom(raw) - range.base),
                    {int64_t(range.min), int64_t(range.max)});
  whole.replaceAllUsesWith(builder.convert(
      builder.build(range.base + LinearForm::atom(distance)), whole.getType()));
  return true;
}

namespace {
struct FollowDataPass : stencil::impl::FollowDataBase<FollowDataPass> {
  void runOnOperation() override {
    func::FuncOp kernel = getOperation();
    DenseSet<Value> buffers;
    for (Value value : addressSlice(kernel))
      if (Access load{value.getDefiningOp()})
        buffers.insert(load.buffer());
    // Each round may show that more indices are the same.
    while (!buffers.empty() && reuseLoads(kernel.front(), {}, buffers))
      simplify(kernel);
    if (llvm::count_if(addressSlice(kernel), boundConversion) > 0)
      simplify(kernel);
  }
};
} // namespace
