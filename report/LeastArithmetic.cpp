// The least arithmetic that the statements of a sweep need.
#include "dialects/stencil/Pairs.h"
#include "report/Analyses.h"
#include "report/LeastSums.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/IR/Iterators.h"
#include "mlir/IR/Matchers.h"
#include "llvm/ADT/MapVector.h"

using namespace mlir;
using namespace stencil;
using namespace stencil::report;

/// The widest rate of 16-bit arithmetic on either chip, in elements a cycle.
constexpr double kNarrowLanes = 4;
/// No instruction divides or takes a root. Three steps of Newton's method, or a
/// short polynomial, take at least these many multiplications.
constexpr double kReciprocalCycles = 6, kFunctionCycles = 8;

namespace {
class Arithmetic {
public:
  Arithmetic(SweepOp sweep, const TargetFacts &facts,
             const RepeatedWork *repeats)
      : sweep(sweep), facts(facts), repeats(repeats) {}
  DenseMap<Operation *, double> run();

private:
  using Seen = DenseSet<std::pair<Block *, const void *>>;
  /// The terms of a sum, with null for the one that is the same at all points.
  using Weights = llvm::MapVector<Value, double>;
  /// A value as a multiple of one that is computed before it.
  using Multiple = std::pair<Value, double>;

  void findData();
  bool isLinear(Operation *op) const;
  bool isFirstToNeed(Value value, Operation *op, Seen &seen) const;
  double numberFor(Value invariant);
  void passDown(Operation *op, double weight,
                llvm::MapVector<Value, double> &weights);
  Multiple multipleOf(Value value) const {
    return multiples.lookup_or(value, Multiple(value, 1));
  }
  Weights weightsOf(ArrayRef<Operation *> members);
  void shareWithEarlier(Value sum, Weights &weights);
  bool repeatsSum(Value sum, const Weights &weights);
  bool repeatsProduct(arith::MulFOp product);
  double cyclesOfSum(ArrayRef<Operation *> members);
  double cyclesOfOther(Operation *op);

  SweepOp sweep;
  const TargetFacts &facts;
  const RepeatedWork *repeats;
  Seen results, divisors;
  /// The values that depend on what the sweep reads from the grid.
  DenseSet<Value> data;
  DenseMap<Value, double> numbers;
  DenseMap<Value, Multiple> multiples;
  SmallVector<std::pair<Value, Weights>, 0> earlierSums;
  SmallVector<arith::MulFOp> earlierProducts;
};
} // namespace

void Arithmetic::findData() {
  DenseSet<Value> written;
  for (Access access : accessesIn(sweep))
    if (access.isStore())
      written.insert(access.buffer());
  sweep.walk<WalkOrder::PreOrder>([&](Operation *op) {
    bool isData = op->getNumRegions() > 0;
    if (op == sweep)
      data.insert_range(sweep.getAccumulators());
    else if (auto loop = dyn_cast<scf::ForOp>(op))
      data.insert_range(loop.getRegionIterArgs());
    else if (Access access{op})
      isData =
          access.type().getMemorySpace() || written.contains(access.buffer());
    if (isData || llvm::any_of(op->getOperands(), [&](Value operand) {
          return data.contains(operand);
        }))
      data.insert_range(op->getResults());
  });
}

bool Arithmetic::isLinear(Operation *op) const {
  auto varies = [&](unsigned i) { return data.contains(op->getOperand(i)); };
  if (isAsWritten(op) || (repeats && op->getNumResults() == 1 &&
                          repeats->isFixed(op->getResult(0))))
    return false;
  if (isa<arith::MulFOp>(op))
    return varies(0) != varies(1);
  if (isa<arith::DivFOp>(op))
    return varies(0) && !varies(1);
  return isa<arith::AddFOp, arith::SubFOp, arith::NegFOp>(op) &&
         data.contains(op->getResult(0));
}

bool Arithmetic::isFirstToNeed(Value value, Operation *op, Seen &seen) const {
  if (!repeats)
    return seen.insert({nullptr, value.getAsOpaquePointer()}).second;
  return !repeats->isFixed(value) &&
         seen.insert({op->getBlock(), repeats->numberOf(value)}).second;
}

