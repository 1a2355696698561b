#include "dialects/stencil/Combiners.h"
#include "dialects/stencil/Lists.h"
#include "lowering/analysis/BufferUses.h"
#include "lowering/distribute/BundleSums.h"
#include "lowering/distribute/Colours.h"
#include "lowering/distribute/DistributePasses.h"
#include "lowering/distribute/FaceArrays.h"
#include "lowering/distribute/PinnedLine.h"
#include "lowering/distribute/Pipelining.h"
#include "lowering/distribute/Residues.h"
#include "lowering/distribute/Stations.h"
#include "lowering/distribute/Tiling.h"
#include "lowering/model/PipelineCost.h"

#include "mlir/Dialect/Affine/IR/AffineOps.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Linalg/IR/Linalg.h"
#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/IR/Matchers.h"
#include "mlir/IR/PatternMatch.h"

namespace stencil {
#define GEN_PASS_DEF_DISTRIBUTEPASS
#include "lowering/distribute/DistributePasses.h.inc"
} // namespace stencil

using namespace mlir;
using namespace stencil;

namespace {
/// Turns one sweep into loops over the part of it that lies on the PE.
class SweepLowering {
public:
  /// Only an ordered sweep has a `pipeline`.
  SweepLowering(SweepOp sweep, const Tiling &tiling,
                const model::PipelineCost *pipeline)
      : sweep(sweep), tiling(tiling.at(scaleOf(sweep))), pipeline(pipeline),
        builder(sweep), loc(sweep.getLoc()) {}

  /// The loops go into `block` if that is given and the sweep has no result.
  void run(Block *block);

private:
  SmallVector<Value> buildPipeline(ValueRange partials);
  SmallVector<Value> buildPoints(Value onlyRow, ValueRange partials);
  SmallVector<Value> buildLevel(unsigned depth, ValueRange partials);
  SmallVector<Value> buildLoop(unsigned depth, ValueRange partials);
  SmallVector<Value> buildIf(Value condition, ValueRange partials,
                             function_ref<SmallVector<Value>()> body);
  Value holdsPoint(unsigned dim);
  Value holdsLine(unsigned dim, Value local);
  void bind(unsigned dim, Value local);
  Stations stationsAlong(unsigned dim) { return {builder, loc, tiling, dim}; }
  Value isNan(Value value) {
    return arith::CmpFOp::create(builder, loc, arith::CmpFPredicate::UNE, value,
                                 value);
  }
  Value unlessNoNumber(Value total, Value isStartNan, Value isOwnNan);
  Value index(int64_t value) {
    return arith::ConstantIndexOp::create(builder, loc, value);
  }

  SweepOp sweep;
  /// That of the sweep's level.
  Tiling tiling;
  const model::PipelineCost *pipeline;
  SweepOrder order{};
  /// The one index along the outer dimension to run, if not all.
  Value row;
  IRRewriter builder;
  Location loc;
  /// The coordinates, the accumulators, then the coordinates within the tile.
  SmallVector<Value> arguments;
};
} // namespace

void SweepLowering::bind(unsigned dim, Value local) {
  arguments[dim] =
      (linearFormOf(stationsAlong(dim).number()) * tiling.tile[dim] +
       linearFormOf(local))
          .build(builder, loc);
  arguments[arguments.size() - kGridRank + dim] = local;
}

SmallVector<Value> SweepLowering::buildPipeline(ValueRange partials) {
  model::PipelineCost::Timing best = pipeline->best(tiling);
  order = best.plan->order();
  return PipelineBuilder(builder, *best.plan, tiling, best.chunk)
      .build(partials, std::bind_front(&SweepLowering::buildPoints, this));
}

SmallVector<Value> SweepLowering::buildPoints(Value onlyRow,
                                              ValueRange partials) {
  row = onlyRow;
  Value isStation;
  for (unsigned dim = 0; dim < kGridRank; ++dim)
    if (Value along = stationsAlong(dim).isStation())
      isStation = isStation
                      ? arith::AndIOp::create(builder, loc, isStation, along)
                      : along;
  return buildIf(isStation, partials, [&] { return buildLevel(0, partials); });
}

