// Compiles its input as a CSL layout, or runs it as a case of test/simulator.
#include "simulator/Simulator.h"

using namespace cslsim;

static constexpr llvm::StringLiteral kLayout =
#include "test/simulator/Inputs/layout.csl.inc"
    ;
static constexpr llvm::StringLiteral kSupport =
#include "test/simulator/Inputs/support.csl.inc"
    ;

static llvm::Error run(const CompileOptions &options) {
  llvm::Expected<Program> program = Program::compile("layout.csl", options);
  if (!program)
    return program.takeError();
  llvm::Expected<Simulator> simulator =
      Simulator::load(*program, {.maxCycles = 5000, .memoryLimit = 1 << 30});
  if (!simulator)
    return simulator.takeError();
  if (llvm::Error error = simulator->launch("run").takeError())
    return error;
  return simulator->stop();
}

extern "C" int LLVMFuzzerTestOneInput(const char *data, size_t size) {
  llvm::StringRef text(data, size);
  // The low limit keeps endless loops from taking all of the time.
  CompileOptions options{.chip = size % 2 ? Arch::Wse2 : Arch::Wse3,
                         .sdk = text.contains(" 1.4") ? SdkRelease::V1_4
                                                      : SdkRelease::V2_10,
                         .params = {{"pes", text.contains("pes=") ? 2 : 1}},
                         .files = {{"input.csl", text.str()},
                                   {"layout.csl", kLayout.str()},
                                   {"case.csl", (text + kSupport).str()}},
                         .stepLimit = 5000};
  llvm::consumeError(text.contains("@set_rectangle")
                         ? Program::compile("input.csl", options).takeError()
                         : run(options));
  return 0;
}
