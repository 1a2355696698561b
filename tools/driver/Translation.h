// The work that the tool and the plugin share.
#ifndef STENCIL_TOOLS_DRIVER_TRANSLATION_H
#define STENCIL_TOOLS_DRIVER_TRANSLATION_H

#include "tools/driver/Output.h"
#include "tools/driver/Settings.h"
#include "tools/driver/SourceSet.h"

namespace stencil {

/// Adds to `output` a kernel for each region of the files that this run writes,
/// and gives every file the edits that the program's regions need. Problems are
/// reported as diagnostics. With `isWhole`, a program with no region gets a
/// warning.
void translateRegions(SourceSet &sources, const Settings &settings,
                      Output &output, bool isWhole = true);

} // namespace stencil

#endif // STENCIL_TOOLS_DRIVER_TRANSLATION_H