SmallVector<Value> SweepLowering::buildLevel(unsigned depth,
                                             ValueRange partials) {
  if (depth == kGridRank) {
    llvm::copy(partials, arguments.begin() + kGridRank);
    Operation *yield = sweep.getBody()->getTerminator();
    builder.inlineBlockBefore(sweep.getBody(), builder.getInsertionBlock(),
                              builder.getInsertionPoint(), arguments);
    SmallVector<Value> results(yield->getOperands());
    yield->erase();
    return results;
  }
  unsigned dim = depth ? order.inner() : order.outer;
  auto buildAt = [&](Value local) {
    bind(dim, local);
    return buildLevel(depth + 1, partials);
  };
  if (sweep.isEverywhere(dim))
    return buildAt(index(0));
  if (row && depth == 0)
    return buildIf(holdsLine(dim, row), partials, [&] { return buildAt(row); });
  if (tiling.tile[dim] == 1)
    return buildIf(holdsPoint(dim), partials,
                   [&] { return buildAt(index(0)); });
  std::optional<PinnedLine> line = PinnedLine::of(sweep, dim);
  if (!line)
    return buildLoop(depth, partials);
  line->test.replaceAllUsesWith(
      arith::ConstantIntOp::create(builder, loc, 1, 1));
  Value local = (line->coordinate -
                 linearFormOf(stationsAlong(dim).number()) * tiling.tile[dim])
                    .build(builder, loc);
  return buildIf(holdsLine(dim, local), partials,
                 [&] { return buildAt(local); });
}

/// Runs `body` only under `condition`, unless that is null.
SmallVector<Value>
SweepLowering::buildIf(Value condition, ValueRange partials,
                       function_ref<SmallVector<Value>()> body) {
  if (!condition)
    return body();
  auto branch = scf::IfOp::create(builder, loc, partials.getTypes(), condition,
                                  /*addThenBlock=*/true,
                                  /*addElseBlock=*/!partials.empty());
  OpBuilder::InsertionGuard guard(builder);
  builder.setInsertionPointToEnd(branch.thenBlock());
  scf::YieldOp::create(builder, loc, body());
  if (!partials.empty()) {
    builder.setInsertionPointToEnd(branch.elseBlock());
    scf::YieldOp::create(builder, loc, partials);
  }
  return branch.getResults();
}

/// Whether the one point of this PE's tile is in the sweep.
Value SweepLowering::holdsPoint(unsigned dim) {
  Stations stations = stationsAlong(dim);
  int64_t lower = sweep.getLower()[dim], upper = sweep.getUpper()[dim];
  if (tiling.pitch[dim] == 1) {
    Value first = stations.clip(lower), end = stations.clip(upper);
    return arith::CmpIOp::create(builder, loc, arith::CmpIPredicate::slt, first,
                                 end);
  }
  // Test at run time. A compile-time clip would give more PEs code of their
  // own, at every level.
  Value past = (linearFormOf(stations.number()) - lower).build(builder, loc);
  return arith::CmpIOp::create(builder, loc, arith::CmpIPredicate::ult, past,
                               index(upper - lower));
}

Value SweepLowering::holdsLine(unsigned dim, Value local) {
  Stations stations = stationsAlong(dim);
  Value first = stations.clip(sweep.getLower()[dim]);
  Value end = stations.clip(sweep.getUpper()[dim]);
  Value past = arith::SubIOp::create(builder, loc, local, first);
  return arith::CmpIOp::create(builder, loc, arith::CmpIPredicate::ult, past,
                               arith::SubIOp::create(builder, loc, end, first));
}

