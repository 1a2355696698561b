// The need to be exact starts at whatever is not float data, and goes back
// through the doubles that it is computed from.
#include "lowering/normalise/Precision.h"

#include "lowering/analysis/Aliases.h"
#include "lowering/analysis/Interval.h"
#include "lowering/analysis/PointLists.h"
#include "lowering/analysis/Slices.h"
#include "lowering/normalise/HostFormulas.h"

#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/IR/Matchers.h"

using namespace mlir;
using namespace stencil;

/// The most doubles in a local array that stays f64, at a point and in control
/// code. A longer one may have to be spread over the PEs.
constexpr int64_t kMostKeptAtPoint = 64, kMostKeptInControl = 1024;

APFloat stencil::roundToFloat(APFloat value, llvm::RoundingMode mode) {
  bool losesInfo = false;
  value.convert(APFloat::IEEEsingle(), mode, &losesInfo);
  return value;
}

/// `seeds`, and what follows from them through values that `admits`.
static DenseSet<Value> dependentsOf(ArrayRef<Value> seeds,
                                    function_ref<bool(Value)> admits) {
  SetVector<Value> reached(seeds.begin(), seeds.end());
  for (size_t next = 0; next < reached.size(); ++next)
    for (OpOperand &use : reached[next].getUses())
      reached.insert_range(llvm::make_filter_range(valuesFedBy(use), admits));
  return {reached.begin(), reached.end()};
}

static bool isReal(Value value) { return isa<FloatType>(value.getType()); }
static bool isDouble(Value value) { return value.getType().isF64(); }

static bool isStep(Operation *op) {
  return isa_and_nonnull<arith::RemFOp, math::CeilOp, math::FloorOp,
                         math::RoundOp, math::TruncOp>(op);
}

/// Whether `value` is an f32 whenever what it comes from is.
static bool addsNoDigits(Value value) {
  return !sourcesOf(value).empty() || isStep(value.getDefiningOp()) ||
         isa_and_nonnull<arith::ExtFOp, arith::MaxNumFOp, arith::MaximumFOp,
                         arith::MinNumFOp, arith::MinimumFOp, arith::NegFOp,
                         math::AbsFOp, math::CopySignOp>(value.getDefiningOp());
}

static bool isBasicArithmetic(Operation *op) {
  return isa_and_nonnull<arith::AddFOp, arith::SubFOp, arith::MulFOp,
                         arith::DivFOp, math::SqrtOp>(op);
}

static bool isFromInteger(Operation *op) {
  return isa_and_nonnull<arith::SIToFPOp, arith::UIToFPOp>(op);
}

static bool isMathsCall(Value value) {
  Operation *op = value.getDefiningOp();
  return op && isa<math::MathDialect>(op->getDialect()) &&
         !isBasicArithmetic(op) && !addsNoDigits(value);
}

/// The PEs share out a list of points as they do a grid.
static std::optional<UpdateChain> sumOverList(scf::ForOp loop,
                                              OpResult result) {
  std::optional<UpdateChain> chain = updatesOf(loop, result.getResultNumber());
  if (!chain || chain->combiner() != Combiner::Add || isLoneWindow(loop) ||
      !llvm::is_contained(pointListsOf(loop->getParentOfType<func::FuncOp>()),
                          loop))
    return std::nullopt;
  return chain;
}

std::optional<UpdateChain> stencil::gatheringOf(OpResult result,
                                                const LoopRoles &roles) {
  auto loop = dyn_cast<scf::ForOp>(result.getOwner());
  if (!loop || !isReal(result) || roles.nestAround(loop))
    return std::nullopt;
  if (!roles.isGrid(loop))
    return isDouble(result) ? sumOverList(loop, result) : std::nullopt;
  std::optional<UpdateChain> chain = updatesOf(loop, result.getResultNumber());
  // If all points assign the same value, only a flag is reduced, and the value
  // stays exact.
  if (chain && !chain->combiner() &&
      llvm::all_of(chain->updates, [&](const Update &update) {
        return update.value == chain->updates.front().value &&
               isHoistable(update.value, loop);
      }))
    return std::nullopt;
  return chain;
}

