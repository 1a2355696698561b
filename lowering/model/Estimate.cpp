#include "lowering/model/Estimate.h"

#include "lowering/analysis/BufferUses.h"
#include "lowering/analysis/ColumnReads.h"
#include "lowering/analysis/Trips.h"
#include "lowering/model/CodeCost.h"
#include "lowering/model/ColumnCosts.h"
#include "lowering/model/MemoryUse.h"
#include "lowering/model/TransferCosts.h"

#include "mlir/Dialect/Arith/IR/Arith.h"

using namespace mlir;
using namespace stencil;
using namespace stencil::model;
using csl_stencil::Neighbour;

static int64_t storedBytesOf(MemRefType type) {
  return bytesOf(storageTypeOf(type.getElementType()), 1);
}

Extents stencil::fabricOf(const Options &options) {
  const TargetFacts &facts = factsOf(options.chip);
  if (options.fabric.size() != kGridRank)
    return {facts.width, facts.height};
  return {std::min(options.fabric[0], facts.width),
          std::min(options.fabric[1], facts.height)};
}

Tiling Estimate::tilingOf(Extents tile) const {
  Tiling tiling = Tiling::of(gridShape, tile, hasColumns);
  int64_t pes = tiling.fabric[0];
  if (!gridShape.isLine || pes <= mostPes[0] || mostPes[1] == 1)
    return tiling;
  // The nearer to a square, the quicker a reduction or a broadcast.
  auto side = int64_t(std::ceil(std::sqrt(double(pes))));
  return tiling.foldedInto(std::min(
      std::max(side, llvm::divideCeilSigned(pes, mostPes[1])), mostPes[0]));
}

/// The turns of the loop around `sweep` that will share one all-reduce.
static int64_t batchOf(SweepOp sweep) {
  auto loop = dyn_cast<scf::ForOp>(sweep->getParentOp());
  if (!loop || sweep.getNumResults() == 0 ||
      llvm::any_of(sweep->getResultTypes(), llvm::IsaPred<Float64Type>))
    return 1;
  SmallVector<Access> loads = accessesIn(sweep);
  for (Access store : accessesIn(loop))
    if (store.isStore() && (store->getParentOfType<SweepOp>() ||
                            llvm::any_of(loads, [&](Access load) {
                              return mayOverlap(store, load, loop,
                                                Iteration::Later);
                            })))
      return 1;
  return std::max<int64_t>(constantTripCount(loop).value_or(1), 1);
}

Estimate::Estimate(func::FuncOp kernel, const Options &options)
    : chip(options.chip), hasColumns(options.optimise),
      hasSums(!options.strictFloats), gridShape(GridShape::of(kernel)),
      mostPes(fabricOf(options)), arrays(arrayGroupsOf(kernel)) {
  kernel.walk<WalkOrder::PreOrder>([&](Operation *op) {
    if (auto sweep = dyn_cast<SweepOp>(op)) {
      sweeps.push_back({sweep, SweepCost(sweep, options), runsOf(op)});
      if (options.optimise)
        sweeps.back().batch = batchOf(sweep);
      instructions += sweeps.back().cost.instructions();
      return WalkResult::skip();
    }
    if (double cycles = op->getNumRegions() ? 0 : cyclesOfScalar(op)) {
      ++instructions;
      controlCycles += cycles * runsOf(op);
    }
    if (auto loop = dyn_cast<scf::ForOp>(op))
      controlCycles +=
          kBackEdgeCycles * runsOf(loop.getBody()->getTerminator());
    return WalkResult::advance();
  });

  DenseMap<Operation *, int64_t> privateBytesIn;
  std::erase_if(arrays, [&](const ArrayGroup &array) {
    Region *home = Value(array.roots.front()).getParentRegion();
    auto sweep = home->getParentOfType<SweepOp>();
    if (sweep && !array.accesses.empty())
      privateBytes = std::max(privateBytes, privateBytesIn[sweep] +=
                                            array.type().getNumElements() *
                                            storedBytesOf(array.type()));
    return sweep || array.accesses.empty();
  });

  // An access that is of no kind lies in dead code, or is distribution's to
  // report.
  ScopedDiagnosticHandler silence(kernel.getContext(), [](Diagnostic &) {});
  for (Access access : accessesIn(kernel))
    if (!access.isStore() && access.type().getMemorySpace())
      if (FailureOr<Footprint> read = Footprint::of(access); succeeded(read))
        footprints.push_back(std::move(*read));
  for (const PricedSweep &priced : sweeps)
    if (SweepOrder::of(priced.sweep))
      pipelines.emplace_back(priced.sweep, footprints, options);
  for (const ReadPlan &plan : planReads(footprints, /*columns=*/false))
    addFetch(plan, haloFetches);
  if (hasColumns)
    for (const ReadPlan &plan : planReads(footprints, /*columns=*/true))
      addFetch(plan, columnFetches);
}