/// Weights are compared as numbers, so each unknown one is given a value that
/// no simple expression of the others equals.
double Arithmetic::numberFor(Value invariant) {
  if (auto known = numbers.find(invariant); known != numbers.end())
    return known->second;
  Operation *op = invariant.getDefiningOp();
  APFloat constant(0.0);
  double number = std::exp(std::sin(double(numbers.size()) + 1));
  if (matchPattern(invariant, m_ConstantFloat(&constant))) {
    number = constant.convertToDouble();
  } else if (isa_and_nonnull<arith::NegFOp>(op)) {
    number = -numberFor(op->getOperand(0));
  } else if (isa_and_nonnull<arith::AddFOp, arith::SubFOp, arith::MulFOp,
                             arith::DivFOp>(op)) {
    double a = numberFor(op->getOperand(0)), b = numberFor(op->getOperand(1));
    number = isa<arith::AddFOp>(op)   ? a + b
             : isa<arith::SubFOp>(op) ? a - b
             : isa<arith::MulFOp>(op) ? a * b
                                      : a / b;
  }
  return numbers[invariant] = number;
}

/// Shares the weight of a linear op among its operands.
void Arithmetic::passDown(Operation *op, double weight,
                          llvm::MapVector<Value, double> &weights) {
  Value first = op->getOperand(0), last = op->getOperands().back();
  if (isa<arith::NegFOp>(op)) {
    weights[first] -= weight;
  } else if (isa<arith::DivFOp>(op)) {
    weights[first] += weight / numberFor(last);
  } else if (isa<arith::MulFOp>(op)) {
    if (!data.contains(first))
      std::swap(first, last);
    weights[first] += weight * numberFor(last);
  } else {
    weights[first] += weight;
    weights[last] += isa<arith::SubFOp>(op) ? -weight : weight;
  }
}

Arithmetic::Weights Arithmetic::weightsOf(ArrayRef<Operation *> members) {
  Weights written, weights;
  written[members.front()->getResult(0)] = 1;
  for (Operation *op : members)
    passDown(op, std::exchange(written[op->getResult(0)], 0), written);
  for (auto [value, weight] : written)
    if (auto [base, factor] = multipleOf(value); data.contains(value))
      weights[base] += weight * factor;
    else
      weights[Value()] += weight * numberFor(value);
  weights.remove_if([](auto term) { return term.second == 0; });
  return weights;
}

/// Whether `earlier` has been computed whenever `later` is.
static bool isAtHand(Value earlier, Value later) {
  return earlier.getParentRegion()->isAncestor(later.getParentRegion());
}

/// Whether `sum` is a multiple of one term, or of an earlier sum.
bool Arithmetic::repeatsSum(Value sum, const Weights &weights) {
  auto [first, firstWeight] = weights.front();
  if (weights.size() == 1 && first)
    return multiples.try_emplace(sum, first, firstWeight).second;
  for (const auto &[earlier, known] : earlierSums) {
    double ratio = firstWeight / known.lookup(first);
    if (isAtHand(earlier, sum) && known.size() == weights.size() &&
        known.contains(first) && llvm::all_of(weights, [&](auto term) {
          return areClose(term.second, ratio * known.lookup(term.first));
        }))
      return multiples.try_emplace(sum, earlier, ratio).second;
  }
  return false;
}

/// Terms that an earlier sum has added up in the same proportions count as one.
void Arithmetic::shareWithEarlier(Value sum, Weights &weights) {
  constexpr size_t kMostRemembered = 64;
  Weights whole = weights;
  for (const auto &[earlier, known] : llvm::reverse(earlierSums)) {
    if (!isAtHand(earlier, sum))
      continue;
    SmallVector<double> ratios;
    weights.remove_if([&](auto term) {
      auto [value, weight] = term;
      if (!known.contains(value))
        return false;
      double ratio = weight / known.lookup(value);
      bool isShared = llvm::any_of(
          ratios, [&](double other) { return areClose(ratio, other); });
      ratios.push_back(ratio);
      return isShared;
    });
  }
  if (earlierSums.size() == kMostRemembered)
    earlierSums.erase(earlierSums.begin());
  earlierSums.emplace_back(sum, std::move(whole));
}

bool Arithmetic::repeatsProduct(arith::MulFOp product) {
  auto [left, leftFactor] = multipleOf(product.getLhs());
  auto [right, rightFactor] = multipleOf(product.getRhs());
  for (arith::MulFOp earlier : earlierProducts) {
    auto [first, firstFactor] = multipleOf(earlier.getLhs());
    auto [second, secondFactor] = multipleOf(earlier.getRhs());
    if (!isAtHand(earlier, product) || !((left == first && right == second) ||
                                         (left == second && right == first)))
      continue;
    multiples[product] = {earlier, leftFactor * rightFactor /
                                       (firstFactor * secondFactor)};
    return true;
  }
  earlierProducts.push_back(product);
  return false;
}

