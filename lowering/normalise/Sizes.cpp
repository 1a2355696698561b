#include "lowering/normalise/Sizes.h"

#include "lowering/analysis/Aliases.h"
#include "lowering/analysis/Interval.h"
#include "lowering/analysis/LoopRoles.h"
#include "lowering/analysis/Slices.h"
#include "lowering/normalise/LoopEdits.h"
#include "lowering/normalise/NormalisePasses.h"
#include "lowering/normalise/Rewrites.h"

#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/IR/IRMapping.h"

#include <set>

namespace stencil {
#define GEN_PASS_DEF_CHECKSIZES
#include "lowering/normalise/NormalisePasses.h.inc"
} // namespace stencil

using namespace mlir;
using namespace stencil;

std::optional<int64_t> stencil::declaredSizeOf(Value buffer) {
  std::optional<int64_t> size;
  for (Value root : rootsOf(buffer))
    if (int64_t own = cast<MemRefType>(root.getType()).getShape().back();
        ShapedType::isStatic(own))
      size = std::min(size.value_or(own), own);
  return size;
}

/// A branch that reaches the array on both sides says nothing of its size.
static bool reachesOnBothSides(scf::IfOp branch, Value buffer) {
  std::set<Region *> sides;
  for (Access access : accessesIn(branch))
    if (access.buffer() == buffer)
      sides.insert(branch.getThenRegion().isAncestor(access->getParentRegion())
                       ? &branch.getThenRegion()
                       : &branch.getElseRegion());
  return sides.size() == 2;
}

SmallVector<BlockArgument> stencil::limitingArguments(Access access,
                                                      ValueRange indices) {
  SmallVector<Value> limits(indices);
  SmallVector<scf::ForOp> counters = countersOf(indices, Through::Sums);
  auto isCounter = [&](scf::ForOp loop) {
    return llvm::is_contained(counters, loop);
  };
  for (auto guard = access->getParentOfType<scf::IfOp>(); guard;
       guard = guard->getParentOfType<scf::IfOp>()) {
    if (reachesOnBothSides(guard, access.buffer()))
      continue;
    for (Value part : sliceOf(guard.getCondition(), Through::Bounds))
      if (auto test = part.getDefiningOp<arith::CmpIOp>();
          test && llvm::any_of(countersOf(test.getOperands(), Through::Sums),
                               isCounter))
        llvm::append_range(limits,
                           argumentsOf(test.getOperands(), Through::Sums));
  }
  return argumentsOf(limits, Through::Bounds);
}

LogicalResult stencil::refuseUnfixed(Location loc, const Twine &what,
                                     ArrayRef<BlockArgument> arguments) {
  SmallVector<std::string> names = llvm::map_to_vector(
      arguments, [](Value argument) { return nameOf(argument); });
  std::string first = StringRef(names.front()).trim('\'').str();
  InFlightDiagnostic error =
      emitError(loc) << what << " depends on " << llvm::join(names, " and ")
                     << ", which neither --bind nor --bind-at-launch "
                        "fixes";
  error.attachNote() << "add 'bind(" << first << " = N)' to the pragma, pass "
                     << "--bind " << first << "=N, or pass --bind-at-launch to "
                     << "take sizes from the running program";
  return error;
}

namespace {
/// Something that must be a constant, and the arguments that it depends on.
struct Unfixed {
  Location loc;
  std::string what;
  SmallVector<BlockArgument> arguments;
};
} // namespace

/// The factors, divisors and extents by which an address spaces its indices.
/// Control code may pick a level at any interval, as in `snap[t / every]`.
static SmallVector<Value> stridesOf(Access access, const LoopRoles &roles) {
  auto picksLevel = [&](Value value) {
    return llvm::none_of(countersOf(value, Through::Everything),
                         [&](scf::ForOp loop) { return roles.isGrid(loop); });
  };
  auto moves = [](Value operand) {
    return !countersOf(operand, Through::Everything).empty();
  };
  SmallVector<Value> strides;
  DenseSet<Value> inLevels;
  SetVector<Value> address = sliceOf(access.indices(), Through::Sums);
  for (Value value : address)
    if (auto subscript = value.getDefiningOp<SubscriptOp>()) {
      strides.push_back(subscript.getExtent());
      if (picksLevel(value))
        inLevels.insert_range(sliceOf(subscript->getOperand(0), Through::Sums));
    }
  for (Value value : address) {
    Operation *op = value.getDefiningOp();
    bool isProduct = isa_and_nonnull<arith::MulIOp>(op);
    bool spaces = isProduct ? !inLevels.contains(value)
                  : isa_and_nonnull<arith::DivSIOp, arith::DivUIOp>(op)
                      ? !picksLevel(value)
                      : isa_and_nonnull<arith::RemSIOp, arith::RemUIOp>(op);
    if (!spaces)
      continue;
    if (moves(op->getOperand(0)) && !moves(op->getOperand(1)))
      strides.push_back(op->getOperand(1));
    else if (isProduct && moves(op->getOperand(1)) && !moves(op->getOperand(0)))
      strides.push_back(op->getOperand(0));
  }
  return strides;
}

