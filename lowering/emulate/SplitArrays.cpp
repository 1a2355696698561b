#include "dialects/stencil/Levels.h"
#include "dialects/stencil/Pairs.h"
#include "lowering/analysis/Aliases.h"
#include "lowering/analysis/ArrayGroups.h"
#include "lowering/analysis/Interval.h"
#include "lowering/emulate/EmulatePasses.h"
#include "lowering/emulate/PairBuilder.h"
#include "lowering/emulate/PairFunctions.h"

#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/IR/Matchers.h"

namespace stencil {
#define GEN_PASS_DEF_SPLITARRAYSPASS
#include "lowering/emulate/EmulatePasses.h.inc"
} // namespace stencil

using namespace mlir;
using namespace stencil;

static bool isAtPoint(Operation *op) { return op->getParentOfType<SweepOp>(); }

static MemRefType planesOf(MemRefType array) {
  SmallVector<int64_t> shape{2};
  llvm::append_range(shape, array.getShape());
  Type single = Float32Type::get(array.getContext());
  if (!array.getMemorySpace())
    return MemRefType::get(shape, single);
  GridAttr grid = gridOf(array);
  auto axes = llvm::map_to_vector(grid.getAxes(), [](int64_t axis) {
    return axis == kReplicated ? axis : axis + 1;
  });
  return withScale(MemRefType::get(shape, single, AffineMap(),
                                   GridAttr::get(array.getContext(), axes,
                                                 grid.getOrigin())),
                   scaleOf(array));
}

static void splitTable(memref::GlobalOp table) {
  auto numbers = cast<DenseFPElementsAttr>(table.getInitialValueAttr());
  SmallVector<float> words;
  for (unsigned plane : {0, 1})
    for (double number : numbers.getValues<double>())
      words.push_back(wordsOfDouble(number)[plane]);
  MemRefType type = planesOf(table.getType());
  table.setType(type);
  table.setInitialValueAttr(DenseElementsAttr::get(
      RankedTensorType::get(type.getShape(), type.getElementType()),
      ArrayRef(words)));
}

/// For the array operand of a load or a store.
static void splitAccess(OpOperand *array) {
  Operation *access = array->getOwner();
  PairBuilder builder(access->getLoc(), access);
  bool isStore = access->getNumResults() == 0;
  FloatPair stored =
      isStore ? builder.split(access->getOperand(0)) : FloatPair();
  std::array<Operation *, 2> words{};
  for (auto [plane, word] : llvm::enumerate(words)) {
    Value index = arith::ConstantIndexOp::create(builder, plane);
    word = builder.clone(*access);
    word->insertOperands(array->getOperandNumber() + 1, index);
    if (isStore)
      word->setOperand(0, plane ? stored.low : stored.high);
    else
      word->getResult(0).setType(builder.getF32Type());
  }
  if (!isStore) {
    FloatPair loaded{words[0]->getResult(0), words[1]->getResult(0)};
    access->getResult(0).replaceAllUsesWith(
        isAtPoint(access) ? builder.join(loaded) : builder.toExact(loaded));
  }
  access->erase();
}

/// Only an array that never leaves control code can stay exact.
static bool needsPlanes(const ArrayGroup &group) {
  return group.type().getMemorySpace() ||
         llvm::any_of(group.roots, llvm::IsaPred<BlockArgument>) ||
         llvm::any_of(group.values,
                      [](Value array) {
                        return llvm::any_of(array.getUsers(),
                                            llvm::IsaPred<HostOp>);
                      }) ||
         llvm::any_of(group.accesses, [](Access access) {
           return isAtPoint(access.operation());
         });
}