double Arithmetic::cyclesOfSum(ArrayRef<Operation *> members) {
  Value sum = members.front()->getResult(0);
  Weights weights = weightsOf(members);
  if (repeats && !weights.empty() && repeatsSum(sum, weights)) {
    weights.clear();
    weights.insert(multipleOf(sum));
  } else if (repeats) {
    shareWithEarlier(sum, weights);
  }
  // A sum that is not stored may leave a common factor to whatever uses it.
  bool hasFreeWeight =
      llvm::none_of(sum.getUsers(), llvm::IsaPred<memref::StoreOp>);
  SmallVector<SumTerm> terms;
  for (auto [value, weight] : weights) {
    SumTerm &term = terms.emplace_back(value.getAsOpaquePointer(),
                                       SmallVector<int64_t, 4>(), weight);
    if (!repeats || !value)
      continue;
    // The weight of a product could be given to one of its factors.
    hasFreeWeight |= bool(value.getDefiningOp<arith::MulFOp>());
    if (Access load{value.getDefiningOp()}) {
      term.kind = repeats->numberOf(value);
      for (Value index : load.indices())
        term.offsets.push_back(linearFormOf(index).constant);
    }
  }

  auto cyclesOf = [&](SumWork work) {
    return sum.getType().isF16() ? work.cycles(1) / kNarrowLanes
                                 : work.cycles(double(facts.addsPerCycle));
  };
  return std::min({cyclesOf(workOfSum(terms, hasFreeWeight)),
                   cyclesOf(workOfSumByRows(terms, hasFreeWeight, false)),
                   cyclesOf(workOfSumByRows(terms, hasFreeWeight, true))});
}

double Arithmetic::cyclesOfOther(Operation *op) {
  if (!isa<arith::ArithDialect, math::MathDialect>(op->getDialect()) ||
      isa<arith::SelectOp, CastOpInterface>(op) ||
      !data.contains(op->getResult(0)) ||
      !isFirstToNeed(op->getResult(0), op, results))
    return 0;
  if (auto product = dyn_cast<arith::MulFOp>(op);
      product && repeats && repeatsProduct(product))
    return 0;
  Type type = op->getOperand(0).getType();
  if (type.isIndex() || type.isInteger(1))
    return 0;
  if (type.getIntOrFloatBitWidth() <= 16)
    return 1 / kNarrowLanes;
  if (isa<arith::DivFOp>(op) && isFirstToNeed(op->getOperand(1), op, divisors))
    return kReciprocalCycles;
  if (isa<math::MathDialect>(op->getDialect()) &&
      !isa<math::AbsFOp, math::FmaOp, math::CopySignOp, math::FloorOp,
           math::CeilOp>(op))
    return kFunctionCycles;
  return isa<arith::MulFOp, arith::DivFOp, arith::MulIOp, math::FmaOp>(op)
             ? 1
             : 1 / double(facts.addsPerCycle);
}

/// At best both arms share one formula, whose inputs are selected.
static void dropShorterArm(scf::IfOp branch,
                           DenseMap<Operation *, double> &cycles) {
  std::array<double, 2> totals{};
  for (Region &arm : branch->getRegions())
    arm.walk([&](Operation *op) {
      totals[arm.getRegionNumber()] += cycles.lookup(op);
    });
  branch->getRegion(totals[1] < totals[0]).walk([&](Operation *op) {
    cycles.erase(op);
  });
}

DenseMap<Operation *, double> Arithmetic::run() {
  findData();
  DenseMap<Operation *, double> cycles;
  // An op belongs to the sum that all of its users belong to, if there is one.
  DenseMap<Operation *, Operation *> sumOf;
  llvm::MapVector<Operation *, SmallVector<Operation *>> sums;
  sweep.walk<WalkOrder::PostOrder, ReverseIterator>([&](Operation *op) {
    if (!isLinear(op))
      return;
    auto owners = llvm::map_to_vector(
        op->getUsers(), [&](Operation *user) { return sumOf.lookup(user); });
    bool isInner = !owners.empty() && owners[0] && llvm::all_equal(owners) &&
                   owners[0]->getBlock() == op->getBlock();
    sums[sumOf[op] = isInner ? owners[0] : op].push_back(op);
  });
  sweep.walk([&](Operation *op) {
    if (!sumOf.contains(op))
      cycles[op] = cyclesOfOther(op);
    else if (sums.contains(op) && isFirstToNeed(op->getResult(0), op, results))
      cycles[op] = cyclesOfSum(sums[op]);
  });
  if (repeats)
    sweep.walk([&](scf::IfOp branch) {
      if (data.contains(branch.getCondition()))
        dropShorterArm(branch, cycles);
    });
  return cycles;
}

DenseMap<Operation *, double>
report::leastCyclesIn(SweepOp sweep, const TargetFacts &facts,
                      const RepeatedWork *repeats) {
  return Arithmetic(sweep, facts, repeats).run();
}
