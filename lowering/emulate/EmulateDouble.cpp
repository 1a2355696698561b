#include "dialects/csl/library/PairRoutines.h"
#include "lowering/analysis/Aliases.h"
#include "lowering/analysis/Trips.h"
#include "lowering/emulate/EmulatePasses.h"
#include "lowering/emulate/NanWatch.h"
#include "lowering/emulate/PairBuilder.h"
#include "lowering/emulate/PairFunctions.h"
#include "lowering/emulate/PairReductions.h"
#include "lowering/model/MemoryUse.h"
#include "lowering/model/PairCosts.h"

#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/IR/Matchers.h"
#include "llvm/ADT/TypeSwitch.h"

namespace stencil {
#define GEN_PASS_DEF_EMULATEDOUBLEPASS
#include "lowering/emulate/EmulatePasses.h.inc"
} // namespace stencil

using namespace mlir;
using namespace stencil;

using PairedValues = SetVector<Value>;

/// The doubles that are computed from a JoinOp, and so become pairs. All others
/// stay exact.
static PairedValues pairedValuesOf(func::FuncOp function) {
  PairedValues paired;
  function.walk([&](JoinOp join) { paired.insert(join); });
  for (size_t next = 0; next < paired.size(); ++next)
    for (OpOperand &use : paired[next].getUses())
      if (!isa<csl_stencil::AllReduceOp>(use.getOwner()))
        for (Value fed : valuesFedBy(use))
          if (fed.getType().isF64())
            paired.insert(fed);
  return paired;
}

/// Chooses operations to turn into calls until the code fits in `room` bytes,
/// starting with those that run least often.
static DenseSet<Operation *>
chooseCalls(func::FuncOp function, const PairedValues &paired, int64_t room) {
  constexpr int64_t kInstructionBytes = 4;
  SmallVector<std::pair<double, Operation *>> candidates;
  int64_t bytes = 0;
  function.walk([&](Operation *op) {
    if (op->getNumResults() != 1 || !paired.contains(op->getResult(0)))
      return;
    int64_t own = kInstructionBytes * model::floatOpsForPair(op);
    bytes += own;
    if (own && pairRoutineOf(op))
      candidates.emplace_back(runsOf(op), op);
  });
  llvm::stable_sort(candidates, llvm::less_first());
  DenseSet<Operation *> calls;
  for (Operation *op : llvm::make_second_range(candidates)) {
    if (bytes <= room)
      break;
    // Some of its operands must be packed, and its result unpacked.
    bytes -= kInstructionBytes * (model::floatOpsForPair(op) - 2);
    calls.insert(op);
  }
  return calls;
}

namespace {
class Emulator {
public:
  Emulator(func::FuncOp function, bool strict, int64_t room)
      : function(function), strict(strict), paired(pairedValuesOf(function)),
        calls(chooseCalls(function, paired, room)) {}
  void run();

private:
  using Slots = std::array<Value, 2>;

  FloatPair pairOf(Value value);
  FloatPair reciprocalOf(Value divisor);
  Slots slotsOf(Value carried);
  void passOn(Operation *op);
  void watch(Operation *op);
  bool mayBeNaN(Value value) const;
  bool mayStayLoose(Operation *op) const;
  FloatPair add(PairBuilder &builder, Operation *op);
  std::optional<FloatPair> compute(PairBuilder &builder, Operation *op);
  bool consume(PairBuilder &builder, Operation *op);
  void rewrite(Operation *op);

  func::FuncOp function;
  bool strict;
  PairedValues paired;
  DenseSet<Operation *> calls;
  DenseMap<Value, FloatPair> pairs, reciprocals;
  /// Where the words of what a loop or a branch carries are kept.
  DenseMap<Value, Slots> slots;
  NanWatch nans;
  SmallVector<Operation *> replaced;
  SmallVector<OpOperand *> passed;
};
} // namespace

static PairBuilder builderAfter(Value value) {
  PairBuilder builder(value.getLoc(), value.getContext());
  builder.setInsertionPointAfterValue(value);
  return builder;
}

static bool isCarried(Value value) {
  return !sourcesOf(value).empty() && !value.getDefiningOp<arith::SelectOp>();
}

Emulator::Slots Emulator::slotsOf(Value carried) {
  Operation *owner = carried.getDefiningOp();
  // A loop's result is the last value of one of its arguments.
  if (auto loop = dyn_cast_or_null<scf::ForOp>(owner))
    carried = loop.getRegionIterArg(cast<OpResult>(carried).getResultNumber());
  else if (auto loop = dyn_cast_or_null<scf::WhileOp>(owner))
    carried =
        loop.getAfterArguments()[cast<OpResult>(carried).getResultNumber()];
  auto [entry, isNew] = slots.try_emplace(carried);
  if (isNew) {
    OpBuilder builder(owner ? owner : carried.getParentBlock()->getParentOp());
    for (Value &slot : entry->second)
      slot = memref::AllocaOp::create(
          builder, carried.getLoc(), MemRefType::get({}, builder.getF32Type()));
  }
  return entry->second;
}

