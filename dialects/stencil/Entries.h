// Marks on a kernel whose launch reads a list of blocks. All are gone once it
// has been bound.
#ifndef STENCIL_DIALECTS_STENCIL_ENTRIES_H
#define STENCIL_DIALECTS_STENCIL_ENTRIES_H

#include "llvm/ADT/StringRef.h"

namespace stencil::attr {

/// On an array: one number of each entry of a list that also holds pointers.
constexpr llvm::StringLiteral kEntryMember = "stencil.entry_member";
/// On an array: it stands for whatever a pointer in such an entry points at,
/// and must prove to be unused.
constexpr llvm::StringLiteral kEntryPointer = "stencil.entry_pointer";
/// On a load: the name under which the launch binds its value in each trip.
constexpr llvm::StringLiteral kBoundValues = "stencil.bound_values";

} // namespace stencil::attr

#endif // STENCIL_DIALECTS_STENCIL_ENTRIES_H