static bool isSameNumber(Value first, Value second) {
  auto bare = [](Value value) {
    while (
        isa_and_nonnull<arith::ExtFOp, arith::TruncFOp>(value.getDefiningOp()))
      value = value.getDefiningOp()->getOperand(0);
    return value;
  };
  APFloat left(0.0), right(0.0);
  return bare(first) == bare(second) ||
         (matchPattern(bare(first), m_ConstantFloat(&left)) &&
          matchPattern(bare(second), m_ConstantFloat(&right)) &&
          roundToFloat(left) == roundToFloat(right));
}

/// Whether `test` only decides whether to take its operand `side`, as a minimum
/// or a maximum does. Rounding both operands then changes nothing.
static bool takesOperand(arith::CmpFOp test, unsigned side) {
  return llvm::all_of(test->getUsers(), [&](Operation *user) {
    SmallVector<Value> taken;
    for (Value result : user->getResults())
      taken.append(sourcesOf(result));
    for (Access access : accessesIn(user))
      if (access.isStore())
        taken.push_back(access->getOperand(0));
    return isa<arith::SelectOp, scf::IfOp>(user) && taken.size() <= 2 &&
           llvm::any_of(taken, [&](Value value) {
             return isSameNumber(value, test->getOperand(side));
           });
  });
}

void Precision::findVarying() {
  auto isInNest = [&](Value value) {
    return roles.nestAround(&value.getParentBlock()->front()) != nullptr;
  };
  varying = dependentsOf(
      llvm::filter_to_vector(valuesIn(kernel),
                             [&](Value value) {
                               Operation *op = value.getDefiningOp();
                               return isInNest(value) &&
                                      (!op || isa<memref::LoadOp>(op) ||
                                       isa<LoopLikeOpInterface>(op));
                             }),
      isInNest);
  fromFloats = dependentsOf(
      llvm::filter_to_vector(varying,
                             [](Value value) {
                               return isReal(value) &&
                                      (!isDouble(value) || isMathsCall(value));
                             }),
      isReal);
}

void Precision::findReductions() {
  kernel.walk([&](scf::ForOp loop) {
    for (OpResult result : loop.getResults()) {
      if (!gatheringOf(result, roles))
        continue;
      reducing.insert(result);
      reducing.insert_range(
          dependentsOf(Value(loop.getRegionIterArg(result.getResultNumber())),
                       [&](Value value) {
                         return isReal(value) &&
                                (roles.isGrid(loop) ? varies(value)
                                                    : isDefinedIn(value, loop));
                       }));
    }
  });
}

void Precision::findArrays() {
  groups = arrayGroupsOf(kernel);
  llvm::erase_if(groups, [](const ArrayGroup &group) {
    return !group.type().getElementType().isF64();
  });
  // A table that shares a pointer is refused later.
  auto canKeep = [&](const ArrayGroup &group) {
    Operation *root = group.roots.front().getDefiningOp();
    if (!root || group.roots.size() > 1 || group.isTable())
      return group.isTable();
    return group.type().hasStaticShape() &&
           group.type().getNumElements() <= (roles.nestAround(root)
                                                 ? kMostKeptAtPoint
                                                 : kMostKeptInControl) &&
           llvm::all_of(group.accesses, [&](Access access) {
             return roles.nestAround(access.operation()) ==
                    roles.nestAround(root);
           });
  };
  SmallVector<Value> rounded;
  for (const ArrayGroup &group : groups)
    if (canKeep(group))
      for (Value value : group.values)
        keepable[value] = &group;
    else
      for (Access access : group.accesses)
        llvm::append_range(rounded, access->getResults());
  fromRounded = dependentsOf(rounded, isReal);
}

namespace {
/// A number that is a multiple of `unit`, a power of two, and at most `size`.
struct FixedPoint {
  double size, unit;
};
} // namespace

