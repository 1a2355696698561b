// Makes the dialects and passes known to MLIR.
#include "lowering/Pipeline.h"

#include "lowering/distribute/DistributePasses.h"
#include "lowering/emulate/EmulatePasses.h"
#include "lowering/interop/InteropPasses.h"
#include "lowering/lower/LowerPasses.h"
#include "lowering/normalise/NormalisePasses.h"
#include "lowering/raise/RaisePasses.h"
#include "lowering/vectorise/VectorisePasses.h"

#include "mlir/Dialect/ControlFlow/IR/ControlFlow.h"
#include "mlir/Dialect/Linalg/IR/Linalg.h"
#include "mlir/Dialect/Linalg/Transforms/TilingInterfaceImpl.h"
#include "mlir/Dialect/UB/IR/UBOps.h"
#include "mlir/Pass/PassRegistry.h"
#include "mlir/Transforms/Passes.h"

using namespace mlir;
using namespace stencil;

void stencil::registerDialects(DialectRegistry &registry) {
  registry.insert<StencilDialect, csl_stencil::CslStencilDialect,
                  csl::CslDialect, arith::ArithDialect, cf::ControlFlowDialect,
                  func::FuncDialect, linalg::LinalgDialect, math::MathDialect,
                  memref::MemRefDialect, scf::SCFDialect, ub::UBDialect>();
  linalg::registerTilingInterfaceExternalModels(registry);
  registerInteropDialects(registry);
  registerNormaliseInterfaces(registry);
}

void stencil::registerPasses() {
  registerTransformsPasses();
  registerInteropPasses();
  registerNormalisePasses();
  registerRaisePasses();
  registerDistributePasses();
  registerEmulatePasses();
  registerVectorisePasses();
  registerLowerPasses();
  PassPipelineRegistration<>(
      "stencil-normalise", "Normalises an imported kernel",
      [](OpPassManager &module) { normalise(module, Options()); });
}
