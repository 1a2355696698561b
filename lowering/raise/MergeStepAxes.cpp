#include "dialects/stencil/Levels.h"
#include "lowering/analysis/ArrayGroups.h"
#include "lowering/analysis/LoopRoles.h"
#include "lowering/analysis/PointLists.h"
#include "lowering/analysis/Slices.h"
#include "lowering/raise/RaisePasses.h"

namespace stencil {
#define GEN_PASS_DEF_MERGESTEPAXESPASS
#include "lowering/raise/RaisePasses.h.inc"
} // namespace stencil

using namespace mlir;
using namespace stencil;

/// A shorter series fits whole, and keeps the source's indices in messages.
constexpr int64_t kFewestLevels = 128;

/// Whether each turn of `loop` sweeps a field of several axes. A loop over
/// columns that share a scratch line also passes for control code.
static bool sweepsField(scf::ForOp loop, const LoopRoles &roles) {
  auto isSwept = [&](Value index) {
    return llvm::any_of(countersOf(index, Through::Sums),
                        [&](scf::ForOp own) { return roles.isGrid(own); });
  };
  return llvm::any_of(accessesIn(loop), [&](Access access) {
    return access.isStore() && llvm::count_if(access.indices(), isSwept) > 1;
  });
}

/// Whether control code steps along the second axis, for each of the first.
static bool isAtShotAndStep(Access access, const LoopRoles &roles) {
  auto isControl = [&](scf::ForOp loop) {
    return !roles.isGrid(loop) && !roles.nestAround(loop) && !listAround(loop);
  };
  SmallVector<scf::ForOp> steps =
      countersOf(access.indices()[1], Through::Sums);
  return !steps.empty() && llvm::all_of(steps, isControl) &&
         llvm::all_of(countersOf(access.indices()[0], Through::Everything),
                      [&](scf::ForOp shot) {
                        return isControl(shot) &&
                               shot->isProperAncestor(steps.front());
                      }) &&
         sweepsField(steps.front(), roles);
}

static void merge(BlockArgument array, func::FuncOp kernel,
                  const LoopRoles &roles) {
  unsigned number = array.getArgNumber();
  auto type = dyn_cast<MemRefType>(array.getType());
  auto host = kernel.getArgAttrOfType<DictionaryAttr>(number, attr::kHost);
  if (!type || !host || type.getRank() < 2 ||
      kernel.getArgAttr(number, attr::kPart) ||
      kernel.getArgAttr(number, attr::kGhosts))
    return;
  ArrayRef<int64_t> strides = host.getAs<DenseI64ArrayAttr>("strides");
  int64_t steps = type.getDimSize(1), levels = type.getDimSize(0) * steps;
  if (steps <= kMostTimeLevels || levels < kFewestLevels || strides[1] == 0 ||
      strides[0] != steps * strides[1] || array.use_empty() ||
      !llvm::all_of(
          array.getUsers(),
          [&](Operation *user) {
            return isa<HostOp>(user) ||
                   (Access(user) && isAtShotAndStep(Access(user), roles));
          }))
    return;

  for (Access access : accessesIn(kernel)) {
    if (access.buffer() != array)
      continue;
    OpBuilder builder(access.operation());
    LinearForm level = linearFormOf(access.indices()[0]) * steps +
                       linearFormOf(access.indices()[1]);
    access->setOperands(access.indices().getBeginOperandIndex(), 2,
                        level.build(builder, access->getLoc()));
  }
  SmallVector<int64_t> shape(type.getShape().drop_front());
  shape[0] = levels;
  array.setType(type.clone(shape));
  NamedAttrList merged(host);
  merged.set("strides",
             DenseI64ArrayAttr::get(kernel.getContext(), strides.drop_front()));
  kernel.setArgAttr(number, attr::kHost,
                    merged.getDictionary(kernel.getContext()));
}

namespace {
struct MergeStepAxes : stencil::impl::MergeStepAxesPassBase<MergeStepAxes> {
  void runOnOperation() override {
    func::FuncOp kernel = getOperation();
    LoopRoles roles(kernel);
    for (BlockArgument array : kernel.getArguments())
      merge(array, kernel, roles);
    updateSignature(kernel);
  }
};
} // namespace
