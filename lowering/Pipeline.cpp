// Every pass, in the order in which it runs. `lowerTo` joins the parts.
#include "lowering/Pipeline.h"

#include "lowering/PassRunner.h"
#include "lowering/distribute/DistributePasses.h"
#include "lowering/interop/InteropPasses.h"
#include "lowering/lower/LowerPasses.h"
#include "lowering/model/MemoryUse.h"
#include "lowering/normalise/NormalisePasses.h"
#include "lowering/raise/RaisePasses.h"

#include "mlir/Transforms/Passes.h"

using namespace mlir;
using namespace stencil;

static void cleanUp(OpPassManager &passes) {
  passes.addPass(createCanonicalizerPass());
  passes.addPass(createCSEPass());
}

/// Only for a module that is written with xDSL's fields.
static void importFields(OpPassManager &module, const Options &) {
  module.addPass(createAdoptModule());
  OpPassManager &kernel = module.nest<func::FuncOp>();
  kernel.addPass(createBufferizeTemps());
  kernel.addPass(createApplyToLoops());
}

void stencil::normalise(OpPassManager &module, const Options &options) {
  OpPassManager &values = module.nest<func::FuncOp>();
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
  module.addPass(createSymbolDCEPass());
  module.addPass(
      createNarrowFloats({options.demoteDouble, options.strictFloats}));

  OpPassManager &arrays = module.nest<func::FuncOp>();
  arrays.addPass(createSplitSelects());
  arrays.addPass(createRecoverAxes());
  arrays.addPass(createForwardStores());
  // Flat addresses need not fit 32 bits, so they must be gone.
  arrays.addPass(createNarrowIntegers());
  arrays.addPass(createCheckCounts());
  arrays.addPass(createPlaceChecks());
  arrays.addPass(createSimplify());
  arrays.addPass(createDefineValues());
  module.addPass(createSymbolDCEPass());
}

static void prepareToRaise(OpPassManager &module, const Options &options) {
  OpPassManager &kernel = module.nest<func::FuncOp>();
  kernel.addPass(createHoistIndicesPass());
  kernel.addPass(createCSEPass());
  if (options.optimise) {
    kernel.addPass(createSplitWrappedStoresPass());
    kernel.addPass(createGhostLinesPass());
    kernel.addPass(createCSEPass());
  }
}

static void raiseSweeps(OpPassManager &module, const Options &options) {
  module.addNestedPass<func::FuncOp>(
      createRaisePass({.wse2 = options.chip == Chip::Wse2,
                       .fabric = llvm::to_vector(options.fabric),
                       .distribute = llvm::to_vector(options.distribute),
                       .tile = llvm::to_vector(options.tile),
                       .strictFloats = options.strictFloats,
                       .optimise = options.optimise}));
}

static void tidySweeps(OpPassManager &module, const Options &) {
  OpPassManager &kernel = module.nest<func::FuncOp>();
  // Raising leaves each reduced scalar in a slot.
  kernel.addPass(createMem2Reg());
  kernel.addPass(createTidySweepsPass());
  kernel.addPass(createCSEPass());
}

/// Only for `--emit=stencil`.
static void exportFields(OpPassManager &module, const Options &) {
  module.addNestedPass<func::FuncOp>(createSweepsToApplies());
}

static bool forcesExchange(const Options &options) {
  return options.exchange != Exchange::Auto || options.chunks;
}

static void distribute(OpPassManager &module, const Options &options) {
  OpPassManager &kernel = module.nest<func::FuncOp>();
  // The passes that follow know a coefficient by its standing outside the loop.
  kernel.addPass(createHoistInvariantsPass());
  kernel.addPass(createCSEPass());
  kernel.addPass(createDistributePass({.columns = options.optimise,
                                       .sums = !options.strictFloats,
                                       .forced = forcesExchange(options),
                                       .chunks = options.chunks}));
  cleanUp(kernel);
  kernel.addPass(createHoistInvariantsPass());
  kernel.addPass(createPlaceExchangesPass());
  if (options.optimise)
    kernel.addPass(createTransposeTablesPass());
  if (options.optimise && !options.strictFloats)
    kernel.addPass(createFoldLinearTermsPass(
        {.pairs = factsOf(options.chip).addsNeedPairedBanks}));
  kernel.addPass(createHoistInvariantsPass());
  cleanUp(kernel);
}

