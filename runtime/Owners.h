// Deals the points of a list out to the PEs that hold their cells; see
// docs/kernel-format.md.
#ifndef STENCIL_RUNTIME_OWNERS_H
#define STENCIL_RUNTIME_OWNERS_H

#include "runtime/HostArray.h"

namespace stencil::runtime {

/// As `evaluate`, for a formula that may also give the number of a point or
/// read an array. What depends on the PE is 0.
std::optional<TypedValue> evaluateAt(int64_t point, const Formula &formula,
                                     llvm::ArrayRef<TypedValue> earlier,
                                     llvm::ArrayRef<HostArray> arrays);

/// Puts the table of each list in `sent`, and tells its arrays their places.
/// `computed` are the values of the formulas, for any point. Refuses a list of
/// which a PE would get more points than it has slots.
llvm::Error dealOutPoints(const Manifest &manifest,
                          llvm::ArrayRef<TypedValue> computed,
                          llvm::MutableArrayRef<HostArray> arrays,
                          LaunchData &sent);

} // namespace stencil::runtime

#endif // STENCIL_RUNTIME_OWNERS_H
