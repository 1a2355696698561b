#include "lowering/analysis/Trips.h"
#include "lowering/distribute/BundleSums.h"
#include "lowering/distribute/ColumnCopy.h"
#include "lowering/distribute/ColumnRoom.h"
#include "lowering/distribute/DistributePasses.h"
#include "lowering/model/MemoryUse.h"
#include "lowering/model/VectorRoom.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"

namespace stencil {
#define GEN_PASS_DEF_CUTCOLUMNSPASS
#include "lowering/distribute/DistributePasses.h.inc"
} // namespace stencil

using namespace mlir;
using namespace stencil;

constexpr int64_t kNarrowest = 4;

/// Past this many points, a strip's fixed costs are too small to matter.
constexpr int64_t kAmpleLanes = 1536;

/// The most that `copies`, what is fetched from them, and `others`, which are
/// sums and temporaries, take for each element of the column.
static int64_t bytesForEach(ArrayRef<ColumnCopy> copies, int64_t others,
                            Extents tile) {
  int64_t elements = others * tile[0] * tile[1];
  for (const ColumnCopy &copy : copies) {
    Interval x = copy.offsets(0), y = copy.offsets(1);
    // On one column, each arm of a star is most often summed as it arrives.
    elements += tile == Extents{1, 1}
                    ? 1 + (x.size() > 1) + (y.size() > 1)
                    : (tile[0] + x.size() - 1) * (tile[1] + y.size() - 1);
  }
  return 4 * elements;
}

/// Equal strips keep the lengths of vectors constant, and in whole rows of
/// banks they all keep clear of the same clashes.
static int64_t widthFor(int64_t count, int64_t most) {
  for (int64_t unit : {kBankWords, int64_t(1)})
    for (int64_t width = most; 3 * width >= 2 * most; --width)
      if (count % width == 0 && (width % unit == 0 || width == count))
        return width;
  return llvm::divideCeilSigned(count, llvm::divideCeilSigned(count, most));
}

/// Leaves the first `count` trips of `loop` to `sweep`, and gives a copy that
/// makes the others.
static SweepOp splitAfter(SweepOp sweep, scf::ForOp loop, int64_t count) {
  OpBuilder builder(sweep);
  Value middle = (linearFormOf(loop.getLowerBound()) + count)
                     .build(builder, loop.getLoc());
  builder.setInsertionPointAfter(sweep);
  auto rest = cast<SweepOp>(builder.clone(*sweep));
  sweep->replaceAllUsesWith(rest);
  rest.getInitsMutable().assign(sweep.getResults());
  loop.setUpperBound(middle);
  (*rest.getOps<scf::ForOp>().begin()).setLowerBound(middle);
  return rest;
}

static void cut(SweepOp sweep, scf::ForOp loop, ArrayRef<ColumnCopy> copies,
                int64_t width) {
  Interval range = intervalOf(LinearForm::atom(loop.getInductionVar()));
  int64_t strips = llvm::divideCeilSigned(range.size(), width);
  ImplicitLocOpBuilder builder(loop.getLoc(), sweep);
  auto build = [&](const LinearForm &form) {
    return form.build(builder, loop.getLoc());
  };
  Value zero = build(0), end = build(strips), one = build(1);
  Value step = build(width);
  auto outer = scf::ForOp::create(
      builder, zero, end, one, sweep.getInits(),
      [&](OpBuilder &inner, Location loc, Value, ValueRange) {
        scf::YieldOp::create(inner, loc, sweep.getResults());
      });
  outer->setAttr(kStripsAttr, builder.getUnitAttr());
  Operation *yield = outer.getBody()->getTerminator();
  for (auto [result, total] :
       llvm::zip_equal(sweep.getResults(), outer.getResults()))
    result.replaceAllUsesExcept(total, yield);
  sweep->moveBefore(yield);
  sweep.getInitsMutable().assign(outer.getRegionIterArgs());

  // The last strip starts early, and skips what the one before it has done.
  builder.setInsertionPoint(sweep);
  Value skipped = zero,
        start = build(LinearForm::atom(outer.getInductionVar()) * width);
  if (int64_t last = range.size() - width; range.size() % width) {
    skipped = arith::MaxSIOp::create(builder, build(linearFormOf(start) - last),
                                     zero);
    start = arith::MinSIOp::create(builder, start, build(last));
  }
  LinearForm first = linearFormOf(start) + range.min;
  builder.setInsertionPoint(loop);
  LinearForm lower = linearFormOf(loop.getLowerBound());
  LinearForm upper = linearFormOf(loop.getUpperBound());
  loop.setLowerBound(
      lower.isConstant()
          ? skipped
          : arith::MaxSIOp::create(builder, build(lower - first), skipped));
  loop.setUpperBound(
      upper.isConstant()
          ? step
          : arith::MinSIOp::create(builder, build(upper - first), step));
  Value counter = loop.getInductionVar();
  auto uses = llvm::to_vector(llvm::make_pointer_range(counter.getUses()));
  builder.setInsertionPointToStart(loop.getBody());
  Value original = build(first + LinearForm::atom(counter));
  for (OpOperand *use : uses)
    use->set(original);

  for (const ColumnCopy &copy : copies) {
    int64_t length = width + copy.shifts().size() - 1;
    copy.make(length, counter, [&](OpBuilder &inner, SweepOp) {
      return ColumnCopy::Part{first, 1,
                              LinearForm(length).build(inner, loop.getLoc())};
    });
  }
}

