#include "dialects/csl/library/Rounds.h"
#include "lowering/analysis/HostStatements.h"
#include "lowering/analysis/LinearForm.h"
#include "lowering/analysis/Trips.h"
#include "lowering/lower/LowerPasses.h"
#include "lowering/model/Costs.h"
#include "lowering/model/MemoryUse.h"
#include "lowering/model/Prediction.h"
#include "lowering/model/Unrolling.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/IR/IRMapping.h"
#include "mlir/Pass/PassManager.h"
#include "mlir/Transforms/Passes.h"

#include <numeric>

namespace stencil {
#define GEN_PASS_DEF_PLANUNROLLINGPASS
#define GEN_PASS_DEF_UNROLLSTEPSPASS
#include "lowering/lower/LowerPasses.h.inc"
} // namespace stencil

using namespace mlir;
using namespace stencil;

/// A step of more cycles gains too little.
constexpr double kLongestStep = 256;
/// The share of a step that may go to its jump back, and the most copies that
/// are made to get there.
constexpr double kJumpShare = 0.04;
constexpr int64_t kMostCopies = 4, kLongestPeriod = 6;
constexpr int64_t kMostBytes = 8192;

/// Whether `loop` is the innermost around its rounds, and runs to its end
/// without a break.
static bool isLoopOfRounds(scf::ForOp loop) {
  bool hasRound = false, isPlain = true;
  loop.walk([&](csl::CallOp call) {
    hasRound |= csl::library::isTake(call);
    isPlain &= !call.suspends() &&
               (!call.getRoutine().isCollective() ||
                call->getParentOfType<LoopLikeOpInterface>() == loop);
  });
  return hasRound && isPlain && isOneInteger(loop.getStep()) &&
         hostStatementsIn(loop).empty() &&
         llvm::none_of(loop.getResultTypes(),
                       [](Type type) { return type.isInteger(1); });
}

static int64_t chooseCopies(scf::ForOp loop, csl::LayoutOp layout) {
  int64_t period = 1;
  for (Value variable : loop.getRegionIterArgs())
    period = std::lcm(period, std::max<int64_t>(periodOf(variable), 1));
  model::Pair fabric{int64_t(layout.getWidth()), int64_t(layout.getHeight())};
  double cycles =
      model::predict(loop->getParentOfType<func::FuncOp>(),
                     {.loop = loop, .isRough = true, .turns = 1},
                     layout.getChip(), {{fabric[0] / 2, fabric[1] / 2}}, fabric)
          .work.totalCycles();
  if (cycles > kLongestStep || period > kLongestPeriod)
    return 1;
  int64_t copies = period;
  while (2 * copies <= kMostCopies &&
         model::kBackEdgeCycles > kJumpShare * cycles * double(copies))
    copies *= 2;
  return copies;
}

/// Runs the body of `loop` for `count` steps from `first`.
static SmallVector<Value> writeSteps(OpBuilder &builder, scf::ForOp loop,
                                     Value first, int64_t count,
                                     ValueRange starts) {
  SmallVector<Value> values(starts);
  // Whole periods have passed, so these are as they were at first.
  for (auto [value, variable, init] :
       llvm::zip_equal(values, loop.getRegionIterArgs(), loop.getInitArgs()))
    if (periodOf(variable))
      value = init;
  for (int64_t step = 0; step < count; ++step) {
    IRMapping mapping;
    mapping.map(loop.getInductionVar(),
                (linearFormOf(first) + step).build(builder, loop.getLoc()));
    mapping.map(loop.getRegionIterArgs(), values);
    for (Operation &op : loop.getBody()->without_terminator())
      builder.clone(op, mapping);
    values = llvm::map_to_vector(loop.getYieldedValues(), [&](Value next) {
      return mapping.lookupOrDefault(next);
    });
  }
  return values;
}

static void unroll(scf::ForOp loop) {
  int64_t copies = copiesOfBody(loop);
  loop->removeAttr(kCopiesAttr);
  ImplicitLocOpBuilder builder(loop.getLoc(), loop);
  Value step = arith::ConstantIndexOp::create(builder, copies);
  Value lower = loop.getLowerBound();
  Value upper =
      builder.createOrFold<arith::MaxSIOp>(loop.getUpperBound(), lower);
  Value odd = builder.createOrFold<arith::RemUIOp>(
      builder.createOrFold<arith::SubIOp>(upper, lower), step);
  Value end = builder.createOrFold<arith::SubIOp>(upper, odd);
  auto whole = scf::ForOp::create(
      builder, lower, end, step, loop.getInitArgs(),
      [&](OpBuilder &inner, Location loc, Value first, ValueRange starts) {
        scf::YieldOp::create(inner, loc,
                             writeSteps(inner, loop, first, copies, starts));
      });
  if (std::optional<int64_t> trips = constantTripCount(loop)) {
    loop.replaceAllUsesWith(
        writeSteps(builder, loop, end, *trips % copies, whole.getResults()));
    return loop.erase();
  }
  SmallVector<Value> starts =
      writeSteps(builder, loop, end, 0, whole.getResults());
  loop.setLowerBound(end);
  loop.getInitArgsMutable().assign(starts);
}

namespace {
struct PlanUnrolling : stencil::impl::PlanUnrollingPassBase<PlanUnrolling> {
  void runOnOperation() override {
    ModuleOp module = getOperation();
    auto layouts = module.getOps<csl::LayoutOp>();
    auto kernel = module.lookupSymbol<func::FuncOp>(csl::kEntry);
    if (layouts.empty() || !kernel)
      return;
    csl::LayoutOp layout = *layouts.begin();
    const TargetFacts &facts = factsOf(layout.getChip());
    int64_t spareBytes = std::min(
        kMostBytes, (facts.memoryBytes - usedBytesOf(module, facts)) / 2);
    kernel.walk([&](scf::ForOp loop) {
      int64_t copies = isLoopOfRounds(loop) ? chooseCopies(loop, layout) : 1;
      // The steps that are left over at the end need code too.
      int64_t bytes = 2 * (copies - 1) * ownCodeBytesOf(loop);
      if (copies == 1 || bytes > spareBytes)
        return;
      spareBytes -= bytes;
      loop->setAttr(kCopiesAttr, Builder(loop).getI64IntegerAttr(copies));
    });
  }
};

struct UnrollSteps : stencil::impl::UnrollStepsPassBase<UnrollSteps> {
  void runOnOperation() override {
    SmallVector<scf::ForOp> loops;
    getOperation().walk([&](scf::ForOp loop) {
      if (copiesOfBody(loop) > 1)
        loops.push_back(loop);
    });
    if (loops.empty())
      return;
    llvm::for_each(loops, unroll);
    // Each copy now needs only the arm for its own arrangement of the buffers.
    OpPassManager folding(func::FuncOp::getOperationName());
    folding.addPass(createCanonicalizerPass());
    if (failed(runPipeline(folding, getOperation())))
      signalPassFailure();
  }
};
} // namespace