static std::optional<FixedPoint>
fixedPointOf(Value value, const DenseMap<Value, FixedPoint> &known) {
  Operation *op = value.getDefiningOp();
  if (APFloat number(0.0); matchPattern(value, m_ConstantFloat(&number))) {
    double size = std::abs(number.convertToDouble()), unit = 1;
    while (std::isfinite(size) && std::fmod(size, unit) != 0)
      unit /= 2;
    return FixedPoint{size, unit};
  }
  if (isFromInteger(op)) {
    Value integer = op->getOperand(0);
    Interval range = intervalOf(linearFormOf(integer));
    double size = std::ldexp(1, integer.getType().getIntOrFloatBitWidth());
    if (range.isBounded() && (range.min >= 0 || isa<arith::SIToFPOp>(op)))
      size = double(std::max(-range.min, range.max));
    return FixedPoint{size, 1};
  }
  if (!isa_and_nonnull<arith::AddFOp, arith::SubFOp, arith::MulFOp>(op) ||
      !known.contains(op->getOperand(0)) || !known.contains(op->getOperand(1)))
    return std::nullopt;
  FixedPoint x = known.at(op->getOperand(0)), y = known.at(op->getOperand(1));
  if (isa<arith::MulFOp>(op))
    return FixedPoint{x.size * y.size, x.unit * y.unit};
  return FixedPoint{x.size + y.size, std::min(x.unit, y.unit)};
}

void Precision::findWide() {
  DenseMap<Value, FixedPoint> fixedPoints;
  SmallVector<Value> seeds;
  auto visit = [&](Value value) {
    Operation *op = value.getDefiningOp();
    if (std::optional<FixedPoint> fixed = fixedPointOf(value, fixedPoints);
        fixed && fixed->size <= 0x1p24 * fixed->unit &&
        fixed->unit > 0x1p-100) {
      fixedPoints[value] = *fixed;
      small.insert(value);
    } else if (APFloat number(0.0);
               matchPattern(value, m_ConstantFloat(&number))) {
      if (number.isFinite() &&
          roundToFloat(number).convertToDouble() != number.convertToDouble())
        seeds.push_back(value);
    } else if (!addsNoDigits(value) && !reducing.contains(value) &&
               (isInvariant(value) || isBasicArithmetic(op) ||
                isFromInteger(op) || isa_and_nonnull<HostOp>(op) ||
                (Access(op) && keepable.contains(Access(op).buffer())))) {
      seeds.push_back(value);
    }
  };
  llvm::for_each(llvm::make_filter_range(valuesIn(kernel), isDouble), visit);
  wide = dependentsOf(seeds, [&](Value value) {
    return isDouble(value) && addsNoDigits(value) && !reducing.contains(value);
  });
}

void Precision::need(Value value) {
  if (isDouble(value) || !isReal(value))
    needed.insert(value);
}

void Precision::needCondition(Operation *op) {
  if (isa<scf::IfOp, arith::SelectOp>(op))
    need(op->getOperand(0));
}

/// Whether `op` reads doubles that are held as floats, so that it should not be
/// exact. Exact arithmetic on them is no nearer to C's, and exact comparisons
/// are worse: an element that was 0.1 would differ from `0.1`.
bool Precision::isSpoilt(Operation *op) {
  bool readsRounded = llvm::any_of(op->getOperands(), [&](Value operand) {
    return fromRounded.contains(operand);
  });
  if (readsRounded && !spoilt)
    spoilt = op;
  return readsRounded;
}

bool Precision::useThreshold(arith::CmpFOp test, bool onlyIfFree) {
  using enum arith::CmpFPredicate;
  if (!llvm::is_contained({OEQ, UNE, OLT, OLE, OGT, OGE, ULT, ULE, UGT, UGE},
                          test.getPredicate()))
    return false;
  for (unsigned side : {0, 1}) {
    Value threshold = test->getOperand(side),
          other = test->getOperand(1 - side);
    bool isCheaper = isInvariant(threshold) ||
                     (!onlyIfFree && varies(other) && !varies(threshold));
    if (!isCheaper || isFloat(threshold) || !isFloat(other) ||
        fromRounded.contains(other) || (onlyIfFree && takesOperand(test, side)))
      continue;
    thresholds[test] = side;
    need(threshold);
    return true;
  }
  return false;
}

