#include "lowering/analysis/Dependence.h"
#include "lowering/analysis/LinalgTiles.h"
#include "lowering/vectorise/Lanes.h"
#include "lowering/vectorise/VectorisePasses.h"

#include "mlir/Dialect/Linalg/Transforms/Transforms.h"

namespace stencil {
#define GEN_PASS_DEF_LINALGTOLOOPSPASS
#include "lowering/vectorise/VectorisePasses.h.inc"
} // namespace stencil

using namespace mlir;
using namespace stencil;

/// Gives the loops, loads and stores the places that they had in the source.
static void restoreLocations(const LaneOp &op, ArrayRef<Operation *> loops) {
  for (auto [loop, dimension] : llvm::zip_equal(loops, op.dimensions)) {
    loop->setLoc(dimension.loc);
    loop->getRegion(0).getArgument(0).setLoc(dimension.loc);
  }
  for (Operation &inner : loops.back()->getRegion(0).getOps())
    if (Access access{&inner})
      for (auto [operand, element] :
           llvm::zip_equal(op.op->getOperands(), op.payload().getArguments()))
        if (operand == access.buffer())
          inner.setLoc(element.getLoc());
}

/// What the body adds to the counter of `loop` to get the source's counter, if
/// it needs that.
static std::optional<LinearForm> sourceStartOf(scf::ForOp loop) {
  for (Operation *sum : loop.getInductionVar().getUsers()) {
    if (!isa<arith::AddIOp>(sum))
      continue;
    while (sum->hasOneUse() && isa<arith::AddIOp>(*sum->user_begin()))
      sum = *sum->user_begin();
    LinearForm start = linearFormOf(sum->getResult(0)) -
                       LinearForm::atom(loop.getInductionVar());
    if (llvm::none_of(start.terms, [&](LinearForm::Term term) {
          return isDefinedIn(term.atom, loop);
        }))
      return start;
  }
  return std::nullopt;
}

/// The offset that most of the contiguous operands share.
static LinearForm usualOffsetOf(const LaneOp &op) {
  SmallVector<LinearForm> offsets;
  for (const View &view : op.operands)
    if (view.strides.back() == 1)
      offsets.push_back(view.offset);
  return offsets.empty() ? 0
                         : *std::ranges::max_element(
                               offsets, {}, [&](const LinearForm &offset) {
                                 return llvm::count(offsets, offset);
                               });
}

/// Makes `loop` count from `start`, which saves adding that in each turn.
static void countFrom(scf::ForOp loop, const LinearForm &start) {
  if (start == 0)
    return;
  OpBuilder builder(loop);
  Location loc = loop.getLoc();
  loop.setLowerBound(start.build(builder, loc));
  loop.setUpperBound(
      (start + linearFormOf(loop.getUpperBound())).build(builder, loc));
  Value counter = loop.getInductionVar();
  auto uses = llvm::to_vector(llvm::make_pointer_range(counter.getUses()));
  builder.setInsertionPointToStart(loop.getBody());
  Value lane = (LinearForm::atom(counter) - start).build(builder, loc);
  for (OpOperand *use : uses)
    use->set(lane);
  loop.walk([&](arith::AddIOp sum) {
    if (sum.getType().isIndex() &&
        linearFormOf(sum) == LinearForm::atom(counter))
      sum.replaceAllUsesWith(counter);
  });
}

static void refine(const LaneOp &op, ArrayRef<Operation *> loops) {
  restoreLocations(op, loops);
  for (Operation *made : loops) {
    auto loop = cast<scf::ForOp>(made);
    if (std::optional<LinearForm> start = sourceStartOf(loop))
      countFrom(loop, *start);
    else if (made == loops.back())
      countFrom(loop, usualOffsetOf(op));
  }
}

namespace {
struct LinalgToLoops : stencil::impl::LinalgToLoopsPassBase<LinalgToLoops> {
  void runOnOperation() override {
    SmallVector<linalg::LinalgOp> ops;
    getOperation().walk([&](linalg::LinalgOp op) { ops.push_back(op); });
    for (linalg::LinalgOp op : ops) {
      if (llvm::any_of(op->getOperandTypes(), llvm::IsaPred<TensorType>)) {
        op.emitOpError("must work on buffers");
        return signalPassFailure();
      }
      IRRewriter rewriter(op);
      FailureOr<linalg::LinalgLoops> loops =
          linalg::linalgOpToLoops(rewriter, op);
      if (failed(loops))
        return signalPassFailure();
      expandIndices(op->getParentOp());
      if (std::optional<LaneOp> lanes = LaneOp::of(op))
        refine(*lanes, *loops);
      op.erase();
    }
  }
};
} // namespace
