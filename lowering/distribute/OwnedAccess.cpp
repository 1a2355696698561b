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

WindowSpread stencil::spreadOf(BlockArgument table, unsigned dim) {
  auto entry = cast<func::FuncOp>(table.getOwner()->getParentOp())
                   .getArgAttrOfType<DictionaryAttr>(table.getArgNumber(),
                                                     attr::kListTable);
  auto cells = entry.getAs<ArrayAttr>("cells");
  std::array<DenseSet<int64_t>, kGridRank> formulas;
  for (auto cell : cells.getAsRange<DenseI64ArrayAttr>())
    for (auto [along, formula] : llvm::zip_equal(formulas, cell.asArrayRef()))
      along.insert(formula);
  // Cells that are listed one by one are taken to form a square.
  double lines = formulas[0].size() * formulas[1].size() > cells.size()
                     ? std::sqrt(double(cells.size()))
                     : formulas[dim].size();
  auto tile = double(entry.getAs<DenseI64ArrayAttr>("tile")[dim]);
  return {lines, (lines + tile - 1) / tile};
}