/// The arguments that the strides depend on. A loop may swap two objects and
/// their strides with them; that does not make its number of steps a size.
static SmallVector<BlockArgument> argumentsOfStrides(ValueRange strides) {
  llvm::MapVector<scf::ForOp, bool> onlySwaps;
  for (Value value : sliceOf(strides, Through::Sums)) {
    auto carried = dyn_cast<BlockArgument>(value);
    auto loop = dyn_cast<scf::ForOp>(value.getParentBlock()->getParentOp());
    if (!carried || !loop)
      continue;
    OpOperand *next = loop.getTiedLoopYieldedValue(carried);
    onlySwaps.try_emplace(loop, true).first->second &=
        next && llvm::is_contained(loop.getRegionIterArgs(), next->get());
  }
  SmallVector<BlockArgument> arguments = argumentsOf(strides, Through::Bounds);
  SmallVector<BlockArgument> direct = argumentsOf(strides, Through::Sums);
  for (auto [loop, swaps] : onlySwaps)
    if (swaps && !direct.empty())
      for (BlockArgument count :
           argumentsOf(loop.getInductionVar(), Through::Bounds))
        if (!llvm::is_contained(direct, count))
          llvm::erase(arguments, count);
  return arguments;
}

static SmallVector<Unfixed> findUnfixed(func::FuncOp kernel,
                                        const LoopRoles &roles) {
  SmallVector<Unfixed> found;
  auto need = [&](Operation *op, SmallVector<BlockArgument> arguments,
                  auto describe) {
    if (!arguments.empty())
      found.push_back({op->getLoc(), describe(), std::move(arguments)});
  };
  kernel.walk<WalkOrder::PreOrder>([&](Operation *op) {
    if (auto loop = dyn_cast<scf::ForOp>(op);
        loop && !constantTripCount(loop) &&
        (roles.isGrid(loop) || fillsLevels(loop)) &&
        !rangeOf(loop.getInductionVar(), &loop.getBody()->front()).isBounded())
      need(op, argumentsOf(loop.getInductionVar(), Through::Bounds),
           [] { return "the size of this loop"; });
    else if (auto array = dyn_cast<memref::AllocaOp>(op))
      need(op, argumentsOf(array.getDynamicSizes(), Through::Bounds),
           [&] { return "the size of " + nameOf(array); });
    else if (Access access{op})
      need(op, argumentsOfStrides(stridesOf(access, roles)),
           [&] { return "the layout of " + nameOf(access.buffer()); });
  });
  return found;
}

SmallVector<unsigned> stencil::sizeArguments(func::FuncOp original) {
  original.getContext()
      ->loadDialect<arith::ArithDialect, memref::MemRefDialect, scf::SCFDialect,
                    ub::UBDialect, StencilDialect>();
  IRMapping mapping;
  OwningOpRef<Operation *> module = original->getParentOp()->clone(mapping);
  auto kernel = cast<func::FuncOp>(mapping.lookup(original.getOperation()));
  promoteSlots(kernel);
  simplify(kernel);
  countLoops(kernel);
  scalariseArrays(kernel);

  LoopRoles roles(kernel);
  std::set<unsigned> numbers;
  auto add = [&](ArrayRef<BlockArgument> arguments) {
    for (BlockArgument argument : arguments)
      numbers.insert(argument.getArgNumber());
  };
  for (const Unfixed &unfixed : findUnfixed(kernel, roles))
    add(unfixed.arguments);

  SmallVector<Access> accesses = accessesIn(kernel);
  auto moves = [](Access access) {
    return !countersOf(access.indices(), Through::Sums).empty();
  };
  for (Access access : accesses) {
    if (llvm::any_of(countersOf(access.indices(), Through::Sums),
                     [&](scf::ForOp loop) { return roles.isGrid(loop); }))
      add(argumentsOf(access.indices(), Through::Sums));
    // A single point may lie anywhere in what the loops show of its array.
    if (!declaredSizeOf(access.buffer()) &&
        (moves(access) || llvm::none_of(accesses, [&](Access other) {
           return moves(other) && shareRoot(other.buffer(), access.buffer());
         })))
      add(limitingArguments(access, access.indices()));
  }
  return {numbers.begin(), numbers.end()};
}

void stencil::bindArgument(func::FuncOp kernel, unsigned number,
                           int64_t value) {
  kernel.getContext()->loadDialect<arith::ArithDialect>();
  BlockArgument argument = kernel.getArgument(number);
  Type type = argument.getType();
  auto builder = OpBuilder::atBlockBegin(&kernel.front());
  APInt bits = APInt(64, value, /*isSigned=*/true)
                   .trunc(type.isIndex() ? 64 : type.getIntOrFloatBitWidth());
  argument.replaceAllUsesWith(arith::ConstantOp::create(
      builder, argument.getLoc(), builder.getIntegerAttr(type, bits)));
}

namespace {
struct CheckSizesPass : stencil::impl::CheckSizesBase<CheckSizesPass> {
  void runOnOperation() override {
    SmallVector<Unfixed> found =
        findUnfixed(getOperation(), LoopRoles(getOperation()));
    if (found.empty())
      return markAllAnalysesPreserved();
    (void)refuseUnfixed(found[0].loc, found[0].what, found[0].arguments);
    signalPassFailure();
  }
};
} // namespace
