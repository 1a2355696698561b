#include "lowering/model/VectorForms.h"

#include "lowering/analysis/Interval.h"
#include "lowering/analysis/VectorOps.h"
#include "lowering/model/CodeCost.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Math/IR/Math.h"
#include "llvm/ADT/TypeSwitch.h"

using namespace mlir;
using namespace mlir::arith;
using namespace stencil;
using model::FormCost;

constexpr Interval kWord{-INT16_MAX, INT16_MAX};
constexpr StringLiteral kRareAttr = "csl.rare";

static unsigned widthOf(Value value) { return csl::widthOf(value.getType()); }

bool stencil::fitsWord(Value value) {
  if (auto shift = value.getDefiningOp<ShRSIOp>();
      shift && fitsWord(shift.getLhs()))
    return true;
  return widthOf(value) <= 16 || Interval{INT16_MIN, INT16_MAX}.contains(
                                     intervalOf(linearFormOf(value)));
}

bool stencil::differByWord(Value left, Value right) {
  return kWord.contains(intervalOf(linearFormOf(left) - linearFormOf(right)));
}

/// Whether `isEnd` holds for some op that `value` flows into, by way of ops for
/// which `passes` holds.
static bool reaches(Value value, function_ref<bool(OpOperand &)> isEnd,
                    function_ref<bool(Operation *)> passes) {
  llvm::SmallSetVector<Value, 16> reached;
  reached.insert(value);
  for (size_t next = 0; next < reached.size(); ++next)
    for (OpOperand &use : reached[next].getUses()) {
      Operation *user = use.getOwner();
      if (isEnd(use))
        return true;
      if (isa<scf::YieldOp>(user) && isa<scf::IfOp>(user->getParentOp()))
        reached.insert(user->getParentOp()->getResult(use.getOperandNumber()));
      else if (passes(user))
        reached.insert_range(user->getResults());
    }
  return false;
}

bool stencil::isHeldInWord(Value value) {
  auto passesLowBits = [](Operation *op) {
    return isa<AddIOp, SubIOp, MulIOp, AndIOp, OrIOp, XOrIOp, SelectOp>(op);
  };
  auto needsHighBits = [&](OpOperand &use) {
    Operation *user = use.getOwner();
    return !passesLowBits(user) &&
           !(isa<TruncIOp>(user) && widthOf(user->getResult(0)) <= 16);
  };
  return value.getType().isInteger() &&
         (fitsWord(value) || !reaches(value, needsHighBits, passesLowBits));
}

/// A quotient that is an ulp short of 2 would be truncated to 1.
static bool decidesInteger(Value value) {
  return reaches(
      value,
      [](OpOperand &use) {
        using enum CmpFPredicate;
        Operation *user = use.getOwner();
        if (auto test = dyn_cast<CmpFOp>(user))
          return llvm::is_contained({OEQ, ONE, UEQ, UNE},
                                    test.getPredicate()) &&
                 !matchPattern(test.getRhs(), m_AnyZeroFloat()) &&
                 test.getLhs() != test.getRhs();
        return isa<math::FloorOp, math::CeilOp, math::TruncOp, math::RoundOp,
                   math::RoundEvenOp, RemFOp>(user) ||
               llvm::any_of(user->getResultTypes(), [](Type type) {
                 return type.isIntOrIndex() && !type.isInteger(1);
               });
      },
      [](Operation *) { return true; });
}

std::optional<int> model::factorsBesideRoot(const APFloat &exponent) {
  for (int factors = -1; factors <= 3; ++factors)
    if (exponent.isExactlyValue(factors + 0.5))
      return factors;
  return std::nullopt;
}

static FormCost costOfPower(math::PowFOp power) {
  APFloat exponent(0.0F);
  return matchPattern(power.getRhs(), m_ConstantFloat(&exponent)) &&
                 model::factorsBesideRoot(exponent)
             ? FormCost{12, 26}
             : FormCost{37, 82};
}

std::optional<FormCost> model::functionCostOf(Operation *op) {
  auto costs = [](double cycles, int operations) {
    return [=](auto) { return FormCost{cycles, operations}; };
  };
  auto cost = TypeSwitch<Operation *, std::optional<FormCost>>(op)
                  .Case<DivFOp>(costs(7.25, 19))
                  .Case<math::SqrtOp, math::RsqrtOp>(costs(11, 25))
                  .Case<math::ExpOp, math::Exp2Op>(costs(12.25, 26))
                  .Case<math::LogOp, math::Log2Op, math::Log10Op>(costs(17, 35))
                  .Case<math::SinOp, math::CosOp>(costs(19, 36))
                  .Case<math::CbrtOp>(costs(29, 68))
                  .Case(costOfPower)
                  .Case<math::TanhOp>(costs(32, 70))
                  .Default(std::nullopt);
  if (!cost || !op->getResult(0).getType().isF32() ||
      decidesInteger(op->getResult(0)))
    return std::nullopt;
  return cost;
}

