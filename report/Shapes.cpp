// Which points of which arrays a sweep reads and writes.
#include "dialects/stencil/Levels.h"
#include "lowering/analysis/Aliases.h"
#include "lowering/analysis/ArrayGroups.h"
#include "lowering/analysis/LinearForm.h"
#include "report/Analyses.h"

#include "llvm/ADT/MapVector.h"

using namespace mlir;
using namespace stencil;
using namespace stencil::report;

std::optional<int64_t> report::offsetOf(Access access, unsigned dim) {
  GridAttr grid = gridOf(access.type());
  int64_t axis = grid.getAxes()[dim];
  if (axis == kReplicated)
    return 0;
  if (scaleOf(access.type())[dim] !=
      scaleOf(access->getParentOfType<SweepOp>())[dim])
    return std::nullopt;
  LinearForm offset =
      linearFormOf(access.indices()[axis], access.operation()) +
      grid.getOrigin()[dim] -
      LinearForm::atom(access->getParentOfType<SweepOp>().getCoordinate(dim));
  return offset.isConstant() ? std::optional(offset.constant) : std::nullopt;
}

/// The index on the first local axis that moves within the sweep, or 0.
static LinearForm localIndexOf(Access access, SweepOp sweep) {
  for (auto [axis, index] : llvm::enumerate(access.indices())) {
    LinearForm form = linearFormOf(index, access.operation());
    if (!llvm::is_contained(gridOf(access.type()).getAxes(), axis) &&
        llvm::any_of(form.terms, [&](const LinearForm::Term &term) {
          return isDefinedIn(term.atom, sweep);
        }))
      return form;
  }
  return 0;
}

/// A local offset is measured from the store that moves with the load.
static int64_t localOffsetOf(Access load, ArrayRef<Access> stores,
                             SweepOp sweep) {
  LinearForm index = localIndexOf(load, sweep);
  for (Access store : stores)
    if (LinearForm offset = index - localIndexOf(store, sweep);
        offset.isConstant())
      return offset.constant;
  return index.constant;
}

/// Arrays that trade places go by the name that the buffer starts with.
static std::string firstNameOf(Value buffer) {
  while (!sourcesOf(buffer).empty())
    buffer = sourcesOf(buffer).front();
  return sourceNameOf(buffer);
}

Sweep report::shapeOf(SweepOp sweep, Pair gridSize) {
  Sweep shape{placeOf(sweep.getLoc()), {0, 0}, gridSize};
  for (unsigned dim = 0; dim < kGridRank; ++dim)
    if (!sweep.isEverywhere(dim)) {
      shape.lower[dim] = sweep.getLower()[dim];
      shape.upper[dim] = sweep.getUpper()[dim];
    }

  SmallVector<Access> loads, stores;
  for (Access access : accessesIn(sweep))
    if (access.type().getMemorySpace())
      (access.isStore() ? stores : loads).push_back(access);
  for (Access store : stores)
    if (!llvm::is_contained(shape.writes, firstNameOf(store.buffer())))
      shape.writes.push_back(firstNameOf(store.buffer()));

  llvm::MapVector<Value, Read> reads;
  for (Access load : loads) {
    Read &read = reads[load.buffer()];
    read.array = firstNameOf(load.buffer());
    std::optional<int64_t> x = offsetOf(load, 0), y = offsetOf(load, 1);
    if (x && y)
      read.offsets.push_back({*x, *y, localOffsetOf(load, stores, sweep)});
    else
      read.isIrregular = true;
  }
  for (Read &read : llvm::make_second_range(reads)) {
    llvm::sort(read.offsets);
    read.offsets.erase(llvm::unique(read.offsets), read.offsets.end());
    shape.reads.push_back(std::move(read));
  }
  return shape;
}