/// Whether what was fetched for `earlier` may serve `later` too.
static bool mayStillHold(const ReadPlan &earlier, const ReadPlan &later) {
  const Footprint &first = earlier.first(), &second = later.first();
  if (first.anchor == second.anchor ||
      first.anchor->getBlock() != second.anchor->getBlock() ||
      first.access.buffer() != second.access.buffer() ||
      first.isTransposed != second.isTransposed ||
      earlier.intoColumns != later.intoColumns)
    return false;
  for (auto [axis, one, other] : llvm::enumerate(first.axes, second.axes))
    if (!one.takesRouteOf(other) ||
        (first.isLocal(axis) && earlier.windowOn(axis) != later.windowOn(axis)))
      return false;
  for (Operation *op = first.anchor; op != second.anchor;
       op = op->getNextNode())
    if (mayWrite(op, first.access.buffer()))
      return false;
  return true;
}

void Estimate::addFetch(const ReadPlan &plan,
                        std::vector<PricedFetch> &fetches) {
  const Footprint &first = plan.first();
  auto array = llvm::find_if(arrays, [&](const ArrayGroup &group) {
    return llvm::is_contained(group.values, first.access.buffer());
  });
  if (array == arrays.end())
    return;
  // What never changes is fetched once.
  bool isSteady =
      !array->isWritten() && llvm::all_of(first.axes, [](const Span &span) {
        return !span.uniform || span.uniform->isConstant();
      });
  PricedFetch &fetch = fetches.emplace_back(PricedFetch{
      plan, size_t(array - arrays.begin()), isSteady ? 1 : runsOf(first.anchor),
      double(plan.windowSize())});
  if (auto sweep = dyn_cast<SweepOp>(first.anchor); sweep && hasColumns) {
    scf::ForOp loop = soleColumnLoopOf(sweep);
    fetch.hasStrips = loop && isOneInteger(loop.getStep()) &&
                      llvm::all_of(plan.reads, [&](const Footprint *read) {
                        return ColumnRead::of(*read, loop).has_value();
                      });
  }
  if (plan.intoColumns)
    priceColumns(fetch);
  // The two words of a pair travel apart.
  if (array->type().getElementType().isF64())
    fetch.runs *= isSteady ? 1 : 2;
  if (!fetch.isStreamed &&
      llvm::any_of(llvm::drop_end(fetches), [&](const PricedFetch &earlier) {
        return !earlier.isStreamed && mayStillHold(earlier.plan, plan);
      }))
    fetch.runs = 0;
}

/// Whether the value of `read` may be only scaled and summed, along an arm.
static bool maybeSummed(const Footprint &read, const SweepCost &sweep) {
  Neighbour offset = *read.offset();
  Operation *load = read.access.operation();
  auto branch = load->getParentOfType<scf::IfOp>();
  if ((offset[0] && offset[1]) || !load->hasOneUse() ||
      !load->getResult(0).getType().isF32() ||
      (branch && read.anchor->isAncestor(branch)))
    return false;
  Operation *user = *load->user_begin();
  if (isa<arith::NegFOp>(user) && user->hasOneUse())
    user = *user->user_begin();
  return isa<arith::AddFOp, arith::SubFOp>(user) || sweep.scales(user);
}

