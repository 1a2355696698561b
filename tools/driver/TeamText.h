// The text that makes the threads of an OpenMP team meet at a region, so that
// it is launched once.
#ifndef STENCIL_TOOLS_DRIVER_TEAMTEXT_H
#define STENCIL_TOOLS_DRIVER_TEAMTEXT_H

#include "tools/driver/Edits.h"

namespace stencil {

class TeamText {
public:
  /// For each instantiation of one region.
  void add(const Instance &instance, const ImportedKernel &kernel);
  /// After `edits` has the region's launches.
  void addTo(Edits &edits, const SourceRegion &region,
             const std::vector<KernelLaunch> &launches) const;

private:
  bool isJoined = false;
  /// Initialisers of `__stencil_own`.
  llvm::SetVector<std::string, std::vector<std::string>, std::set<std::string>>
      variables;
  /// The word `none` of each `default` clause around the region.
  std::set<clang::SourceLocation> strictDefaults;
};

} // namespace stencil

#endif // STENCIL_TOOLS_DRIVER_TEAMTEXT_H
