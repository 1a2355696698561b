// Every pass, in the order in which it runs. `lowerTo` joins the parts.
#include "lowering/Pipeline.h"

#include "dialects/stencil/Pairs.h"
#include "lowering/PassRunner.h"
#include "lowering/analysis/ColumnReads.h"
#include "lowering/distribute/BundleSums.h"
#include "lowering/distribute/ColumnRoom.h"
#include "lowering/distribute/DistributePasses.h"
#include "lowering/emulate/EmulatePasses.h"
#include "lowering/interop/InteropPasses.h"
#include "lowering/lower/LowerPasses.h"
#include "lowering/model/MemoryUse.h"
#include "lowering/normalise/NormalisePasses.h"
#include "lowering/raise/RaisePasses.h"
#include "lowering/raise/WindowPlan.h"
#include "lowering/vectorise/VectorisePasses.h"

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
  values.addPass(createCheckLimits());
  values.addPass(createSimplify());
  values.addPass(createCountLoops());
  values.addPass(createCheckSizes());
  // The counter inside a tile would otherwise pass for an offset.
  values.addPass(createMergeTiles({options.strictFloats}));
  values.addPass(createExposeRows());
  values.addPass(createCountWindows());
  values.addPass(createUnroll());

  values.addPass(createNumberBuffers());
  values.addPass(createDefineValues());

  // By now, constant expressions have been folded in the source's precision.
  module.addPass(createSymbolDCEPass());
  module.addPass(createNarrowFloats(
      {options.demoteDouble, options.emulateDouble, options.strictFloats}));

  OpPassManager &arrays = module.nest<func::FuncOp>();
  arrays.addPass(createFollowData());
  // A wrap or a clamp must not be split as other choices are.
  arrays.addPass(createUnifyEdges());
  arrays.addPass(createSplitSelects());
  arrays.addPass(createSplitBuffers());
  arrays.addPass(createRecoverAxes());
  arrays.addPass(createCheckHostStatements());
  arrays.addPass(createForwardStores());
  // Flat addresses need not fit 32 bits, so they must be gone.
  arrays.addPass(createNarrowIntegers());
  arrays.addPass(createCheckCounts());
  arrays.addPass(createPlaceChecks());
  arrays.addPass(createSimplify());
  arrays.addPass(createDefineValues());
  arrays.addPass(createExpandReductions({options.strictFloats}));
  module.addPass(createSymbolDCEPass());
}

static void prepareToRaise(OpPassManager &module, const Options &options) {
  OpPassManager &kernel = module.nest<func::FuncOp>();
  kernel.addPass(createMarkListsPass());
  kernel.addPass(createMergeStepAxesPass());
  kernel.addPass(createHoistIndicesPass());
  kernel.addPass(createCSEPass());
  kernel.addPass(createSplitWorkArraysPass());
  kernel.addPass(createTrimPaddingPass());
  kernel.addPass(createSplitWrappedStoresPass());
  if (options.optimise)
    kernel.addPass(createGhostLinesPass());
  kernel.addPass(createCSEPass());
}

/// Only if histories are streamed, which leaves each window's start in a slot.
static void settleWindows(OpPassManager &module, const Options &) {
  OpPassManager &kernel = module.nest<func::FuncOp>();
  kernel.addPass(createPromoteSlots());
  kernel.addPass(createCSEPass());
}

/// The mapper stands here. It runs the parts below on each mapping that it
/// tries; see `mapAndDescend`. This pass takes its first guess instead.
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

/// Late, so that no pass that reorders arithmetic has yet to run, and each PE's
/// part of a reduction can be seen.
static void emulateDouble(OpPassManager &kernel, const Options &options) {
  kernel.addPass(createEmulateDoublePass(
      {options.chip, options.strictFloats, options.optimise}));
  kernel.addPass(createPromoteSlots());
  cleanUp(kernel);
  kernel.addPass(createHoistInvariantsPass());
}

