#include "lowering/analysis/Parity.h"
#include "lowering/distribute/BundleSums.h"
#include "lowering/distribute/Colours.h"
#include "lowering/distribute/ColumnCopy.h"
#include "lowering/distribute/DistributePasses.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"

namespace stencil {
#define GEN_PASS_DEF_PACKCOLOURSPASS
#include "lowering/distribute/DistributePasses.h.inc"
} // namespace stencil

using namespace mlir;
using namespace stencil;

/// A shorter column is not worth the copy.
constexpr int64_t kShortestColumn = 32;

namespace {
/// The start of a loop of step 2: `base + sign * (sum mod 2)`.
struct ColourStart {
  int64_t base, sign;
  LinearForm sum;

  static std::optional<ColourStart> of(scf::ForOp loop, SweepOp sweep);
};
} // namespace

std::optional<ColourStart> ColourStart::of(scf::ForOp loop, SweepOp sweep) {
  LinearForm lower = linearFormOf(loop.getLowerBound());
  if (lower.terms.size() != 1 || std::abs(lower.terms[0].coefficient) != 1)
    return std::nullopt;
  Operation *parity = lower.terms[0].atom.getDefiningOp();
  if (!isa_and_nonnull<arith::RemSIOp, arith::RemUIOp, arith::AndIOp>(parity) ||
      getConstantIntValue(parity->getOperand(1)) !=
          (isa<arith::AndIOp>(parity) ? 1 : 2))
    return std::nullopt;
  LinearForm sum = Parity::of(parity->getResult(0)).sum();
  auto isKnownAhead = [&](LinearForm::Term term) {
    return !isDefinedIn(term.atom, sweep) ||
           term.atom == sweep.getCoordinate(0) ||
           term.atom == sweep.getCoordinate(1);
  };
  if (!llvm::all_of(sum.terms, isKnownAhead) ||
      intervalOf(LinearForm::atom(parity->getResult(0))).min < 0)
    return std::nullopt;
  return ColourStart{lower.constant, lower.terms[0].coefficient, sum};
}

static void pack(SweepOp sweep, scf::ForOp loop, const ColourStart &start,
                 int64_t end) {
  Location loc = loop.getLoc();
  // Whether the point that makes a read has the other colour from its owner.
  auto flips = [&](const ColumnRead &read) {
    int64_t change = 0;
    for (auto [dim, offset] : llvm::enumerate(*read.footprint.offset()))
      change += offset * start.sum.coefficientOf(sweep.getCoordinate(dim));
    return change & 1;
  };
  auto copies = ColumnCopy::planAll(sweep, loop, [&](const ColumnRead &read) {
    return 2 * read.shift + flips(read);
  });
  int64_t earliest = start.base + std::min<int64_t>(start.sign, 0);
  int64_t most = (end - earliest + 1) / 2;
  // Half a column for each point of the tile and its halo must not take more
  // room than whole columns in the halo would.
  Extents tile = tileAround(sweep);
  auto isTooLarge = [&](const ColumnCopy &copy) {
    return (tile[0] + copy.offsets(0).size() - 1) *
               (tile[1] + copy.offsets(1).size() - 1) <
           2 * tile[0] * tile[1];
  };
  if (copies.empty() || 2 * most < kShortestColumn ||
      llvm::any_of(copies, isTooLarge))
    return;
  auto countFrom = [&](OpBuilder &builder, const LinearForm &first) -> Value {
    if ((end - earliest) % 2 == 0)
      return LinearForm(most).build(builder, loc);
    return (LinearForm(most + earliest) - first).build(builder, loc);
  };

  OpBuilder builder(loop);
  LinearForm first = linearFormOf(loop.getLowerBound());
  loop.setUpperBound(countFrom(builder, first));
  loop.setLowerBound(LinearForm(0).build(builder, loc));
  loop.setStep(LinearForm(1).build(builder, loc));
  Value counter = loop.getInductionVar();
  auto uses = llvm::to_vector(llvm::make_pointer_range(counter.getUses()));
  builder.setInsertionPointToStart(loop.getBody());
  Value original = (first + LinearForm::atom(counter) * 2).build(builder, loc);
  for (OpOperand *use : uses)
    use->set(original);

  for (const ColumnCopy &copy : copies)
    copy.make(most, counter, [&](OpBuilder &inner, SweepOp owner) {
      LinearForm sum = start.sum + flips(copy.reads[0]);
      for (unsigned dim = 0; dim < kGridRank; ++dim)
        sum = sum.substitute(sweep.getCoordinate(dim),
                             LinearForm::atom(owner.getCoordinate(dim)));
      Value bits = sum.build(inner, loc);
      Value parity = arith::AndIOp::create(inner, loc, bits,
                                           LinearForm(1).build(inner, loc));
      LinearForm own = LinearForm::atom(parity) * start.sign + start.base;
      return ColumnCopy::Part{own, 2, countFrom(inner, own)};
    });
}

namespace {
struct PackColours : stencil::impl::PackColoursPassBase<PackColours> {
  void runOnOperation() override {
    if (!getOperation()->hasAttr(attr::kTile))
      return;
    SmallVector<SweepOp> sweeps;
    getOperation().walk([&](SweepOp sweep) { sweeps.push_back(sweep); });
    for (SweepOp sweep : sweeps) {
      exposeColours(sweep);
      scf::ForOp loop = soleColumnLoopOf(sweep);
      if (!loop || getConstantIntValue(loop.getStep()) != 2)
        continue;
      std::optional<ColourStart> start = ColourStart::of(loop, sweep);
      if (auto end = getConstantIntValue(loop.getUpperBound()); start && end)
        pack(sweep, loop, *start, *end);
    }
  }
};
} // namespace
