#include "lowering/analysis/Dependence.h"
#include "lowering/analysis/Interval.h"
#include "lowering/analysis/Trips.h"
#include "lowering/distribute/DistributePasses.h"
#include "lowering/distribute/SplitRecurrences.h"
#include "lowering/model/MemoryUse.h"
#include "lowering/model/VectorRoom.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/IR/IRMapping.h"
#include "mlir/Transforms/GreedyPatternRewriteDriver.h"

#include <set>

namespace stencil {
#define GEN_PASS_DEF_SPLITRANGESPASS
#include "lowering/distribute/DistributePasses.h.inc"
} // namespace stencil

using namespace mlir;
using namespace stencil;

namespace {
/// A comparison of a loop's counter with a constant.
struct RangeTest {
  arith::CmpIOp op;
  /// The first operand less the second is `sign * counter + gap`.
  int64_t sign, gap;

  bool holdsAt(int64_t counter) {
    auto wide = [](int64_t value) { return APInt(64, value, true); };
    // Compare far above zero, so that neither side of an unsigned test is
    // negative.
    constexpr int64_t kBase = int64_t(1) << 40;
    return arith::applyCmpPredicate(
        op.getPredicate(), wide(kBase + sign * counter + gap), wide(kBase));
  }
};
} // namespace

static std::optional<RangeTest> rangeTestOf(arith::CmpIOp test, Value counter) {
  using enum arith::CmpIPredicate;
  LinearForm left = linearFormOf(test.getLhs());
  LinearForm right = linearFormOf(test.getRhs());
  LinearForm gap = left - right;
  if (gap.terms.size() != 1 || std::abs(gap.coefficientOf(counter)) != 1 ||
      test.getLhs().getType().isInteger(1) ||
      (llvm::is_contained({ult, ule, ugt, uge}, test.getPredicate()) &&
       std::min(intervalOf(left).min, intervalOf(right).min) < 0))
    return std::nullopt;
  return RangeTest{test, gap.terms[0].coefficient, gap.constant};
}

/// Whether a branch depends on `truth`. It would need a scalar loop.
static bool decidesBranch(Value truth) {
  return llvm::any_of(truth.getUsers(), [](Operation *user) {
    return isa<scf::IfOp, scf::YieldOp>(user) ||
           (user->getNumResults() == 1 &&
            user->getResult(0).getType().isInteger(1) &&
            decidesBranch(user->getResult(0)));
  });
}

/// Whether a branch on data holds a read past the end of a column, which only a
/// test of the counter guards.
static bool blocksMasks(scf::ForOp loop) {
  auto readsMemory = [&](scf::IfOp branch) {
    SetVector<Operation *> needed;
    auto need = [&](Value value) {
      if (Operation *op = value.getDefiningOp();
          op && isDefinedIn(value, loop->getParentOfType<SweepOp>()))
        needed.insert(op);
    };
    need(branch.getCondition());
    for (size_t next = 0; next < needed.size(); ++next) {
      if (!isPure(needed[next]))
        return true;
      llvm::for_each(needed[next]->getOperands(), need);
    }
    return false;
  };
  return llvm::any_of(accessesIn(loop), [&](Access access) {
    bool leaves = false, isUnderData = false;
    for (auto [index, extent] :
         llvm::zip_equal(access.indices(), access.type().getShape())) {
      LinearForm form = linearFormOf(index);
      leaves |= form.coefficientOf(loop.getInductionVar()) &&
                !Interval{0, extent - 1}.contains(intervalOf(form));
    }
    for (Operation *op = access.operation(); leaves && op != loop;
         op = op->getParentOp())
      isUnderData |= isa<scf::IfOp>(op) && readsMemory(cast<scf::IfOp>(op));
    return isUnderData;
  });
}

