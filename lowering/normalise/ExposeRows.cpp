// Loops whose one counter stands for rows as well as for the points in them.
#include "lowering/analysis/Interval.h"
#include "lowering/analysis/LoopRoles.h"
#include "lowering/analysis/Slices.h"
#include "lowering/normalise/LoopEdits.h"
#include "lowering/normalise/NormalisePasses.h"
#include "lowering/normalise/Rewrites.h"

#include <numeric>

namespace stencil {
#define GEN_PASS_DEF_EXPOSEROWS
#include "lowering/normalise/NormalisePasses.h.inc"
} // namespace stencil

using namespace mlir;
using namespace stencil;

/// Steps up to this one pick colours or components, rather than rows.
constexpr int64_t kLongestColourStep = 4;

namespace {
/// A quotient or remainder of a natural number by a constant.
struct Division {
  Operation *op;
  LinearForm dividend;
  int64_t divisor;
  bool isRemainder;
};
} // namespace

static bool isNatural(const LinearForm &dividend, Operation *at) {
  Interval bounds = intervalOf(dividend);
  if (bounds.max >= Interval::kInfinity || bounds.min >= 0)
    return bounds.max < Interval::kInfinity;
  // A division without a loop counter cannot stand for rows, so spare the
  // solver.
  return llvm::any_of(atomsOf(dividend), loopOfCounter) &&
         isWithin(dividend, {0, Interval::kInfinity}, at);
}

static SmallVector<Division> divisionsIn(Operation *root) {
  SmallVector<Division> divisions;
  root->walk([&](Operation *op) {
    bool isRemainder = isa<arith::RemSIOp, arith::RemUIOp, arith::AndIOp>(op);
    bool isShift = isa<arith::ShRSIOp, arith::ShRUIOp>(op);
    if (!isRemainder && !isShift && !isa<arith::DivSIOp, arith::DivUIOp>(op))
      return;
    int64_t divisor = constantOf(op->getOperand(1)).value_or(-1);
    if (isShift)
      divisor = divisor > 0 && divisor < 31 ? int64_t(1) << divisor : 0;
    if (isa<arith::AndIOp>(op))
      divisor = divisor > 0 && llvm::isMask_64(divisor) ? divisor + 1 : 0;
    LinearForm dividend = linearFormOf(op->getOperand(0));
    if (divisor > 1 && !op->getResult(0).getType().isInteger(1) &&
        isNatural(dividend, op))
      divisions.push_back({op, dividend, divisor, isRemainder});
  });
  return divisions;
}

namespace {
/// A number as `whole * factor + rest`, where `rest` is natural.
struct Multiples {
  LinearForm whole, rest;
  bool isRestBelowFactor;
};
} // namespace

static std::optional<Multiples> multiplesIn(const LinearForm &form,
                                            int64_t factor) {
  LinearForm whole, rest = form.constant;
  for (auto [atom, coefficient] : form.terms) {
    if (coefficient % factor == 0)
      whole += LinearForm::atom(atom) * (coefficient / factor);
    else
      rest += LinearForm::atom(atom) * coefficient;
  }
  Interval range = intervalOf(rest);
  if (!range.isBounded())
    return std::nullopt;
  int64_t carry = llvm::divideFloorSigned(range.min, factor);
  return Multiples{whole + carry, rest - carry * factor,
                   range.max < (carry + 1) * factor};
}

/// `(nz * row + k) / (ny * nz)` is `row / ny`, so planes show once rows have.
static bool cancelFactor(const Division &division) {
  for (const LinearForm::Term &term : division.dividend.terms) {
    int64_t factor = std::gcd(term.coefficient, division.divisor);
    if (division.isRemainder || factor == 1 || factor == division.divisor)
      continue;
    std::optional<Multiples> parts = multiplesIn(division.dividend, factor);
    if (!parts || !parts->isRestBelowFactor)
      continue;
    IndexBuilder builder(division.op);
    Value rows = builder.build(parts->whole);
    Value planes = arith::DivSIOp::create(
        builder, rows, builder.number(division.divisor / factor));
    Value old = division.op->getResult(0);
    old.replaceAllUsesWith(builder.convert(planes, old.getType()));
    return true;
  }
  return false;
}

