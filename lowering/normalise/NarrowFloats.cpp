#include "dialects/stencil/Pairs.h"
#include "lowering/analysis/Aliases.h"
#include "lowering/analysis/Slices.h"
#include "lowering/normalise/DoubleFma.h"
#include "lowering/normalise/HostFormulas.h"
#include "lowering/normalise/NormalisePasses.h"
#include "lowering/normalise/Precision.h"
#include "lowering/normalise/Retype.h"
#include "lowering/normalise/Rewrites.h"

#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/IR/IRMapping.h"
#include "mlir/IR/Matchers.h"

namespace stencil {
#define GEN_PASS_DEF_NARROWFLOATS
#include "lowering/normalise/NormalisePasses.h.inc"
} // namespace stencil

using namespace mlir;
using namespace stencil;
using enum arith::CmpFPredicate;

static bool isDouble(Type type) { return type.isF64(); }

static bool touchesDouble(Operation *op) {
  return llvm::any_of(op->getOperandTypes(), isDouble) ||
         llvm::any_of(op->getResultTypes(), isDouble);
}

static ImplicitLocOpBuilder builderAfter(Value value, Location loc) {
  ImplicitLocOpBuilder builder(loc, value.getContext());
  builder.setInsertionPointAfterValue(value);
  return builder;
}

static Value constantOf(ImplicitLocOpBuilder &builder, Type type,
                        double value) {
  return arith::ConstantOp::create(builder, builder.getFloatAttr(type, value));
}

/// MLIR folds only a rounding that changes nothing.
static Value narrow(ImplicitLocOpBuilder &builder, Value value,
                    std::optional<bool> upward = std::nullopt) {
  Type single = builder.getF32Type();
  if (APFloat number(0.0); matchPattern(value, m_ConstantFloat(&number)))
    return arith::ConstantOp::create(
        builder,
        builder.getFloatAttr(
            single,
            !upward
                ? roundToFloat(number)
                : roundToFloat(number, *upward ? APFloat::rmTowardPositive
                                               : APFloat::rmTowardNegative)));
  if (auto widening = value.getDefiningOp<arith::ExtFOp>();
      widening && widening.getIn().getType() == single)
    return widening.getIn();
  auto rounding = arith::TruncFOp::create(builder, single, value);
  if (upward)
    rounding.setRoundingmode(*upward ? arith::RoundingMode::upward
                                     : arith::RoundingMode::downward);
  return rounding;
}

/// Gives a reduction, which is formed in f32, a start that f32 holds, and
/// brings in the true start afterwards.
static void separateStart(scf::ForOp loop, OpResult result,
                          const UpdateChain &chain) {
  OpOperand &use = *loop.getTiedLoopInit(result);
  Value start = use.get();
  ImplicitLocOpBuilder before(loop.getLoc(), loop);
  ImplicitLocOpBuilder after = builderAfter(result, loop.getLoc());
  auto uses = llvm::to_vector(llvm::make_pointer_range(result.getUses()));
  Value whole;
  if (chain.combiner() == Combiner::Add) {
    use.set(constantOf(before, start.getType(), -0.0));
    whole = arith::AddFOp::create(after, start, result);
  } else {
    // Round the start up for a minimum and down for a maximum. A float then
    // beats the rounded start just if it beats the true one.
    std::optional<bool> upward;
    if (chain.combiner())
      upward = chain.combiner() == Combiner::MinFloat;
    use.set(arith::ExtFOp::create(before, start.getType(),
                                  narrow(before, start, upward)));
    whole = arith::SelectOp::create(
        after, arith::CmpFOp::create(after, OEQ, result, use.get()), start,
        result);
  }
  for (OpOperand *each : uses)
    each->set(whole);
}

