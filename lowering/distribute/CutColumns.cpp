#include "lowering/distribute/ColumnCopy.h"
#include "lowering/distribute/DistributePasses.h"
#include "lowering/model/MemoryUse.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"

namespace stencil {
#define GEN_PASS_DEF_CUTCOLUMNSPASS
#include "lowering/distribute/DistributePasses.h.inc"
} // namespace stencil

using namespace mlir;
using namespace stencil;

constexpr int64_t kNarrowest = 4;

/// The most that `copies`, what is fetched from them, and a few temporaries
/// take for each element of the column.
static int64_t bytesForEach(ArrayRef<ColumnCopy> copies, Extents tile) {
  constexpr int64_t kTemporaries = 3;
  int64_t elements = kTemporaries * tile[0] * tile[1];
  for (const ColumnCopy &copy : copies) {
    Interval x = copy.offsets(0), y = copy.offsets(1);
    // On one column, each arm of a star is most often summed as it arrives.
    elements += tile == Extents{1, 1}
                    ? 1 + (x.size() > 1) + (y.size() > 1)
                    : (tile[0] + x.size() - 1) * (tile[1] + y.size() - 1);
  }
  return 4 * elements;
}

/// Equal strips keep the lengths of vectors constant.
static int64_t widthFor(int64_t count, int64_t most) {
  for (int64_t width = most; 3 * width >= 2 * most; --width)
    if (count % width == 0)
      return width;
  return llvm::divideCeilSigned(count, llvm::divideCeilSigned(count, most));
}

static void cut(SweepOp sweep, scf::ForOp loop, ArrayRef<ColumnCopy> copies,
                int64_t width) {
  Interval range = intervalOf(LinearForm::atom(loop.getInductionVar()));
  int64_t strips = llvm::divideCeilSigned(range.size(), width);
  ImplicitLocOpBuilder builder(loop.getLoc(), sweep);
  auto build = [&](const LinearForm &form) {
    return form.build(builder, loop.getLoc());
  };
  Value zero = build(0), end = build(strips * width), step = build(width);
  auto outer = scf::ForOp::create(
      builder, zero, end, step, sweep.getInits(),
      [&](OpBuilder &inner, Location loc, Value, ValueRange) {
        scf::YieldOp::create(inner, loc, sweep.getResults());
      });
  Operation *yield = outer.getBody()->getTerminator();
  for (auto [result, total] :
       llvm::zip_equal(sweep.getResults(), outer.getResults()))
    result.replaceAllUsesExcept(total, yield);
  sweep->moveBefore(yield);
  sweep.getInitsMutable().assign(outer.getRegionIterArgs());

  // The last strip starts early, and skips what the one before it has done.
  builder.setInsertionPoint(sweep);
  Value skipped = zero, start = outer.getInductionVar();
  if (int64_t last = range.size() - width; range.size() % width) {
    skipped = arith::MaxSIOp::create(
        builder, build(LinearForm::atom(start) - last), zero);
    start = arith::MinSIOp::create(builder, start, build(last));
  }
  LinearForm first = LinearForm::atom(start) + range.min;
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

namespace {
struct CutColumns : stencil::impl::CutColumnsPassBase<CutColumns> {
  void runOnOperation() override {
    func::FuncOp kernel = getOperation();
    auto sizes = kernel->getAttrOfType<DenseI64ArrayAttr>(attr::kTile);
    auto room =
        dyn_cast_or_null<IntegerAttr>(kernel->removeAttr(kStripRoomAttr));
    if (!sizes || !room)
      return;
    Extents tile{sizes[0], sizes[1]};
    SmallVector<SweepOp> sweeps;
    kernel.walk([&](SweepOp sweep) { sweeps.push_back(sweep); });
    for (SweepOp sweep : sweeps) {
      scf::ForOp loop = soleColumnLoopOf(sweep);
      if (!loop || !isOneInteger(loop.getStep()))
        continue;
      // With a copy for each arm, a star needs no room for corners.
      auto copies =
          ColumnCopy::planAll(sweep, loop, [&](const ColumnRead &read) {
            auto [x, y] = *read.footprint.offset();
            return tile == Extents{1, 1} ? 0 : (x != 0) + 2 * (y != 0);
          });
      int64_t count =
          intervalOf(LinearForm::atom(loop.getInductionVar())).size();
      int64_t most =
          std::max(room.getInt() / bytesForEach(copies, tile), kNarrowest);
      if (!copies.empty() && count > kNarrowest)
        cut(sweep, loop, copies, widthFor(count, std::min(most, count)));
    }
  }
};
} // namespace
