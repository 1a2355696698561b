// Sums and products in 32 bits agree with the low half of those in 64. So only
// the operands of ops that look at the high half, such as comparisons, must
// fit.
#include "lowering/analysis/Aliases.h"
#include "lowering/analysis/Slices.h"
#include "lowering/normalise/Bounds.h"
#include "lowering/normalise/NormalisePasses.h"
#include "lowering/normalise/Retype.h"
#include "lowering/normalise/Rewrites.h"

#include "mlir/Dialect/Math/IR/Math.h"

namespace stencil {
#define GEN_PASS_DEF_NARROWINTEGERS
#include "lowering/normalise/NormalisePasses.h.inc"
} // namespace stencil

using namespace mlir;
using namespace stencil;

constexpr Interval kNatural{0, INT32_MAX};
/// The square root of the largest 32-bit integer.
constexpr int64_t kLargestFactor = 46340;

static bool isWide(Type type) { return type.isInteger(64); }

/// The values of an operand for which the op is the same in 32 bits, if not
/// all.
static std::optional<Interval> neededRange(OpOperand &use) {
  Operation *op = use.getOwner();
  Type type = use.get().getType();
  if (!isWide(type))
    return std::nullopt;
  if (isa<arith::ShLIOp, arith::ShRSIOp, arith::ShRUIOp>(op) &&
      use.getOperandNumber() == 1)
    return Interval{0, 31};
  if (isa<arith::AddIOp, arith::SubIOp, arith::MulIOp, arith::AndIOp,
          arith::OrIOp, arith::XOrIOp, arith::ShLIOp, arith::TruncIOp,
          arith::SelectOp>(op) ||
      isa<scf::SCFDialect>(op->getDialect()))
    return std::nullopt;
  if (isa<math::AbsIOp>(op))
    return Interval{-INT32_MAX, INT32_MAX};
  return isa<arith::DivUIOp, arith::RemUIOp, arith::ShRUIOp, arith::UIToFPOp>(
             op)
             ? kNatural
             : kSigned;
}

static int64_t magnitudeOf(Interval range) {
  return std::max(-range.min, range.max);
}

/// How far each value may lie from the one that a loop carries.
using Growths = DenseMap<Value, Interval>;
static Interval growthOf(Value value, Growths &known);

/// How far a result of `loop` may lie from its initial value.
static Interval growthIn(scf::ForOp loop, OpResult result) {
  BlockArgument carried = loop.getRegionIterArg(result.getResultNumber());
  Growths known{{carried, {0, 0}}};
  Interval step = growthOf(loop.getTiedLoopYieldedValue(carried)->get(), known);
  Interval counter = intervalOf(LinearForm::atom(loop.getInductionVar()));
  if (!step.isBounded() || !counter.isBounded())
    return {};
  return Interval{step.min * counter.size(), step.max * counter.size()}.hull(
      {0, 0});
}

static Interval growthOf(Value value, Growths &known) {
  if (auto found = known.find(value); found != known.end())
    return found->second;
  auto plus = [&](Value rest, Interval amount) {
    Interval before = amount.isBounded() ? growthOf(rest, known) : Interval();
    return before.isBounded()
               ? Interval{before.min + amount.min, before.max + amount.max}
               : Interval();
  };
  Operation *op = value.getDefiningOp();
  SmallVector<Value, 2> sources = sourcesOf(value);
  Interval growth;
  if (auto loop = dyn_cast_or_null<scf::ForOp>(op))
    growth = plus(sources[0], growthIn(loop, cast<OpResult>(value)));
  else if (isa_and_nonnull<scf::IfOp, arith::SelectOp>(op))
    growth = growthOf(sources[0], known).hull(growthOf(sources[1], known));
  else if (isa_and_nonnull<arith::AddIOp>(op))
    for (unsigned side : {0, 1})
      growth = growth.intersect(
          plus(op->getOperand(side),
               intervalOf(linearFormOf(op->getOperand(1 - side)))));
  return known[value] = growth;
}