static void separateStarts(func::FuncOp kernel, const LoopRoles &roles) {
  kernel.walk([&](scf::ForOp loop) {
    for (OpResult result : loop.getResults()) {
      Value start = loop.getTiedLoopInit(result)->get();
      if (!isDouble(result.getType()) || matchPattern(start, m_AnyZeroFloat()))
        continue;
      if (auto chain = gatheringOf(result, roles))
        separateStart(loop, result, *chain);
    }
  });
}

static LogicalResult checkRange(const APFloat &number, Location loc) {
  APFloat rounded = roundToFloat(number);
  if (rounded.isInfinity() == number.isInfinity() &&
      rounded.isZero() == number.isZero())
    return success();
  InFlightDiagnostic error =
      emitError(loc, "a double constant is beyond the range of float");
  error.attachNote() << "this arithmetic is done in float; use a magnitude "
                        "between FLT_MIN and FLT_MAX";
  return error;
}

static LogicalResult narrowTable(memref::GlobalOp table) {
  auto numbers = cast<DenseFPElementsAttr>(table.getInitialValueAttr());
  for (const APFloat &number : numbers)
    if (failed(checkRange(number, table.getLoc())))
      return failure();
  Type single = Float32Type::get(table.getContext());
  table.setType(cast<MemRefType>(table.getType().clone(single)));
  table.setInitialValueAttr(numbers.mapValues(single, [](const APFloat &wide) {
    return roundToFloat(wide).bitcastToAPInt();
  }));
  return success();
}

/// Fails the launch if a factor that float arithmetic is sure to meet would
/// turn it to infinities, or one that pairs meet would lose digits.
static void checkFactor(OpOperand &use, func::FuncOp kernel) {
  Operation *op = use.getOwner();
  if (!isa<arith::MulFOp, arith::DivFOp>(op) ||
      op->getParentOfType<scf::IfOp>())
    return;
  ImplicitLocOpBuilder builder(op->getLoc(),
                               kernel.front().findAncestorOpInBlock(*op));
  Value factor = use.get();
  if (!isHoistable(factor, &*builder.getInsertionPoint()))
    return;
  factor = hoist(builder, factor, &*builder.getInsertionPoint());
  auto number = [&](double value) {
    return constantOf(builder, factor.getType(), value);
  };
  auto require = [&](arith::CmpFPredicate within, double bound) {
    Value size = math::AbsFOp::create(builder, factor);
    Value isOrdinary = arith::CmpFOp::create(
        builder, within, size, number(within == OGT ? 0 : HUGE_VAL));
    size = arith::SelectOp::create(builder, isOrdinary, size, number(1));
    RequireOp::create(
        builder, arith::CmpFOp::create(builder, within, size, number(bound)),
        "a double here is beyond the range of float, in which this arithmetic "
        "is done; combine the constants first, as in 'a[i] * (g * m)'");
  };
  bool isPaired = kernel->hasAttr(attr::kPairs);
  bool divides = isa<arith::DivFOp>(op) && use.getOperandNumber() == 1;
  if (isPaired || divides)
    require(OGT, isPaired ? kLeastPair : 0x1p-150);
  if (isPaired || !divides)
    require(OLT, isPaired && divides ? 1 / kLeastPair : kGreatestPair);
}

/// Of the doubles that do not change, those that multiply or divide at a point
/// must fit a pair.
static LogicalResult checkFactorsOfPairs(func::FuncOp kernel,
                                         const LoopRoles &roles) {
  DenseSet<Value> invariants = invariantsOf(kernel);
  SmallVector<OpOperand *> factors;
  kernel.walk([&](Operation *op) {
    if (isa<arith::MulFOp, arith::DivFOp>(op) && touchesDouble(op) &&
        roles.varies(op->getResult(0)))
      for (OpOperand &use : op->getOpOperands())
        if (invariants.contains(use.get()))
          factors.push_back(&use);
  });
  for (OpOperand *use : factors) {
    APFloat number(0.0);
    if (!matchPattern(use->get(), m_ConstantFloat(&number))) {
      checkFactor(*use, kernel);
      continue;
    }
    double size = std::abs(number.convertToDouble());
    bool divides =
        isa<arith::DivFOp>(use->getOwner()) && use->getOperandNumber() == 1;
    if (!number.isFiniteNonZero() ||
        (size >= kLeastPair &&
         size < (divides ? 1 / kLeastPair : kGreatestPair)))
      continue;
    InFlightDiagnostic error =
        emitError(use->getOwner()->getLoc(),
                  "a double constant is beyond the range of --emulate-double");
    error.attachNote()
        << "use units in which factors lie between 1e-30 and 1e30";
    return error;
  }
  return success();
}

