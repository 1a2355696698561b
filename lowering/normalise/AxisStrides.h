// Finding the axes of a flat buffer from the addresses that reach it.
#ifndef STENCIL_LOWERING_NORMALISE_AXISSTRIDES_H
#define STENCIL_LOWERING_NORMALISE_AXISSTRIDES_H

#include "lowering/analysis/Dependence.h"
#include "lowering/analysis/Interval.h"
#include "lowering/analysis/LoopRoles.h"

#include <set>

namespace stencil {

/// `rangeOf`, asked once for all the offsets of a stencil.
class RangeCache {
public:
  Interval operator()(const LinearForm &form, Access at);

private:
  llvm::DenseMap<mlir::Block *,
                 llvm::SmallVector<std::pair<LinearForm, Interval>>>
      known;
};

/// Strides, and each address as the sum of an index times each of them.
struct AxisStrides {
  struct Axis {
    int64_t stride;
    /// Where the positions within one step of the axis begin.
    int64_t origin = 0;
    /// The extent that the source declares, or 0.
    int64_t declared = 0;
  };
  struct Placement {
    Access access;
    LinearForm address;
    /// Empty for an address that is taken apart only at run time.
    llvm::SmallVector<LinearForm, 3> indices;
  };
  /// A loop that runs across rows, and must be split before going on.
  struct Split {
    mlir::scf::ForOp loop;
    int64_t length, phase;
    bool operator==(const Split &) const = default;
  };

  /// Slowest first; the last has stride 1.
  llvm::SmallVector<Axis, 3> axes;
  llvm::SmallVector<Placement, 0> placements;
  llvm::SmallVector<Split> splits;
};

/// A stride makes an axis if some boundary between its steps is never crossed
/// by the rest of an address. Strides in `banned` are not tried.
AxisStrides findLayout(llvm::ArrayRef<Access> accesses,
                       const std::set<int64_t> &banned, const LoopRoles &roles,
                       RangeCache &ranges);

} // namespace stencil

#endif // STENCIL_LOWERING_NORMALISE_AXISSTRIDES_H
