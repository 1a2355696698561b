#include "lowering/Pipeline.h"

#include "dialects/stencil/Stencil.h"
#include "lowering/interop/Passes.h"
#include "lowering/normalise/Passes.h"
#include "lowering/raise/Passes.h"

#include "mlir/Dialect/ControlFlow/IR/ControlFlow.h"
#include "mlir/Dialect/UB/IR/UBOps.h"
#include "mlir/Transforms/Passes.h"

using namespace mlir;
using namespace stencil;

void stencil::registerDialects(DialectRegistry &registry) {
  registry.insert<StencilDialect, arith::ArithDialect, cf::ControlFlowDialect,
                  func::FuncDialect, math::MathDialect, memref::MemRefDialect,
                  scf::SCFDialect, ub::UBDialect>();
  registerInteropDialects(registry);
  registerNormaliseInterfaces(registry);
}

void stencil::registerPasses() {
  registerTransformsPasses();
  registerInteropPasses();
  registerNormalisePasses();
  registerNormalisePipeline();
  registerRaisePasses();
}

LogicalResult stencil::lowerTo(Stage last, ModuleOp module,
                               const Options &options) {
  PassManager passes(module.getContext());
  if (last >= Stage::Stencil) {
    addNormalisePasses(passes, options);
    addRaisePasses(passes.nest<func::FuncOp>(), options);
  }
  return passes.run(module);
}
