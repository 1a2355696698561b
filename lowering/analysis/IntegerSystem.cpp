#include "lowering/analysis/IntegerSystem.h"

#include "dialects/stencil/Stencil.h"
#include "lowering/analysis/Slices.h"

#include "mlir/Analysis/Presburger/IntegerRelation.h"
#include "mlir/Analysis/Presburger/Simplex.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "llvm/ADT/ScopeExit.h"

using namespace mlir;
using namespace stencil;
using llvm::DynamicAPInt;
using Sum = IntegerSystem::Sum;

Sum Sum::operator+(const Sum &other) const {
  Sum sum = *this;
  sum.numbers.resize(std::max(numbers.size(), other.numbers.size()));
  for (auto [mine, theirs] : llvm::zip(sum.numbers, other.numbers))
    mine += theirs;
  return sum;
}

Sum Sum::operator*(int64_t factor) const {
  Sum product = *this;
  for (int64_t &number : product.numbers)
    number *= factor;
  return product;
}

IntegerSystem::Formula IntegerSystem::atLeast(const Sum &left,
                                              const Sum &right) {
  return {Formula::Kind::NotNegative, left - right, {}};
}

IntegerSystem::Formula IntegerSystem::equal(const Sum &left, const Sum &right) {
  return {Formula::Kind::Zero, left - right, {}};
}

IntegerSystem::Formula IntegerSystem::all(std::vector<Formula> parts) {
  return {Formula::Kind::All, 0, std::move(parts)};
}

IntegerSystem::Formula IntegerSystem::any(std::vector<Formula> parts) {
  return {Formula::Kind::Any, 0, std::move(parts)};
}

IntegerSystem::Formula IntegerSystem::within(const Sum &sum, Interval range) {
  if (range.isConstant())
    return equal(sum, range.min);
  std::vector<Formula> bounds;
  if (range.min > -Interval::kInfinity)
    bounds.push_back(atLeast(sum, range.min));
  if (range.max < Interval::kInfinity)
    bounds.push_back(atLeast(range.max, sum));
  return all(std::move(bounds));
}

Sum IntegerSystem::newVariable() {
  Sum variable;
  variable.numbers.resize(++variableCount);
  variable.numbers.push_back(1);
  return variable;
}

Sum IntegerSystem::sumOf(const LinearForm &form, unsigned moment) {
  Sum sum = form.constant;
  for (auto [atom, coefficient] : form.terms)
    sum = sum + variableOf(atom, moment) * coefficient;
  return sum;
}

Sum IntegerSystem::variableOf(Value atom, unsigned moment) {
  // The solver's time grows with the cube of this. Later values are left free.
  constexpr unsigned kMostDefined = 96;
  if (!differs || !differs(atom))
    moment = 0;
  if (auto known = variables[moment].find(atom);
      known != variables[moment].end())
    return known->second;
  Sum self = variables[moment][atom] = newVariable();

  if (auto argument = dyn_cast<BlockArgument>(atom)) {
    defineArgument(argument, self, moment);
    if (loopOfCounter(atom))
      return self;
  } else if (variableCount <= kMostDefined) {
    facts.push_back(defineResult(cast<OpResult>(atom), self, moment));
  }
  // The bounds of a 32-bit type prove little and slow the solver down.
  Interval bounds = evaluator.interval(LinearForm::atom(atom));
  facts.push_back(within(
      self, {bounds.min <= INT32_MIN ? -Interval::kInfinity : bounds.min,
             bounds.max >= INT32_MAX ? Interval::kInfinity : bounds.max}));
  return self;
}

void IntegerSystem::defineArgument(BlockArgument argument, const Sum &self,
                                   unsigned moment) {
  if (scf::ForOp loop = loopOfCounter(argument)) {
    Sum lower = sumOf(loop.getLowerBound(), moment);
    facts.push_back(atLeast(self, lower));
    facts.push_back(atLeast(sumOf(loop.getUpperBound(), moment), self + 1));
    LinearForm step = evaluator.form(loop.getStep());
    if (step.isConstant() && step.constant > 1)
      facts.push_back(equal(self, lower + newVariable() * step.constant));
    return;
  }
  auto loop = dyn_cast<scf::WhileOp>(argument.getOwner()->getParentOp());
  if (loop && argument.getOwner() == loop.getAfterBody())
    facts.push_back(equal(
        self, sumOf(loop.getConditionOp().getArgs()[argument.getArgNumber()],
                    moment)));
}

