#include "lowering/analysis/LoopRoles.h"
#include "lowering/raise/Arrays.h"
#include "lowering/raise/EdgeRule.h"
#include "lowering/raise/GridLoops.h"
#include "lowering/raise/RaisePasses.h"

namespace stencil {
#define GEN_PASS_DEF_TRIMPADDINGPASS
#include "lowering/raise/RaisePasses.h.inc"
} // namespace stencil

using namespace mlir;
using namespace stencil;

/// The length of `axis` without its padding, if an index wraps or turns there.
static int64_t trimmedExtentOf(const ArrayGroup &group, unsigned axis) {
  int64_t extent = group.type().getDimSize(axis), used = 0;
  SmallVector<Value> edges;
  for (Access access : group.accesses) {
    Value index = access.indices()[axis];
    LinearForm form = linearFormOf(index);
    if (!form.isConstant() && !innermostCounterOf(form))
      edges.push_back(index);
  }
  if (edges.empty())
    return extent;
  for (Access access : group.accesses)
    if (used < extent)
      used = std::max(
          used, rangeOf(access.indices()[axis], access.operation()).max + 1);
  return used < extent && used > kMostTimeLevels &&
                 llvm::any_of(edges,
                              [&](Value index) {
                                return edgeRuleOf(index, used).has_value();
                              })
             ? used
             : extent;
}

namespace {
struct TrimPaddingPass : stencil::impl::TrimPaddingPassBase<TrimPaddingPass> {
  void runOnOperation() override {
    for (const ArrayGroup &group : arrayGroupsOf(getOperation())) {
      // What the host reads or writes may lie in the padding.
      if (group.isTable() || llvm::any_of(group.values, [](Value buffer) {
            return llvm::any_of(buffer.getUsers(), llvm::IsaPred<HostOp>);
          }))
        continue;
      SmallVector<int64_t> shape;
      for (unsigned axis = 0; axis < group.type().getRank(); ++axis)
        shape.push_back(trimmedExtentOf(group, axis));
      group.setType(cast<MemRefType>(group.type().clone(shape)));
    }
  }
};
} // namespace