namespace {
/// Gives f32 to the doubles that need not be exact, and converts between them
/// and the rest.
class Narrower {
public:
  Narrower(func::FuncOp kernel, const Precision &precision)
      : kernel(kernel), precision(precision) {}
  LogicalResult run();

private:
  Value convert(Value value, Type type, Location loc);
  Value roundThreshold(arith::CmpFOp test, unsigned side);
  Type typeWantedBy(OpOperand &use) const;

  func::FuncOp kernel;
  const Precision &precision;
  Type single = Float32Type::get(kernel.getContext());
  DenseMap<Value, Value> converted;
};
} // namespace

Value Narrower::convert(Value value, Type type, Location loc) {
  if (value.getType() == type)
    return value;
  Value &other = converted[value];
  ImplicitLocOpBuilder builder = builderAfter(value, loc);
  if (!other)
    other = type == single ? narrow(builder, value)
                           : arith::ExtFOp::create(builder, type, value);
  return other;
}

/// The float with which every other float compares as it does with the double.
Value Narrower::roundThreshold(arith::CmpFOp test, unsigned side) {
  Value threshold = test->getOperand(side);
  ImplicitLocOpBuilder builder = builderAfter(threshold, test.getLoc());
  if (test.getPredicate() != OEQ && test.getPredicate() != UNE)
    return narrow(builder, threshold,
                  llvm::is_contained({OLT, ULT, OGE, UGE},
                                     test.getPredicate()) == (side == 1));
  Value near = narrow(builder, threshold);
  Value isFloat = builder.createOrFold<arith::CmpFOp>(
      OEQ, builder.createOrFold<arith::ExtFOp>(threshold.getType(), near),
      threshold);
  return builder.createOrFold<arith::SelectOp>(
      isFloat, near, constantOf(builder, single, NAN));
}

Type Narrower::typeWantedBy(OpOperand &use) const {
  Operation *user = use.getOwner();
  if (auto test = dyn_cast<arith::CmpFOp>(user))
    return precision.isExact(test) || precision.isInvariant(test)
               ? Float64Type::get(user->getContext())
               : single;
  if (Access store{user})
    return store.type().getElementType();
  if (isa<func::ReturnOp, HostOp>(user))
    return precision.isFloat(use.get()) ? single : use.get().getType();
  Type fed = valuesFedBy(use).front().getType();
  if (isa<math::MathDialect>(user->getDialect()) && fed.isInteger(1))
    return single;
  return isa<FloatType>(fed) && !isa<arith::TruncFOp>(user)
             ? fed
             : use.get().getType();
}

