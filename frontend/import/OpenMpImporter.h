// Imports an OpenMP directive as a team of one thread would run it. That is
// what any team computes, unless the program depends on the team's size or
// belongs to a team that was started outside; both are looked for here.
#ifndef STENCIL_FRONTEND_IMPORT_OPENMPIMPORTER_H
#define STENCIL_FRONTEND_IMPORT_OPENMPIMPORTER_H

#include "frontend/import/ImportParts.h"

namespace clang {
class OMPExecutableDirective;
} // namespace clang

namespace stencil::frontend {

class OpenMpImporter {
public:
  explicit OpenMpImporter(const ImportParts &parts)
      : ast(parts.ast), uses(parts.uses), context(parts.context),
        storage(parts.storage), statements(parts.statements), host(parts.host),
        parts(parts) {}

  void import(const clang::OMPExecutableDirective *directive);

private:
  void checkOrphan(const clang::OMPExecutableDirective *directive);
  void checkThreadLocals(const clang::OMPExecutableDirective *directive,
                         Moment start);

  clang::ASTContext &ast;
  const Uses &uses;
  ImportContext &context;
  ObjectStorage &storage;
  StatementImporter &statements;
  HostView &host;
  /// For DataSharing.
  const ImportParts &parts;

  /// Whichever team launches the kernel, or one that the region starts.
  enum class Team { Outside, One, Many };
  Team team = Team::Outside;
};

} // namespace stencil::frontend

#endif // STENCIL_FRONTEND_IMPORT_OPENMPIMPORTER_H
