#include "dialects/stencil/Combiners.h"
#include "lowering/analysis/BufferUses.h"
#include "lowering/distribute/DistributePasses.h"
#include "lowering/distribute/Residues.h"
#include "lowering/distribute/Stations.h"
#include "lowering/distribute/Tiling.h"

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
  SweepLowering(SweepOp sweep, const Tiling &tiling)
      : sweep(sweep), tiling(tiling.at(scaleOf(sweep))), builder(sweep),
        loc(sweep.getLoc()) {}

  /// The loops go into `block` if that is given and the sweep has no result.
  void run(Block *block);

private:
  SmallVector<Value> buildLevel(unsigned dim, ValueRange partials);
  SmallVector<Value> buildLoop(unsigned dim, ValueRange partials);
  SmallVector<Value> buildIf(Value condition, ValueRange partials,
                             function_ref<SmallVector<Value>()> body);
  Value holdsPoint(unsigned dim);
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

SmallVector<Value> SweepLowering::buildLevel(unsigned dim,
                                             ValueRange partials) {
  if (dim == kGridRank) {
    llvm::copy(partials, arguments.begin() + kGridRank);
    Operation *yield = sweep.getBody()->getTerminator();
    builder.inlineBlockBefore(sweep.getBody(), builder.getInsertionBlock(),
                              builder.getInsertionPoint(), arguments);
    SmallVector<Value> results(yield->getOperands());
    yield->erase();
    return results;
  }
  if (sweep.isEverywhere(dim)) {
    bind(dim, index(0));
    return buildLevel(dim + 1, partials);
  }

  if (tiling.tile[dim] == 1)
    return buildIf(holdsPoint(dim), partials, [&] {
      bind(dim, index(0));
      return buildLevel(dim + 1, partials);
    });
  return buildLoop(dim, partials);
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
  // Each clip would give more PEs code of their own, at every level.
  Value past = (linearFormOf(stations.number()) - lower).build(builder, loc);
  return arith::CmpIOp::create(builder, loc, arith::CmpIPredicate::ult, past,
                               index(upper - lower));
}

SmallVector<Value> SweepLowering::buildLoop(unsigned dim, ValueRange partials) {
  Value lower = stationsAlong(dim).clip(sweep.getLower()[dim]);
  Value upper = stationsAlong(dim).clip(sweep.getUpper()[dim]);
  auto loop =
      scf::ForOp::create(builder, loc, lower, upper, index(1), partials);
  loop->setAttr(attr::kParallel, builder.getUnitAttr());
  loop->setLoc(sweep.getCoordinate(dim).getLoc());
  OpBuilder::InsertionGuard guard(builder);
  loop.getBody()->clear();
  builder.setInsertionPointToEnd(loop.getBody());
  bind(dim, loop.getInductionVar());
  scf::YieldOp::create(builder, loc,
                       buildLevel(dim + 1, loop.getRegionIterArgs()));
  return loop.getResults();
}

static bool mayBeNan(Value value) {
  if (APFloat number(0.0); matchPattern(value, m_ConstantFloat(&number)))
    return number.isNaN();
  Operation *op = value.getDefiningOp();
  return !isa_and_nonnull<arith::MaxNumFOp, arith::MinNumFOp>(op) ||
         llvm::all_of(op->getOperands(), mayBeNan);
}

/// `total`, or a NaN if every PE's part is one. Only a start from a NaN leaves
/// that open, so no other pays for asking them.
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

void SweepLowering::run(Block *block) {
  if (block && sweep.getNumResults() == 0)
    builder.setInsertionPointToStart(block);
  arguments.resize(sweep.getBody()->getNumArguments());
  SmallVector<Value> identities;
  for (auto [i, type] : llvm::enumerate(sweep.getResultTypes()))
    identities.push_back(
        buildIdentity(builder, loc, sweep.getCombiner(i), type));
  // fmax from a NaN gives a NaN if it meets no number, so each PE starts there.
  SmallVector<Value> starts = identities;
  SmallVector<Value> isStartNan(starts.size()), isOwnNan(starts.size());
  for (auto [i, init] : llvm::enumerate(sweep.getInits()))
    if (isa<FloatType>(init.getType()) && mayBeNan(init) &&
        ruleOf(sweep.getCombiner(i), init.getType())->keeps != Keeps::Neither)
      starts[i] = arith::SelectOp::create(
          builder, loc, isStartNan[i] = isNan(init), init, identities[i]);
  Value isStation;
  for (unsigned dim = 0; dim < kGridRank; ++dim)
    if (Value along = stationsAlong(dim).isStation())
      isStation = isStation
                      ? arith::AndIOp::create(builder, loc, isStation, along)
                      : along;
  SmallVector<Value> partials =
      buildIf(isStation, starts, [&] { return buildLevel(0, starts); });
  if (partials.empty())
    return builder.eraseOp(sweep);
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
    total = buildCombination(builder, loc, sweep.getCombiner(i),
                             sweep.getInits()[i], total);
  }
  builder.replaceOp(sweep, totals);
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
    if ((fold && !grid.isLine) || (grid.isTransposed && tile[0] != tile[1])) {
      function.emitOpError("can fold only a line, and transpose only square "
                           "tiles");
      return signalPassFailure();
    }
    if (fold)
      tiling = tiling.foldedInto(fold.getInt());

    SmallVector<SweepOp> sweeps = pruneSweeps(function);
    if (columns)
      llvm::for_each(sweeps, exposeQuotients);
    SmallVector<NeighbourSum> neighbourSums;
    if (tiling.columns && sums)
      neighbourSums = extractNeighbourSums(
          llvm::filter_to_vector(
              sweeps, [](SweepOp sweep) { return scaleOf(sweep) == kFinest; }),
          forced, chip);
    FailureOr<SmallVector<Footprint>> footprints = footprintsIn(function);
    if (failed(footprints))
      return signalPassFailure();

    retypeAsTiles(function, tiling, *footprints);
    for (SweepOp sweep : sweeps)
      for (unsigned dim = 0; dim < kGridRank; ++dim)
        sweep.getBody()->addArgument(IndexType::get(&getContext()),
                                     sweep.getLoc());
    localiseAccesses(*footprints, tiling, [](SweepOp sweep, unsigned dim) {
      return sweep.getBody()->getArguments().take_back(kGridRank)[dim];
    });
    DenseMap<Operation *, Block *> afterExchange;
    for (const NeighbourSum &sum : neighbourSums)
      afterExchange[sum.sweep] = sum.build(chunks);
    for (SweepOp sweep : sweeps)
      SweepLowering(sweep, tiling).run(afterExchange.lookup(sweep));
    if (columns)
      splitByResidues(function);

    function->removeAttr(attr::kTile);
    function->setAttr(
        csl_stencil::kFabricAttr,
        DenseI64ArrayAttr::get(&getContext(), tiling.rectangle()));
  }
};
} // namespace
