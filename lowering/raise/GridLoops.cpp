#include "lowering/raise/GridLoops.h"

#include "dialects/stencil/Levels.h"
#include "lowering/analysis/LoopRoles.h"
#include "lowering/analysis/PointLists.h"

using namespace mlir;
using namespace stencil;

scf::ForOp stencil::innermostCounterOf(const LinearForm &form) {
  scf::ForOp innermost;
  for (const LinearForm::Term &term : form.terms)
    if (scf::ForOp loop = loopOfCounter(term.atom))
      if (!innermost || innermost->isAncestor(loop))
        innermost = loop;
  return innermost;
}

scf::ForOp stencil::widestCounterOf(const LinearForm &form) {
  scf::ForOp widest = innermostCounterOf(form);
  auto spanOf = [&](scf::ForOp loop) {
    Value counter = loop.getInductionVar();
    Interval range = intervalOf(LinearForm::atom(counter));
    return range.isBounded()
               ? range.size() * std::abs(form.coefficientOf(counter))
               : 0;
  };
  for (const LinearForm::Term &term : form.terms)
    if (scf::ForOp loop = loopOfCounter(term.atom))
      if (loop != widest && spanOf(loop) > spanOf(widest))
        widest = loop;
  return widest;
}

std::optional<LinearForm> stencil::coordinateOf(Access access, unsigned dim) {
  GridAttr grid = gridOf(access.type());
  int64_t axis = grid.getAxes()[dim];
  if (axis == kReplicated)
    return std::nullopt;
  return linearFormOf(access.indices()[axis], access.operation()) +
         grid.getOrigin()[dim];
}

/// Only control code can make a check, call on the host, or serve a list.
static bool needsControl(Operation *op) {
  return isa<RequireOp, HostOp, LoadOwnedOp, StoreOwnedOp>(op);
}

std::optional<LinearForm> stencil::coordinateOf(scf::ForOp loop, unsigned dim) {
  if (listAround(loop))
    return std::nullopt;
  Value counter = loop.getInductionVar();
  SmallVector<LinearForm> stores, loads;
  WalkResult walk = loop.walk([&](Operation *op) {
    if (needsControl(op))
      return WalkResult::interrupt();
    Access access(op);
    std::optional<LinearForm> form =
        access ? coordinateOf(access, dim) : std::nullopt;
    if (!form)
      return WalkResult::advance();
    scf::ForOp driver =
        access.isStore() ? innermostCounterOf(*form) : widestCounterOf(*form);
    int64_t stride = form->coefficientOf(counter);
    if (driver == loop)
      (access.isStore() ? stores : loads)
          .push_back(LinearForm::atom(counter) * stride + form->constant);
    else if (driver && access.isStore() && !stride && loop->isAncestor(driver))
      return WalkResult::interrupt();
    return WalkResult::advance();
  });
  if (walk.wasInterrupted() || (stores.empty() && loads.empty()))
    return std::nullopt;
  if (!stores.empty())
    return stores.front();
  std::ranges::sort(loads, {}, &LinearForm::constant);
  LinearForm middle = loads[loads.size() / 2];
  // Guarded loads may leave the first iterations off the grid.
  Interval range = intervalOf(middle);
  return range.isBounded() && range.min < 0 ? middle - range.min : middle;
}

int64_t stencil::scaleAlong(Operation *root, const LinearForm &coordinate,
                            unsigned dim) {
  SmallVector<Access> accesses = accessesIn(root);
  if (llvm::all_of(accesses, [&](Access access) {
        return scaleOf(access.type())[dim] == 1;
      }))
    return 1;
  std::ranges::stable_partition(accesses, &Access::isStore);
  for (Access access : accesses)
    if (std::optional<LinearForm> form = coordinateOf(access, dim);
        form && (*form - coordinate).isConstant())
      return scaleOf(access.type())[dim];
  return 1;
}

bool stencil::isGridLoop(Operation *op) {
  auto loop = dyn_cast<scf::ForOp>(op);
  return loop && (coordinateOf(loop, 0) || coordinateOf(loop, 1));
}

bool stencil::runsAlongLocalAxis(scf::ForOp loop) {
  if (carriesBuffers(loop) || loop.walk([](Operation *op) {
                                    return needsControl(op)
                                               ? WalkResult::interrupt()
                                               : WalkResult::advance();
                                  })
                                  .wasInterrupted())
    return false;
  return llvm::any_of(accessesIn(loop), [&](Access access) {
    return isDistributed(access.type()) &&
           llvm::any_of(access.indices(), [&](Value index) {
             return linearFormOf(index).coefficientOf(loop.getInductionVar());
           });
  });
}

SmallVector<scf::ForOp> stencil::loopsAround(Operation *op, Operation *root) {
  SmallVector<scf::ForOp> loops;
  while (op != root) {
    op = op->getParentOp();
    if (auto loop = dyn_cast<scf::ForOp>(op))
      loops.insert(loops.begin(), loop);
  }
  return loops;
}

PointAxes::PointAxes(ArrayRef<scf::ForOp> candidates, MemRefType type) {
  for (scf::ForOp loop : llvm::reverse(candidates))
    for (unsigned dim = 0; dim < kGridRank; ++dim) {
      if (gridOf(type).getAxes()[dim] != kReplicated ||
          llvm::is_contained(dims, dim) || llvm::is_contained(loops, loop))
        continue;
      std::optional<LinearForm> coordinate = coordinateOf(loop, dim);
      Interval range = coordinate ? intervalOf(*coordinate) : Interval();
      if (!range.isBounded())
        continue;
      loops.insert(loops.begin(), loop);
      dims.insert(dims.begin(), dim);
      indices.insert(indices.begin(), *coordinate - range.min);
      extents.insert(extents.begin(), range.size());
      origins.insert(origins.begin(), std::max<int64_t>(range.min, 0));
    }
}

MemRefType PointAxes::expand(MemRefType type) const {
  SmallVector<int64_t> shape(extents.begin(), extents.end()),
      axes(gridOf(type).getAxes()), origin(gridOf(type).getOrigin());
  llvm::append_range(shape, type.getShape());
  for (int64_t &axis : axes)
    if (axis != kReplicated)
      axis += extents.size();
  Extents scale = scaleOf(type);
  for (auto [axis, dim] : llvm::enumerate(dims)) {
    scale[dim] = scaleAlong(loops[axis], indices[axis], dim);
    axes[dim] = axis;
    origin[dim] = origins[axis];
  }
  return withScale(typeOnGrid(type.getElementType(), shape, axes, origin),
                   scale);
}

SmallVector<Value> PointAxes::build(OpBuilder &builder, Location loc,
                                    ArrayRef<LinearForm> counters) const {
  SmallVector<Value> values;
  for (auto [axis, index] : llvm::enumerate(indices)) {
    LinearForm form =
        counters.empty()
            ? index
            : index.substitute(index.terms.front().atom, counters[axis]);
    values.push_back(form.build(builder, loc));
  }
  return values;
}
