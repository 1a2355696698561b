// StencilPlugin.so itself. It links no LLVM library: loading LLVM 22 into
// another release of Clang crashes before any code of ours could say why.
#include "tools/plugin/Libraries.h"

#include <cstdio>
#include <cstdlib>
#include <dlfcn.h>
#include <string>

[[noreturn]] static void stop(const char *message) {
  std::fprintf(stderr, "StencilPlugin: error: %s\n", message);
  std::_Exit(1);
}

[[gnu::constructor]] static void loadTranslator() {
  if (!dlopen(STENCIL_CLANG_LIBRARY, RTLD_LAZY | RTLD_NOLOAD))
    stop("this plugin works only in Clang 22; compile with clang-22 or "
         "clang++-22, or run stencil-translate and compile what it writes");
  // $ORIGIN would name the wrong folder where a sanitizer intercepts dlopen.
  Dl_info self;
  dladdr(reinterpret_cast<void *>(&loadTranslator), &self);
  std::string library = self.dli_fname;
  library.erase(library.rfind('/') + 1).append(STENCIL_PLUGIN_LIBRARY);
  if (!dlopen(library.c_str(), RTLD_LAZY))
    stop(dlerror());
}
