#include "lowering/analysis/Parity.h"

#include "dialects/stencil/Stencil.h"
#include "lowering/analysis/Interval.h"
#include "lowering/analysis/Quotient.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Utils/StaticValueUtils.h"
#include "mlir/IR/Matchers.h"

using namespace mlir;
using namespace stencil;
using arith::CmpIPredicate;

/// Deeper arithmetic is not taken apart, so that long chains stay quick.
constexpr int kDeepest = 8;

Parity Parity::operator+(const Parity &other) const {
  Parity total{atoms, isOdd != other.isOdd};
  for (Value atom : other.atoms)
    if (has(atom))
      llvm::erase(total.atoms, atom);
    else
      total.atoms.push_back(atom);
  return total;
}

LinearForm Parity::sum() const {
  LinearForm total(isOdd);
  for (Value atom : atoms)
    total += LinearForm::atom(atom);
  return total;
}

static bool testsEquality(arith::CmpIOp test) {
  return test && (test.getPredicate() == CmpIPredicate::eq ||
                  test.getPredicate() == CmpIPredicate::ne);
}

/// Whether the operands are equal if their parities are.
static bool comparesParities(arith::CmpIOp test) {
  return testsEquality(test) &&
         Interval{-1, 1}.contains(intervalOf(linearFormOf(test.getLhs()) -
                                             linearFormOf(test.getRhs())));
}

static Parity parityOf(Value value, int depth);

static Parity parityOfAtom(Value atom, int depth) {
  using namespace arith;
  Operation *op = atom.getDefiningOp();
  if (!op || depth == kDeepest || op->getNumOperands() == 0)
    return {{atom}};
  auto operand = [&](unsigned i) {
    return parityOf(op->getOperand(i), depth + 1);
  };
  if (isa<XOrIOp, AddIOp, SubIOp>(op))
    return operand(0) + operand(1);
  if (auto test = dyn_cast<CmpIOp>(op); comparesParities(test))
    return operand(0) + operand(1) +
           Parity{.isOdd = test.getPredicate() == CmpIPredicate::eq};
  std::optional<int64_t> last = getConstantIntValue(op->getOperands().back());
  bool keepsBit =
      isa<ExtSIOp, ExtUIOp, TruncIOp, IndexCastOp, IndexCastUIOp>(op) ||
      (last && (*last & 1 ? isa<AndIOp>(op) : isa<RemSIOp, RemUIOp>(op)));
  return keepsBit ? operand(0) : Parity{{atom}};
}

static Parity parityOf(Value value, int depth) {
  LinearForm form = linearFormOf(value);
  Parity total{.isOdd = bool(form.constant & 1)};
  for (auto [atom, coefficient] : form.terms)
    if (coefficient & 1)
      total = total + parityOfAtom(atom, depth);
  return total;
}

Parity Parity::of(Value value) { return parityOf(value, 0); }

Parity Fact::evenNumber() const {
  auto test = condition.getDefiningOp<arith::CmpIOp>();
  if (testsEquality(test) &&
      holds == (test.getPredicate() == CmpIPredicate::eq))
    return Parity::of(test.getLhs()) + Parity::of(test.getRhs());
  return Parity::of(condition) + Parity{.isOdd = holds};
}

std::optional<Guard> Guard::of(Operation *op) {
  auto branch = dyn_cast<scf::IfOp>(op);
  if (!branch)
    return std::nullopt;
  if (!branch.elseBlock())
    return Guard{branch, branch.thenBlock(), {}};
  for (auto [work, idle] : {std::pair(branch.thenBlock(), branch.elseBlock()),
                            std::pair(branch.elseBlock(), branch.thenBlock())})
    if (llvm::hasSingleElement(*idle))
      return Guard{branch, work, idle->front().getOperands()};
  return std::nullopt;
}

SmallVector<Fact> Guard::facts() const {
  constexpr size_t kMostSplits = 32;
  scf::IfOp own = branch;
  SmallVector<Fact> found,
      pending{{own.getCondition(), work == own.thenBlock()}};
  for (size_t splits = 0; !pending.empty(); ++splits) {
    auto [condition, holds] = pending.pop_back_val();
    Operation *op = splits < kMostSplits ? condition.getDefiningOp() : nullptr;
    if (op && (holds ? isa<arith::AndIOp>(op) : isa<arith::OrIOp>(op))) {
      pending.append({{op->getOperand(1), holds}, {op->getOperand(0), holds}});
      continue;
    }
    if (isa_and_nonnull<arith::XOrIOp>(op) &&
        matchPattern(op->getOperand(1), m_One())) {
      pending.push_back({op->getOperand(0), !holds});
      continue;
    }
    found.push_back({condition, holds});
    // `a && b` is a branch on `a` if `b` reads memory.
    if (!isa_and_nonnull<scf::IfOp>(op))
      continue;
    for (Region &arm : op->getRegions())
      if (std::optional<int64_t> given =
              getConstantIntValue(arm.front().getTerminator()->getOperand(
                  cast<OpResult>(condition).getResultNumber()));
          given && (*given != 0) != holds)
        pending.push_back({op->getOperand(0), arm.getRegionNumber() == 1});
  }
  return found;
}

