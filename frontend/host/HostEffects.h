// What a piece of code that the host runs may read and write.
#ifndef STENCIL_FRONTEND_HOST_HOSTEFFECTS_H
#define STENCIL_FRONTEND_HOST_HOSTEFFECTS_H

#include "frontend/import/ImportParts.h"

#include <set>

namespace stencil::frontend {

enum class HostAccess {
  Read,
  /// The code is able to write it, but is not seen to.
  Perhaps,
  Write
};

/// Elements in a buffer. Its values are computed by the device.
struct HostSlice {
  struct Repeat {
    Value count, strideBytes;
    /// How far it moves along each table of rows; empty if along none.
    SmallVector<Value, 0> rowSteps{};
  };

  Address address;
  HostAccess access;
  /// How many lie together from the address on; null for the whole array.
  Value bytes;
  SmallVector<Repeat, 2> repeats;
  /// Whether a loop stores something there that is not a mere copy.
  bool isComputed = false;
  /// Whether MPI says which elements, when it is called.
  bool isMessage = false;
};

struct HostReach {
  Object *object;
  HostAccess access;
  /// Whether that includes its parts, and all that it points at.
  bool isDeep;
};

struct HostEffects {
  std::vector<HostSlice> slices;
  std::vector<HostReach> objects;
  /// If the user lists the arrays, the first of `objects` that is in a list.
  std::optional<size_t> firstListed;
  /// The numbers that are computed from elements, with the arrays of those.
  llvm::DenseMap<const Expr *, SmallVector<Object *, 1>> elements{};
  /// The integers that the slices were computed from.
  SmallVector<Object *> inputs;
  /// The keys of the host's own variables that it uses, and that hold pointers.
  std::set<std::string> holders;
  /// Whether it may leave in those a pointer to what it reaches.
  bool keepsPointers = false;
  /// Whether it follows a pointer of unknown origin.
  bool reachesEscaped = false;
  /// The variables in which it finds such pointers.
  SmallVector<const clang::VarDecl *> untraced{};
  /// Variables that it uses though the import has no object for them, and that
  /// are not among those: the host's own, and those that point only at text.
  llvm::SetVector<const clang::VarDecl *> unfollowed{};
  bool callsUnknown = false;
  /// The program's own functions that it calls.
  llvm::SmallPtrSet<const clang::FunctionDecl *, 4> callees{};
  /// MPI's functions that it calls through wrappers.
  llvm::SetVector<const clang::FunctionDecl *> messages{};
  /// What the requests that it starts write, when a later call completes them.
  std::shared_ptr<HostEffects> awaited;
  bool completesRequests = false;
  /// Whether nothing could tell if it ran late.
  bool isQuiet = true;
  bool mayLeave = false, mayAbort = false;
};

} // namespace stencil::frontend

#endif // STENCIL_FRONTEND_HOST_HOSTEFFECTS_H
