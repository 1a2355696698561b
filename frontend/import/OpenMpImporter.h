// Imports an OpenMP directive as a team of one thread would run it. That is
// what any team computes, unless the program depends on the team's size, which
// is looked for here.
#ifndef STENCIL_FRONTEND_IMPORT_OPENMPIMPORTER_H
#define STENCIL_FRONTEND_IMPORT_OPENMPIMPORTER_H

#include "frontend/Refusal.h"
#include "frontend/import/JoinedTeam.h"

namespace stencil::frontend {

class OpenMpImporter {
public:
  explicit OpenMpImporter(const ImportParts &parts)
      : uses(parts.uses), facts(parts.facts), context(parts.context),
        storage(parts.storage), statements(parts.statements), host(parts.host),
        parts(parts), joined(parts),
        team(facts.joinsTeam ? Team::Joined : Team::Outside) {}

  void import(const clang::OMPExecutableDirective *directive);
  /// Imports `if (thread == 0)` as `omp master`. False for any other branch.
  bool importIfFirstThread(const clang::IfStmt *branch);
  /// Whether just one thread runs the code that is being imported.
  bool isOneThread() const {
    return team == Team::Outside || team == Team::One || isInSingle;
  }
  bool isInTeam() const { return team != Team::Outside; }
  /// Nothing unless the region is launched once for a whole team.
  std::optional<std::vector<ImportedKernel::TeamVariable>> finish();

private:
  void checkOrphan(const clang::OMPExecutableDirective *directive);
  void checkThreadLocals(const clang::OMPExecutableDirective *directive,
                         Moment start);

  const Uses &uses;
  Facts &facts;
  ImportContext &context;
  ObjectStorage &storage;
  StatementImporter &statements;
  HostView &host;
  /// For DataSharing.
  const ImportParts &parts;

  JoinedTeam joined;
  /// A thread that launches the kernel for itself, a team that launches it
  /// together, or one that the region starts.
  enum class Team { Outside, Joined, One, Many };
  Team team;
  /// Whether a `single`, a `master` or the like encloses the code.
  bool isInSingle = false;
  /// Whether a directive gives the code to only some of the joined threads.
  bool isSharedOut = false;
  /// Whether no directive stands between the code and its team's start.
  bool isForAll = true;
  /// The error for a `master` directive. It is dropped if the region turns out
  /// to share work among the team.
  std::optional<Refusal> strayMaster;
};

} // namespace stencil::frontend

#endif // STENCIL_FRONTEND_IMPORT_OPENMPIMPORTER_H