static void splitArrays(func::FuncOp kernel) {
  std::vector<ArrayGroup> groups = arrayGroupsOf(kernel);
  llvm::erase_if(groups, [](const ArrayGroup &group) {
    return !group.type().getElementType().isF64();
  });
  auto tableOf = [](Value root) -> memref::GlobalOp {
    auto address = root.getDefiningOp<memref::GetGlobalOp>();
    return address ? SymbolTable::lookupNearestSymbolFrom<memref::GlobalOp>(
                         address, address.getNameAttr())
                   : nullptr;
  };
  auto isSplit = [](memref::GlobalOp table) {
    return table && table.getType().getElementType().isF32();
  };
  for (const ArrayGroup &group : llvm::make_filter_range(groups, needsPlanes))
    for (memref::GlobalOp table : llvm::map_range(group.roots, tableOf))
      if (table && !isSplit(table))
        splitTable(table);

  for (const ArrayGroup &group : groups) {
    if (!needsPlanes(group) && !isSplit(tableOf(group.roots.front())))
      continue;
    group.setType(planesOf(group.type()));
    SmallVector<OpOperand *> accessed;
    for (Value array : group.values)
      for (OpOperand &use : array.getUses())
        if (isa<memref::LoadOp, memref::StoreOp, LoadOwnedOp, StoreOwnedOp>(
                use.getOwner()))
          accessed.push_back(&use);
    llvm::for_each(accessed, splitAccess);
    for (Value root : group.roots)
      if (auto argument = dyn_cast<BlockArgument>(root))
        kernel.setArgAttr(argument.getArgNumber(), attr::kPairs,
                          UnitAttr::get(kernel.getContext()));
  }
}

/// The doubles at a point from which `decision` is computed, if none comes from
/// the grid's data and some are rounded. These must stay exact: in `i * h <
/// 0.3`, the last bit decides which points are chosen.
static SetVector<Value> countedInputsOf(Operation *decision) {
  SetVector<Value> inputs(llvm::from_range, decision->getOperands());
  bool rounds = false;
  for (size_t next = 0; next < inputs.size(); ++next) {
    Value value = inputs[next];
    Operation *op = value.getDefiningOp();
    if (!value.getType().isF64() || (op && !isAtPoint(op)))
      continue;
    if (op && (isa<JoinOp, arith::ExtFOp>(op) || isMathsFunction(op)))
      return {};
    rounds |= isa_and_nonnull<arith::AddFOp, arith::SubFOp, arith::MulFOp,
                              arith::DivFOp, math::FmaOp, math::SqrtOp>(op);
    inputs.insert_range(sourcesOf(value));
    if (op && op->getNumRegions() == 0)
      inputs.insert_range(op->getOperands());
  }
  return rounds ? inputs : SetVector<Value>();
}

static FloatPair pairOfInteger(PairBuilder &builder, Operation *conversion) {
  Value integer = conversion->getOperand(0);
  auto convert = [&](Value part) {
    return builder
        .create(builder.getLoc(), conversion->getName().getIdentifier(), part,
                builder.getF32Type())
        ->getResult(0);
  };
  constexpr int64_t kExact = 1 << 24;
  Interval exact{isa<arith::SIToFPOp>(conversion) ? -kExact : 0, kExact};
  if (integer.getType().getIntOrFloatBitWidth() < 32 ||
      exact.contains(intervalOf(linearFormOf(integer))))
    return {convert(integer)};
  auto masked = [&](int32_t mask) {
    return convert(arith::AndIOp::create(
        builder, integer, arith::ConstantIntOp::create(builder, mask, 32)));
  };
  Value high = masked(~0xff);
  return builder.orderedSum(high, masked(0xff));
}

/// Makes a choice between doubles from outside the sweep, such as `c ? 1.0 :
/// w`, choose between pairs. An exact result would have to be split at each
/// point.
static void joinChoices(SweepOp sweep, const DenseSet<Value> &counted) {
  sweep.walk([&](Operation *op) {
    if (!isa<arith::SelectOp, scf::YieldOp>(op))
      return;
    PairBuilder builder(op->getLoc(), op);
    for (OpOperand &use : op->getOpOperands())
      if (Value value = use.get();
          value.getType().isF64() &&
          !counted.contains(valuesFedBy(use).front()) &&
          (!isDefinedIn(value, sweep) || matchPattern(value, m_Constant())))
        use.set(builder.join(builder.split(value)));
  });
}