IntegerSystem::Formula
IntegerSystem::defineBinary(Operation *op, const Sum &self, unsigned moment) {
  Value leftValue = op->getOperand(0), rightValue = op->getOperand(1);
  auto left = [&] { return sumOf(leftValue, moment); };
  auto right = [&] { return sumOf(rightValue, moment); };
  // An unsigned op agrees with the signed one unless an operand is negative.
  auto ifNatural = [&](Formula definition) {
    return any(
        {all({atLeast(left(), 0), atLeast(right(), 0), std::move(definition)}),
         atLeast(-1, left()), atLeast(-1, right())});
  };

  if (isa<arith::MinSIOp, arith::MaxSIOp, arith::MinUIOp, arith::MaxUIOp>(op)) {
    int64_t sign = isa<arith::MaxSIOp, arith::MaxUIOp>(op) ? 1 : -1;
    Formula extreme = all({atLeast(self * sign, left() * sign),
                           atLeast(self * sign, right() * sign),
                           any({equal(self, left()), equal(self, right())})});
    return isa<arith::MinSIOp, arith::MaxSIOp>(op) ? extreme
                                                   : ifNatural(extreme);
  }
  // Only the parity of an exclusive or is linear, which is what colourings use.
  if (isa<arith::XOrIOp>(op))
    return equal(self, left() + right() + newVariable() * 2);

  LinearForm second = evaluator.form(rightValue);
  int64_t divisor = second.constant;
  if (!second.isConstant())
    return all({});
  if (isa<arith::AndIOp>(op) && divisor > 0 && llvm::isMask_64(divisor))
    return equal(left(), newVariable() * (divisor + 1) + self);
  if (isa<arith::ShRSIOp, arith::ShRUIOp>(op))
    divisor = divisor >= 0 && divisor < 32 ? int64_t(1) << divisor : 0;
  bool isRemainder = isa<arith::RemSIOp, arith::RemUIOp>(op);
  if (divisor <= 0 ||
      !(isRemainder ||
        isa<arith::DivSIOp, arith::DivUIOp, arith::FloorDivSIOp,
            arith::CeilDivSIOp, arith::ShRSIOp, arith::ShRUIOp>(op)))
    return all({});

  Sum quotient = isRemainder ? newVariable() : self;
  Sum rest = left() - quotient * divisor;
  Formula down = within(rest, {0, divisor - 1});
  Formula up = within(rest, {1 - divisor, 0});
  Formula rounding = isa<arith::CeilDivSIOp>(op) ? up : down;
  if (evaluator.interval(leftValue).min < 0) {
    if (isa<arith::DivSIOp, arith::RemSIOp>(op))
      rounding = any(
          {all({atLeast(left(), 0), down}), all({atLeast(-1, left()), up})});
    else if (isa<arith::DivUIOp, arith::RemUIOp, arith::ShRUIOp>(op))
      return ifNatural(isRemainder ? all({down, equal(self, rest)}) : down);
  }
  return isRemainder ? all({rounding, equal(self, rest)}) : rounding;
}

