// The attributes for lists of points, each of which is served by the PEs that
// hold its cells; see docs/internals/stages.md.
#ifndef STENCIL_DIALECTS_STENCIL_LISTS_H
#define STENCIL_DIALECTS_STENCIL_LISTS_H

#include "llvm/ADT/StringRef.h"

namespace stencil::attr {
/// On a loop over a list: a unit, or the list's number once the loop runs over
/// a PE's slots. On an argument with an axis of slots: its `list` entry in
/// kernel.json.
constexpr llvm::StringLiteral kList = "stencil.list";
/// On the argument that holds a PE's count of points, and then the values that
/// the host computes for each: the list's entry in kernel.json.
constexpr llvm::StringLiteral kListTable = "stencil.list_table";
/// On a list's array whose window was sized for a number of slots: that number.
constexpr llvm::StringLiteral kSlots = "stencil.slots";
/// On an array argument that a formula reads: a unit, or the array's shape if
/// the PEs do not hold it.
constexpr llvm::StringLiteral kHostReads = "stencil.host_reads";
/// On a loop over a PE's slots: what the cost model takes its length to be.
constexpr llvm::StringLiteral kLikelyTrips = "stencil.likely_trips";
/// On a condition in such a loop: the share of its runs in which it holds.
constexpr llvm::StringLiteral kLikelihood = "stencil.likelihood";
} // namespace stencil::attr

#endif // STENCIL_DIALECTS_STENCIL_LISTS_H