void Estimate::priceColumns(PricedFetch &fetch) const {
  const ReadPlan &plan = fetch.plan;
  fetch.keptColumns = std::ssize(plan.neighbours());
  fetch.autoCycles = fetch.bufferedCycles =
      cyclesToFetchColumns(plan.neighbours(), fetch.window, chip);
  if (plan.first().anchorScale != kFinest) {
    Tiling level = tilingOf({1, 1}).at(plan.first().scale);
    fetch.autoCycles = 0;
    for (Neighbour neighbour : plan.neighbours())
      fetch.bufferedCycles = fetch.autoCycles +=
          cyclesToShiftOn(level, csl_stencil::lastHopOf(neighbour),
                          fetch.window, chip) /
          (plan.hasEvenReceivers() ? 2 : 1);
    return;
  }
  auto sweep = llvm::find_if(sweeps, [&](const PricedSweep &priced) {
    return priced.sweep == plan.first().anchor;
  });
  if (!hasSums || sweep == sweeps.end())
    return;

  SmallVector<Neighbour> summed, others;
  for (const Footprint *read : plan.reads) {
    Neighbour offset = *read->offset();
    (maybeSummed(*read, sweep->cost) ? summed : others).push_back(offset);
  }
  if (summed.empty())
    return;
  double streaming = cyclesToStreamColumns(summed, fetch.window, chip);
  // Columns that several sums share are streamed for each.
  int64_t sums = 0;
  for (Neighbour offset : summed)
    sums = std::max<int64_t>(sums, llvm::count(summed, offset));
  streaming *= double(sums);
  // The sweep no longer adds these terms itself.
  double addition = cyclesToAddColumn(fetch.window, chip);
  others = csl_stencil::withRelays(others);
  double rest = cyclesToFetchColumns(others, fetch.window, chip) -
                double(std::ssize(summed) - sums) * addition;
  fetch.isStreamed = rest + streaming < fetch.autoCycles;
  fetch.autoCycles = std::min(fetch.autoCycles, rest + streaming);
  fetch.bufferedCycles =
      rest + double(sums) * cyclesToBufferColumns(summed, fetch.window, chip);
  fetch.keptColumns = std::min(fetch.keptColumns, std::ssize(others) + 1);
}

/// The points of a tile of `read`'s array along `dim`.
static double pointsAlong(unsigned dim, const Footprint &read,
                          const Tiling &tiling) {
  return read.along(dim) ? double(tiling.at(read.scale).tile[dim]) : 1;
}

static bool isBroadcast(const Footprint &read, unsigned dim) {
  return read.along(dim) && read.along(dim)->uniform;
}

static double cyclesToSpread(const ReadPlan &plan, unsigned dim,
                             double elements, const Tiling &tiling,
                             bool isAlone, Chip chip) {
  const Footprint &first = plan.first();
  const LinearForm &index = *first.along(dim)->uniform;
  int64_t distance = typicalDistance(tiling.fabric[dim]);
  if (tiling.fold)
    return cyclesToBroadcastFolded(
        tiling, plan.receivers(dim, tiling).size() > 1, elements, chip);
  // With no other owner to wait for, each follows close behind the last.
  Interval receivers = plan.receivers(dim, tiling);
  if (isAlone)
    return cyclesToBroadcast(0, 0, 1, elements, chip);
  // In a loop over lines, each broadcast waits only until the last has passed.
  if (auto loop = first.anchor->getParentOfType<scf::ForOp>();
      loop && llvm::any_of(index.terms, [&](const LinearForm::Term &term) {
        return isDefinedIn(term.atom, loop);
      }))
    return cyclesToBroadcast(
        0, 0, index.coefficientOf(loop.getInductionVar()) ? 1 : distance,
        elements, chip);
  int64_t owner =
      index.isConstant()
          ? tiling.at(first.scale)
                .peOf(dim, index.constant + first.grid.getOrigin()[dim])
          : distance;
  return cyclesToBroadcast(owner, receivers.min, receivers.max, elements, chip);
}