static void joinConversions(SweepOp sweep) {
  DenseSet<Value> counted;
  SmallVector<Operation *> conversions;
  sweep.walk([&](Operation *op) {
    if (isa<arith::CmpFOp, arith::FPToSIOp, arith::FPToUIOp, arith::RemFOp,
            math::CeilOp, math::FloorOp, math::RoundOp, math::TruncOp>(op))
      counted.insert_range(countedInputsOf(op));
    if (isa<arith::ExtFOp, arith::SIToFPOp, arith::UIToFPOp>(op) &&
        op->getResult(0).getType().isF64())
      conversions.push_back(op);
  });
  joinChoices(sweep, counted);
  for (Operation *op : conversions) {
    if (counted.contains(op->getResult(0)))
      continue;
    PairBuilder builder(op->getLoc(), op);
    FloatPair pair{op->getOperand(0)};
    if (!isa<arith::ExtFOp>(op))
      pair = pairOfInteger(builder, op);
    else if (!pair.high.getType().isF32())
      pair.high =
          arith::ExtFOp::create(builder, builder.getF32Type(), pair.high);
    op->getResult(0).replaceAllUsesWith(builder.join(pair));
    op->erase();
  }
}

/// Control code has the range of double, but its maths functions work on pairs
/// and have only float's. So check that they stay within it.
static void requireInRange(PairBuilder &builder, Operation *call,
                           Value argument, Value result) {
  using enum arith::CmpFPredicate;
  auto test = [&](arith::CmpFPredicate predicate, double bound) -> Value {
    Value size = math::AbsFOp::create(builder, argument);
    return arith::CmpFOp::create(
        builder, predicate, size,
        arith::ConstantOp::create(builder, builder.getF64FloatAttr(bound)));
  };
  Value holds;
  if (isa<math::CbrtOp, math::Log10Op, math::Log2Op, math::LogOp, math::PowFOp>(
          call)) {
    holds = test(UEQ, 0);
    holds = arith::OrIOp::create(builder, holds, test(OGE, kLeastPair));
    holds = arith::AndIOp::create(builder, holds, test(ULT, kGreatestPair));
  } else if (isa<math::CosOp, math::CoshOp, math::Exp2Op, math::ExpM1Op,
                 math::ExpOp, math::SinOp, math::SinhOp, math::TanOp>(call)) {
    holds = builder.isFinite(result);
  } else {
    return;
  }
  RequireOp::create(builder, holds,
                    "this function's argument or result is beyond the range of "
                    "--emulate-double; scale it, or call it before the region");
}

/// The library has its functions only for pairs.
static void joinArguments(Operation *call) {
  PairBuilder builder(call->getLoc(), call);
  Value argument = call->getOperand(0), result = call->getResult(0);
  for (OpOperand &operand : call->getOpOperands())
    operand.set(builder.join(builder.split(operand.get())));
  if (isAtPoint(call))
    return;
  builder.setInsertionPointAfter(call);
  FloatPair words = builder.split(result);
  result.replaceAllUsesExcept(builder.toExact(words),
                              words.high.getDefiningOp());
  requireInRange(builder, call, argument, words.high);
}

namespace {
struct SplitArrays : stencil::impl::SplitArraysPassBase<SplitArrays> {
  void runOnOperation() override {
    for (auto kernel : getOperation().getOps<func::FuncOp>()) {
      splitArrays(kernel);
      kernel.walk(joinConversions);
      kernel.walk([](Operation *op) {
        if (isMathsFunction(op))
          joinArguments(op);
      });
    }
  }
};
} // namespace