void Precision::meet(arith::CmpFOp test) {
  if (!isDouble(test.getLhs()) || isSpoilt(test) ||
      llvm::any_of(test.getOperands(),
                   [&](Value x) { return varies(x) && reducing.contains(x); }))
    return;
  llvm::for_each(test.getOperands(), [&](Value operand) { need(operand); });
  if ((!isFloat(test.getLhs()) || !isFloat(test.getRhs())) &&
      !useThreshold(test, /*onlyIfFree=*/false))
    exactTests.insert(test);
}

void Precision::meetArray(const ArrayGroup &group) {
  if (exact.contains(group.roots.front()))
    return;
  exact.insert_range(group.values);
  for (Access access : group.accesses)
    need(access.isStore() ? access->getOperand(0) : access->getResult(0));
  auto table = group.roots.front().getDefiningOp<memref::GetGlobalOp>();
  if (!table)
    return;
  exactTables.insert(table.getNameAttr().getAttr());
  for (const ArrayGroup &other : groups)
    if (auto same = other.roots.front().getDefiningOp<memref::GetGlobalOp>();
        same && same.getName() == table.getName())
      meetArray(other);
}

/// Makes `value` exact, and passes the need on.
void Precision::meet(Value value) {
  Operation *op = value.getDefiningOp();
  if (isInvariant(value) || reducing.contains(value))
    return;
  if (auto test = dyn_cast_or_null<arith::CmpFOp>(op))
    return meet(test);
  if (isa_and_nonnull<arith::FPToSIOp, arith::FPToUIOp>(op) && isSpoilt(op))
    return;
  SmallVector<Value, 2> sources = sourcesOf(value);
  if (isDouble(value)) {
    if (!isFloat(value))
      exact.insert(value);
    else if (!addsNoDigits(value))
      return;
    if (Access(op))
      meetArray(*keepable.at(Access(op).buffer()));
  }
  if (sources.empty()) {
    if (op && !Access(op))
      llvm::for_each(op->getOperands(), [&](Value operand) { need(operand); });
    return;
  }
  needCondition(op ? op : kernel);
  for (Value source : sources)
    need(source);
  // A loop's argument and its result have one type.
  Operation *owner = op ? op : value.getParentBlock()->getParentOp();
  for (OpOperand &use : sources.back().getUses())
    if (SmallVector<Value, 2> fed = valuesFedBy(use);
        isa<LoopLikeOpInterface>(owner) &&
        use.getOwner()->getParentOp() == owner &&
        llvm::is_contained(fed, value))
      llvm::for_each(fed, [&](Value twin) { need(twin); });
}

/// Whether each trip computes `carried` from itself, so that errors add up.
static bool isRecurrence(BlockArgument carried) {
  return dependentsOf(Value(carried), isDouble)
      .contains(sourcesOf(carried).back());
}

void Precision::findRecurrences() {
  SmallVector<Value> states;
  kernel.walk([&](LoopLikeOpInterface loop) {
    for (BlockArgument carried : loop.getRegionIterArgs())
      if (isDouble(carried) && !varies(carried) && isRecurrence(carried))
        states.push_back(carried);
  });
  for (Value state : states)
    need(state);
  fromRecurrences = dependentsOf(states, isDouble);
}

/// Whether a float is made an integer at once, as in `(int)floorf(x)`.
static bool becomesInteger(Operation *op) {
  return llvm::any_of(op->getUsers(), [](Operation *user) {
    return isa<arith::FPToSIOp, arith::FPToUIOp>(user) ||
           (isStep(user) && becomesInteger(user));
  });
}

