// A host source may be compiled with other flags than it was translated with.
// Where that would change what a kernel should compute, the compile or the
// launch fails. Other differences are allowed.
#ifndef STENCIL_TOOLS_DRIVER_CHECKS_BUILDCHECKS_H
#define STENCIL_TOOLS_DRIVER_CHECKS_BUILDCHECKS_H

#include "tools/driver/checks/MacroChecks.h"

namespace stencil {

class BuildChecks {
public:
  /// Must be made before `preprocessor` runs.
  BuildChecks(clang::Preprocessor &preprocessor,
              const std::vector<Include> &includes)
      : preprocessor(preprocessor), macros(preprocessor, includes) {}

  /// What only a launch can tell is added to `captures`.
  void addKernel(clang::ASTContext &ast, const SourceRegion &region,
                 const Instance &instance, Captures &captures);

  /// For the end of the host source.
  std::string print() const;

private:
  clang::Preprocessor &preprocessor;
  MacroChecks macros;
  std::vector<Assumption> assumptions;
};

} // namespace stencil

#endif // STENCIL_TOOLS_DRIVER_CHECKS_BUILDCHECKS_H