IntegerSystem::Formula
IntegerSystem::defineResult(OpResult result, const Sum &self, unsigned moment) {
  Operation *op = result.getOwner();
  auto choose = [&](Value condition, Value ifTrue, Value ifFalse) {
    return any({all({formulaOf(condition, true, moment),
                     equal(self, sumOf(ifTrue, moment))}),
                all({formulaOf(condition, false, moment),
                     equal(self, sumOf(ifFalse, moment))})});
  };
  if (auto select = dyn_cast<arith::SelectOp>(op))
    return choose(select.getCondition(), select.getTrueValue(),
                  select.getFalseValue());
  if (auto branch = dyn_cast<scf::IfOp>(op))
    return choose(branch.getCondition(),
                  branch.thenYield().getOperand(result.getResultNumber()),
                  branch.elseYield().getOperand(result.getResultNumber()));

  if (result.getType().isInteger(1)) {
    if (!isa<arith::CmpIOp, arith::AndIOp, arith::OrIOp, arith::XOrIOp>(op))
      return all({});
    return any({all({formulaOf(result, true, moment), equal(self, 1)}),
                all({formulaOf(result, false, moment), equal(self, 0)})});
  }
  if (isa<math::AbsIOp, arith::ExtUIOp, arith::IndexCastUIOp>(op) &&
      (isa<math::AbsIOp>(op) || !op->getOperand(0).getType().isIndex())) {
    Sum source = sumOf(op->getOperand(0), moment);
    Interval whole = FormEvaluator::rangeOfType(op->getOperand(0).getType());
    Formula negative = isa<math::AbsIOp>(op) ? equal(self, source * -1)
                                             : atLeast(self, whole.max);
    return any({all({atLeast(source, 0), equal(self, source)}),
                all({atLeast(-1, source), negative})});
  }
  if (isa<arith::ArithDialect>(op->getDialect()) && op->getNumOperands() == 2 &&
      op->getOperand(0).getType() == result.getType())
    return defineBinary(op, self, moment);
  return all({});
}

IntegerSystem::Formula IntegerSystem::compare(Operation *op, bool truth,
                                              unsigned moment) {
  using Predicate = arith::CmpIPredicate;
  auto comparison = cast<arith::CmpIOp>(op);
  Predicate predicate = comparison.getPredicate();
  if (!truth)
    predicate = arith::invertPredicate(predicate);
  Sum left = sumOf(comparison.getLhs(), moment);
  Sum right = sumOf(comparison.getRhs(), moment);
  if (predicate == Predicate::eq)
    return equal(left, right);
  if (predicate == Predicate::ne)
    return any({atLeast(left, right + 1), atLeast(right, left + 1)});
  if (comparison.getLhs().getType().isInteger(1))
    return all({});

  if (llvm::is_contained(
          {Predicate::slt, Predicate::sle, Predicate::ult, Predicate::ule},
          predicate))
    std::swap(left, right);
  bool strict = llvm::is_contained(
      {Predicate::slt, Predicate::sgt, Predicate::ult, Predicate::ugt},
      predicate);
  Formula ordered = atLeast(left, right + (strict ? 1 : 0));
  if (predicate < Predicate::ult)
    return ordered;
  // Read as unsigned, the negative numbers follow the others.
  return any({all({atLeast(right, 0), any({ordered, atLeast(-1, left)})}),
              all({atLeast(-1, left), ordered})});
}

IntegerSystem::Formula IntegerSystem::formulaOf(Value condition, bool truth,
                                                unsigned moment) {
  Operation *op = condition.getDefiningOp();
  if (isa_and_nonnull<arith::CmpIOp>(op))
    return compare(op, truth, moment);
  if (!isa_and_nonnull<arith::AndIOp, arith::OrIOp, arith::XOrIOp>(op))
    return equal(sumOf(condition, moment), truth ? 1 : 0);
  if (connectivesLeft == 0)
    return all({});
  --connectivesLeft;

  auto side = [&](unsigned number, bool wanted) {
    return formulaOf(op->getOperand(number), wanted, moment);
  };
  if (isa<arith::XOrIOp>(op)) {
    if (LinearForm flip = evaluator.form(op->getOperand(1)); flip.isConstant())
      return side(0, truth != (flip.constant != 0));
    return any({all({side(0, true), side(1, !truth)}),
                all({side(0, false), side(1, truth)})});
  }
  std::vector<Formula> sides{side(0, truth), side(1, truth)};
  return isa<arith::AndIOp>(op) == truth ? all(std::move(sides))
                                         : any(std::move(sides));
}

void IntegerSystem::assume(Value condition, bool truth, unsigned moment) {
  facts.push_back(formulaOf(condition, truth, moment));
}

void IntegerSystem::assumeWithin(const Sum &sum, Interval range) {
  facts.push_back(within(sum, range));
}

