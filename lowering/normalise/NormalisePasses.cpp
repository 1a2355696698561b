#include "lowering/normalise/NormalisePasses.h"

#include "mlir/Pass/PassRegistry.h"
#include "mlir/Transforms/Passes.h"

using namespace mlir;
using namespace stencil;

void stencil::addNormalisePasses(OpPassManager &passes,
                                 const Options &options) {
  OpPassManager &values = passes.nest<func::FuncOp>();
  values.addPass(createPromoteSlots());
  values.addPass(createSCCPPass());
  values.addPass(createSimplify());
  values.addPass(createCountLoops());
  values.addPass(createCheckSizes());
  // The counter inside a tile would otherwise pass for an offset.
  values.addPass(createMergeTiles({options.strictFloats}));
  values.addPass(createExposeRows());
  values.addPass(createUnroll());

  values.addPass(createNumberBuffers());
  values.addPass(createDefineValues());

  // By now, constant expressions have been folded in the source's precision.
  passes.addPass(createSymbolDCEPass());
  passes.addPass(
      createNarrowFloats({options.demoteDouble, options.strictFloats}));

  OpPassManager &arrays = passes.nest<func::FuncOp>();
  arrays.addPass(createSplitSelects());
  arrays.addPass(createRecoverAxes());
  arrays.addPass(createForwardStores());
  // Flat addresses need not fit 32 bits, so they must be gone.
  arrays.addPass(createNarrowIntegers());
  arrays.addPass(createSimplify());
  arrays.addPass(createDefineValues());
  passes.addPass(createSymbolDCEPass());
}

void stencil::registerNormalisePipeline() {
  PassPipelineRegistration<>(
      "stencil-normalise", "Normalises an imported kernel",
      [](OpPassManager &passes) { addNormalisePasses(passes, Options()); });
}