/// The elements of a tile and its halo that `fetch` copies, if it moves tiles.
static double movedElementsOf(const ReadPlan &plan, double window,
                              const Tiling &tiling) {
  const Footprint &first = plan.first();
  Depths depths = plan.depths(tiling);
  bool moves = first.isTransposed;
  for (unsigned dim = 0; dim < kGridRank; ++dim) {
    if (!first.along(dim) || isBroadcast(first, dim))
      continue;
    moves |= first.along(dim)->movesTile() || plan.spreads(dim, tiling);
    if (std::optional<Interval> sides = plan.flanks(dim, tiling))
      window *= double(sides->size());
    else
      window *= pointsAlong(dim, first, tiling) +
                double(depths[2 * dim] + depths[2 * dim + 1]);
  }
  return moves ? window : 0;
}

/// A tile that lies across two of those that slide comes in two parts.
static double cyclesToSlideParts(const ReadPlan &plan, unsigned dim,
                                 double elements, const Tiling &tiling,
                                 Chip chip) {
  Tiling level = tiling.at(plan.first().scale);
  int64_t distance = plan.first().along(dim)->slide;
  int64_t offset = distance / level.tile[dim];
  double parts = distance % level.tile[dim] == 0 ? 1 : 2;
  return parts * cyclesToSlide(level, dim, offset,
                               plan.slidingStations(dim, offset, tiling).size(),
                               elements / parts, chip);
}

/// The transposes, slides, mirrors and spreads of a fetch.
double Estimate::cyclesToBring(const PricedFetch &fetch,
                               const Tiling &tiling) const {
  const ReadPlan &plan = fetch.plan;
  const Footprint &first = plan.first();
  Tiling level = tiling.at(first.scale);
  double elements = movedElementsOf(plan, fetch.window, tiling), total = 0;
  if (first.isTransposed)
    return cyclesToTranspose(level, plan.transposedPoints().size(), elements,
                             chip);
  for (unsigned dim = 0; elements > 0 && dim < kGridRank; ++dim)
    if (const Span *span = first.along(dim); span && span->mirror)
      total += cyclesToMirror(level, dim, *span->mirror, elements, chip);
    else if (span && span->slide)
      total += cyclesToSlideParts(plan, dim, elements, tiling, chip);
    else if (plan.spreads(dim, tiling))
      total += cyclesToSpreadOn(
          level, dim, tiling.at(first.anchorScale).pitch[dim], elements, chip);
  return total;
}

double Estimate::cyclesOf(const PricedFetch &fetch,
                          const Tiling &tiling) const {
  const Footprint &first = fetch.plan.first();
  Depths depths = fetch.plan.depths(tiling);
  Tiling level = tiling.at(first.scale);
  double total = cyclesToBring(fetch, tiling);
  double line = fetch.window * pointsAlong(0, first, tiling) *
                pointsAlong(1, first, tiling);
  for (unsigned dim = 0; dim < kGridRank; ++dim) {
    int64_t size = level.tile[dim], pes = tiling.fabric[dim];
    if (isBroadcast(first, dim)) {
      line /= double(size);
      bool isAlone = fetch.runs > 1 &&
                     llvm::all_of(sweeps,
                                  [](const PricedSweep &priced) {
                                    return priced.sweep->use_empty();
                                  }) &&
                     llvm::all_of(fetchesFor(tiling),
                                  [&](const PricedFetch &other) {
                                    const Footprint &read = other.plan.first();
                                    return !isBroadcast(read, dim) ||
                                           read.along(dim)->uniform ==
                                               first.along(dim)->uniform;
                                  }) &&
                     first.along(dim)->uniform->isConstant();
      total += cyclesToSpread(fetch.plan, dim, line, tiling, isAlone, chip);
      // The owner and the line within its tile are a quotient and a remainder.
      if (!first.along(dim)->uniform->isConstant() &&
          !llvm::isPowerOf2_64(size))
        total += 2 * kDivideCycles;
    }
    if (pes == 1 || depths[2 * dim] + depths[2 * dim + 1] == 0)
      continue;
    double width = pointsAlong(1 - dim, first, tiling);
    if (dim == 1 && fetch.plan.needsCorners(tiling))
      width += double(depths[0] + depths[1]);
    // A halo deeper than the tile takes several hops.
    for (int64_t depth : {depths[2 * dim], depths[2 * dim + 1]})
      if (auto hops = double(llvm::divideCeilSigned(depth, size)))
        total += hops * cyclesToShiftOn(
                            level, dim,
                            double(depth) * width * fetch.window / hops, chip);
  }
  return total;
}