static void distribute(OpPassManager &module, const Options &options) {
  if (options.emulateDouble)
    module.addPass(createSplitArraysPass());
  OpPassManager &kernel = module.nest<func::FuncOp>();
  if (options.optimise)
    kernel.addPass(createFuseSweepsPass());
  kernel.addPass(createMarkWriteOnlyPass());
  // The passes that follow know a coefficient by its standing outside the loop.
  kernel.addPass(createHoistInvariantsPass());
  kernel.addPass(createCSEPass());
  if (options.optimise) {
    // First, while the ranges of the indices are plain.
    kernel.addPass(createSplitRangesPass({options.chip}));
    // Before a test of colour can become a mask.
    kernel.addPass(createPackColoursPass());
    kernel.addPass(createFlattenBranchesPass({options.strictFloats}));
    kernel.addPass(
        createShortenPipelinesPass({options.chip, options.strictFloats}));
    if (!options.strictFloats)
      kernel.addPass(createRestrictColumnsPass());
    kernel.addPass(createCutColumnsPass(
        {options.chip, !options.strictFloats && !options.forcesExchange()}));
    kernel.addPass(createHoistInvariantsPass());
    kernel.addPass(createCSEPass());
    kernel.addPass(
        createShareShiftedValuesPass({options.chip, options.strictFloats}));
    kernel.addPass(createCSEPass());
  }
  kernel.addPass(createDistributePass({.chip = options.chip,
                                       .columns = options.optimise,
                                       .sums = !options.strictFloats,
                                       .forced = options.forcesExchange(),
                                       .chunks = options.chunks}));
  kernel.addPass(createMeetSumsPass());
  cleanUp(kernel);
  kernel.addPass(createFitWindowsPass({options.chip, options.optimise}));
  // Tests of one cell must be one value before the inner ones can fold.
  kernel.addPass(createCSEPass());
  cleanUp(kernel);
  kernel.addPass(createServePointsPass(
      {options.chip, options.optimise, options.strictFloats}));
  cleanUp(kernel);
  kernel.addPass(createCountRepeatsPass({options.chip}));
  kernel.addPass(createHoistInvariantsPass());
  kernel.addPass(createPlaceExchangesPass());
  if (options.optimise && !options.strictFloats && !options.forcesExchange())
    kernel.addPass(createStreamFetchedSumsPass({options.chip}));
  if (options.optimise) {
    kernel.addPass(createSplitRangesPass({options.chip}));
    kernel.addPass(createTransposeTablesPass());
    kernel.addPass(createSplitRecurrencesPass(
        {.chip = options.chip, .strict = options.strictFloats}));
  }
  if (options.optimise && !options.strictFloats)
    kernel.addPass(createFoldLinearTermsPass(
        {.pairs = factsOf(options.chip).addsNeedPairedBanks}));
  kernel.addPass(createHoistInvariantsPass());
  cleanUp(kernel);
  if (options.optimise) {
    kernel.addPass(createHoistFieldsPass({options.chip, options.strictFloats}));
    cleanUp(kernel);
    // Last, since a mask that is kept needs no indices.
    kernel.addPass(createTabulateIndicesPass({options.chip}));
    cleanUp(kernel);
  }
  if (options.emulateDouble)
    emulateDouble(kernel, options);
}

static void vectorise(OpPassManager &module, const Options &options) {
  OpPassManager &kernel = module.nest<func::FuncOp>();
  Chip chip = options.chip;
  bool strict = options.strictFloats;
  kernel.addPass(createLoopsToLinalgPass({chip, strict, options.optimise}));
  kernel.addPass(createRaiseContractionsPass());
  if (!options.optimise)
    return;
  // From a matmul to a matvec, and from that to a dot.
  for (unsigned dimensions : {2, 1})
    kernel.addPass(createLowerContractionsPass({chip, strict, dimensions}));
  kernel.addPass(createTileStripsPass({chip, strict}));
  kernel.addPass(createComposeViewsPass());
  kernel.addPass(createVectorisePass({chip, strict}));
}