/// An exact double is split once, where it is made.
FloatPair Emulator::pairOf(Value value) {
  if (auto known = pairs.find(value); known != pairs.end())
    return known->second;
  PairBuilder builder = builderAfter(value);
  if (!paired.contains(value) || !isCarried(value))
    return pairs[value] = builder.fromExact(value);
  auto [high, low] = slotsOf(value);
  return pairs[value] = {memref::LoadOp::create(builder, high),
                         memref::LoadOp::create(builder, low)};
}

FloatPair Emulator::reciprocalOf(Value divisor) {
  auto [entry, isNew] = reciprocals.try_emplace(divisor);
  if (isNew) {
    PairBuilder builder = builderAfter(divisor);
    Value one = arith::ConstantOp::create(builder, builder.getF64FloatAttr(1));
    entry->second =
        builder.fromExact(builder.createOrFold<arith::DivFOp>(one, divisor));
  }
  return entry->second;
}

/// For a loop, or the end of a region.
void Emulator::passOn(Operation *op) {
  for (OpOperand &use : op->getOpOperands()) {
    if (!use.get().getType().isF64())
      continue;
    SmallVector<Value, 2> fed = valuesFedBy(use);
    if (!paired.contains(fed.front()))
      continue;
    FloatPair pair = pairOf(use.get());
    auto [high, low] = slotsOf(fed.front());
    PairBuilder builder(op->getLoc(), op);
    memref::StoreOp::create(builder, builder.orZero(pair.high), high);
    memref::StoreOp::create(builder, builder.orZero(pair.low), low);
    passed.push_back(&use);
  }
}

/// The operands of a minimum or a maximum have been watched already.
bool Emulator::mayBeNaN(Value value) const {
  if (!paired.contains(value))
    return false;
  return llvm::any_of(rootsOf(value), [&](Value root) {
    return paired.contains(root) &&
           !isa_and_nonnull<arith::MaxNumFOp, arith::MinNumFOp>(
               root.getDefiningOp());
  });
}

void Emulator::watch(Operation *op) {
  for (Value operand : op->getOperands())
    if (Value word = mayBeNaN(operand) ? pairOf(operand).high : nullptr)
      nans.watch(word, op);
}

/// Whether only a further sum, which `--fp=fast` may reorder, uses the result.
bool Emulator::mayStayLoose(Operation *op) const {
  return !strict && op->hasOneUse() &&
         isa<arith::AddFOp, arith::SubFOp>(*op->user_begin());
}

FloatPair Emulator::add(PairBuilder &builder, Operation *op) {
  FloatPair x = pairOf(op->getOperand(0)), y = pairOf(op->getOperand(1));
  if (isa<arith::SubFOp>(op))
    y = builder.negate(y);
  bool isAlone = !x.looseTerms && !y.looseTerms && !mayStayLoose(op);
  return isAlone ? builder.sum(x, y) : builder.looseSum(x, y);
}

/// None for an op that only binary64.csl has.
std::optional<FloatPair> Emulator::compute(PairBuilder &builder,
                                           Operation *op) {
  using enum arith::CmpFPredicate;
  auto operand = [&](unsigned number) {
    return pairOf(op->getOperand(number));
  };
  const csl::Routine *routine = pairRoutineOf(op);
  if (isa<arith::DivFOp>(op) && !strict &&
      !paired.contains(op->getOperand(1))) {
    FloatPair x = operand(0), y = reciprocalOf(op->getOperand(1));
    return calls.contains(op)
               ? builder.call(csl::library::pairs::kMultiply, {x, y})
               : builder.product(x, y);
  }
  if (routine && (calls.contains(op) || !model::floatOpsForPair(op)))
    return builder.call(
        *routine,
        llvm::map_to_vector(llvm::seq(op->getNumOperands()), operand));

  auto both = [&](auto method) {
    return [&, method](auto) {
      FloatPair x = operand(0);
      return (builder.*method)(x, operand(1));
    };
  };
  return TypeSwitch<Operation *, std::optional<FloatPair>>(op)
      .Case([&](JoinOp join) {
        bool isFloat = matchPattern(join.getLow(), m_AnyZeroFloat());
        return FloatPair{join.getHigh(), isFloat ? Value() : join.getLow()};
      })
      .Case<arith::AddFOp, arith::SubFOp>(
          [&](auto) { return add(builder, op); })
      .Case<arith::MulFOp>(both(&PairBuilder::product))
      .Case<arith::DivFOp>(both(&PairBuilder::quotient))
      .Case<math::CopySignOp>(both(&PairBuilder::copySign))
      .Case([&](math::SqrtOp) { return builder.root(operand(0)); })
      .Case([&](arith::NegFOp) { return builder.negate(operand(0)); })
      .Case([&](math::AbsFOp) { return builder.magnitude(operand(0)); })
      .Case([&](arith::SelectOp choice) {
        FloatPair x = operand(1);
        return builder.select(choice.getCondition(), x, operand(2));
      })
      .Case<arith::MaxNumFOp, arith::MinNumFOp>([&](auto) {
        watch(op);
        FloatPair x = operand(0), y = operand(1);
        // The unordered comparison chooses `y` if either is a NaN. So an
        // operand that may be one goes in `x`.
        if (mayBeNaN(op->getOperand(0)))
          std::swap(x, y);
        bool isMaximum = isa<arith::MaxNumFOp>(op);
        return builder.select(builder.compare(isMaximum ? ULT : UGT, x, y), y,
                              x);
      })
      .Default(std::nullopt);
}

