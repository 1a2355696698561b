// Parses and evaluates its input as a CSL layout, and as a PE's program.
#include "simulator/Simulator.h"

static constexpr char kLayout[] = R"(
layout {
  @set_rectangle(1, 1);
  @set_tile_code(0, 0, "input.csl", .{});
})";

extern "C" int LLVMFuzzerTestOneInput(const char *data, size_t size) {
  cslsim::CompileOptions options;
  options.memcpy = false;
  options.files = {{"input.csl", {data, size}}, {"layout.csl", kLayout}};
  for (const auto &[name, text] : options.files)
    llvm::consumeError(cslsim::Program::compile(name, options).takeError());
  return 0;
}