static bool isCounter(Value value) {
  auto argument = dyn_cast<BlockArgument>(value);
  return argument && (loopOfCounter(value) ||
                      (isa<SweepOp>(argument.getOwner()->getParentOp()) &&
                       argument.getArgNumber() < kGridRank));
}

/// Whether `op` is a remainder by 2 that its users could take as 0 or 1.
static bool isLowestBit(Operation *op) {
  std::optional<Quotient> quotient = Quotient::of(op->getResult(0));
  if (!quotient || !quotient->isRemainder || quotient->divisor != 2)
    return false;
  auto comparesWithZero = [](Operation *user) {
    return testsEquality(dyn_cast<arith::CmpIOp>(user)) &&
           isZeroInteger(user->getOperand(1));
  };
  return !isa<arith::RemSIOp>(op) ||
         llvm::all_of(op->getUsers(), comparesWithZero) ||
         isWithin(quotient->dividend, {0, Interval::kInfinity}, op);
}

std::optional<ColourTest> ColourTest::of(Value condition, Operation *nest) {
  constexpr size_t kMostValues = 64;
  ColourTest test;
  SetVector<Value> needed;
  needed.insert(condition);
  for (size_t next = 0; next < needed.size(); ++next) {
    Value value = needed[next];
    if (!isDefinedIn(value, nest))
      continue;
    Operation *op = value.getDefiningOp();
    if (!op || !isPure(op) || op->getNumRegions() || op->getNumResults() != 1 ||
        next >= kMostValues)
      return std::nullopt;
    if (!isLowestBit(op)) {
      needed.insert_range(op->getOperands());
      continue;
    }
    test.remainders.insert(op);
    for (Value atom : Parity::of(value).atoms)
      if (isDefinedIn(atom, nest) && isCounter(atom))
        test.counters.insert(atom);
      else if (!needed.insert(atom) && atom == value)
        return std::nullopt;
  }
  return test;
}

/// What is even whenever both `inner` and `other` run.
static SmallVector<Parity> evenNumbersAt(Operation *inner, Operation *other,
                                         Operation *sweep) {
  SmallVector<Parity> evens;
  for (Operation *op = inner->getParentOp(); op != sweep;
       op = op->getParentOp()) {
    if (!op->isAncestor(other))
      continue;
    if (std::optional<Guard> guard = Guard::of(op))
      for (const Fact &fact : guard->facts())
        evens.push_back(fact.evenNumber());
    if (auto loop = dyn_cast<scf::ForOp>(op);
        loop && getConstantIntValue(loop.getStep()).value_or(1) % 2 == 0)
      evens.push_back(Parity::of(loop.getInductionVar()) +
                      Parity::of(loop.getLowerBound()));
  }
  return evens;
}

bool stencil::differInColour(Access first, Access second, Operation *inner,
                             Operation *sweep) {
  // A sum of some indices must be the same at all points, but for the gap
  // between the accesses. So the gaps are kept in place of the constants.
  SmallVector<Parity> rows = evenNumbersAt(inner, second.operation(), sweep);
  for (Parity &row : rows)
    row.isOdd = false;
  for (auto [own, other] : llvm::zip(first.indices(), second.indices()))
    if (LinearForm gap = linearFormOf(own) - linearFormOf(other);
        gap.isConstant())
      rows.push_back({Parity::of(own).atoms, bool(gap.constant & 1)});
  // Gaussian elimination of all that changes in the sweep.
  while (!rows.empty()) {
    Parity row = rows.pop_back_val();
    auto *pivot = llvm::find_if(
        row.atoms, [&](Value atom) { return isDefinedIn(atom, sweep); });
    if (pivot == row.atoms.end() && row.isOdd)
      return true;
    for (Parity &other : rows)
      if (pivot != row.atoms.end() && other.has(*pivot))
        other = other + row;
  }
  return false;
}
