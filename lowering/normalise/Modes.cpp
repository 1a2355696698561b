#include "lowering/normalise/Modes.h"

#include "lowering/analysis/Slices.h"
#include "lowering/normalise/Retype.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"

using namespace mlir;
using namespace stencil;

/// Whether the host can compute `value`; adds the arguments that it needs.
static bool isHostsToCompute(Value value, SetVector<unsigned> &arguments,
                             int depth = 0) {
  constexpr int kDeepest = 8;
  if (!value.getType().isIntOrIndex() || depth > kDeepest)
    return false;
  if (auto argument = dyn_cast<BlockArgument>(value)) {
    arguments.insert(argument.getArgNumber());
    return isa<func::FuncOp>(argument.getOwner()->getParentOp());
  }
  Operation *op = value.getDefiningOp();
  return isa<arith::ConstantOp, arith::CmpIOp, arith::AddIOp, arith::SubIOp,
             arith::AndIOp, arith::OrIOp, arith::XOrIOp, arith::ExtSIOp,
             arith::ExtUIOp, arith::TruncIOp, arith::IndexCastOp,
             arith::IndexCastUIOp>(op) &&
         llvm::all_of(op->getOperands(), [&](Value operand) {
           return isHostsToCompute(operand, arguments, depth + 1);
         });
}

/// The conditions of the branches around work on arrays, of those within a
/// loop that does such work itself, and of choices between arrays.
static SetVector<Value> conditionsThatShape(func::FuncOp kernel) {
  llvm::DenseSet<Operation *> around, innermostLoops;
  auto markAround = [&](Operation *op) {
    while ((op = op->getParentOp()) && around.insert(op).second)
      ;
  };
  for (Access access : accessesIn(kernel)) {
    if (auto loop = access->getParentOfType<scf::ForOp>())
      innermostLoops.insert(loop);
    markAround(access.operation());
  }
  kernel.walk([&](HostOp statement) {
    if (!statement.getReads().empty() || !statement.getWrites().empty())
      markAround(statement);
  });
  SetVector<Value> conditions;
  kernel.walk<WalkOrder::PreOrder>([&](Operation *op) {
    if (isa<scf::IfOp, arith::SelectOp>(op) &&
        (around.contains(op) ||
         llvm::any_of(op->getResultTypes(), llvm::IsaPred<MemRefType>) ||
         (isa<scf::IfOp>(op) &&
          innermostLoops.contains(op->getParentOfType<scf::ForOp>()))))
      conditions.insert(op->getOperand(0));
  });
  return conditions;
}

SmallVector<ModeTest> stencil::findModeTests(func::FuncOp kernel) {
  SmallVector<ModeTest> tests;
  SetVector<Value> pending = conditionsThatShape(kernel);
  for (size_t next = 0; next < pending.size(); ++next) {
    Value value = pending[next];
    SetVector<unsigned> arguments;
    if (value.getType().isInteger(1) && isHostsToCompute(value, arguments)) {
      if (!arguments.empty())
        tests.push_back({value, llvm::to_vector(arguments)});
    } else if (auto branch = value.getDefiningOp<scf::IfOp>()) {
      unsigned result = cast<OpResult>(value).getResultNumber();
      pending.insert(branch.getCondition());
      pending.insert(branch.thenYield().getOperand(result));
      pending.insert(branch.elseYield().getOperand(result));
    } else if (Operation *op = value.getDefiningOp();
               op && isa<arith::ArithDialect>(op->getDialect())) {
      pending.insert_range(op->getOperands());
    }
  }
  return tests;
}

LogicalResult stencil::checkUnbound(func::FuncOp kernel, bool takesDoubles) {
  if (Access access = firstAccessToArgument(
          kernel, [](Type element) { return element.isInteger(64); }))
    return refuseWideArray(access);
  if (Access access = firstAccessToArgument(
          kernel, [](Type element) { return element.isF64(); });
      access && !takesDoubles)
    return refuseDoubleArray(access);
  return success();
}

std::optional<unsigned> stencil::mergeArrays(func::FuncOp kernel, unsigned one,
                                             unsigned other) {
  Value gone = kernel.getArgument(one), kept = kernel.getArgument(other);
  auto typeOf = [](Value array) {
    return dyn_cast<MemRefType>(array.getType());
  };
  if (!typeOf(gone) || !typeOf(kept) ||
      kernel.getArgAttr(one, attr::kHostType) !=
          kernel.getArgAttr(other, attr::kHostType) ||
      !memref::CastOp::areCastCompatible(gone.getType(), kept.getType()))
    return std::nullopt;
  // A declared size is worth keeping.
  if (typeOf(gone).hasStaticShape())
    std::swap(gone, kept);
  Value standIn = kept;
  if (gone.getType() != kept.getType()) {
    kernel.getContext()->loadDialect<memref::MemRefDialect>();
    auto builder = OpBuilder::atBlockBegin(&kernel.front());
    standIn =
        memref::CastOp::create(builder, gone.getLoc(), gone.getType(), kept);
  }
  gone.replaceAllUsesWith(standIn);
  return cast<BlockArgument>(kept).getArgNumber();
}