void Precision::findNeeds(Operation *op) {
  auto needAll = [&](ValueRange values) {
    llvm::for_each(values, [&](Value value) { need(value); });
  };
  if (isa<func::ReturnOp, RequireOp, HostOp>(op))
    needAll(op->getOperands());
  if (isa<scf::ConditionOp>(op))
    need(op->getOperand(0));
  if (Access store(op);
      store && store.isStore() && !isReal(op->getOperand(0))) {
    need(op->getOperand(0));
    for (Operation *outer = op; (outer = outer->getParentOp());)
      needCondition(outer);
  }
  if (auto loop = dyn_cast<LoopLikeOpInterface>(op))
    for (BlockArgument carried : loop.getRegionIterArgs())
      if (!isReal(carried))
        need(carried);

  // In control code, keep these exact: a difference of rounded doubles may have
  // no correct digit, and an exact operand may lie beyond float's range. It
  // happens once a step, so it costs little.
  if (isBasicArithmetic(op) && isDouble(op->getResult(0)) &&
      !varies(op->getResult(0)) && !fromRounded.contains(op->getResult(0)) &&
      llvm::any_of(op->getOperands(), [&](Value operand) {
        return !isFloat(operand) && (isa<arith::AddFOp, arith::SubFOp>(op) ||
                                     fromRecurrences.contains(operand));
      }))
    need(op->getResult(0));

  // For a step function such as `floor`, the least error in the argument can
  // change the result. Make it exact, unless floats at each point have brought
  // errors of their own.
  bool readsFloats = llvm::any_of(op->getOperands(), [&](Value operand) {
    return varies(operand) && fromFloats.contains(operand);
  });
  if (isStep(op) && !readsFloats && !fromRounded.contains(op->getResult(0)))
    need(op->getResult(0));
  if (auto test = dyn_cast<arith::CmpFOp>(op);
      test && isDouble(test.getLhs())) {
    if ((strict || !readsFloats) &&
        !(takesOperand(test, 0) && takesOperand(test, 1)))
      need(test);
    else
      useThreshold(test, /*onlyIfFree=*/true);
  }
  if (auto rounding = dyn_cast<arith::TruncFOp>(op)) {
    // One basic operation on floats has the same result in f32 as when it is
    // done in f64 and then rounded to f32, so it needs no exact double.
    Operation *source = rounding.getIn().getDefiningOp();
    bool isHarmless = isBasicArithmetic(source) && rounding.getType().isF32() &&
                      llvm::all_of(source->getOperands(), [&](Value operand) {
                        return isFloat(operand);
                      });
    if (rounding.getRoundingmode() ||
        (!isHarmless && becomesInteger(rounding) &&
         !fromRounded.contains(rounding.getIn())) ||
        (strict && !isSpoilt(op) && !isHarmless))
      need(rounding.getIn());
  }
  // Integer results need exact operands, but a `bool`, or one that is only
  // widened, does not count as one.
  for (Value result : op->getResults())
    if (!isReal(result) && !result.getType().isInteger(1) &&
        !(isa<arith::ExtUIOp>(op) && op->getOperand(0).getType().isInteger(1)))
      need(result);
}

Precision::Precision(func::FuncOp kernel, const LoopRoles &roles, bool strict)
    : kernel(kernel), roles(roles), strict(strict),
      invariants(invariantsOf(kernel)) {
  findVarying();
  findReductions();
  findArrays();
  findWide();
  findRecurrences();
  kernel.walk([&](Operation *op) { findNeeds(op); });
  for (size_t next = 0; next < needed.size(); ++next)
    meet(needed[next]);
}

std::optional<unsigned> Precision::thresholdOf(arith::CmpFOp test) const {
  auto found = thresholds.find(test);
  return found == thresholds.end() ? std::nullopt
                                   : std::optional(found->second);
}

bool Precision::roundsInFloat(Operation *op) const {
  if (op->getNumResults() != 1)
    return false;
  Value result = op->getResult(0);
  return isDouble(result) && !isExact(result) && !small.contains(result) &&
         !addsNoDigits(result) && !Access(op);
}
