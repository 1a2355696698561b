#include "lowering/distribute/PinnedLine.h"

#include "dialects/stencil/SweepOrder.h"
#include "lowering/analysis/Slices.h"

#include "mlir/Dialect/Arith/IR/Arith.h"

using namespace mlir;
using namespace stencil;

std::optional<PinnedLine> PinnedLine::of(SweepOp sweep, unsigned dim) {
  auto work = llvm::make_filter_range(*sweep.getBody(), [](Operation &op) {
    return op.getNumRegions() || !isMemoryEffectFree(&op);
  });
  auto guard = llvm::hasSingleElement(work) ? dyn_cast<scf::IfOp>(*work.begin())
                                            : nullptr;
  if (!guard || guard.elseBlock() || sweep.getNumResults() ||
      sweep.isEverywhere(dim) || SweepOrder::of(sweep))
    return std::nullopt;
  Value own = sweep.getCoordinate(dim);
  for (Value conjunct : conjunctsOf(guard.getCondition())) {
    auto test = conjunct.getDefiningOp<arith::CmpIOp>();
    if (!test || test.getPredicate() != arith::CmpIPredicate::eq)
      continue;
    LinearForm gap = linearFormOf(test.getLhs()) - linearFormOf(test.getRhs());
    int64_t sign = gap.coefficientOf(own);
    LinearForm rest = gap.substitute(own, 0);
    if (std::abs(sign) == 1 && llvm::none_of(atomsOf(rest), [&](Value atom) {
          return isDefinedIn(atom, sweep);
        }))
      return PinnedLine{guard, test, rest * -sign};
  }
  return std::nullopt;
}
