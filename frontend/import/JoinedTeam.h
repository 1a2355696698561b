// A region that shares work among the threads of a team that was started
// outside it. The first thread launches it for all, while the others wait. So
// they must have come with the same values, and must leave with the new ones.
#ifndef STENCIL_FRONTEND_IMPORT_JOINEDTEAM_H
#define STENCIL_FRONTEND_IMPORT_JOINEDTEAM_H

#include "frontend/import/ImportParts.h"

namespace clang {
class OMPExecutableDirective;
} // namespace clang

namespace stencil::frontend {

class JoinedTeam {
public:
  explicit JoinedTeam(const ImportParts &parts)
      : ast(parts.ast), uses(parts.uses), context(parts.context),
        tree(parts.tree), storage(parts.storage) {}

  /// Notes that what was imported since `start` is not run by every thread.
  /// There is no `directive` if a test of the thread's number sees to that.
  void noteSharedOut(const clang::OMPExecutableDirective *directive,
                     Moment start);
  /// Checks an atomic or critical directive that every thread runs.
  void checkGuarded(Moment start);
  /// The variables of which each thread may have its own.
  std::vector<ImportedKernel::TeamVariable> describe();

private:
  bool mayBeThreadsOwn(const Object &object) const;

  clang::ASTContext &ast;
  const Uses &uses;
  ImportContext &context;
  ObjectTree &tree;
  ObjectStorage &storage;

  /// How many of each object's reads and writes are in such code.
  llvm::DenseMap<const Object *, int64_t> sharedReads, sharedWrites;
};

} // namespace stencil::frontend

#endif // STENCIL_FRONTEND_IMPORT_JOINEDTEAM_H
