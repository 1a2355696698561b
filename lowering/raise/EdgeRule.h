// Indices that follow a counter except at the ends of an axis.
#ifndef STENCIL_LOWERING_RAISE_EDGERULE_H
#define STENCIL_LOWERING_RAISE_EDGERULE_H

#include "lowering/analysis/Dependence.h"

#include <map>

namespace stencil {

/// For each position outside an axis, the index that it stands for.
using Ghosts = std::map<int64_t, int64_t>;

/// An index that equals `shifted` wherever that is inside the array.
struct EdgeRule {
  LinearForm shifted;
  Ghosts ghosts;
};

/// The one counter that `value` follows, if it follows nothing else.
mlir::scf::ForOp soleCounterOf(mlir::Value value);

/// The rule of a wrapped, clamped or mirrored index on an axis of `extent`.
std::optional<EdgeRule> edgeRuleOf(mlir::Value index, int64_t extent);

} // namespace stencil

#endif // STENCIL_LOWERING_RAISE_EDGERULE_H