static void lower(OpPassManager &module, const Options &options) {
  OpPassManager &kernel = module.nest<func::FuncOp>();
  kernel.addPass(createLowerBufferedExchangePass());
  if (options.optimise)
    kernel.addPass(createLowerVectorOpsPass({.chip = options.chip}));
  kernel.addPass(createLinalgToLoopsPass());
  kernel.addPass(createComposeViewsPass());
  // What a linalg op reduces is in a slot.
  kernel.addPass(createPromoteSlots());
  kernel.addPass(createLegaliseMathPass({.strict = options.strictFloats}));
  kernel.addPass(createGuardUndefinedPass());
  kernel.addPass(createLowerBundleSumsPass());
  // Last, since an all-reduce's conversions are in range and need no guard.
  kernel.addPass(createLowerExchangesPass({options.chip, options.optimise}));
  if (options.optimise)
    kernel.addPass(createFollowPipelinesPass());
  cleanUp(kernel);
  // Before outlining, while lifetimes can be read from structured code.
  module.addPass(createAllocateMemoryPass(
      {.chip = options.chip, .sdk = nameOf(options.sdk).str()}));
  // Before folding, which would make the copies of a sweep differ.
  module.addPass(createShareSweepsPass({.chip = options.chip}));
  cleanUp(module);
  module.addPass(createCheckMemoryPass({.chip = options.chip}));
  // Once pointers are offsets, and the memory left for code is known.
  if (options.optimise)
    module.addPass(createSpecialiseRotationsPass({.chip = options.chip}));
  cleanUp(module);
  // Only arithmetic may move now: a DSD does not say what it writes.
  module.addPass(createLoopInvariantCodeMotionPass());
  if (options.optimise)
    module.addPass(createCountRemaindersPass());
  cleanUp(module);
  if (options.optimise) {
    module.addPass(createKeepDescriptorsPass());
    module.addPass(createPlanUnrollingPass());
  }
}