namespace {
/// Proves that values fit, and adds checks to control code where it cannot.
class Fitting {
public:
  explicit Fitting(func::FuncOp kernel) : roles(kernel) {}
  bool demand(Value value, Interval allowed, Operation *at);
  bool isExact(Value atom) const { return exact.contains(atom); }

private:
  bool makeExact(Value atom, Operation *at);
  bool makeProductExact(Operation *product);
  bool require(const LinearForm &form, Interval allowed, Operation *at);

  LoopRoles roles;
  DenseSet<Value> exact;
};
} // namespace

bool Fitting::require(const LinearForm &form, Interval allowed, Operation *at) {
  if (form.isConstant() || llvm::any_of(atomsOf(form), [&](Value atom) {
        return roles.varies(atom);
      }))
    return false;
  CheckBuilder control(at, roles);
  control.requireWithin(control.compute(form), allowed,
                        "an integer is too large for the device's 32 bits");
  return true;
}

static Value numberLike(ImplicitLocOpBuilder &builder, Value model,
                        double value) {
  return arith::ConstantOp::create(
      builder, builder.getFloatAttr(model.getType(), value));
}

static void requireSmallSource(Operation *conversion) {
  ImplicitLocOpBuilder builder(conversion->getLoc(), conversion);
  Value size = math::AbsFOp::create(builder, conversion->getOperand(0));
  RequireOp::create(builder,
                    arith::CmpFOp::create(builder, arith::CmpFPredicate::ULT,
                                          size,
                                          numberLike(builder, size, 0x1p31)),
                    "an integer is too large for the device's 32 bits");
}

/// Gives the low half of a conversion to 64 bits, however large the float is.
static void convertToLowHalf(Operation *conversion) {
  ImplicitLocOpBuilder builder(conversion->getLoc(), conversion);
  Value source = conversion->getOperand(0);
  if (source.getType().isF16())
    return;
  Value rest =
      arith::RemFOp::create(builder, math::AbsFOp::create(builder, source),
                            numberLike(builder, source, 0x1p32));
  Value size = arith::FPToUIOp::create(builder, builder.getI32Type(), rest);
  Value negated = arith::SubIOp::create(
      builder, arith::ConstantIntOp::create(builder, 0, 32), size);
  Value isNegative =
      arith::CmpFOp::create(builder, arith::CmpFPredicate::OLT, source,
                            numberLike(builder, source, 0));
  conversion->getResult(0).replaceAllUsesWith(
      arith::SelectOp::create(builder, isNegative, negated, size));
  conversion->erase();
}

bool Fitting::makeProductExact(Operation *product) {
  Value left = product->getOperand(0), right = product->getOperand(1);
  if (magnitudeOf(rangeOf(left, product)) >
      magnitudeOf(rangeOf(right, product)))
    std::swap(left, right);
  int64_t least = std::clamp<int64_t>(magnitudeOf(rangeOf(left, product)), 1,
                                      kLargestFactor);
  return demand(left, {-least, least}, product) &&
         demand(right, {-INT32_MAX / least, INT32_MAX / least}, product);
}