SmallVector<Value> SweepLowering::buildLoop(unsigned depth,
                                            ValueRange partials) {
  unsigned dim = depth ? order.inner() : order.outer;
  Value lower = stationsAlong(dim).clip(sweep.getLower()[dim]);
  Value upper = stationsAlong(dim).clip(sweep.getUpper()[dim]);
  auto fromEnd = [&](const LinearForm &place) {
    return (LinearForm(tiling.tile[dim]) - place).build(builder, loc);
  };
  bool descends = order.steps[dim] < 0;
  if (descends)
    upper = fromEnd(
        linearFormOf(std::exchange(lower, fromEnd(linearFormOf(upper)))));
  auto loop =
      scf::ForOp::create(builder, loc, lower, upper, index(1), partials);
  if (order.steps[dim] == 0)
    loop->setAttr(attr::kParallel, builder.getUnitAttr());
  loop->setLoc(sweep.getCoordinate(dim).getLoc());
  OpBuilder::InsertionGuard guard(builder);
  loop.getBody()->clear();
  builder.setInsertionPointToEnd(loop.getBody());
  Value counter = loop.getInductionVar();
  bind(dim, descends ? fromEnd(LinearForm::atom(counter) + 1) : counter);
  scf::YieldOp::create(builder, loc,
                       buildLevel(depth + 1, loop.getRegionIterArgs()));
  return loop.getResults();
}

static bool mayBeNan(Value value) {
  if (APFloat number(0.0); matchPattern(value, m_ConstantFloat(&number)))
    return number.isNaN();
  Operation *op = value.getDefiningOp();
  return !isa_and_nonnull<arith::MaxNumFOp, arith::MinNumFOp>(op) ||
         llvm::all_of(op->getOperands(), mayBeNan);
}

/// `total`, or a NaN if every PE's part is one. That can happen only if the
/// start is a NaN, so only then does it cost a further all-reduce.
Value SweepLowering::unlessNoNumber(Value total, Value isStartNan,
                                    Value isOwnNan) {
  auto number = [&](float value) -> Value {
    return arith::ConstantOp::create(builder, loc,
                                     builder.getF32FloatAttr(value));
  };
  auto ask = [&](OpBuilder &, Location) {
    Value no = number(0), yes = number(1);
    Value own = arith::SelectOp::create(builder, loc, isOwnNan, no, yes);
    Value any = csl_stencil::AllReduceOp::create(
                    builder, loc, own.getType(), own,
                    builder.getArrayAttr(
                        builder.getAttr<CombinerAttr>(Combiner::MaxFloat)))
                    .getResult(0);
    Value metNumber = arith::CmpFOp::create(
        builder, loc, arith::CmpFPredicate::OEQ, any, yes);
    Value none = arith::ConstantOp::create(
        builder, loc, builder.getFloatAttr(total.getType(), NAN));
    Value result =
        arith::SelectOp::create(builder, loc, metNumber, total, none);
    scf::YieldOp::create(builder, loc, result);
  };
  auto keep = [&](OpBuilder &, Location) {
    scf::YieldOp::create(builder, loc, total);
  };
  return scf::IfOp::create(builder, loc, isStartNan, ask, keep).getResult(0);
}

/// The loop over the strips of `sweep`, if it carries just what that reduces.
static scf::ForOp stripsThatReduce(SweepOp sweep) {
  auto loop = dyn_cast<scf::ForOp>(sweep->getParentOp());
  bool isSo = loop && loop->hasAttr(kStripsAttr) && loop.getNumResults() > 0 &&
              llvm::equal(loop.getRegionIterArgs(), sweep.getInits()) &&
              llvm::equal(loop.getYieldedValues(), sweep.getResults());
  return isSo ? loop : nullptr;
}