static void lower(OpPassManager &module, const Options &options) {
  OpPassManager &kernel = module.nest<func::FuncOp>();
  if (options.optimise)
    kernel.addPass(createVectorisePass(
        {.chip = options.chip, .strict = options.strictFloats}));
  kernel.addPass(createLowerBufferedExchangePass());
  kernel.addPass(createLowerExchangesPass());
  kernel.addPass(createLowerVectorOpsPass());
  // Last, since an all-reduce brings arithmetic of its own.
  kernel.addPass(createLegaliseMathPass({.strict = options.strictFloats}));
  kernel.addPass(createGuardUndefinedPass());
  cleanUp(kernel);
  // Before outlining, while lifetimes can be read from structured code.
  module.addPass(createAllocateMemoryPass(
      {.chip = options.chip, .sdk = nameOf(options.sdk).str()}));
  cleanUp(module);
  // Once pointers are offsets, and the memory left for code is known.
  if (options.optimise)
    module.addPass(createSpecialiseRotationsPass({.chip = options.chip}));
  cleanUp(module);
  // Only arithmetic may move now: a DSD does not say what it writes.
  module.addPass(createLoopInvariantCodeMotionPass());
  cleanUp(module);
}

static void outline(OpPassManager &module, const Options &) {
  module.addPass(createOutlineTasksPass());
  module.addPass(createCSEPass());
}

/// Last, so that the printer has only to read.
static void prepareToPrint(OpPassManager &module, const Options &) {
  module.addPass(createNameValuesPass());
  module.addPass(createQuoteSourcePass());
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

/// The fewest chunks whose receive buffers fit beside the arrays.
static FailureOr<int64_t> chooseChunks(ModuleOp module, Options options) {
  constexpr int64_t kMostChunks = 64;
  auto addBuffers = [](OpPassManager &passes, const Options &) {
    passes.addNestedPass<func::FuncOp>(createLowerBufferedExchangePass());
  };
  options.printAfter.clear();
  for (options.chunks = 1; options.chunks < kMostChunks; options.chunks *= 2) {
    OwningOpRef<ModuleOp> trial = module.clone();
    if (failed(PassRunner().run(*trial, options, {distribute, +addBuffers})))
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

static LogicalResult runDistribution(PassRunner &runner, ModuleOp module,
                                     Options options) {
  if (options.exchange == Exchange::Buffered && options.chunks == 0) {
    FailureOr<int64_t> chunks = chooseChunks(module, options);
    if (failed(chunks))
      return failure();
    options.chunks = *chunks;
  }
  if (failed(runner.run(module, options, {distribute})))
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

  PassRunner runner;
  auto run = [&](ArrayRef<PassRunner::Part> parts) {
    return succeeded(runner.run(module, options, parts));
  };
  auto keep = [&](OwningOpRef<ModuleOp> Snapshots::*form) {
    if (snapshots)
      snapshots->*form = module.clone();
  };
  if (first == Stage::Imported && usesFields(module) && !run({importFields}))
    return failure();
  if (isWanted(Stage::Stencil)) {
    if (!run({normalise, prepareToRaise, raiseSweeps, tidySweeps}) ||
        (last == Stage::Stencil && !run({exportFields})))
      return failure();
  }
  if (isWanted(Stage::CslStencil)) {
    keep(&Snapshots::raised);
    if (failed(runDistribution(runner, module, options)))
      return failure();
  }
  if (isWanted(Stage::Csl)) {
    keep(&Snapshots::distributed);
    if (!run({lower}))
      return failure();
    keep(&Snapshots::lowered);
    if (!run({outline}))
      return failure();
  }
  if (last == Stage::Csl && !run({prepareToPrint}))
    return failure();
  return runner.checkPrinted(module.getLoc(), options);
}
