// Makes one file, to be compiled from any folder, of an edited source.
#ifndef STENCIL_TOOLS_DRIVER_HOSTSOURCE_H
#define STENCIL_TOOLS_DRIVER_HOSTSOURCE_H

#include "tools/driver/Edits.h"
#include "tools/driver/Includes.h"
#include "tools/driver/checks/BuildChecks.h"

namespace stencil {

/// Headers that hold regions are copied in, and the source's other headers are
/// named by their full paths. Problems are reported as Clang diagnostics.
std::string printHostSource(clang::Preprocessor &preprocessor,
                            const std::vector<Include> &includes, Edits &edits,
                            const BuildChecks &checks);

} // namespace stencil

#endif // STENCIL_TOOLS_DRIVER_HOSTSOURCE_H
