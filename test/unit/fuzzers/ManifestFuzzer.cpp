// Parses its input as kernel.json.
#include "runtime/Manifest.h"

extern "C" int LLVMFuzzerTestOneInput(const char *data, size_t size) {
  llvm::consumeError(
      stencil::runtime::Manifest::parse({data, size}).takeError());
  return 0;
}