static int64_t tripsOf(scf::ForOp loop) {
  return intervalOf(LinearForm::atom(loop.getInductionVar())).size();
}

/// With a copy for each arm, a star needs no room for corners.
static SmallVector<ColumnCopy, 0> copiesFor(SweepOp sweep, scf::ForOp loop) {
  return ColumnCopy::planAll(sweep, loop, [&](const ColumnRead &read) {
    auto [x, y] = *read.footprint.offset();
    return tileAround(sweep) == Extents{1, 1} ? 0 : (x != 0) + 2 * (y != 0);
  });
}

static void cutToFit(SweepOp sweep, int64_t sums, int64_t room,
                     int64_t steady) {
  scf::ForOp loop = soleColumnLoopOf(sweep);
  Extents tile = tileAround(sweep);
  auto copies = copiesFor(sweep, loop);
  if (copies.empty() && sums == 0)
    return;
  int64_t count = tripsOf(loop), columns = tile[0] * tile[1];
  auto demand = model::VectorDemand::of(*loop.getBody(), /*lanes=*/1);
  // One more is for a stream's partial sums, or an operand that must be moved.
  int64_t others = sums + demand.temporaries + 1;
  int64_t each = bytesForEach(copies, others, tile);
  // Keeping a function saves more than a wider strip would.
  int64_t useful = llvm::divideCeilSigned(kUsefulLanes, columns);
  int64_t most =
      std::max((room - steady) / each, std::min(room / each, useful));
  most = std::min(most, kAmpleLanes / columns);
  most = std::min(std::max(most, kNarrowest), count);
  int64_t width = widthFor(count, most);
  // A vector over several columns needs a constant length, so a last strip that
  // is narrower gets code of its own. If the loop's start moves, `count` is
  // more than its trips, and its strips vary in length anyway.
  bool needsEqualStrips = columns > 1 && lastCounterOf(loop);
  if (count % width && needsEqualStrips)
    width = llvm::alignDown(most, kBankWords);
  // The new width may leave no rest, and an empty loop would count as one trip.
  if (count % width && needsEqualStrips) {
    SweepOp rest = splitAfter(sweep, loop, count / width * width);
    scf::ForOp last = soleColumnLoopOf(rest);
    cut(rest, last, copiesFor(rest, last), tripsOf(last));
    copies = copiesFor(sweep, loop);
  }
  cut(sweep, loop, copies, width);
}

namespace {
struct CutColumns : stencil::impl::CutColumnsPassBase<CutColumns> {
  using CutColumnsPassBase::CutColumnsPassBase;

  void runOnOperation() override {
    func::FuncOp kernel = getOperation();
    auto room =
        dyn_cast_or_null<IntegerAttr>(kernel->removeAttr(kStripRoomAttr));
    if (!kernel->hasAttr(attr::kTile) || !room)
      return;
    SmallVector<SweepOp> sweeps;
    kernel.walk([&](SweepOp sweep) {
      scf::ForOp loop = soleColumnLoopOf(sweep);
      if (loop && isOneInteger(loop.getStep()) && tripsOf(loop) > kNarrowest)
        sweeps.push_back(sweep);
    });
    DenseMap<Operation *, int64_t> counts;
    if (sums && !kernel->hasAttr(attr::kFold))
      counts = markStreamedLoads(sweeps, chip);
    model::VectorRoom vectors;
    int64_t steady = 0;
    for (SweepOp sweep : sweeps) {
      vectors.add(
          model::VectorDemand::of(*soleColumnLoopOf(sweep).getBody(), 1));
      steady += steadyBytesOf(sweep);
    }
    int64_t bytes =
        std::max(room.getInt() - vectors.codeBytes(), room.getInt() / 2);
    for (SweepOp sweep : sweeps)
      cutToFit(sweep, counts.lookup(sweep), bytes, steady < bytes ? steady : 0);
  }
};
} // namespace