/// Whether the PE that holds the middle of `other` also runs `sweep`.
static bool runsAtMiddleOf(SweepOp sweep, SweepOp other, const Tiling &tiling) {
  Tiling mine = tiling.at(scaleOf(sweep)), theirs = tiling.at(scaleOf(other));
  return llvm::all_of(llvm::seq(kGridRank), [&](unsigned dim) {
    int64_t pe = theirs.peOf(
        dim, (other.getLower()[dim] + other.getUpper()[dim] - 1) / 2);
    return sweep.isEverywhere(dim) || other.isEverywhere(dim) ||
           (mine.peOf(dim, sweep.getLower()[dim]) <= pe &&
            pe <= mine.peOf(dim, sweep.getUpper()[dim] - 1));
  });
}

double Estimate::arithmeticCycles(Extents tile) const {
  DenseSet<Operation *> waiting;
  Tiling tiling = tilingOf(tile);
  for (const PricedFetch &fetch : fetchesFor(tiling))
    if (fetch.runs > 1)
      waiting.insert(fetch.plan.first().anchor);
  // Between two exchanges, sweeps on different PEs run side by side.
  double total = controlCycles;
  for (ArrayRef<PricedSweep> rest = sweeps; !rest.empty();) {
    size_t count = 1;
    while (count < rest.size() && !waiting.contains(rest[count].sweep) &&
           rest[count - 1].sweep->use_empty() &&
           rest[count].sweep->getBlock() == rest[0].sweep->getBlock())
      ++count;
    ArrayRef<PricedSweep> phase = rest.take_front(count);
    rest = rest.drop_front(count);
    SmallVector<double> loads(count);
    for (const PricedSweep &priced : phase) {
      double cycles = priced.runs *
                      priced.cost.cycles(tiling.at(scaleOf(priced.sweep)).tile);
      for (auto [load, other] : llvm::zip_equal(loads, phase))
        load += runsAtMiddleOf(priced.sweep, other.sweep, tiling) ? cycles : 0;
    }
    total += *llvm::max_element(loads);
  }
  return total;
}

double Estimate::cycles(Extents tile, Exchange exchange) const {
  Tiling tiling = tilingOf(tile);
  double total = arithmeticCycles(tile);
  for (const PricedFetch &fetch : fetchesFor(tiling))
    total +=
        fetch.runs * (!fetch.plan.intoColumns          ? cyclesOf(fetch, tiling)
                      : exchange == Exchange::Buffered ? fetch.bufferedCycles
                                                       : fetch.autoCycles);
  for (const PipelineCost &pipeline : pipelines)
    total += pipeline.best(tiling.at(scaleOf(pipeline.sweep()))).cycles;
  // A reduction of pairs takes two rounds.
  for (const PricedSweep &priced : sweeps)
    if (TypeRange totals = priced.sweep->getResultTypes(); !totals.empty())
      total += priced.runs / double(priced.batch) *
               (llvm::any_of(totals, llvm::IsaPred<Float64Type>) ? 2 : 1) *
               cyclesToAllReduce(
                   llvm::all_of(totals, llvm::IsaPred<Float32Type>),
                   std::ssize(totals) * priced.batch, tiling.rectangle(), chip);
  return total;
}

/// What a fetch keeps outside the halo.
double Estimate::bufferedElementsOf(const PricedFetch &fetch,
                                    const Tiling &tiling) const {
  if (fetch.plan.intoColumns)
    return fetch.window * double(fetch.keptColumns);
  const Footprint &first = fetch.plan.first();
  // A tile that is not square is packed before it is transposed.
  if (double moved = movedElementsOf(fetch.plan, fetch.window, tiling))
    return first.isTransposed && !llvm::all_equal(tiling.at(first.scale).tile)
               ? 2 * moved
               : moved;
  for (unsigned dim = 0; dim < kGridRank; ++dim)
    if (isBroadcast(first, dim))
      return fetch.window * (isBroadcast(first, 1 - dim)
                                 ? 1
                                 : pointsAlong(1 - dim, first, tiling));
  return 0;
}