static void split(scf::ForOp loop, MutableArrayRef<RangeTest> tests,
                  const std::set<int64_t> &cuts) {
  ImplicitLocOpBuilder builder(loop.getLoc(), loop);
  SmallVector<Operation *> inner;
  SmallVector<Value> carried(loop.getInitArgs());
  for (auto [first, end] : llvm::zip(cuts, llvm::drop_begin(cuts))) {
    Value lower = arith::ConstantIndexOp::create(builder, first);
    Value upper = arith::ConstantIndexOp::create(builder, end);
    auto truths = llvm::map_to_vector(tests, [&](RangeTest &test) -> Value {
      return arith::ConstantIntOp::create(builder, test.holdsAt(first), 1);
    });
    IRMapping mapping;
    auto piece = cast<scf::ForOp>(builder.clone(*loop, mapping));
    piece.setLowerBound(lower);
    piece.setUpperBound(upper);
    piece.getInitArgsMutable().assign(carried);
    for (auto [test, truth] : llvm::zip_equal(tests, truths))
      mapping.lookup(test.op.getResult()).replaceAllUsesWith(truth);
    carried = piece.getResults();
    piece.getBody()->walk([&](Operation *op) { inner.push_back(op); });
  }
  loop.replaceAllUsesWith(carried);
  loop.erase();

  RewritePatternSet patterns(builder.getContext());
  scf::IfOp::getCanonicalizationPatterns(patterns, builder.getContext());
  (void)applyOpPatternsGreedily(
      inner, std::move(patterns),
      GreedyRewriteConfig().setStrictness(
          GreedyRewriteStrictness::ExistingAndNewOps));
}

namespace {
struct SplitRanges : stencil::impl::SplitRangesPassBase<SplitRanges> {
  using SplitRangesPassBase::SplitRangesPassBase;

  void runOnOperation() override {
    // A raised kernel's memory is not known yet. Its strips need whole loops.
    constexpr int64_t kRaisedRoom = 4096;
    func::FuncOp kernel = getOperation();
    bool isRaised = kernel->hasAttr(attr::kTile);
    if (isRaised && kernel->hasAttr(kStripRoomAttr))
      return;
    room = isRaised ? std::optional(kRaisedRoom) : std::nullopt;
    SmallVector<scf::ForOp> loops;
    kernel.walk([&](scf::ForOp loop) {
      auto sweep = loop->getParentOfType<SweepOp>();
      // Without its end cases, much of a recurrence can be computed ahead.
      bool mayGain = loop->hasAttr(attr::kParallel) ||
                     (!isRaised && isScalarRecurrence(loop));
      if (mayGain && isOneInteger(loop.getStep()) &&
          getConstantIntValue(loop.getLowerBound()) &&
          constantTripCount(loop) > 1 &&
          (!isRaised ||
           (sweep && sweep->getDiscardableAttrDictionary().empty() &&
            blocksMasks(loop))))
        loops.push_back(loop);
    });
    // Inner loops come first, so none is gone before its turn.
    for (scf::ForOp loop : loops)
      consider(loop);
  }

  void consider(scf::ForOp loop) {
    constexpr int64_t kMostPieces = 7;
    constexpr double kMaskCycles = 1.5;
    Value counter = loop.getInductionVar();
    Interval range = intervalOf(LinearForm::atom(counter));
    SmallVector<RangeTest> tests;
    std::set<int64_t> cuts{range.min, range.max + 1};
    bool endsScalarLoop = false;
    loop.walk([&](arith::CmpIOp op) {
      std::optional<RangeTest> test = rangeTestOf(op, counter);
      if (!test)
        return;
      tests.push_back(*test);
      endsScalarLoop |= decidesBranch(op);
      int64_t tie = -test->gap * test->sign;
      for (int64_t cut : {tie, tie + 1})
        if (cut > range.min && cut <= range.max &&
            test->holdsAt(cut) != test->holdsAt(cut - 1))
          cuts.insert(cut);
    });
    int64_t copies = std::ssize(cuts) - 2;
    if (tests.empty() || copies >= kMostPieces)
      return;
    auto demand =
        model::VectorDemand::of(*loop.getBody(), double(range.size()));
    if (!endsScalarLoop &&
        double(copies) * demand.startCycles >
            kMaskCycles * double(tests.size()) * demand.lanes)
      return;
    // The other half is for temporaries.
    if (!room)
      room = freeBytesOf(getOperation(), factsOf(chip)) / 2;
    int64_t bytes = copies * (ownCodeBytesOf(loop) + demand.codeBytes);
    if (bytes > std::max<int64_t>(*room, 0))
      return;
    *room -= bytes;
    split(loop, tests, cuts);
  }

  std::optional<int64_t> room;
};
} // namespace
