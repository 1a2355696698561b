#include "lowering/analysis/BufferUses.h"
#include "lowering/analysis/Dependence.h"
#include "lowering/analysis/View.h"
#include "lowering/distribute/DistributePasses.h"

#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/IR/PatternMatch.h"

namespace stencil {
#define GEN_PASS_DEF_PLACEEXCHANGESPASS
#include "lowering/distribute/DistributePasses.h.inc"
} // namespace stencil

using namespace mlir;
using namespace stencil;
using namespace csl_stencil;

static bool takesRoute(Operation *op, TransferOp::Route route) {
  auto transfer = dyn_cast<TransferOp>(op);
  return transfer && transfer.getKind() == route;
}

static bool isHalo(Operation *op) {
  return takesRoute(op, TransferOp::Route::Halo);
}

/// Each of these reads the view that is its first operand, and writes only a
/// halo or a buffer of its own.
static bool isFetch(Operation *op) {
  return isHalo(op) || (isa<TransferOp, PrefetchOp>(op) && op->getNumResults());
}

static void hoistOutOfLoops(Operation *fetch) {
  for (Operation *loop = fetch->getParentOp();
       isa<scf::ForOp, scf::WhileOp>(loop); loop = fetch->getParentOp()) {
    Operation *view = fetch->getOperand(0).getDefiningOp();
    auto isReady = [&](Value value) { return !isDefinedIn(value, loop); };
    // The view of an earlier fetch's copy is ready once that fetch has moved.
    if (view && isPure(view) && loop->isAncestor(view) &&
        llvm::all_of(view->getOperands(), isReady))
      view->moveBefore(loop);
    if (!llvm::all_of(fetch->getOperands(), isReady) ||
        mayWrite(loop, fetch->getOperand(0)))
      return;
    fetch->moveBefore(loop);
  }
}

static bool covers(Operation *earlier, Operation *later) {
  if (earlier->getName() != later->getName() ||
      View::of(earlier->getOperand(0)) != View::of(later->getOperand(0)))
    return false;
  if (!isHalo(earlier) || !isHalo(later))
    return earlier->getAttrDictionary() == later->getAttrDictionary() &&
           llvm::equal(earlier->getOperands().drop_front(),
                       later->getOperands().drop_front());
  auto filled = cast<TransferOp>(earlier), wanted = cast<TransferOp>(later);
  return filled.getCorners() >= wanted.getCorners() &&
         llvm::equal(filled.getBy(), wanted.getBy(), std::greater_equal());
}

static void dropIfFresh(Operation *fetch) {
  for (Operation *at = fetch->getPrevNode();
       at && !mayWrite(at, fetch->getOperand(0)); at = at->getPrevNode()) {
    // A copy of a tile or a line includes its halo.
    if (isHalo(at) && isa<TransferOp>(fetch) && !isHalo(fetch))
      return;
    if (!covers(at, fetch))
      continue;
    fetch->replaceAllUsesWith(at);
    fetch->erase();
    return;
  }
}

static bool ownsSum(StreamOp stream) {
  return stream.getSum().getDefiningOp<memref::AllocOp>() &&
         llvm::all_of(stream.getSum().getUsers(), [&](Operation *user) {
           return user == stream || isa<memref::LoadOp>(user);
         });
}

/// Sweeps over the slabs of one grid often want the same sum. With no exchange
/// between them, their PEs also work at the same time.
static void dropIfSummed(StreamOp stream) {
  for (Operation *at = stream->getPrevNode();
       at && !mayWrite(at, stream.getField()); at = at->getPrevNode()) {
    auto earlier = dyn_cast<StreamOp>(at);
    if (!earlier ||
        earlier->getAttrDictionary() != stream->getAttrDictionary() ||
        View::of(earlier.getField()) != View::of(stream.getField()) ||
        !llvm::equal(earlier->getOperands().drop_front(2),
                     stream->getOperands().drop_front(2)) ||
        !ownsSum(earlier) || !ownsSum(stream))
      continue;
    Value sum = stream.getSum();
    stream.erase();
    sum.replaceAllUsesWith(earlier.getSum());
    return sum.getDefiningOp()->erase();
  }
}

/// Delays `first`, and the scalar arithmetic on its results, until the next
/// all-reduce, if nothing else in between needs them. Gives the op that now
/// stands in that one's place.
static AllReduceOp mergeIntoNext(AllReduceOp first) {
  SetVector<Operation *> delayed;
  delayed.insert(first);
  auto isDelayed = [&](Operation *op) {
    return op
        ->walk([&](Operation *inner) {
          return llvm::any_of(inner->getOperands(),
                              [&](Value operand) {
                                return delayed.contains(
                                    operand.getDefiningOp());
                              })
                     ? WalkResult::interrupt()
                     : WalkResult::advance();
        })
        .wasInterrupted();
  };
  Operation *at = first->getNextNode();
  for (; at && !isa<AllReduceOp>(at); at = at->getNextNode()) {
    if (!isDelayed(at))
      continue;
    if (!isPure(at))
      return nullptr;
    delayed.insert(at);
  }
  if (!at || isDelayed(at))
    return nullptr;

  auto second = cast<AllReduceOp>(at);
  IRRewriter rewriter(second);
  auto values = llvm::to_vector(
      llvm::concat<Value>(first.getValues(), second.getValues()));
  SmallVector<Attribute> combiners(first.getCombiners().getValue());
  llvm::append_range(combiners, second.getCombiners());
  auto merged = AllReduceOp::create(rewriter, second.getLoc(),
                                    ValueRange(values).getTypes(), values,
                                    rewriter.getArrayAttr(combiners));
  for (Operation *op : delayed)
    op->moveBefore(second);
  unsigned split = first.getNumResults();
  rewriter.replaceOp(first, merged.getResults().take_front(split));
  rewriter.replaceOp(second, merged.getResults().drop_front(split));
  return merged;
}

namespace {
struct PlaceExchanges : stencil::impl::PlaceExchangesPassBase<PlaceExchanges> {
  void runOnOperation() override {
    SmallVector<Operation *> fetches;
    getOperation().walk([&](Operation *op) {
      if (isFetch(op))
        fetches.push_back(op);
    });
    for (Operation *fetch : fetches) {
      hoistOutOfLoops(fetch);
      dropIfFresh(fetch);
    }
    SmallVector<StreamOp> streams;
    getOperation().walk([&](StreamOp stream) { streams.push_back(stream); });
    llvm::for_each(streams, dropIfSummed);

    getOperation().walk([](Block *block) {
      for (Operation *op = &block->front(); op; op = op->getNextNode())
        while (auto merged = isa<AllReduceOp>(op)
                                 ? mergeIntoNext(cast<AllReduceOp>(op))
                                 : nullptr)
          op = merged;
    });
  }
};
} // namespace