void IntegerSystem::assumeAnyOutside(
    ArrayRef<std::pair<Sum, Interval>> bounds) {
  std::vector<Formula> sides;
  for (const auto &[sum, range] : bounds) {
    if (range.min > -Interval::kInfinity)
      sides.push_back(atLeast(range.min - 1, sum));
    if (range.max < Interval::kInfinity)
      sides.push_back(atLeast(sum, range.max + 1));
  }
  facts.push_back(any(std::move(sides)));
}

void IntegerSystem::assumeReached(Operation *op, unsigned moment) {
  // Each condition costs the solver a variable, and tests of data in distant
  // outer branches seldom help.
  constexpr unsigned kMostDataTests = 6;
  unsigned branches = 0;
  DenseSet<Value> tested;
  for (Region *region = op->getParentRegion(); region;
       region = region->getParentRegion()) {
    Operation *owner = region->getParentOp();
    if (auto branch = dyn_cast_or_null<scf::IfOp>(owner)) {
      if (++branches > kMostDataTests &&
          testsOnlyData(branch.getCondition(), tested))
        continue;
      tested.clear();
      assume(branch.getCondition(), region == &branch.getThenRegion(), moment);
    } else if (auto loop = dyn_cast_or_null<scf::ForOp>(owner)) {
      variableOf(loop.getInductionVar(), moment);
    } else if (auto loop = dyn_cast_or_null<scf::WhileOp>(owner);
               loop && region == &loop.getAfter()) {
      assume(loop.getConditionOp().getCondition(), true, moment);
    }
  }
}

/// Looks for a solution. It solves the plain constraints, and splits into cases
/// only on a disjunction that the solution breaks.
class IntegerSystem::Search {
public:
  enum class Outcome { Impossible, Found, GaveUp };

  explicit Search(const IntegerSystem &system)
      : system(system), rationals(system.variableCount) {
    for (const Formula &fact : system.facts)
      add(fact);
  }

  Outcome run(const Formula &goal) {
    casesLeft = kMostCases;
    return solveWith(goal);
  }

  /// The value of `sum` in the solution that was found last.
  DynamicAPInt valueOf(const Sum &sum) const {
    DynamicAPInt value(sum.numbers[0]);
    for (auto [number, variable] :
         llvm::zip(llvm::drop_begin(sum.numbers), solution))
      value += variable * number;
    return value;
  }

  /// An upper bound of `sum`, given one that holds and a value that it takes.
  int64_t maximise(const Sum &sum, int64_t reached, int64_t bound) {
    int64_t limit = std::min<int64_t>(bound, INT32_MAX);
    if (run(atLeast(sum, limit)) != Outcome::Impossible)
      return bound;
    --limit;
    // The answer is mostly next to one end, so try those before bisecting.
    for (unsigned round = 0; reached < limit; ++round) {
      int64_t middle = reached + (limit - reached + 1) / 2;
      int64_t guess = round == 0 ? limit : round < 4 ? reached + 1 : middle;
      Outcome outcome = run(atLeast(sum, guess));
      if (outcome == Outcome::GaveUp)
        break;
      if (outcome == Outcome::Found)
        reached = int64_t(valueOf(sum));
      else
        limit = guess - 1;
    }
    return limit;
  }

private:
  static constexpr unsigned kMostCases = 400, kMostRoundings = 24;

  SmallVector<DynamicAPInt, 8> rowOf(const Sum &sum) const {
    SmallVector<DynamicAPInt, 8> row(llvm::drop_begin(sum.numbers));
    row.resize(system.variableCount);
    row.emplace_back(sum.numbers[0]);
    return row;
  }

  template <typename Set> void constrain(Set &set, const Formula &plain) const {
    if (plain.kind == Formula::Kind::Zero)
      set.addEquality(rowOf(plain.sum));
    else
      set.addInequality(rowOf(plain.sum));
  }

  void add(const Formula &formula) {
    if (formula.kind == Formula::Kind::Any) {
      choices.push_back(&formula);
    } else if (formula.kind == Formula::Kind::All) {
      for (const Formula &part : formula.parts)
        add(part);
    } else {
      constraints.push_back(&formula);
      constrain(rationals, formula);
    }
  }