/// Takes the multiples of the divisor out of a division. What is left of it
/// vanishes if that is less than the divisor.
static bool reduce(const Division &division) {
  std::optional<Multiples> parts =
      multiplesIn(division.dividend, division.divisor);
  if (!parts)
    return false;
  auto [whole, rest, vanishes] = *parts;
  if (whole.isConstant() && !vanishes)
    return cancelFactor(division);

  IndexBuilder builder(division.op);
  Value divisor = builder.number(division.divisor);
  LinearForm result = division.isRemainder ? rest : whole;
  if (!vanishes && division.isRemainder)
    result = LinearForm::atom(
        arith::RemSIOp::create(builder, builder.build(rest), divisor));
  else if (!vanishes)
    result += LinearForm::atom(
        arith::DivSIOp::create(builder, builder.build(rest), divisor));
  Value old = division.op->getResult(0);
  old.replaceAllUsesWith(builder.convert(builder.build(result), old.getType()));
  return true;
}

/// Whether two accesses in `loop` lie `distance` iterations apart.
static bool hasNeighbours(scf::ForOp loop, int64_t distance) {
  SmallVector<LinearForm> addresses;
  for (Access access : accessesIn(loop))
    addresses.push_back(linearFormOf(access.indices().back()));
  return llvm::any_of(addresses, [&](const LinearForm &address) {
    int64_t stride = address.coefficientOf(loop.getInductionVar());
    return stride && llvm::is_contained(addresses, address + stride * distance);
  });
}

/// Whether `division` yields a coordinate, unlike a parity, a periodic wrap or
/// an index into a coarser grid.
static bool isCoordinate(const Division &division, scf::ForOp loop,
                         ArrayRef<Division> divisions) {
  Value result = division.op->getResult(0);
  if (division.isRemainder)
    return division.divisor > 2 && hasNeighbours(loop, division.divisor);
  for (const Division &other : divisions)
    if (other.isRemainder && other.divisor == division.divisor &&
        other.dividend == division.dividend)
      return division.divisor > 2 || formsAddress(other.op->getResult(0), loop);
  // The remainder may be written `n - n / d * d`.
  LinearForm remainder =
      division.dividend - LinearForm::atom(result) * division.divisor;
  return llvm::any_of(result.getUsers(), [&](Operation *product) {
    return llvm::any_of(product->getUsers(), [&](Operation *user) {
      return user->getNumResults() == 1 &&
             linearFormOf(user->getResult(0)) == remainder;
    });
  });
}

static bool splitIfCollapsed(scf::ForOp loop) {
  if (!constantTripCount(loop) || constantOf(loop.getStep()) != 1 ||
      !constantOf(loop.getLowerBound()))
    return false;
  LinearForm counter = LinearForm::atom(loop.getInductionVar());
  SmallVector<Division> divisions = divisionsIn(loop);
  const Division *best = nullptr;
  for (const Division &division : divisions)
    if ((division.dividend - counter).isConstant() &&
        division.divisor < *constantTripCount(loop) &&
        (!best || division.divisor > best->divisor) &&
        isCoordinate(division, loop, divisions))
      best = &division;
  if (!best)
    return false;
  int64_t first = *constantOf(loop.getLowerBound()) + best->dividend.constant;
  splitIntoRows(loop, best->divisor, llvm::mod(-first, best->divisor));
  return true;
}

static bool stepsOverRows(scf::ForOp loop) {
  int64_t step = *constantOf(loop.getStep());
  Value counter = loop.getInductionVar();
  return step > 1 && llvm::any_of(accessesIn(loop), [&](Access access) {
           LinearForm address = linearFormOf(access.indices().back());
           if (std::abs(address.coefficientOf(counter)) != 1 ||
               llvm::any_of(declaredAxesOf(access.indices().back()),
                            [](DeclaredAxis axis) { return axis.stride > 1; }))
             return false;
           return step > kLongestColourStep ||
                  llvm::any_of(address.terms,
                               [&](const LinearForm::Term &term) {
                                 return term.atom != counter &&
                                        std::abs(term.coefficient) == 1 &&
                                        loopOfCounter(term.atom);
                               });
         });
}

void stencil::exposeRows(func::FuncOp kernel) {
  for (bool changed = true; changed;) {
    changed = false;
    LoopRoles roles(kernel);
    for (scf::ForOp loop : loopsIn(kernel)) {
      if (!roles.isGrid(loop))
        continue;
      if (stepsOverRows(loop)) {
        makeUnitStep(loop);
        changed = true;
      } else {
        changed |= splitIfCollapsed(loop);
      }
    }
    changed |= llvm::count_if(divisionsIn(kernel), reduce) > 0;
    if (changed)
      simplify(kernel);
  }
}

namespace {
struct ExposeRowsPass : stencil::impl::ExposeRowsBase<ExposeRowsPass> {
  void runOnOperation() override { exposeRows(getOperation()); }
};
} // namespace