LogicalResult Narrower::run() {
  DenseSet<Operation *> rounding;
  kernel.walk([&](Operation *op) {
    if (precision.roundsInFloat(op))
      rounding.insert(op);
  });
  SmallVector<OpOperand *> uses;
  for (Value value : valuesIn(kernel)) {
    if (isDouble(value.getType()))
      llvm::append_range(uses, llvm::make_pointer_range(value.getUses()));
    if (!isDouble(getElementTypeOrSelf(value)) || precision.isExact(value))
      continue;
    auto array = dyn_cast<MemRefType>(value.getType());
    value.setType(array ? Type(array.clone(single)) : single);
  }

  for (OpOperand *use : uses) {
    Operation *user = use->getOwner();
    Value value = use->get();
    if (auto test = dyn_cast<arith::CmpFOp>(user);
        test && precision.thresholdOf(test) == use->getOperandNumber()) {
      use->set(roundThreshold(test, use->getOperandNumber()));
      continue;
    }
    Type type = typeWantedBy(*use);
    if (type == single && precision.isInvariant(value) &&
        !precision.isFloat(value) && rounding.contains(user)) {
      APFloat number(0.0);
      if (!matchPattern(value, m_ConstantFloat(&number)))
        checkFactor(*use, kernel);
      else if (failed(checkRange(number, user->getLoc())))
        return failure();
    }
    use->set(convert(value, type, user->getLoc()));
  }

  kernel.walk([&](Operation *op) {
    if (!isa<arith::ExtFOp, arith::TruncFOp>(op))
      return;
    Value in = op->getOperand(0), out = op->getResult(0);
    ImplicitLocOpBuilder builder(op->getLoc(), op);
    if (isDouble(in.getType()) && matchPattern(in, m_Constant()))
      op->setOperand(0, in = narrow(builder, in));
    if (in.getType() != out.getType())
      return;
    out.replaceAllUsesWith(in);
    op->erase();
  });
  return success();
}

/// Exact arithmetic is slow, so none is left in a nest that can precede it.
static void hoistDoubles(func::FuncOp kernel, const LoopRoles &roles) {
  DenseMap<Operation *, IRMapping> hoisted;
  kernel.walk([&](Operation *op) {
    Operation *nest = touchesDouble(op) ? roles.nestAround(op) : nullptr;
    if (!nest || op->getNumResults() != 1 ||
        !isHoistable(op->getResult(0), nest))
      return;
    OpBuilder builder(nest);
    op->getResult(0).replaceAllUsesWith(
        hoist(builder, op->getResult(0), nest, hoisted[nest]));
  });
}

/// The runtime rounds a double that it passes as one word.
static void passAsFloats(func::FuncOp kernel) {
  for (BlockArgument argument : kernel.getArguments()) {
    if (!isDouble(argument.getType()) ||
        !llvm::all_of(argument.getUsers(), [](Operation *user) {
          auto rounding = dyn_cast<arith::TruncFOp>(user);
          return rounding && !rounding.getRoundingmode() &&
                 rounding.getType().isF32();
        }))
      continue;
    argument.setType(Float32Type::get(kernel.getContext()));
    for (Operation *rounding : llvm::to_vector(argument.getUsers())) {
      rounding->getResult(0).replaceAllUsesWith(argument);
      rounding->erase();
    }
  }
}

static Operation *findOp(func::FuncOp kernel,
                         function_ref<bool(Operation *)> matches) {
  Operation *first = nullptr;
  kernel.walk([&](Operation *op) {
    if (!first && matches(op))
      first = op;
  });
  return first;
}

/// A maths call in double that loses digits, and ends as an integer.
static Operation *findCallBehindInteger(func::FuncOp kernel,
                                        const Precision &precision) {
  SmallVector<Value> converted;
  kernel.walk([&](Operation *op) {
    if (isa<arith::FPToSIOp, arith::FPToUIOp>(op))
      converted.push_back(op->getOperand(0));
  });
  SetVector<Value> inputs = sliceOf(converted, Through::Everything);
  return findOp(kernel, [&](Operation *op) {
    return isa<math::MathDialect>(op->getDialect()) &&
           precision.roundsInFloat(op) && inputs.contains(op->getResult(0));
  });
}

namespace {
struct NarrowFloatsPass : stencil::impl::NarrowFloatsBase<NarrowFloatsPass> {
  using NarrowFloatsBase::NarrowFloatsBase;

  LogicalResult checkArrays(func::FuncOp kernel) {
    Access access = firstAccessToArgument(kernel, isDouble);
    if (!access || demoteDouble || emulateDouble)
      return success();
    return refuseDoubleArray(access);
  }

