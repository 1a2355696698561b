#include "lowering/distribute/Residues.h"

#include "lowering/analysis/Dependence.h"
#include "lowering/analysis/Interval.h"
#include "lowering/analysis/Quotient.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Utils/StaticValueUtils.h"
#include "mlir/IR/IRMapping.h"

#include <numeric>

using namespace mlir;
using namespace stencil;

/// The most copies of a loop, and the most ops that they may hold together.
constexpr int64_t kMostResidues = 4, kMostOps = 1024;

static bool dividesCounter(const Quotient &quotient, SweepOp sweep) {
  return quotient.divisor <= kMostResidues &&
         llvm::any_of(quotient.dividend.terms, [&](LinearForm::Term term) {
           return isa<BlockArgument>(term.atom) &&
                  isDefinedIn(term.atom, sweep);
         });
}

void stencil::exposeQuotients(SweepOp sweep) {
  auto isDivided = [&](Value index) {
    return llvm::any_of(linearFormOf(index).terms, [&](LinearForm::Term term) {
      std::optional<Quotient> quotient = Quotient::of(term.atom);
      return quotient && !quotient->isRemainder &&
             dividesCounter(*quotient, sweep);
    });
  };
  if (llvm::none_of(accessesIn(sweep), [&](Access access) {
        return llvm::any_of(access.indices(), isDivided);
      }))
    return;
  sweep.walk([&](Operation *op) {
    std::optional<Quotient> quotient = op->getNumResults() == 1
                                           ? Quotient::of(op->getResult(0))
                                           : std::nullopt;
    if (!quotient || !dividesCounter(*quotient, sweep) ||
        !isWithin(quotient->dividend, {0, Interval::kInfinity}, op))
      return;
    OpBuilder builder(op);
    Location loc = op->getLoc();
    Value result = arith::FloorDivSIOp::create(
        builder, loc, quotient->dividend.build(builder, loc),
        LinearForm(quotient->divisor).build(builder, loc));
    if (quotient->isRemainder)
      result =
          (quotient->dividend - LinearForm::atom(result) * quotient->divisor)
              .build(builder, loc);
    if (Type type = op->getResult(0).getType(); !type.isIndex())
      result = arith::IndexCastOp::create(builder, loc, type, result);
    op->getResult(0).replaceAllUsesWith(result);
    op->erase();
  });
}

/// Takes the multiples of the divisor out of a quotient.
static void reduce(arith::FloorDivSIOp op) {
  std::optional<Quotient> quotient = Quotient::of(op);
  if (!quotient || !op.getType().isIndex())
    return;
  auto [dividend, divisor, isRemainder] = *quotient;
  LinearForm whole = llvm::divideFloorSigned(dividend.constant, divisor);
  for (auto [atom, coefficient] : dividend.terms)
    if (coefficient % divisor == 0)
      whole += LinearForm::atom(atom) * (coefficient / divisor);
  LinearForm rest = dividend - whole * divisor;
  OpBuilder builder(op);
  Location loc = op.getLoc();
  if (!rest.isConstant())
    whole += LinearForm::atom(arith::FloorDivSIOp::create(
        builder, loc, rest.build(builder, loc), op.getRhs()));
  op.replaceAllUsesWith(whole.build(builder, loc));
  op.erase();
}

static int64_t periodOf(scf::ForOp loop) {
  int64_t period = 1, size = 0;
  loop.walk([&](Operation *op) {
    ++size;
    if (!isa<arith::FloorDivSIOp>(op))
      return;
    if (std::optional<Quotient> quotient = Quotient::of(op->getResult(0));
        quotient && period <= kMostResidues) {
      int64_t stride = quotient->dividend.coefficientOf(loop.getInductionVar());
      period = std::lcm(period, quotient->divisor /
                                    std::gcd(stride, quotient->divisor));
    }
  });
  auto isNatural = [](Value bound) {
    return intervalOf(linearFormOf(bound)).min >= 0;
  };
  return loop->hasAttr(attr::kParallel) && loop.getNumResults() == 0 &&
                 isOneInteger(loop.getStep()) && period <= kMostResidues &&
                 period * size <= kMostOps && isNatural(loop.getLowerBound()) &&
                 isNatural(loop.getUpperBound())
             ? period
             : 1;
}

static void buildResidue(scf::ForOp loop, int64_t period, int64_t residue) {
  OpBuilder builder(loop);
  Location loc = loop.getLoc();
  auto countBefore = [&](Value bound) {
    return builder.createOrFold<arith::DivSIOp>(
        loc, (linearFormOf(bound) + (period - 1 - residue)).build(builder, loc),
        LinearForm(period).build(builder, loc));
  };
  Value lower = countBefore(loop.getLowerBound());
  Value upper = countBefore(loop.getUpperBound());
  auto part = scf::ForOp::create(builder, loc, lower, upper, loop.getStep());
  part->setAttrs(loop->getAttrDictionary());
  builder.setInsertionPointToStart(part.getBody());
  IRMapping mapping;
  mapping.map(loop.getInductionVar(),
              (LinearForm::atom(part.getInductionVar()) * period + residue)
                  .build(builder, loc));
  for (Operation &op : loop.getBody()->without_terminator())
    builder.clone(op, mapping);

  part.walk(reduce);
  // Remainders are now constants, and decide the conditions on them.
  part.walk([](arith::AddIOp sum) {
    if (LinearForm form = linearFormOf(sum);
        form.isConstant() && sum.getType().isIndex()) {
      OpBuilder builder(sum);
      sum.replaceAllUsesWith(form.build(builder, sum.getLoc()));
    }
  });
}

void stencil::splitByResidues(Operation *root) {
  root->walk([](scf::ForOp loop) {
    int64_t period = periodOf(loop);
    if (period == 1)
      return;
    for (int64_t residue = 0; residue < period; ++residue)
      buildResidue(loop, period, residue);
    loop.erase();
  });
  root->walk([](arith::FloorDivSIOp op) {
    std::optional<int64_t> divisor = getConstantIntValue(op.getRhs());
    if (!op.getType().isIndex() || divisor <= 0 ||
        !llvm::isPowerOf2_64(*divisor))
      return;
    OpBuilder builder(op);
    Value bits =
        LinearForm(llvm::Log2_64(*divisor)).build(builder, op.getLoc());
    op.replaceAllUsesWith(
        arith::ShRSIOp::create(builder, op.getLoc(), op.getLhs(), bits)
            .getResult());
    op.erase();
  });
}