bool stencil::shiftsWord(Operation *shift) {
  Value first = shift->getOperand(0);
  return fitsWord(first) &&
         (isa<ShRSIOp>(shift) ||
          (fitsWord(shift->getResult(0)) &&
           (widthOf(first) <= 16 || intervalOf(linearFormOf(first)).min >= 0)));
}

static std::optional<FormCost> integerCostOf(Operation *op) {
  constexpr FormCost kOnWord{0.25, 4};
  Value result = op->getResult(0);
  if (isa<AndIOp, OrIOp, XOrIOp, MinSIOp, MaxSIOp, ExtSIOp, ExtUIOp, TruncIOp>(
          op))
    return kOnWord;
  if (!result.getType().isInteger() || widthOf(result) == 1)
    return std::nullopt;
  int64_t constant = getConstantIntValue(op->getOperands().back()).value_or(-1);
  if (isa<ShLIOp, ShRSIOp, ShRUIOp>(op) && constant >= 0 &&
      constant < widthOf(result))
    return (isa<ShLIOp>(op) ? isHeldInWord(result) : shiftsWord(op))
               ? kOnWord
               : FormCost{1, 12};
  if (isa<DivSIOp, DivUIOp, RemSIOp, RemUIOp>(op) && widthOf(result) == 32 &&
      constant > 1 && llvm::isPowerOf2_64(constant))
    return isa<DivUIOp, RemUIOp>(op) ? FormCost{1, 12} : FormCost{4, 48};
  if (isa<AddIOp, SubIOp>(op))
    return isHeldInWord(result) ? kOnWord : FormCost{2, 24};
  if (isa<MulIOp>(op) && constant > 0 &&
      llvm::popcount(uint64_t(constant)) <= 3)
    return isHeldInWord(result) ? kOnWord : FormCost{5, 60};
  return std::nullopt;
}

std::optional<FormCost> model::wordCostOf(Operation *op) {
  auto isPlain = [](Type type) {
    return type.isF32() || type.isF16() ||
           (type.isInteger() && type.getIntOrFloatBitWidth() <= 32);
  };
  if (isa<math::CopySignOp>(op) && op->getResult(0).getType().isF32())
    return FormCost{0.5, 6};
  if (!isa<ArithDialect>(op->getDialect()) || op->getNumResults() != 1 ||
      op->getNumOperands() == 0 || !isPlain(op->getResult(0).getType()) ||
      !llvm::all_of(op->getOperandTypes(), isPlain))
    return std::nullopt;
  Value first = op->getOperand(0);
  auto onlyIf = [](bool applies, FormCost cost) {
    return applies ? std::optional(cost) : std::nullopt;
  };
  return TypeSwitch<Operation *, std::optional<FormCost>>(op)
      .Case([](SelectOp) { return FormCost{1.5, 10}; })
      .Case([](CmpIOp) { return FormCost{1.25, 12}; })
      .Case([&](CmpFOp test) {
        return onlyIf(first.getType().isF32() &&
                          test.getPredicate() != CmpFPredicate::AlwaysTrue &&
                          test.getPredicate() != CmpFPredicate::AlwaysFalse,
                      {1.25, 8});
      })
      .Case([&](SIToFPOp to) { return onlyIf(to.getType().isF32(), {1, 4}); })
      .Case([&](UIToFPOp to) {
        return onlyIf(to.getType().isF32() && widthOf(first) < 16, {0.5, 5});
      })
      .Default([&](auto) { return integerCostOf(op); });
}

double model::cyclesInVector(Operation *op) {
  if (std::optional<VectorKind> kind = vectorKindOf(op))
    return kind == VectorKind::Multiply ? 1 : 0.5;
  if (isa<MaxNumFOp, MinNumFOp>(op))
    return 2.5;
  std::optional<FormCost> cost = functionCostOf(op);
  if (cost || (cost = wordCostOf(op)))
    return cost->cycles;
  // Its operands and its result pass through memory.
  double scalar = cyclesOfScalar(op);
  return scalar ? scalar + 2 * kAccessCycles + kBackEdgeCycles : 0;
}

Value model::markRare(Operation *test) {
  test->setAttr(kRareAttr, UnitAttr::get(test->getContext()));
  return test->getResult(0);
}

bool model::isRare(Value condition) {
  Operation *source = condition.getDefiningOp();
  if (source && source->hasAttr(kRareAttr))
    return true;
  auto test = dyn_cast_or_null<CmpFOp>(source);
  return test && test.getLhs() == test.getRhs() &&
         (test.getPredicate() == CmpFPredicate::UNE ||
          test.getPredicate() == CmpFPredicate::UNO);
}
