#include "lowering/analysis/Aliases.h"
#include "lowering/analysis/HostStatements.h"
#include "lowering/analysis/LoopRoles.h"
#include "lowering/analysis/Slices.h"
#include "lowering/analysis/Trips.h"
#include "lowering/normalise/NormalisePasses.h"

namespace stencil {
#define GEN_PASS_DEF_CHECKHOSTSTATEMENTS
#include "lowering/normalise/NormalisePasses.h.inc"
} // namespace stencil

using namespace mlir;
using namespace stencil;

/// A loop this short goes through a list, such as of fields, not over a grid.
constexpr int64_t kLongestList = 16;

/// A store that moves with the counter of `loop`, if there is one.
static Access storeAlong(scf::ForOp loop) {
  for (Access access : accessesIn(loop))
    if (access.isStore() &&
        llvm::is_contained(countersOf(access.indices(), Through::Sums), loop))
      return access;
  return Access();
}

static bool holdsNest(scf::ForOp loop, const LoopRoles &roles) {
  return loop
      .walk([&](scf::ForOp inner) {
        return roles.isGrid(inner) ? WalkResult::interrupt()
                                   : WalkResult::advance();
      })
      .wasInterrupted();
}

/// Whether `loop`, one of `all`, loses nothing by running a turn at a time.
static bool isControl(scf::ForOp loop, ArrayRef<scf::ForOp> all,
                      const LoopRoles &roles) {
  if (llvm::any_of(all, [&](scf::ForOp other) {
        return other->isProperAncestor(loop) && !holdsNest(other, roles);
      }))
    return false;
  // Each step may fill one level of a history.
  if (holdsNest(loop, roles))
    return !loop->getParentOfType<LoopLikeOpInterface>();
  return constantTripCount(loop).value_or(INT64_MAX) <= kLongestList &&
         storeAlong(loop).indices().size() == 1;
}

static LogicalResult checkLoops(func::FuncOp kernel) {
  SmallVector<scf::ForOp> loops = gridLoopsHeldByHost(kernel);
  llvm::erase_if(loops, [](scf::ForOp loop) { return !storeAlong(loop); });
  LoopRoles roles(kernel);
  for (scf::ForOp loop : loops) {
    if (isControl(loop, loops, roles))
      continue;
    InFlightDiagnostic error =
        emitError(hostStatementsIn(loop).front().getLoc())
        << "only the host can do this (I/O, or a call with no source), but it "
           "stands in a loop that computes "
        << nameOf(storeAlong(loop).buffer());
    error.attachNote(loop.getLoc())
        << "give it a loop of its own, before or after this one";
    return error;
  }
  return success();
}

static LogicalResult checkArrays(HostOp statement) {
  for (Value buffer : statement->getOperands()) {
    if (!isa<MemRefType>(buffer.getType()))
      continue;
    for (Value root : rootsOf(buffer)) {
      if (isa<BlockArgument>(root))
        continue;
      InFlightDiagnostic error =
          emitError(statement.getLoc())
          << "the host runs this statement, and cannot reach " << nameOf(root);
      error.attachNote() << "declare the array before the region";
      return error;
    }
  }
  return success();
}

namespace {
struct CheckHostStatementsPass
    : stencil::impl::CheckHostStatementsBase<CheckHostStatementsPass> {
  void runOnOperation() override {
    SmallVector<HostOp> statements = hostStatementsIn(getOperation());
    if (statements.empty())
      return markAllAnalysesPreserved();
    if (llvm::any_of(statements,
                     [](HostOp each) { return failed(checkArrays(each)); }) ||
        failed(checkLoops(getOperation())))
      signalPassFailure();
  }
};
} // namespace