/// Makes sure that an atom has the same value in 32 bits as in 64.
bool Fitting::makeExact(Value atom, Operation *at) {
  if (!isWide(atom.getType()) ||
      kSigned.contains(intervalOf(LinearForm::atom(atom))) ||
      !exact.insert(atom).second)
    return true;
  // A count of points fits if it starts far enough from the limits.
  if (auto loop = atom.getDefiningOp<scf::ForOp>(); loop && roles.isGrid(loop))
    if (Interval growth = growthIn(loop, cast<OpResult>(atom));
        growth.isBounded())
      return demand(sourcesOf(atom)[0],
                    {INT32_MIN - growth.min, INT32_MAX - growth.max}, loop);
  if (SmallVector<Value, 2> sources = sourcesOf(atom); !sources.empty())
    return llvm::all_of(sources, [&](Value source) {
      Operation *op = source.getDefiningOp();
      return op ? demand(source, kSigned, op) : makeExact(source, at);
    });
  Operation *op = atom.getDefiningOp();
  if (isa<arith::ExtUIOp>(op))
    return demand(op->getOperand(0), kNatural, op);
  if (isa<arith::MulIOp>(op))
    return makeProductExact(op);
  if (isa<arith::FPToSIOp, arith::FPToUIOp>(op)) {
    requireSmallSource(op);
    return true;
  }
  if (isa<arith::AndIOp, arith::OrIOp, arith::XOrIOp>(op))
    return demand(op->getOperand(0), kSigned, op) &&
           demand(op->getOperand(1), kSigned, op);
  // The runtime refuses a reply that does not fit.
  if (isa<HostOp>(op))
    return true;
  // The operands of these ops are already required to fit, and their results
  // are no larger.
  return isa<arith::DivSIOp, arith::DivUIOp, arith::RemSIOp, arith::RemUIOp,
             arith::ShRSIOp, arith::ShRUIOp, arith::MinSIOp, arith::MaxSIOp,
             arith::MinUIOp, arith::MaxUIOp, math::AbsIOp, ub::PoisonOp>(op);
}

bool Fitting::demand(Value value, Interval allowed, Operation *at) {
  LinearForm form = linearFormOf(value);
  if (isWithin(form, allowed, at))
    return true;
  if (!llvm::all_of(atomsOf(form),
                    [&](Value atom) { return makeExact(atom, at); }))
    return false;

  LinearForm bounded = form.constant, open;
  int64_t weight = 0;
  for (auto [atom, coefficient] : form.terms) {
    bool isBounded = intervalOf(LinearForm::atom(atom)).isBounded();
    (isBounded ? bounded : open) += LinearForm::atom(atom) * coefficient;
    weight += isBounded ? 0 : std::abs(coefficient);
  }
  Interval known = intervalOf(bounded);
  if (weight == 0 || magnitudeOf(known) >= INT32_MAX)
    return false;
  // A single value fits as it is; in a sum, each gets a share of the room.
  if (weight > 1 || open.terms[0].coefficient < 0) {
    int64_t share = (INT32_MAX - magnitudeOf(known)) / weight;
    for (Value atom : atomsOf(open))
      if (!require(LinearForm::atom(atom), {-share, share}, at))
        return false;
    if (allowed == kSigned)
      return true;
  }
  Interval room{allowed.min - known.min, allowed.max - known.max};
  return room.contains(kSigned) || require(open, room, at);
}

static void narrowArguments(func::FuncOp kernel) {
  auto builder = OpBuilder::atBlockBegin(&kernel.front());
  for (BlockArgument argument : kernel.getArguments()) {
    if (!isWide(argument.getType()))
      continue;
    argument.setType(builder.getI32Type());
    auto wide = arith::ExtSIOp::create(builder, argument.getLoc(),
                                       builder.getI64Type(), argument);
    argument.replaceAllUsesExcept(wide, wide);
  }
}

/// The launch checks that each element fits, as it does for a scalar.
static void narrowReadOnlyArrays(func::FuncOp kernel) {
  OpBuilder builder(kernel);
  for (BlockArgument array : kernel.getArguments()) {
    auto type = dyn_cast<MemRefType>(array.getType());
    if (!type || !isWide(type.getElementType()) ||
        !llvm::all_of(array.getUsers(), llvm::IsaPred<memref::LoadOp, HostOp>))
      continue;
    array.setType(type.clone(builder.getI32Type()));
    for (Operation *user : array.getUsers())
      if (auto load = dyn_cast<memref::LoadOp>(user)) {
        load.getResult().setType(builder.getI32Type());
        builder.setInsertionPointAfter(load);
        auto wide = arith::ExtSIOp::create(builder, load.getLoc(),
                                           builder.getI64Type(), load);
        load.getResult().replaceAllUsesExcept(wide, wide);
      }
  }
}

