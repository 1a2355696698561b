// What the host's libraries do, by the names of their functions. A known one
// touches only what its arguments lead to, and keeps no pointer to it.
#ifndef STENCIL_FRONTEND_HOST_KNOWNCALLS_H
#define STENCIL_FRONTEND_HOST_KNOWNCALLS_H

#include "clang/AST/Decl.h"

namespace stencil::frontend {

enum class CallKind {
  /// Prints, formats or appends. Nothing can tell when it ran.
  Quiet,
  Clock,
  Plain,
  /// May throw, or ends the program through `exit`.
  Leaves,
  /// Ends the program, or leaves the region, with no clean-up.
  Aborts,
  SetsRounding,
  /// Tells the size of an OpenMP team, or a thread's place in it.
  AsksTeam,
  /// One of MPI's, whose buffers are known only when it runs.
  Message,
  Unknown
};

CallKind kindOfCall(const clang::FunctionDecl *callee);

/// A pointer argument, and those whose product is the number of its bytes.
struct SizedArgument {
  unsigned pointer;
  llvm::SmallVector<unsigned, 2> factors;
};
llvm::SmallVector<SizedArgument, 2>
sizedArgumentsOf(const clang::FunctionDecl *callee);

/// Whether a known function only reads through an argument, whatever its type.
bool onlyReads(const clang::FunctionDecl *callee, unsigned argument);

/// Whether a value of this type may lead to numbers that it does not own. Text,
/// files and streams do not.
bool mayHoldPointers(clang::QualType type);

/// Whether it may lead to characters that it does not own.
bool mayPointAtText(clang::QualType type);

} // namespace stencil::frontend

#endif // STENCIL_FRONTEND_HOST_KNOWNCALLS_H
