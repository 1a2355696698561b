#include "lowering/analysis/ColumnReads.h"

#include "lowering/analysis/BufferUses.h"

#include "mlir/Dialect/MemRef/IR/MemRef.h"

using namespace mlir;
using namespace stencil;

scf::ForOp stencil::soleColumnLoopOf(SweepOp sweep) {
  auto loops = sweep.getOps<scf::ForOp>();
  if (!llvm::hasSingleElement(loops) ||
      !sweep->getDiscardableAttrDictionary().empty())
    return nullptr;
  scf::ForOp loop = *loops.begin();
  auto canRepeat = [&](Operation &op) {
    auto load = dyn_cast<memref::LoadOp>(op);
    return &op == loop || isPure(&op) ||
           (load && !mayWrite(sweep, load.getMemRef()));
  };
  bool isSole =
      loop->hasAttr(attr::kParallel) &&
      intervalOf(LinearForm::atom(loop.getInductionVar())).isBounded() &&
      llvm::all_of(*sweep.getBody(), canRepeat) &&
      llvm::equal(loop.getInitArgs(), sweep.getAccumulators()) &&
      llvm::equal(loop.getResults(),
                  sweep.getBody()->getTerminator()->getOperands());
  return isSole ? loop : nullptr;
}

std::optional<ColumnRead> ColumnRead::of(const Footprint &read,
                                         scf::ForOp loop) {
  if (!loop || !loop->isAncestor(read.access.operation()) ||
      read.access.isStore() || !read.offset() || read.isOwned() ||
      read.scale != kFinest || isDefinedIn(read.access.buffer(), read.anchor))
    return std::nullopt;
  std::optional<ColumnRead> found;
  LinearForm counter = LinearForm::atom(loop.getInductionVar());
  for (auto [axis, index] : llvm::enumerate(read.access.indices())) {
    if (!read.isLocal(axis))
      continue;
    Interval whole{0, read.access.type().getDimSize(axis) - 1};
    LinearForm form = linearFormOf(index), rest = form - counter;
    if (!whole.contains(intervalOf(form)))
      return std::nullopt;
    if (read.axes[axis].uniform)
      continue;
    if (found || !rest.isConstant())
      return std::nullopt;
    found = {read, unsigned(axis), rest.constant};
  }
  return found;
}