static void outline(OpPassManager &module, const Options &) {
  // After the trials, whose predictions follow structured loops.
  module.addNestedPass<func::FuncOp>(createUnrollStepsPass());
  module.addNestedPass<func::FuncOp>(createLeaveEarlyPass());
  module.addNestedPass<func::FuncOp>(createPlaceStopsPass());
  module.addNestedPass<func::FuncOp>(createPromoteSlots());
  module.addPass(createLowerHostStatementsPass());
  module.addPass(createOutlineTasksPass());
  module.addPass(createLoadRegistersPass());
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

static void setBytes(ModuleOp module, StringRef name, int64_t bytes) {
  for (auto function : module.getOps<func::FuncOp>())
    function->setAttr(name, Builder(module).getI64IntegerAttr(bytes));
}

static int64_t freeBytesIn(ModuleOp module, Chip chip) {
  int64_t least = INT64_MAX;
  for (auto function : module.getOps<func::FuncOp>())
    least = std::min(least, freeBytesOf(function, factsOf(chip)));
  return least;
}

/// With less than this free after distribution, vectors would be very short.
constexpr int64_t kWorkingBytes = 1024;

/// Whether strips are worth trying, if whole columns leave `free`.
static bool mayWantStrips(ModuleOp raised, int64_t free) {
  // With less than this, vectors would cover a bundle's columns one by one.
  constexpr int64_t kBundleBytes = 4096;
  int64_t least = INT64_MIN, steady = 0;
  raised.walk([&](SweepOp sweep) {
    if (!soleColumnLoopOf(sweep))
      return;
    bool isBundle = tileAround(sweep) != Extents{1, 1};
    least = std::max(
        {least, isBundle ? kBundleBytes : kWorkingBytes, vectorBytesOf(sweep)});
    steady += steadyBytesOf(sweep);
  });
  return free < least + steady;
}

/// The room for the widest strips of columns that fit, or 0 if they are of no
/// use.
static int64_t chooseStripRoom(ModuleOp raised, Options options) {
  constexpr int64_t kLeastRoom = 512, kFirstRoom = 4096;
  options.printAfter.clear();
  auto freeWith = [&](int64_t room) {
    OwningOpRef<ModuleOp> trial = raised.clone();
    if (room)
      setBytes(*trial, kStripRoomAttr, room);
    // The passes that fill free memory get only what the strips leave.
    int64_t all = factsOf(options.chip).memoryBytes;
    setBytes(*trial, kReservedAttr,
             all + reservedBytesOf(*raised.getOps<func::FuncOp>().begin()));
    return succeeded(PassRunner().run(*trial, options, {distribute}))
               ? freeBytesIn(*trial, options.chip) + all
               : INT32_MIN;
  };
  int64_t whole = freeWith(0);
  if (!mayWantStrips(raised, whole))
    return 0;
  int64_t most = freeWith(kLeastRoom);
  if (most <= whole)
    return 0;
  // A strip may fetch more than was foreseen, and vectors must still fit.
  int64_t wanted = 0, steady = 0;
  raised.walk([&](SweepOp sweep) {
    if (!soleColumnLoopOf(sweep))
      return;
    wanted = std::max(wanted, vectorBytesOf(sweep));
    steady += steadyBytesOf(sweep);
  });
  int64_t share = most * 2 / 3;
  wanted = wanted + steady <= share ? wanted + steady : std::min(wanted, share);
  // A strip's room counts its temporaries, which do not exist yet.
  for (int64_t room = most - kWorkingBytes / 2; room > kLeastRoom;
       room = room * 3 / 4)
    if (freeWith(room) >=
        std::max(wanted, kWorkingBytes + std::min(room, kFirstRoom) / 8))
      return room;
  return kLeastRoom;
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

namespace {
/// One module on its way down to `last`.
struct Descent {
  ModuleOp module;
  Stage last;
  Options options;
  Snapshots *snapshots = nullptr;
  PassRunner runner;
  WindowPlan plan;

  LogicalResult from(Stage first);

private:
  LogicalResult mapAndDescend();
  bool fitsOnGeneralPath(ModuleOp normalised) const;
  LogicalResult descend(Stage first, bool isBuffered = false);
  LogicalResult lowerOnce(Stage first, bool isBuffered);
  LogicalResult runDistribution(bool isBuffered);

  bool run(ArrayRef<PassRunner::Part> parts) {
    return succeeded(runner.run(module, options, parts));
  }
  void keep(OwningOpRef<ModuleOp> Snapshots::*form) {
    if (snapshots)
      snapshots->*form = module.clone();
  }
  void become(ModuleOp other) {
    module.getBodyRegion().takeBody(other.getBodyRegion());
    module->setAttrs(other->getAttrDictionary());
  }
  /// The same journey for a copy, of which nothing is printed.
  Descent rehearsal(ModuleOp copy) const {
    Descent other{copy, Stage::Csl, options};
    other.options.printAfter.clear();
    return other;
  }
};
} // namespace

LogicalResult Descent::from(Stage first) {
  if (first == Stage::Imported && usesFields(module) && !run({importFields}))
    return failure();
  if (first != last) {
    bool isDown = first == Stage::Imported
                      ? run({normalise}) && succeeded(mapAndDescend())
                      : succeeded(descend(first));
    if (!isDown || (last == Stage::Csl && !run({outline})))
      return failure();
  }
  if (last == Stage::Csl && !run({prepareToPrint}))
    return failure();
  return runner.checkPrinted(module.getLoc(), options);
}

LogicalResult Descent::mapAndDescend() {
  OwningOpRef<ModuleOp> normalised = module.clone();
  if (!run({prepareToRaise}))
    return failure();
  // Several functions can be raised, but not lowered.
  if (!llvm::hasSingleElement(module.getOps<func::FuncOp>()))
    return run({raiseSweeps}) ? descend(Stage::Imported) : failure();

  func::FuncOp kernel = *module.getOps<func::FuncOp>().begin();
  OwningOpRef<func::FuncOp> whole = kernel.clone();
  if (!plan.windows().empty()) {
    streamHistories(kernel, plan.windows());
    if (!run({settleWindows}))
      return failure();
  }
  Mapper mapper(kernel, options);
  FailureOr<std::vector<Mapping>> ranked = mapper.rank();
  if (failed(ranked))
    return failure();
  DenseMap<ModuleOp, Snapshots> copies;
  Trial best =
      runTrials(module, mapper, *ranked, options,
                [&](ModuleOp copy, const Mapping &mapping) {
                  Descent trial = rehearsal(copy);
                  trial.snapshots = snapshots ? &copies[copy] : nullptr;
                  return trial.descend(Stage::Imported, mapping.isBuffered);
                });

  if (plan.revise(*whole, best, options)) {
    become(*normalised);
    return mapAndDescend();
  }
  if (best.outcome == Trial::Outcome::TooLarge && options.optimise &&
      fitsOnGeneralPath(*normalised)) {
    InFlightDiagnostic warning = emitWarning(
        kernel.getLoc(), "the fast paths do not fit a PE's memory, so this "
                         "kernel runs as under -O0, many times slower");
    warning.attachNote()
        << "a slightly smaller tile or grid would let them fit";
    warning.report();
    become(*normalised);
    options.optimise = false;
    return mapAndDescend();
  }
  if (best.outcome == Trial::Outcome::Lowered)
    remarkOnWindows(kernel, plan.windows());
  // To show the winner on its way, it goes that way again.
  bool isLowered = best.outcome == Trial::Outcome::Lowered;
  if ((last != Stage::Csl || !options.printAfter.empty()) &&
      (isLowered || best.mapping.tiling.isUsable())) {
    if (failed(mapper.apply(best.mapping, kernel)))
      return failure();
    runner.afterPass("stencil-raise", kernel, options);
    return descend(Stage::Imported, best.mapping.isBuffered);
  }
  best.showDiagnostics();
  if (snapshots)
    *snapshots = std::move(copies[*best.module]);
  become(*best.module);
  return success(isLowered);
}

/// A fast path that does not fit must cost speed, never support.
bool Descent::fitsOnGeneralPath(ModuleOp normalised) const {
  ScopedDiagnosticHandler silence(normalised.getContext(), [](Diagnostic &) {});
  OwningOpRef<ModuleOp> copy = normalised.clone();
  Descent plain = rehearsal(*copy);
  plain.options.optimise = false;
  plain.plan = plan;
  return succeeded(plain.mapAndDescend());
}

/// From `first`, or from raising if that is the imported stage, to the point
/// before outlining.
LogicalResult Descent::descend(Stage first, bool isBuffered) {
  if (first == Stage::Imported && !run({tidySweeps}))
    return failure();
  if (last == Stage::Stencil)
    return success(run({exportFields}));
  if (first < Stage::CslStencil)
    keep(&Snapshots::raised);
  // Passes fill memory by estimates of what later ones will need. If those
  // prove a little short, they get less to fill.
  constexpr int64_t kNearMiss = 8192, kSlack = 256, kMostTries = 3;
  const TargetFacts &facts = factsOf(options.chip);
  int64_t reserved = 0, overrun = kNearMiss;
  for (int64_t tries = 1;; ++tries) {
    OwningOpRef<ModuleOp> before = module.clone();
    std::vector<Diagnostic> said;
    LogicalResult result = [&] {
      ScopedDiagnosticHandler holder(module.getContext(), [&](Diagnostic &it) {
        said.push_back(std::move(it));
      });
      return lowerOnce(first, isBuffered);
    }();
    int64_t excess = failed(result) && stageOf(module) == Stage::Csl
                         ? usedBytesOf(module, facts) - facts.memoryBytes
                         : 0;
    if (!options.optimise || tries == kMostTries || excess <= 0 ||
        excess >= std::exchange(overrun, excess)) {
      for (Diagnostic &diagnostic : said)
        module.getContext()->getDiagEngine().emit(std::move(diagnostic));
      return result;
    }
    become(*before);
    setBytes(module, kReservedAttr, reserved += tries * (excess + kSlack));
  }
}

LogicalResult Descent::lowerOnce(Stage first, bool isBuffered) {
  if (first < Stage::CslStencil && failed(runDistribution(isBuffered)))
    return failure();
  if (last == Stage::CslStencil)
    return success();
  keep(&Snapshots::distributed);
  if (!run({vectorise, lower}))
    return failure();
  keep(&Snapshots::lowered);
  return success();
}

LogicalResult Descent::runDistribution(bool isBuffered) {
  Options chosen = options;
  if (isBuffered)
    chosen.exchange = Exchange::Buffered;
  if (chosen.exchange == Exchange::Buffered && chosen.chunks == 0) {
    FailureOr<int64_t> chunks = chooseChunks(module, chosen);
    if (failed(chunks))
      return failure();
    chosen.chunks = *chunks;
  }
  OwningOpRef<ModuleOp> raised = module.clone();
  if (failed(runner.run(module, chosen, {distribute})))
    return failure();
  if (options.optimise &&
      mayWantStrips(*raised, freeBytesIn(module, options.chip)))
    if (int64_t room = chooseStripRoom(*raised, chosen)) {
      become(*raised);
      setBytes(module, kStripRoomAttr, room);
      if (failed(runner.run(module, chosen, {distribute})))
        return failure();
    }
  if (options.forcesExchange())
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
  if (first > last)
    return module.emitError("this IR is already past the stage asked for");
  // IR that --emit printed has had its doubles shared out already.
  Options settled = options;
  for (auto function : module.getOps<func::FuncOp>())
    settled.emulateDouble |= function->hasAttr(attr::kPairs);
  return Descent{module, last, settled, snapshots}.from(first);
}
