#include "lowering/analysis/Dependence.h"
#include "lowering/distribute/DistributePasses.h"

#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/Dialect/SCF/IR/SCF.h"

namespace stencil {
#define GEN_PASS_DEF_TRANSPOSETABLESPASS
#include "lowering/distribute/DistributePasses.h.inc"
} // namespace stencil

using namespace mlir;
using namespace stencil;

/// The axis along which `access` would run as a vector: that of the innermost
/// loop around it that is parallel and sums nothing.
static std::optional<unsigned> vectorAxisOf(Access access) {
  for (auto loop = access->getParentOfType<scf::ForOp>(); loop;
       loop = loop->getParentOfType<scf::ForOp>()) {
    if (!loop->hasAttr(attr::kParallel) || loop.getNumResults())
      continue;
    for (auto [axis, index] : llvm::enumerate(access.indices()))
      if (linearFormOf(index).coefficientOf(loop.getInductionVar()))
        return axis;
    break;
  }
  return std::nullopt;
}

static void transpose(BlockArgument table) {
  auto type = cast<MemRefType>(table.getType());
  SmallVector<unsigned> votes(type.getRank());
  for (Operation *user : table.getUsers()) {
    if (!Access(user))
      return;
    if (std::optional<unsigned> axis = vectorAxisOf(Access(user)))
      ++votes[*axis];
  }
  int64_t fastest = llvm::max_element(votes) - votes.begin();
  if (votes[fastest] == votes.back())
    return;

  SmallVector<int64_t> strides(type.getRank(), 1);
  int64_t stride = type.getDimSize(fastest);
  for (int64_t axis = type.getRank(); axis-- > 0;)
    if (axis != fastest)
      strides[axis] = std::exchange(stride, stride * type.getDimSize(axis));
  table.setType(MemRefType::Builder(type).setLayout(
      StridedLayoutAttr::get(type.getContext(), 0, strides)));
}

namespace {
struct TransposeTables
    : stencil::impl::TransposeTablesPassBase<TransposeTables> {
  void runOnOperation() override {
    func::FuncOp function = getOperation();
    for (BlockArgument argument : function.getArguments()) {
      auto type = dyn_cast<MemRefType>(argument.getType());
      if (type && type.getRank() > 1 && type.hasStaticShape() &&
          !type.getMemorySpace())
        transpose(argument);
    }
    function.setType(FunctionType::get(&getContext(),
                                       function.front().getArgumentTypes(),
                                       function.getResultTypes()));
  }
};
} // namespace
