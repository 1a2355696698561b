#include "lowering/Pipeline.h"

#include "lowering/distribute/DistributePasses.h"
#include "lowering/interop/InteropPasses.h"
#include "lowering/lower/LowerPasses.h"
#include "lowering/lower/Memory.h"
#include "lowering/normalise/NormalisePasses.h"
#include "lowering/raise/RaisePasses.h"

#include "mlir/Dialect/ControlFlow/IR/ControlFlow.h"
#include "mlir/Dialect/Linalg/IR/Linalg.h"
#include "mlir/Dialect/UB/IR/UBOps.h"
#include "mlir/Transforms/Passes.h"

using namespace mlir;
using namespace stencil;

void stencil::registerDialects(DialectRegistry &registry) {
  registry.insert<StencilDialect, csl_stencil::CslStencilDialect,
                  csl::CslDialect, arith::ArithDialect, cf::ControlFlowDialect,
                  func::FuncDialect, linalg::LinalgDialect, math::MathDialect,
                  memref::MemRefDialect, scf::SCFDialect, ub::UBDialect>();
  registerInteropDialects(registry);
  registerNormaliseInterfaces(registry);
}

void stencil::registerPasses() {
  registerTransformsPasses();
  registerInteropPasses();
  registerNormalisePasses();
  registerNormalisePipeline();
  registerRaisePasses();
  registerDistributePasses();
  registerLowerPasses();
}

static Stage stageOf(ModuleOp module) {
  if (!module.getOps<csl::LayoutOp>().empty())
    return Stage::Csl;
  for (auto function : module.getOps<func::FuncOp>()) {
    if (function->hasAttr(csl_stencil::kFabricAttr))
      return Stage::CslStencil;
    if (function->hasAttr(attr::kTile))
      return Stage::Stencil;
  }
  return Stage::Imported;
}

static void addCleanUp(OpPassManager &passes) {
  passes.addPass(createCanonicalizerPass());
  passes.addPass(createCSEPass());
}

static bool forcesExchange(const Options &options) {
  return options.exchange != Exchange::Auto || options.chunks;
}

static void addDistributePasses(OpPassManager &passes, const Options &options) {
  // The passes that follow know a coefficient by its standing outside the loop.
  passes.addPass(createHoistInvariantsPass());
  passes.addPass(createCSEPass());
  passes.addPass(createDistributePass({.columns = options.optimise,
                                       .sums = !options.strictFloats,
                                       .forced = forcesExchange(options),
                                       .chunks = options.chunks}));
  addCleanUp(passes);
  passes.addPass(createHoistInvariantsPass());
  passes.addPass(createPlaceExchangesPass());
  if (options.optimise)
    passes.addPass(createTransposeTablesPass());
  if (options.optimise && !options.strictFloats)
    passes.addPass(createFoldLinearTermsPass(
        {.pairs = factsOf(options.chip).addsNeedPairedBanks}));
  passes.addPass(createHoistInvariantsPass());
  addCleanUp(passes);
}

static void addLowerPasses(OpPassManager &module, const Options &options) {
  OpPassManager &passes = module.nest<func::FuncOp>();
  if (options.optimise)
    passes.addPass(createVectorisePass(
        {.chip = options.chip, .strict = options.strictFloats}));
  passes.addPass(createLowerBufferedExchangePass());
  passes.addPass(createLowerExchangesPass());
  passes.addPass(createLowerVectorOpsPass());
  // Last, since an all-reduce brings arithmetic of its own.
  passes.addPass(createLegaliseMathPass());
  addCleanUp(passes);
  // Before outlining, while lifetimes can be read from structured code.
  module.addPass(createAllocateMemoryPass(
      {.chip = options.chip, .sdk = nameOf(options.sdk).str()}));
  addCleanUp(module);
  // Once pointers are offsets, and the memory left for code is known.
  if (options.optimise)
    module.addPass(createSpecialiseRotationsPass({.chip = options.chip}));
  addCleanUp(module);
  // Only arithmetic may move now: a DSD does not say what it writes.
  module.addPass(createLoopInvariantCodeMotionPass());
  addCleanUp(module);
}

static LogicalResult run(ModuleOp module,
                         function_ref<void(PassManager &)> populate) {
  PassManager passes(module.getContext());
  populate(passes);
  return passes.run(module);
}

/// The fewest chunks whose receive buffers fit beside the arrays.
static FailureOr<int64_t> chooseChunks(ModuleOp module, Options options) {
  constexpr int64_t kMostChunks = 64;
  for (options.chunks = 1; options.chunks < kMostChunks; options.chunks *= 2) {
    OwningOpRef<ModuleOp> trial = module.clone();
    if (failed(run(*trial, [&](PassManager &passes) {
          addDistributePasses(passes.nest<func::FuncOp>(), options);
          passes.addNestedPass<func::FuncOp>(createLowerBufferedExchangePass());
        })))
      return failure();
    if (llvm::all_of(trial->getOps<func::FuncOp>(), [&](func::FuncOp function) {
          return freeBytesOf(function, factsOf(options.chip)) >= 0;
        }))
      break;
  }
  return options.chunks;
}

static bool sumsNeighbours(func::FuncOp function) {
  return function
      .walk([](Operation *op) {
        return isa<csl_stencil::StreamOp, csl_stencil::ApplyOp>(op)
                   ? WalkResult::interrupt()
                   : WalkResult::advance();
      })
      .wasInterrupted();
}

static LogicalResult distribute(ModuleOp module, Options options) {
  if (options.exchange == Exchange::Buffered && options.chunks == 0) {
    FailureOr<int64_t> chunks = chooseChunks(module, options);
    if (failed(chunks))
      return failure();
    options.chunks = *chunks;
  }
  if (failed(run(module, [&](PassManager &passes) {
        addDistributePasses(passes.nest<func::FuncOp>(), options);
      })))
    return failure();
  if (forcesExchange(options))
    for (auto function : module.getOps<func::FuncOp>())
      if (!sumsNeighbours(function))
        emitRemark(function.getLoc(),
                   "--exchange and --chunks have no effect here: they apply to "
                   "sums over neighbours on 1x1 tiles, under --fp=fast");
  return success();
}

LogicalResult stencil::lowerTo(Stage last, ModuleOp module,
                               const Options &options, Snapshots *snapshots) {
  Stage first = stageOf(module);
  auto isWanted = [&](Stage stage) { return first < stage && stage <= last; };
  if (first > last)
    return module.emitError("this IR is already past the stage asked for");

  if (failed(run(module, [&](PassManager &passes) {
        if (usesFields(module) && first == Stage::Imported)
          addImportFieldsPasses(passes);
        if (!isWanted(Stage::Stencil))
          return;
        addNormalisePasses(passes, options);
        addRaisePasses(passes.nest<func::FuncOp>(), options);
        if (last == Stage::Stencil)
          passes.addNestedPass<func::FuncOp>(createSweepsToApplies());
      })))
    return failure();
  auto keep = [&](OwningOpRef<ModuleOp> Snapshots::*form) {
    if (snapshots)
      snapshots->*form = module.clone();
  };
  if (isWanted(Stage::CslStencil)) {
    keep(&Snapshots::raised);
    if (failed(distribute(module, options)))
      return failure();
  }
  if (!isWanted(Stage::Csl))
    return success();
  keep(&Snapshots::distributed);
  if (failed(run(module, [&](PassManager &passes) {
        addLowerPasses(passes, options);
      })))
    return failure();
  keep(&Snapshots::lowered);
  return run(module, [](PassManager &passes) {
    passes.addPass(createOutlineTasksPass());
    passes.addPass(createCSEPass());
  });
}