void SweepLowering::run(Block *block) {
  if (block && !pipeline && sweep.getNumResults() == 0)
    builder.setInsertionPointToStart(block);
  arguments.resize(sweep.getBody()->getNumArguments());
  // A PE's part of a reduction runs on through all its strips.
  scf::ForOp strips = stripsThatReduce(sweep);
  if (strips)
    builder.setInsertionPoint(strips);
  SmallVector<Value> inits(strips ? strips.getInitArgs() : sweep.getInits());
  SmallVector<Value> identities;
  for (auto [i, type] : llvm::enumerate(sweep.getResultTypes()))
    identities.push_back(
        buildIdentity(builder, loc, sweep.getCombiner(i), type));
  // fmax from a NaN gives a NaN if it meets no number, so each PE starts there.
  SmallVector<Value> starts = identities;
  SmallVector<Value> isStartNan(starts.size()), isOwnNan(starts.size());
  for (auto [i, init] : llvm::enumerate(inits))
    if (isa<FloatType>(init.getType()) && mayBeNan(init) &&
        ruleOf(sweep.getCombiner(i), init.getType())->keeps != Keeps::Neither)
      starts[i] = arith::SelectOp::create(
          builder, loc, isStartNan[i] = isNan(init), init, identities[i]);
  if (strips) {
    strips.getInitArgsMutable().assign(starts);
    starts.assign(strips.getRegionIterArgs().begin(),
                  strips.getRegionIterArgs().end());
    builder.setInsertionPoint(sweep);
  }
  SmallVector<Value> partials =
      pipeline ? buildPipeline(starts) : buildPoints(nullptr, starts);
  if (partials.empty())
    return builder.eraseOp(sweep);
  SmallVector<std::pair<OpOperand *, unsigned>> uses;
  for (OpResult result :
       (strips ? strips.getOperation() : sweep.getOperation())->getResults())
    for (OpOperand &use : result.getUses())
      uses.emplace_back(&use, result.getResultNumber());
  if (strips) {
    sweep->replaceAllUsesWith(partials);
    partials.assign(strips->result_begin(), strips->result_end());
    builder.setInsertionPointAfter(strips);
  }
  for (auto [i, partial] : llvm::enumerate(partials))
    if (isStartNan[i])
      partial = arith::SelectOp::create(
          builder, loc, isOwnNan[i] = isNan(partial), identities[i], partial);

  // Where every PE repeats the work, only the first may contribute it.
  for (unsigned dim = 0; dim < kGridRank; ++dim) {
    if (!sweep.isEverywhere(dim) || tiling.fabric[dim] == 1)
      continue;
    Value isFirst =
        arith::CmpIOp::create(builder, loc, arith::CmpIPredicate::eq,
                              stationsAlong(dim).position(), index(0));
    for (auto [partial, identity] : llvm::zip_equal(partials, identities))
      partial =
          arith::SelectOp::create(builder, loc, isFirst, partial, identity);
  }
  SmallVector<Value> totals =
      csl_stencil::AllReduceOp::create(builder, loc, sweep.getResultTypes(),
                                       partials, sweep.getCombiners())
          .getResults();
  for (auto [i, total] : llvm::enumerate(totals)) {
    if (isStartNan[i])
      total = unlessNoNumber(total, isStartNan[i], isOwnNan[i]);
    total =
        buildCombination(builder, loc, sweep.getCombiner(i), inits[i], total);
  }
  for (auto [use, number] : uses)
    use->set(totals[number]);
  builder.eraseOp(sweep);
}

static FailureOr<SmallVector<Footprint>> footprintsIn(func::FuncOp function) {
  SmallVector<Footprint> footprints;
  for (Access access : accessesIn(function)) {
    if (!access.type().getMemorySpace())
      continue;
    FailureOr<Footprint> footprint = Footprint::of(access);
    if (failed(footprint))
      return failure();
    footprints.push_back(std::move(*footprint));
  }
  return footprints;
}

/// The sweeps that have points; the others are replaced by their inputs.
static SmallVector<SweepOp> pruneSweeps(func::FuncOp function) {
  SmallVector<SweepOp> sweeps;
  function.walk([&](SweepOp sweep) {
    if (llvm::all_of(llvm::seq(kGridRank), [&](unsigned dim) {
          return sweep.isEverywhere(dim) ||
                 sweep.getLower()[dim] < sweep.getUpper()[dim];
        }))
      return sweeps.push_back(sweep);
    sweep.replaceAllUsesWith(sweep.getInits());
    sweep.erase();
  });
  return sweeps;
}

