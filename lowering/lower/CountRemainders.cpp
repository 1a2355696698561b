#include "dialects/csl/Csl.h"
#include "lowering/analysis/Interval.h"
#include "lowering/lower/LowerPasses.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Arith/Utils/Utils.h"
#include "mlir/IR/Matchers.h"

namespace stencil {
#define GEN_PASS_DEF_COUNTREMAINDERSPASS
#include "lowering/lower/LowerPasses.h.inc"
} // namespace stencil

using namespace mlir;
using namespace stencil;

namespace {
/// The remainders of `counter + offset` by one divisor, in one loop.
struct Remainders {
  int64_t offset;
  Value divisor;
  SmallVector<Operation *> ops;
};
} // namespace

/// What `op` adds to the counter of `loop` before it divides, if a count can
/// stand for it.
static std::optional<int64_t> offsetIn(Operation *op, scf::ForOp loop) {
  constexpr unsigned kWidestCount = 32;
  if (!isa<arith::RemSIOp, arith::RemUIOp>(op) ||
      csl::widthOf(op->getResult(0).getType()) > kWidestCount)
    return std::nullopt;
  Value divisor = op->getOperand(1);
  APInt constant;
  if (!loop.isDefinedOutsideOfLoop(divisor) ||
      (matchPattern(divisor, m_ConstantInt(&constant)) &&
       (constant.isPowerOf2() || !constant.isStrictlyPositive())))
    return std::nullopt;
  // An unsigned divisor may fill its type, and the count would then wrap.
  if (isa<arith::RemUIOp>(op) && intervalOf(linearFormOf(divisor)).min < 0)
    return std::nullopt;
  LinearForm offset = linearFormOf(op->getOperand(0)) -
                      LinearForm::atom(loop.getInductionVar());
  if (!offset.isConstant() ||
      intervalOf(linearFormOf(loop.getLowerBound()) + offset).min < 0)
    return std::nullopt;
  return offset.constant;
}

/// Gives the loop that takes the place of `loop`.
static scf::ForOp carryCount(scf::ForOp loop, const Remainders &remainders) {
  using namespace arith;
  IRRewriter rewriter(loop);
  Location loc = remainders.ops.front()->getLoc();
  Type type = remainders.divisor.getType();
  auto number = [&](int64_t value) -> Value {
    return ConstantOp::create(rewriter, loc,
                              rewriter.getIntegerAttr(type, value));
  };
  // A remainder of what is not negative ignores the divisor's sign. A divisor
  // of 0 is never used, but this code runs all the same.
  Value negated =
      rewriter.createOrFold<SubIOp>(loc, number(0), remainders.divisor);
  Value period = rewriter.createOrFold<MaxUIOp>(
      loc, rewriter.createOrFold<MaxSIOp>(loc, remainders.divisor, negated),
      number(1));
  Value start = getValueOrCreateCastToIndexLike(
      rewriter, loc, type,
      (linearFormOf(loop.getLowerBound()) + remainders.offset)
          .build(rewriter, loc));
  Value first = rewriter.createOrFold<RemUIOp>(loc, start, period);
  auto advance = [&](OpBuilder &, Location, ArrayRef<BlockArgument> counts) {
    Value next = AddIOp::create(rewriter, loc, counts[0], number(1));
    Value isFull =
        CmpIOp::create(rewriter, loc, CmpIPredicate::eq, next, period);
    return SmallVector<Value>{
        SelectOp::create(rewriter, loc, isFull, number(0), next)};
  };
  auto counting = cast<scf::ForOp>(*loop.replaceWithAdditionalYields(
      rewriter, first, /*replaceInitOperandUsesInLoop=*/false, advance));
  for (Operation *op : remainders.ops)
    rewriter.replaceOp(op, counting.getRegionIterArgs().back());
  return counting;
}

static void countRemaindersIn(scf::ForOp loop) {
  SmallVector<Remainders> groups;
  loop.walk([&](Operation *op) {
    std::optional<int64_t> offset = offsetIn(op, loop);
    if (!offset)
      return;
    auto *group = llvm::find_if(groups, [&](const Remainders &other) {
      return other.offset == *offset && other.divisor == op->getOperand(1);
    });
    if (group == groups.end())
      group = &groups.emplace_back(Remainders{*offset, op->getOperand(1)});
    group->ops.push_back(op);
  });
  for (const Remainders &group : groups)
    loop = carryCount(loop, group);
}

namespace {
struct CountRemainders
    : stencil::impl::CountRemaindersPassBase<CountRemainders> {
  void runOnOperation() override {
    SmallVector<scf::ForOp> loops;
    getOperation()->walk<WalkOrder::PreOrder>([&](scf::ForOp loop) {
      if (matchPattern(loop.getStep(), m_One()))
        loops.push_back(loop);
    });
    for (scf::ForOp loop : loops)
      countRemaindersIn(loop);
  }
};
} // namespace