/// Rewrites an op that takes pairs and gives none, if it has a form for them.
bool Emulator::consume(PairBuilder &builder, Operation *op) {
  auto replace = [&](ValueRange results) {
    op->replaceAllUsesWith(results);
    return true;
  };
  if (auto split = dyn_cast<SplitOp>(op)) {
    FloatPair x = pairOf(split.getValue());
    return replace({builder.orZero(x.high), builder.orZero(x.low)});
  }
  if (auto test = dyn_cast<arith::CmpFOp>(op)) {
    // Comparing a value with itself is a test for NaN, so a NaN there is no
    // error.
    if (test.getLhs() != test.getRhs())
      watch(op);
    FloatPair x = pairOf(test.getLhs());
    return replace(
        builder.compare(test.getPredicate(), x, pairOf(test.getRhs())));
  }
  if (isa<arith::FPToSIOp, arith::FPToUIOp, arith::TruncFOp>(op))
    watch(op);
  auto rounding = dyn_cast<arith::TruncFOp>(op);
  if (!rounding || !rounding.getType().isF32() ||
      rounding.getRoundingmode().value_or(
          arith::RoundingMode::to_nearest_even) !=
          arith::RoundingMode::to_nearest_even)
    return false;
  return replace(builder.orZero(pairOf(rounding.getIn()).high));
}

void Emulator::rewrite(Operation *op) {
  if (isa<scf::SCFDialect>(op->getDialect()))
    return passOn(op);
  auto isPaired = [&](Value value) { return paired.contains(value); };
  if (!isa<JoinOp, SplitOp>(op) && llvm::none_of(op->getOperands(), isPaired))
    return;
  PairBuilder builder(op->getLoc(), op);
  if (llvm::none_of(op->getResults(), isPaired)) {
    if (consume(builder, op))
      return replaced.push_back(op);
  } else if (std::optional<FloatPair> result = compute(builder, op)) {
    pairs[op->getResult(0)] =
        mayStayLoose(op) ? *result : builder.settle(*result);
    return replaced.push_back(op);
  }
  for (OpOperand &operand : op->getOpOperands())
    if (isPaired(operand.get()))
      operand.set(builder.toExact(pairOf(operand.get())));
}

void Emulator::run() {
  SmallVector<Operation *> ops;
  function.walk<WalkOrder::PreOrder>([&](Operation *op) { ops.push_back(op); });
  for (Operation *op : ops)
    rewrite(op);
  nans.finish(function);
  auto top =
      ImplicitLocOpBuilder::atBlockBegin(function.getLoc(), &function.front());
  Value unused = arith::ConstantOp::create(top, top.getF64FloatAttr(0));
  for (OpOperand *use : passed)
    use->set(unused);
  for (Operation *op : llvm::reverse(replaced))
    op->erase();
}

namespace {
struct EmulateDouble : stencil::impl::EmulateDoublePassBase<EmulateDouble> {
  using EmulateDoublePassBase::EmulateDoublePassBase;

  void rewriteReductions(func::FuncOp function, const PairedValues &paired) {
    auto fabric =
        function->getAttrOfType<DenseI64ArrayAttr>(csl_stencil::kFabricAttr);
    int64_t room = freeBytesOf(function, factsOf(chip)) / 4;
    SmallVector<scf::ForOp> loops;
    function.walk<WalkOrder::PreOrder>(
        [&](scf::ForOp loop) { loops.push_back(loop); });
    for (scf::ForOp loop : loops)
      for (OpResult result : loop.getResults())
        if (vectors && !strict && paired.contains(result) &&
            !result.use_empty())
          reduceAfter(loop, result.getResultNumber(), room);
    function.walk([&](csl_stencil::AllReduceOp op) {
      reduceAcrossPes(op, fabric ? fabric[0] * fabric[1] : 1);
    });
  }

  void runOnOperation() override {
    func::FuncOp function = getOperation();
    PairedValues paired = pairedValuesOf(function);
    rewriteReductions(function, paired);
    paired = pairedValuesOf(function);
    for (Operation *op : llvm::map_to_vector(
             paired, [](Value value) { return value.getDefiningOp(); }))
      if (op)
        composeFunction(op);
    // Use half of the free memory, and leave the rest for the library and the
    // vectoriser.
    Emulator(function, strict, freeBytesOf(function, factsOf(chip)) / 2).run();
  }
};
} // namespace