  LogicalResult explain(func::FuncOp kernel, const Precision &precision) {
    Operation *slow = findOp(kernel, [&](Operation *op) {
      return op->getNumResults() == 1 && op->getNumOperands() > 0 &&
             sourcesOf(op->getResult(0)).empty() &&
             isDouble(op->getResult(0).getType()) &&
             precision.isExact(op->getResult(0)) &&
             precision.varies(op->getResult(0));
    });
    if (slow)
      emitWarning(slow->getLoc(), "double arithmetic at each point must be "
                                  "exact here, which is slow on the device")
              .attachNote()
          << "if float is enough, use float variables and literals, such as "
             "0.5f";
    if (demoteDouble)
      return success();
    if (Operation *op = precision.firstSpoilt()) {
      InFlightDiagnostic problem =
          strictFloats ? emitError(op->getLoc()) : emitWarning(op->getLoc());
      problem << "this depends on a local array of double, which the device "
                 "holds as float";
      problem.attachNote() << "declare the array as float, or pass "
                              "--demote-double or --emulate-double";
      return failure(strictFloats);
    }
    if (Operation *call = findCallBehindInteger(kernel, precision))
      emitWarning(call->getLoc(), "this function is computed in float, so the "
                                  "integer made from it may be off by one")
              .attachNote()
          << "if the last digits matter, fill a table of these integers "
             "before the region";
    if (Operation *op = findOp(
            kernel, [&](Operation *op) { return precision.roundsInFloat(op); }))
      emitRemark(op->getLoc(), "double arithmetic is computed in float");
    return success();
  }

  bool isAllExact() const { return strictFloats && !demoteDouble; }

  LogicalResult narrowInexact(func::FuncOp kernel, const LoopRoles &roles,
                              DenseSet<Operation *> &exactTables) {
    separateStarts(kernel, roles);
    Precision precision(kernel, roles, isAllExact());
    if (failed(explain(kernel, precision)))
      return failure();
    for (auto table : getOperation().getOps<memref::GlobalOp>())
      if (precision.isExactTable(table.getSymNameAttr()))
        exactTables.insert(table);
    return Narrower(kernel, precision).run();
  }

  LogicalResult narrowKernel(func::FuncOp kernel,
                             DenseSet<Operation *> &exactTables) {
    if (failed(checkArrays(kernel)))
      return failure();
    LoopRoles roles(kernel);
    DenseSet<Value> invariants = invariantsOf(kernel);
    kernel.walk([&](math::FmaOp fma) {
      if (isDouble(fma.getType()) && !invariants.contains(fma) &&
          ((isAllExact() && !emulateDouble) || !roles.varies(fma)))
        expandDoubleFma(fma);
    });
    if (emulateDouble)
      kernel->setAttr(attr::kPairs, UnitAttr::get(&getContext()));
    if (failed(emulateDouble ? checkFactorsOfPairs(kernel, roles)
                             : narrowInexact(kernel, roles, exactTables)))
      return failure();
    computeOnHost(kernel);
    hoistDoubles(kernel, roles);
    updateSignature(kernel);
    simplify(kernel);
    passAsFloats(kernel);
    updateSignature(kernel);
    return success();
  }

  void runOnOperation() override {
    DenseSet<Operation *> exactTables;
    if (!strictFloats)
      getOperation().walk(widenIfProductError);
    for (auto kernel : getOperation().getOps<func::FuncOp>())
      if (llvm::any_of(valuesIn(kernel),
                       [](Value value) {
                         return isDouble(getElementTypeOrSelf(value));
                       }) &&
          failed(narrowKernel(kernel, exactTables)))
        return signalPassFailure();
    for (auto table : getOperation().getOps<memref::GlobalOp>())
      if (!emulateDouble && isDouble(table.getType().getElementType()) &&
          !exactTables.contains(table) && failed(narrowTable(table)))
        return signalPassFailure();
  }
};
} // namespace
