#ifndef STENCIL_TOOLS_STENCIL_TRANSLATE_TOOL_H
#define STENCIL_TOOLS_STENCIL_TRANSLATE_TOOL_H

namespace stencil {

/// All of `stencil-translate`, in a library so that it can use the precompiled
/// headers.
int toolMain(int argc, char **argv);

} // namespace stencil

#endif // STENCIL_TOOLS_STENCIL_TRANSLATE_TOOL_H
