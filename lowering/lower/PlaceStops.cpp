// A host statement only adds a record to the log. The stop that has the host
// read it may wait until something needs the statement to have happened.
#include "dialects/csl/library/Stops.h"
#include "lowering/analysis/HostStatements.h"
#include "lowering/lower/LibraryCalls.h"
#include "lowering/lower/LowerPasses.h"
#include "lowering/lower/StopParts.h"

#include "mlir/Dialect/SCF/IR/SCF.h"

namespace stencil {
#define GEN_PASS_DEF_PLACESTOPSPASS
#include "lowering/lower/LowerPasses.h.inc"
} // namespace stencil

using namespace mlir;
using namespace stencil;

static bool writesArrays(Operation *root) {
  return llvm::any_of(hostStatementsIn(root), [](HostOp statement) {
    return !argumentsIn(statement, kWritesAttr).empty();
  });
}

/// Whether `root` may run on the device before the host has run the statements
/// logged so far, any of which might leave the region.
static bool isQuiet(Operation *root, bool areArraysStale) {
  areArraysStale |= writesArrays(root);
  return !root->walk([&](Operation *op) {
                bool isHarmless =
                    isa<HostOp>(op) ? op->use_empty()
                    : isa<memref::LoadOp>(op)
                        ? !areArraysStale
                        : isa<scf::IfOp, scf::ForOp>(op) ||
                              (op->getNumRegions() == 0 && isPure(op));
                return isHarmless ? WalkResult::advance()
                                  : WalkResult::interrupt();
              })
              .wasInterrupted();
}

static bool usesAnyOf(Operation *root, const SetVector<Operation *> &sources) {
  return root
      ->walk([&](Operation *op) {
        return llvm::any_of(op->getOperands(),
                            [&](Value operand) {
                              return sources.contains(operand.getDefiningOp());
                            })
                   ? WalkResult::interrupt()
                   : WalkResult::advance();
      })
      .wasInterrupted();
}

namespace {
/// The ops of one block that share a stop.
struct Company {
  explicit Company(Operation *first);

  /// Host statements, and branches and loops that hold some.
  SetVector<Operation *> members;
  /// Arithmetic on their replies, which must follow the stop.
  SetVector<Operation *> delayed;
};
} // namespace

Company::Company(Operation *first) {
  members.insert(first);
  bool areArraysStale = writesArrays(first);
  for (Operation *op = first->getNextNode();
       !op->hasTrait<OpTrait::IsTerminator>(); op = op->getNextNode()) {
    // The host can hand one statement's reply straight to the next.
    if (usesAnyOf(op, delayed) ||
        (!isa<HostOp>(op) && usesAnyOf(op, members))) {
      if (!isPure(op))
        break;
      delayed.insert(op);
      continue;
    }
    if (!isa<HostOp>(op) && !isQuiet(op, areArraysStale))
      break;
    if (stopsIn(op))
      members.insert(op);
    areArraysStale |= writesArrays(op);
  }
}

/// Gives the op that holds the stop.
static Operation *stopAfter(ArrayRef<Operation *> members) {
  LibraryBuilder builder(members.front());
  if (llvm::any_of(members, llvm::IsaPred<HostOp>)) {
    builder.setInsertionPointAfter(members.back());
    return builder.call(csl::library::kKeepPlace, {});
  }
  Value isDue = memref::AllocaOp::create(
      builder, MemRefType::get({}, builder.getI1Type()));
  memref::StoreOp::create(builder, builder.boolean(false), isDue);
  for (Operation *member : members)
    for (HostOp statement : hostStatementsIn(member)) {
      builder.setInsertionPoint(statement);
      if (!statement.getLogged())
        memref::StoreOp::create(builder, builder.boolean(true), isDue);
    }
  builder.setInsertionPointAfter(members.back());
  auto branch =
      scf::IfOp::create(builder, memref::LoadOp::create(builder, isDue),
                        /*withElseRegion=*/false);
  builder.setInsertionPoint(branch.thenYield());
  builder.call(csl::library::kKeepPlace, {});
  return branch;
}

static void placeStopsIn(Operation *holder);

/// Places the stop for `first` and the ops that can share it. Gives the last op
/// that it has dealt with.
static Operation *placeStopFrom(Operation *first) {
  if (!isa<HostOp>(first) && !isQuiet(first, /*areArraysStale=*/false)) {
    placeStopsIn(first);
    return first;
  }
  Company company(first);
  if (company.members.size() == 1 && isa<scf::IfOp>(first)) {
    placeStopsIn(first);
    return first;
  }
  Operation *stop = stopAfter(company.members.getArrayRef());
  for (Operation *op : llvm::reverse(company.delayed))
    if (op->isBeforeInBlock(stop))
      op->moveAfter(stop);
  return stop;
}

static void placeStopsIn(Operation *holder) {
  for (Region &region : holder->getRegions())
    for (Block &block : region)
      for (Operation *op = &block.front(); op; op = op->getNextNode())
        if (stopsIn(op))
          op = placeStopFrom(op);
}

namespace {
struct PlaceStops : stencil::impl::PlaceStopsPassBase<PlaceStops> {
  void runOnOperation() override { placeStopsIn(getOperation()); }
};
} // namespace
