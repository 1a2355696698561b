#include "lowering/analysis/PointLists.h"
#include "lowering/analysis/Slices.h"
#include "lowering/normalise/Bounds.h"
#include "lowering/normalise/LoopEdits.h"
#include "lowering/normalise/NormalisePasses.h"
#include "lowering/normalise/Rewrites.h"

namespace stencil {
#define GEN_PASS_DEF_COUNTWINDOWS
#include "lowering/normalise/NormalisePasses.h.inc"
} // namespace stencil

using namespace mlir;
using namespace stencil;

static bool followsData(scf::ForOp loop) {
  return isOneInteger(loop.getStep()) &&
         readsData({loop.getLowerBound(), loop.getUpperBound()});
}

static LinearForm lengthOf(scf::ForOp loop) {
  return linearFormOf(loop.getUpperBound()) -
         linearFormOf(loop.getLowerBound());
}

/// The most turns that `loop` can take, by its bounds or by the length of an
/// array that each turn steps along.
static int64_t mostTripsOf(scf::ForOp loop) {
  int64_t most = rangeOf(lengthOf(loop), loop).max;
  loop.walk<WalkOrder::PreOrder>([&](Operation *op) {
    auto subscript = dyn_cast<SubscriptOp>(op);
    if (subscript && constantOf(subscript.getExtent())) {
      LinearForm index = linearFormOf(subscript);
      LinearForm rest = index.substitute(loop.getInductionVar(), 0);
      if (index != rest && llvm::all_of(atomsOf(rest), [&](Value atom) {
            return isHoistable(atom, loop);
          }))
        most = std::min(most, *constantOf(subscript.getExtent()));
    }
    return isa<scf::IfOp>(op) ? WalkResult::skip() : WalkResult::advance();
  });
  return std::max<int64_t>(most, 0);
}

static void giveConstantBounds(scf::ForOp loop, int64_t trips) {
  IndexBuilder builder(loop);
  LinearForm length = lengthOf(loop);
  Value end = loop.getUpperBound();
  if (!isWithin(length, {.max = trips}, loop))
    RequireOp::create(
        builder,
        builder.compare(arith::CmpIPredicate::sle, builder.build(length),
                        builder.number(trips)),
        llvm::formatv("this loop runs past an array of {0} elements", trips)
            .str());
  Value counter = recount(loop, builder.number(trips), loop.getLowerBound(),
                          loop.getStep());
  if (length.isConstant())
    return;
  builder.setInsertionPointAfterValue(counter);
  guardBody(loop, builder.compare(arith::CmpIPredicate::slt, counter, end));
}

namespace {
struct CountWindowsPass : stencil::impl::CountWindowsBase<CountWindowsPass> {
  void runOnOperation() override {
    func::FuncOp kernel = getOperation();
    MostTrips most;
    for (scf::ForOp loop : loopsIn(kernel))
      if (followsData(loop) && loop->getParentOfType<scf::ForOp>())
        most[loop] = mostTripsOf(loop);
    if (most.empty())
      return;
    for (scf::ForOp list : pointListsOf(kernel, most)) {
      bool isLone = isLoneWindow(list, most);
      for (scf::ForOp loop : loopsIn(list))
        if ((isLone || loop != list) && most.contains(loop))
          giveConstantBounds(loop, most[loop]);
    }
    simplify(kernel);
  }
};
} // namespace
