// The least arithmetic that the statements of a sweep need.
#include "dialects/stencil/Pairs.h"
#include "report/Analyses.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/IR/Iterators.h"
#include "mlir/IR/Matchers.h"
#include "llvm/ADT/MapVector.h"

using namespace mlir;
using namespace stencil;
using report::RepeatedWork;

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

  void findData();
  bool isLinear(Operation *op) const;
  bool isFirstToNeed(Value value, Operation *op, Seen &seen) const;
  double numberFor(Value invariant);
  void passDown(Operation *op, double weight,
                llvm::MapVector<Value, double> &weights);
  double cyclesOfSum(ArrayRef<Operation *> members);
  double cyclesOfOther(Operation *op);

  SweepOp sweep;
  const TargetFacts &facts;
  const RepeatedWork *repeats;
  Seen results, divisors;
  /// The values that depend on what the sweep reads from the grid.
  DenseSet<Value> data;
  DenseMap<Value, double> numbers;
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

/// n terms need n - 1 additions, and one multiplication for each distinct
/// weight but 1. A multiplication takes an addition along, unless it is the
/// last of a sum that has no term of weight 1.
double Arithmetic::cyclesOfSum(ArrayRef<Operation *> members) {
  Value sum = members.front()->getResult(0);
  llvm::MapVector<Value, double> weights;
  weights[sum] = 1;
  for (Operation *op : members)
    passDown(op, std::exchange(weights[op->getResult(0)], 0), weights);

  auto areEqual = [](double a, double b) {
    return std::abs(a - b) <= 1e-6 * std::max(a, b);
  };
  SmallVector<double> distinct;
  int terms = 0;
  bool hasOffset = false;
  for (auto [value, signedWeight] : weights) {
    double weight = std::abs(signedWeight);
    hasOffset |= !data.contains(value);
    if (weight == 0 || !data.contains(value))
      continue;
    ++terms;
    if (llvm::none_of(distinct,
                      [&](double other) { return areEqual(weight, other); }))
      distinct.push_back(weight);
  }
  if (terms == 0)
    return 0;
  // A sum that is not stored may leave a common factor to whatever uses it.
  bool hasUnit =
      llvm::none_of(sum.getUsers(), llvm::IsaPred<memref::StoreOp>) ||
      llvm::any_of(distinct, [&](double w) { return areEqual(w, 1); });
  int products = int(distinct.size()) - hasUnit;
  int fused = hasUnit || hasOffset ? products : products - 1;
  int additions = terms - 1 + hasOffset - fused;
  if (sum.getType().isF16())
    return (products + additions) / kNarrowLanes;
  return products + additions / double(facts.addsPerCycle);
}

double Arithmetic::cyclesOfOther(Operation *op) {
  if (!isa<arith::ArithDialect, math::MathDialect>(op->getDialect()) ||
      isa<arith::SelectOp, CastOpInterface>(op) ||
      !data.contains(op->getResult(0)) ||
      !isFirstToNeed(op->getResult(0), op, results))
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
    if (!isLinear(op)) {
      cycles[op] = cyclesOfOther(op);
      return;
    }
    auto owners = llvm::map_to_vector(
        op->getUsers(), [&](Operation *user) { return sumOf.lookup(user); });
    bool isInner = !owners.empty() && owners[0] && llvm::all_equal(owners) &&
                   owners[0]->getBlock() == op->getBlock();
    sums[sumOf[op] = isInner ? owners[0] : op].push_back(op);
  });
  for (auto &[sum, members] : sums)
    if (isFirstToNeed(sum->getResult(0), sum, results))
      cycles[sum] = cyclesOfSum(members);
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
