#include "lowering/analysis/Aliases.h"
#include "lowering/analysis/Slices.h"
#include "lowering/normalise/Bounds.h"
#include "lowering/normalise/NormalisePasses.h"
#include "lowering/normalise/Rewrites.h"

#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/IR/IRMapping.h"

namespace stencil {
#define GEN_PASS_DEF_PLACECHECKS
#include "lowering/normalise/NormalisePasses.h.inc"
} // namespace stencil

using namespace mlir;
using namespace stencil;

void stencil::dropProvedChecks(func::FuncOp kernel) {
  kernel.walk([](RequireOp check) {
    if (truthOf(check.getCondition(), check) == true)
      check.erase();
  });
}

/// Whether values from before `nest` alone decide both that `check` is reached
/// in it, and that it fails.
static bool isUniform(RequireOp check, Operation *nest) {
  SmallVector<Value> deciding{check.getCondition()};
  for (Operation *op = check; op != nest;) {
    op = op->getParentOp();
    if (auto loop = dyn_cast<scf::ForOp>(op))
      deciding.append({loop.getLowerBound(), loop.getUpperBound()});
    else if (auto branch = dyn_cast<scf::IfOp>(op))
      deciding.push_back(branch.getCondition());
    else
      return false;
  }
  return llvm::all_of(deciding,
                      [&](Value value) { return isHoistable(value, nest); });
}

/// Moves `check` after `around`, and leaves a slot that gathers its conditions.
static RequireOp checkAfter(Operation *around, RequireOp check) {
  IndexBuilder builder(check);
  builder.setInsertionPoint(around);
  Value holds = memref::AllocaOp::create(
      builder, MemRefType::get({}, builder.getI1Type()));
  memref::StoreOp::create(builder, builder.truth(true), holds);

  builder.setInsertionPoint(check);
  Value heldBefore = memref::LoadOp::create(builder, holds);
  memref::StoreOp::create(
      builder, builder.both(heldBefore, check.getCondition()), holds);

  builder.setInsertionPointAfter(around);
  check.getConditionMutable().assign(memref::LoadOp::create(builder, holds));
  check->moveBefore(builder.getInsertionBlock(), builder.getInsertionPoint());
  return check;
}

/// Makes `check` a reduction over the grid.
static void checkAfterNest(Operation *nest, RequireOp check) {
  // A reduction cannot pass through a `while`, so that gets its own flag.
  Operation *search = nullptr;
  for (Operation *op = check; op != nest; op = op->getParentOp())
    if (isa<scf::WhileOp>(op))
      search = op;
  checkAfter(nest, search ? checkAfter(search, check) : check);
}

static bool isNeverWritten(Value buffer) {
  return llvm::all_of(buffer.getUsers(), llvm::IsaPred<memref::LoadOp>) &&
         sourcesOf(buffer).empty();
}

/// The ops in `scope` that decide `check`, if they do the same in each of its
/// trips.
static std::optional<DenseSet<Operation *>> steadySlice(RequireOp check,
                                                        scf::ForOp scope) {
  SetVector<Operation *> ops;
  ops.insert(check);
  for (size_t next = 0; next < ops.size(); ++next) {
    Operation *op = ops[next];
    if (op->getParentOp() != scope)
      ops.insert(op->getParentOp());
    auto loop = dyn_cast<scf::ForOp>(op);
    auto load = dyn_cast<memref::LoadOp>(op);
    if (!loop && !isa<scf::IfOp, RequireOp>(op) &&
        !(load ? isNeverWritten(load.getMemref())
               : isPure(op) && op->getNumRegions() == 0))
      return std::nullopt;
    for (Value operand :
         op->getOperands().take_front(loop ? 3 : op->getNumOperands())) {
      Operation *source = operand.getDefiningOp();
      if (!isDefinedIn(operand, scope))
        continue;
      if (source ? source->getNumRegions() != 0
                 : !loopOfCounter(operand) || loopOfCounter(operand) == scope)
        return std::nullopt;
      if (source)
        ops.insert(source);
    }
  }
  return DenseSet<Operation *>(llvm::from_range, ops);
}

/// Copies those ops of `block` that are in `slice`, with no carried values.
static void copySlice(OpBuilder &builder, Block &block,
                      const DenseSet<Operation *> &slice, IRMapping &mapping) {
  for (Operation &op : block) {
    if (!slice.contains(&op))
      continue;
    if (op.getNumRegions() == 0) {
      builder.clone(op, mapping);
      continue;
    }
    auto operand = [&](unsigned number) {
      return mapping.lookupOrDefault(op.getOperand(number));
    };
    Operation *copy;
    if (auto loop = dyn_cast<scf::ForOp>(op)) {
      copy = scf::ForOp::create(builder, op.getLoc(), operand(0), operand(1),
                                operand(2));
      mapping.map(loop.getInductionVar(), copy->getRegion(0).getArgument(0));
    } else {
      copy = scf::IfOp::create(builder, op.getLoc(), operand(0), true);
    }
    for (auto [from, to] : llvm::zip(op.getRegions(), copy->getRegions()))
      if (auto inside = OpBuilder::atBlockBegin(&to.front()); !from.empty())
        copySlice(inside, from.front(), slice, mapping);
  }
}

/// Checks a table of indices once, in a nest of its own before the time loop.
static bool checkOnce(RequireOp check, Operation *nest) {
  for (auto loop = nest->getParentOfType<scf::ForOp>(); loop;) {
    std::optional<DenseSet<Operation *>> slice = steadySlice(check, loop);
    if (!slice)
      break;
    auto outer = loop->getParentOfType<scf::ForOp>();
    if (outer && steadySlice(check, outer)) {
      loop = outer;
      continue;
    }
    IndexBuilder builder(loop);
    auto runs = scf::IfOp::create(
        builder, builder.compare(arith::CmpIPredicate::slt,
                                 loop.getLowerBound(), loop.getUpperBound()));
    builder.setInsertionPoint(runs.thenYield());
    IRMapping mapping;
    copySlice(builder, *loop.getBody(), *slice, mapping);
    auto copy = cast<RequireOp>(mapping.lookup(check.getOperation()));
    Operation *copiedNest = copy;
    for (Operation *op = check; op != nest; op = op->getParentOp())
      copiedNest = copiedNest->getParentOp();
    checkAfterNest(copiedNest, copy);
    return true;
  }
  return false;
}

namespace {
struct PlaceChecksPass : stencil::impl::PlaceChecksBase<PlaceChecksPass> {
  void runOnOperation() override {
    func::FuncOp kernel = getOperation();
    // Many accesses may share one index, and so one check.
    simplify(kernel);
    LoopRoles roles(kernel);
    SmallVector<RequireOp> checks;
    kernel.walk([&](RequireOp check) {
      if (roles.nestAround(check))
        checks.push_back(check);
    });
    for (RequireOp check : checks) {
      Operation *nest = roles.nestAround(check);
      if (truthOf(check.getCondition(), check) == true) {
        // The check is simply dropped.
      } else if (isUniform(check, nest)) {
        CheckBuilder control(check, roles);
        control.require(hoist(control, check.getCondition(), nest),
                        check.getMessage());
      } else if (!checkOnce(check, nest)) {
        checkAfterNest(nest, check);
        continue;
      }
      check.erase();
    }
    if (!checks.empty())
      promoteSlots(kernel);
  }
};
} // namespace
