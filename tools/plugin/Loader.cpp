// StencilPlugin.so itself. It links no LLVM library: loading LLVM 22 into
// another release of Clang crashes before any code of ours could say why.
#include "tools/plugin/Libraries.h"

#include <cstdio>
#include <cstdlib>
#include <dlfcn.h>

[[noreturn]] static void stop(const char *message) {
  std::fprintf(stderr, "StencilPlugin: error: %s\n", message);
  std::_Exit(1);
}

[[gnu::constructor]] static void loadTranslator() {
  if (!dlopen(STENCIL_CLANG_LIBRARY, RTLD_LAZY | RTLD_NOLOAD))
    stop("this plugin works only in Clang 22; compile with clang-22 or "
         "clang++-22, or run stencil-translate and compile what it writes");
  if (!dlopen(STENCIL_PLUGIN_LIBRARY, RTLD_LAZY))
    stop(dlerror());
}
