#include "lowering/normalise/Roles.h"

#include "lowering/analysis/Aliases.h"
#include "lowering/normalise/Slices.h"

#include "mlir/Dialect/MemRef/IR/MemRef.h"

using namespace mlir;
using namespace stencil;

static bool carriesBuffers(Operation *loop) {
  return llvm::any_of(loop->getResultTypes(), llvm::IsaPred<MemRefType>);
}

/// Whether `loop` visits a list of positions, as of sources or receivers.
static bool visitsPoints(scf::ForOp loop) {
  if (!loop.getOps<scf::ForOp>().empty())
    return false;
  return llvm::any_of(accessesIn(loop), [&](Access access) {
    return llvm::any_of(sliceOf(access.indices(), Through::Sums),
                        [&](Value value) {
                          return value.getDefiningOp<memref::LoadOp>() &&
                                 isDefinedIn(value, loop);
                        });
  });
}

LoopRoles::LoopRoles(func::FuncOp kernel) {
  DenseSet<Operation *> repeating;
  for (Access access : accessesIn(kernel)) {
    SmallVector<scf::ForOp> counters =
        countersOf(access.indices(), Through::Sums);
    grid.insert(counters.begin(), counters.end());
    if (!access.isStore())
      continue;
    // An array declared in the kernel may be scratch for each point.
    if (llvm::all_of(rootsOf(access.buffer()), [](Value root) {
          return root.getDefiningOp<memref::AllocaOp>();
        }))
      continue;
    bool isSwept = false;
    for (auto loop = access->getParentOfType<scf::ForOp>(); loop;
         loop = loop->getParentOfType<scf::ForOp>()) {
      if (llvm::is_contained(counters, loop))
        isSwept = true;
      else if (isSwept)
        repeating.insert(loop);
    }
  }
  SmallVector<Operation *> lists;
  kernel.walk<WalkOrder::PreOrder>([&](scf::ForOp loop) {
    if (repeating.contains(loop) || carriesBuffers(loop))
      grid.erase(loop);
    else if (isGrid(loop) && !nestAround(loop) && visitsPoints(loop))
      lists.push_back(loop);
  });
  // With no other grid loop, such a list is the grid, and this a gather.
  if (lists.size() < grid.size())
    for (Operation *loop : lists)
      grid.erase(loop);
}

Operation *LoopRoles::nestAround(Operation *op) const {
  Operation *nest = nullptr;
  while ((op = op->getParentOp()))
    if (isGrid(op))
      nest = op;
  return nest;
}

bool LoopRoles::varies(Value value) const {
  Operation *nest = nestAround(&value.getParentBlock()->front());
  return nest && !isHoistable(value, nest);
}