std::vector<Estimate::Item> Estimate::dataItems(Extents tile,
                                                double columnScale) const {
  auto totalOf = [](ArrayRef<Item> items) {
    double total = 0;
    for (const Item &item : items)
      total += double(item.bytes);
    return total;
  };
  std::vector<Item> whole = itemsOf(tile, columnScale, /*inStrips=*/false);
  if (totalOf(whole) <= double(factsOf(chip).memoryBytes -
                               factsOf(chip).systemBytes - codeBytes()))
    return whole;
  std::vector<Item> cut = itemsOf(tile, columnScale, /*inStrips=*/true);
  return totalOf(cut) < totalOf(whole) ? cut : whole;
}

std::vector<Estimate::Item> Estimate::itemsOf(Extents tile, double columnScale,
                                              bool inStrips) const {
  constexpr double kNarrowStrip = 16;
  auto scaled = [&](double bytes) {
    return int64_t(std::ceil(std::min(bytes * columnScale, 0x1p56)));
  };
  Tiling tiling = tilingOf(tile);
  std::vector<Depths> halos(arrays.size());
  for (const Footprint &read : footprints)
    if (arrivesByPipeline(read))
      for (auto [array, halo] : llvm::zip_equal(arrays, halos))
        if (llvm::is_contained(array.values, read.access.buffer()))
          widen(halo, depthsOf(read, tiling));
  // One sweep's buffers overlay another's.
  DenseMap<Operation *, double> fetchedBytesFor;
  double fetchedBytes = 0, temporaryBytes = 0;
  for (const PricedFetch &fetch : fetchesFor(tiling)) {
    const Footprint &first = fetch.plan.first();
    Depths depths = fetch.plan.depths(tiling);
    double elements = bufferedElementsOf(fetch, tiling);
    if (inStrips && fetch.hasStrips)
      elements = kNarrowStrip / columnScale *
                 double(tile[0] * (tile[1] + depths[2] + depths[3]) +
                        tile[1] * (tile[0] + depths[0] + depths[1]));
    else
      widen(halos[fetch.array], depths);
    fetchedBytes = std::max(
        fetchedBytes, fetchedBytesFor[first.anchor] +=
                      elements * double(storedBytesOf(first.access.type())));
  }

  std::vector<Item> items;
  for (auto [array, halo] : llvm::zip_equal(arrays, halos)) {
    MemRefType type = array.type();
    ArrayRef<int64_t> axes = gridOf(type).getAxes();
    Extents own = tiling.at(scaleOf(type)).tile;
    auto bytes = double(storedBytesOf(type));
    for (auto [axis, extent] : llvm::enumerate(type.getShape())) {
      size_t dim = llvm::find(axes, int64_t(axis)) - axes.begin();
      bytes *=
          double(dim < kGridRank ? halo[2 * dim] + own[dim] + halo[2 * dim + 1]
                                 : extent);
    }
    for (Value root : array.roots)
      if (isScratch(root))
        temporaryBytes = std::max(temporaryBytes, bytes);
      else if (type.getRank() > 0)
        items.push_back({"'" + sourceNameOf(root) + "'", scaled(bytes)});
  }
  // A temporary may share its place with what is fetched.
  if (temporaryBytes > fetchedBytes)
    items.push_back({"temporary arrays", scaled(temporaryBytes)});
  else if (fetchedBytes > 0)
    items.push_back({"values from other PEs", scaled(fetchedBytes)});
  if (privateBytes > 0)
    items.push_back(
        {"arrays declared in the loops", scaled(double(privateBytes))});
  return items;
}

int64_t Estimate::dataBytes(Extents tile, double columnScale) const {
  int64_t total = 0;
  for (const Item &item : dataItems(tile, columnScale))
    total = std::min(total + item.bytes, Interval::kInfinity);
  return total;
}

int64_t Estimate::codeBytes() const {
  constexpr int64_t kLibraryBytes = 2048, kBytesPerOp = 32;
  return kLibraryBytes + kBytesPerOp * instructions;
}