  bool holds(const Formula &formula) const {
    auto partHolds = [&](const Formula &part) { return holds(part); };
    if (formula.kind == Formula::Kind::All)
      return llvm::all_of(formula.parts, partHolds);
    if (formula.kind == Formula::Kind::Any)
      return llvm::any_of(formula.parts, partHolds);
    DynamicAPInt value = valueOf(formula.sum);
    return formula.kind == Formula::Kind::Zero ? value == 0 : value >= 0;
  }

  /// Branch and bound: tries the integers on each side of a fraction in the
  /// rational solution. That is quick, but need not end.
  Outcome round(unsigned &roundingsLeft) {
    auto sample = rationals.getRationalSample();
    if (!sample)
      return Outcome::Impossible;
    auto *fraction = llvm::find_if(*sample, [](const presburger::Fraction &it) {
      return it.num % it.den != 0;
    });
    if (fraction == sample->end()) {
      solution = llvm::map_to_vector<8>(*sample, presburger::floor);
      return Outcome::Found;
    }
    if (roundingsLeft == 0)
      return Outcome::GaveUp;
    --roundingsLeft;
    for (int64_t sign : {-1, 1}) {
      presburger::SimplexRollbackScopeExit undo(rationals);
      SmallVector<DynamicAPInt, 8> row(system.variableCount + 1);
      row[fraction - sample->begin()] = sign;
      row.back() = sign < 0 ? floor(*fraction) : -ceil(*fraction);
      rationals.addInequality(row);
      if (Outcome outcome = round(roundingsLeft);
          outcome != Outcome::Impossible)
        return outcome;
    }
    return Outcome::Impossible;
  }

  /// Whether the plain constraints have a solution, which is then kept.
  bool solvePlain() {
    unsigned roundingsLeft = kMostRoundings;
    if (Outcome outcome = round(roundingsLeft); outcome != Outcome::GaveUp)
      return outcome == Outcome::Found;
    presburger::IntegerPolyhedron integers(
        presburger::PresburgerSpace::getSetSpace(system.variableCount));
    for (const Formula *plain : constraints)
      constrain(integers, *plain);
    auto sample = integers.findIntegerSample();
    if (sample)
      solution = std::move(*sample);
    return sample.has_value();
  }

  Outcome solveWith(const Formula &more) {
    if (casesLeft == 0)
      return Outcome::GaveUp;
    --casesLeft;
    presburger::SimplexRollbackScopeExit undo(rationals);
    llvm::scope_exit forget([this, plain = constraints.size(),
                             open = choices.size(), split = settled.size()] {
      constraints.truncate(plain);
      choices.truncate(open);
      settled.truncate(split);
    });
    add(more);
    if (!solvePlain())
      return Outcome::Impossible;
    const auto *broken = llvm::find_if(choices, [&](const Formula *choice) {
      return !llvm::is_contained(settled, choice) && !holds(*choice);
    });
    if (broken == choices.end())
      return Outcome::Found;
    settled.push_back(*broken);
    for (const Formula &option : settled.back()->parts)
      if (Outcome outcome = solveWith(option); outcome != Outcome::Impossible)
        return outcome;
    return Outcome::Impossible;
  }

  const IntegerSystem &system;
  /// What the case in hand assumes. `rationals` holds the constraints too.
  SmallVector<const Formula *> constraints, choices;
  /// The choices of which the case in hand has taken one part.
  SmallVector<const Formula *> settled;
  presburger::Simplex rationals;
  SmallVector<DynamicAPInt, 8> solution;
  unsigned casesLeft = 0;
};

bool IntegerSystem::mayHold() const {
  return Search(*this).run(all({})) != Search::Outcome::Impossible;
}

Interval IntegerSystem::rangeOf(const Sum &sum, Interval bounds) const {
  Search search(*this);
  Search::Outcome outcome = search.run(within(sum, {INT32_MIN, INT32_MAX}));
  if (outcome != Search::Outcome::Found)
    return mayHold() ? bounds : Interval::empty();
  auto reached = int64_t(search.valueOf(sum));
  return {-search.maximise(sum * -1, -reached, -bounds.min),
          search.maximise(sum, reached, bounds.max)};
}
