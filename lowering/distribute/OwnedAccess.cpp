#include "lowering/distribute/OwnedAccess.h"

#include "dialects/stencil/Lists.h"
#include "lowering/distribute/Stations.h"

#include "mlir/Dialect/MemRef/IR/MemRef.h"

#include <cmath>

using namespace mlir;
using namespace stencil;

csl_stencil::TileAttr OwnedAccess::tile() const {
  return csl_stencil::tileOf(cast<MemRefType>(array().getType()));
}

Value OwnedAccess::indexAlong(unsigned dim) const {
  int64_t axis = tile().getGrid().getAxes()[dim];
  return axis == kReplicated ? nullptr : indices()[axis];
}

LinearForm OwnedAccess::placeOf(ImplicitLocOpBuilder &builder,
                                const LinearForm &index, unsigned dim) const {
  Tiling tiling{};
  if (auto fold =
          op->getParentOfType<func::FuncOp>()->getAttrOfType<IntegerAttr>(
              attr::kFold))
    tiling.fold = fold.getInt();
  Value position = Stations(builder, builder.getLoc(), tiling, dim).position();
  return index + tile().getGrid().getOrigin()[dim] -
         linearFormOf(position) * tile().getSize()[dim];
}

bool OwnedAccess::isInLineWith(OwnedAccess other, unsigned dim) const {
  return linearFormOf(indexAlong(dim)) + tile().getGrid().getOrigin()[dim] ==
         linearFormOf(other.indexAlong(dim)) +
             other.tile().getGrid().getOrigin()[dim];
}

void OwnedAccess::pointAtTile() const {
  ImplicitLocOpBuilder builder(op->getLoc(), op);
  SmallVector<Value> local(indices());
  for (auto [dim, axis] : llvm::enumerate(tile().getGrid().getAxes())) {
    if (axis == kReplicated)
      continue;
    LinearForm place = tile().getSize()[dim] == 1
                           ? 0
                           : placeOf(builder, linearFormOf(local[axis]), dim);
    local[axis] =
        (place + tile().getBefore()[dim]).build(builder, builder.getLoc());
  }
  if (isStore())
    memref::StoreOp::create(builder, op->getOperand(0), array(), local);
  else
    op->replaceAllUsesWith(memref::LoadOp::create(builder, array(), local));
  op->erase();
}

SmallVector<OwnedAccess> stencil::ownedAccessesIn(Operation *root) {
  SmallVector<OwnedAccess> accesses;
  root->walk([&](Operation *op) {
    if (isa<LoadOwnedOp, StoreOwnedOp>(op))
      accesses.push_back({op});
  });
  return accesses;
}

SmallVector<scf::ForOp> stencil::slotLoopsOf(func::FuncOp kernel) {
  SmallVector<scf::ForOp> loops;
  kernel.walk([&](scf::ForOp loop) {
    if (loop->hasAttrOfType<IntegerAttr>(attr::kList))
      loops.push_back(loop);
  });
  return loops;
}

BlockArgument stencil::tableOf(scf::ForOp loop) {
  auto kernel = loop->getParentOfType<func::FuncOp>();
  auto tables =
      llvm::filter_to_vector(kernel.getArguments(), [&](BlockArgument table) {
        return bool(kernel.getArgAttr(table.getArgNumber(), attr::kListTable));
      });
  return tables[loop->getAttrOfType<IntegerAttr>(attr::kList).getInt()];
}

static func::FuncOp kernelOf(BlockArgument table) {
  return cast<func::FuncOp>(table.getOwner()->getParentOp());
}

DictionaryAttr stencil::entryOf(BlockArgument table) {
  return kernelOf(table).getArgAttrOfType<DictionaryAttr>(table.getArgNumber(),
                                                          attr::kListTable);
}

int64_t stencil::pesAlong(func::FuncOp kernel, unsigned dim) {
  auto sides =
      kernel->getAttrOfType<DenseI64ArrayAttr>(csl_stencil::kFabricAttr);
  if (!kernel->hasAttr(attr::kFold))
    return sides[dim];
  return dim == 0 ? sides[0] * sides[1] : 1;
}

int64_t stencil::likelyPointsOf(BlockArgument table) {
  auto depth = entryOf(table).getAs<IntegerAttr>("depth");
  // The chances that a point lies on a given PE, and on one with a given point.
  double share = 1, meeting = 1;
  for (unsigned dim = 0; dim < kGridRank; ++dim) {
    if (depth && depth.getInt() == dim)
      continue;
    double own = spreadOf(table, dim).pes;
    auto all = double(pesAlong(kernelOf(table), dim));
    share *= std::min(1.0, own / all);
    meeting *= std::min(1.0, (2 * own - 1) / all);
  }
  auto points = double(entryOf(table).getAs<IntegerAttr>("points").getInt());
  // Where they are sparse, two may still meet by chance.
  return std::max<int64_t>(int64_t(std::ceil(points * share)),
                           points * (points - 1) * meeting >= 1 ? 2 : 1);
}

int64_t stencil::mostSlotsOf(BlockArgument table) {
  int64_t points = entryOf(table).getAs<IntegerAttr>("points").getInt();
  if (!entryOf(table).contains("span"))
    return points;
  // Where sums meet, every slot is sent at each step, full or not.
  constexpr int64_t kFewSlots = 64, kCrowding = 4;
  return std::min(points,
                  std::max(kFewSlots, kCrowding * likelyPointsOf(table)));
}

WindowSpread stencil::spreadOf(BlockArgument table, unsigned dim) {
  DictionaryAttr entry = entryOf(table);
  auto cells = entry.getAs<ArrayAttr>("cells");
  std::array<DenseSet<int64_t>, kGridRank> formulas;
  for (auto cell : cells.getAsRange<DenseI64ArrayAttr>())
    for (auto [along, formula] : llvm::zip_equal(formulas, cell.asArrayRef()))
      along.insert(formula);
  // Cells that are listed one by one are taken to form a square.
  double lines = formulas[0].size() * formulas[1].size() > cells.size()
                     ? std::sqrt(double(cells.size()))
                     : formulas[dim].size();
  // Where sums meet, a point lies on the PEs between its cells too.
  if (auto span = entry.getAs<DenseI64ArrayAttr>("span"))
    lines = double(span[dim] + 1);
  auto tile = double(entry.getAs<DenseI64ArrayAttr>("tile")[dim]);
  return {lines, (lines + tile - 1) / tile};
}