static LogicalResult checkFit(func::FuncOp kernel, Fitting &fitting) {
  SmallVector<std::pair<OpOperand *, Interval>> demands;
  SmallVector<Operation *> unsignedIndices;
  kernel.walk([&](Operation *op) {
    for (OpOperand &use : op->getOpOperands())
      if (std::optional<Interval> range = neededRange(use))
        demands.emplace_back(&use, *range);
    if (isa<arith::IndexCastUIOp>(op) &&
        op->getOperand(0).getType().isInteger(32))
      unsignedIndices.push_back(op);
  });
  // One that varies over the grid has been proved to be in bounds instead.
  for (Operation *op : unsignedIndices)
    fitting.demand(op->getOperand(0), kNatural, op);
  for (auto [use, range] : demands) {
    if (fitting.demand(use->get(), range, use->getOwner()))
      continue;
    bool isResult = isa<func::ReturnOp>(use->getOwner());
    InFlightDiagnostic error =
        emitError(isResult ? use->get().getLoc() : use->getOwner()->getLoc(),
                  "a 64-bit integer here may not fit the device's 32 bits");
    error.attachNote() << "only indices and counters may be 64-bit; use "
                          "'int' or 'unsigned' for data";
    return error;
  }
  return success();
}

/// An `index` has 32 bits too, which the bound of an unsigned loop may not fit.
static LogicalResult checkIndexConstants(Operation *op) {
  for (Value operand : op->getOperands()) {
    auto constant = operand.getDefiningOp<arith::ConstantIndexOp>();
    if (!constant || llvm::isInt<32>(constant.value()))
      continue;
    InFlightDiagnostic error = emitError(op->getLoc())
                               << "a counter or an index here reaches "
                               << constant.value()
                               << ", past the device's limit of " << INT32_MAX;
    error.attachNote() << "count within the range of 'int'";
    return error;
  }
  return success();
}

static void narrowOp(Operation *op) {
  IRRewriter rewriter(op);
  if (auto constant = dyn_cast<arith::ConstantOp>(op);
      constant && isWide(constant.getType()))
    constant.setValueAttr(rewriter.getIntegerAttr(
        rewriter.getI32Type(),
        cast<IntegerAttr>(constant.getValue()).getValue().trunc(32)));
  if (auto sum = dyn_cast<arith::ArithIntegerOverflowFlagsInterface>(op);
      sum && isWide(op->getResult(0).getType()))
    op->setAttr(sum.getIntegerOverflowAttrName(),
                rewriter.getAttr<arith::IntegerOverflowFlagsAttr>(
                    arith::IntegerOverflowFlags::none));
  // A cast from 64 bits to `index` extends nothing, so its signedness does not
  // matter.
  if (auto cast = dyn_cast<arith::IndexCastUIOp>(op);
      cast && isWide(cast.getIn().getType()))
    rewriter.replaceOpWithNewOp<arith::IndexCastOp>(cast, cast.getType(),
                                                    cast.getIn());
}

namespace {
struct NarrowIntegersPass
    : stencil::impl::NarrowIntegersBase<NarrowIntegersPass> {
  void runOnOperation() override {
    func::FuncOp kernel = getOperation();
    narrowReadOnlyArrays(kernel);
    for (Access access : accessesIn(kernel))
      if (isWide(access.type().getElementType())) {
        (void)refuseWideArray(access);
        return signalPassFailure();
      }
    narrowArguments(kernel);
    Fitting fitting(kernel);
    if (kernel
            .walk([](Operation *op) {
              return WalkResult(checkIndexConstants(op));
            })
            .wasInterrupted() ||
        failed(checkFit(kernel, fitting)))
      return signalPassFailure();
    kernel.walk([&](Operation *op) {
      if (isa<arith::FPToSIOp, arith::FPToUIOp>(op) &&
          isWide(op->getResult(0).getType()) &&
          !fitting.isExact(op->getResult(0)))
        convertToLowHalf(op);
      else
        narrowOp(op);
    });
    replaceElementType(kernel, IntegerType::get(&getContext(), 64),
                       IntegerType::get(&getContext(), 32));
  }
};
} // namespace