namespace {
struct Distribute : stencil::impl::DistributePassBase<Distribute> {
  using DistributePassBase::DistributePassBase;

  void runOnOperation() override {
    func::FuncOp function = getOperation();
    auto tile = function->getAttrOfType<DenseI64ArrayAttr>(attr::kTile);
    // The dialect's verifier has checked the tile, if there is one.
    if (!tile) {
      function.emitOpError("needs a positive ")
          << attr::kTile << " for x and y";
      return signalPassFailure();
    }
    GridShape grid = GridShape::of(function);
    Tiling tiling = Tiling::of(grid, {tile[0], tile[1]}, columns);
    auto fold = function->getAttrOfType<IntegerAttr>(attr::kFold);
    if (fold && !grid.isLine) {
      function.emitOpError("can fold only a line");
      return signalPassFailure();
    }
    if (fold)
      tiling = tiling.foldedInto(fold.getInt());

    SmallVector<SweepOp> sweeps = pruneSweeps(function);
    if (columns) {
      confineFaceArrays(function, tiling);
      llvm::for_each(sweeps, exposeQuotients);
    }
    for (SweepOp sweep : sweeps)
      if (columns && sums && SweepOrder::of(sweep))
        foldCoefficients(sweep);
    // In a streamed sum, a PE waits for the next two.
    auto mayStream = [&](SweepOp sweep) {
      auto next = dyn_cast<SweepOp>(sweep->getNextNode());
      return scaleOf(sweep) == kFinest &&
             (forced ||
              !(passesWholeTiles(sweep) || (next && passesWholeTiles(next))));
    };
    SmallVector<NeighbourSum> neighbourSums;
    if (columns && sums && !fold)
      neighbourSums = extractNeighbourSums(
          llvm::filter_to_vector(sweeps, mayStream), forced, chip);
    FailureOr<SmallVector<Footprint>> footprints = footprintsIn(function);
    if (failed(footprints))
      return signalPassFailure();

    DenseMap<Operation *, std::unique_ptr<model::PipelineCost>> pipelines;
    for (SweepOp sweep : sweeps)
      if (SweepOrder::of(sweep))
        pipelines[sweep] = std::make_unique<model::PipelineCost>(
            sweep, *footprints,
            stencil::Options{
                .chip = chip, .strictFloats = !sums, .optimise = columns});

    Meetings meetings =
        columns ? groupCrossings(*footprints, tiling) : Meetings();
    retypeAsTiles(function, tiling, *footprints);
    for (SweepOp sweep : sweeps)
      for (unsigned dim = 0; dim < kGridRank; ++dim)
        sweep.getBody()->addArgument(IndexType::get(&getContext()),
                                     sweep.getLoc());
    localiseAccesses(
        *footprints, tiling, meetings, [](SweepOp sweep, unsigned dim) {
          return sweep.getBody()->getArguments().take_back(kGridRank)[dim];
        });
    DenseMap<Operation *, Block *> afterExchange;
    for (const NeighbourSum &sum : neighbourSums)
      afterExchange[sum.sweep] = sum.build(chunks);
    for (SweepOp sweep : sweeps)
      SweepLowering(sweep, tiling, pipelines[sweep].get())
          .run(afterExchange.lookup(sweep));
    function.walk([](memref::LoadOp load) { load->removeAttr(attr::kFresh); });
    if (columns) {
      splitByColours(function, chip, /*keepsOrder=*/!sums);
      splitByResidues(function);
    }

    // The host deals out the points of a list by the tile.
    for (unsigned number : llvm::seq(function.getNumArguments()))
      if (auto list = function.getArgAttrOfType<DictionaryAttr>(
              number, attr::kListTable)) {
        NamedAttrList entry(list);
        entry.set("tile", tile);
        function.setArgAttr(number, attr::kListTable,
                            entry.getDictionary(&getContext()));
      }
    function->removeAttr(attr::kTile);
    function->setAttr(
        csl_stencil::kFabricAttr,
        DenseI64ArrayAttr::get(&getContext(), tiling.rectangle()));
  }
};
} // namespace
