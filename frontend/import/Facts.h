// An attempt at an import is optimistic: it takes each variable to be constant,
// each small array to be a set of variables and each loop to be counted. Where
// that proves wrong it notes a fact, and the import starts again. Facts only
// accumulate, so this ends.
#ifndef STENCIL_FRONTEND_IMPORT_FACTS_H
#define STENCIL_FRONTEND_IMPORT_FACTS_H

#include "frontend/Refusal.h"

#include "clang/AST/Stmt.h"
#include "llvm/ADT/StringSet.h"

namespace stencil::frontend {

/// What earlier attempts learnt. Objects are named by their keys.
struct Facts {
  llvm::StringMap<int64_t> bound;
  llvm::StringSet<> assigned;
  /// Arrays that need a buffer, with their elements' type.
  llvm::StringMap<clang::QualType> buffered;
  /// Pointers that are other names for what the region also reaches.
  llvm::DenseSet<const clang::VarDecl *> aliases;
  /// Tables that seemed constant, until the region wrote to them.
  llvm::DenseSet<const clang::VarDecl *> changedTables;
  /// The element of a host's array that its argument points at, if not 0.
  llvm::StringMap<int64_t> origins;
  /// Containers that need a flag to say whether a move has emptied them.
  llvm::StringSet<> emptied;
  /// References for which a snapshot of the value will not do.
  llvm::StringSet<> identified;
  llvm::DenseSet<const clang::Stmt *> uncounted, unrolled;
  /// Loops over a list whose length is bound at the launch, with its capacity.
  llvm::DenseMap<const clang::Stmt *, int64_t> lists;
  /// Functions that a pointer may hold, with why they cannot be imported.
  llvm::DenseMap<const clang::FunctionDecl *, std::string> uncallable;
  /// Whether a test for null has been left to the launch, and whether that has
  /// proved to bring in code that is refused.
  bool hasNullTests = false, assumesNonNull = false;
  /// Whether the region shares work among threads that it did not start.
  bool joinsTeam = false;

  /// What the host runs, with the reason.
  llvm::DenseMap<const clang::Stmt *, HostNeed> hostStatements;
  /// Variables and objects that the device never holds.
  llvm::StringSet<> heldByHost;
  /// Numbers that the device must hold, though they may come from a clock.
  llvm::StringSet<> neededByNests;
  /// The device's numbers that each site may set.
  std::map<std::pair<const clang::Stmt *, int>, llvm::StringSet<>> hostWrites;
  /// Whether the device computes an operand of a host statement.
  llvm::DenseMap<const clang::Expr *, bool> supplied;
  /// Loops whose assertions are left out, and the tests of single ones.
  llvm::DenseSet<const clang::Stmt *> uncheckedCode;
};

} // namespace stencil::frontend

#endif // STENCIL_FRONTEND_IMPORT_FACTS_H
