#include "lowering/distribute/Pipelining.h"

#include "dialects/stencil/SourceNames.h"
#include "lowering/analysis/BufferNames.h"
#include "lowering/distribute/Stations.h"
#include "lowering/distribute/Tiling.h"
#include "lowering/distribute/WeightedSum.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/IR/IRMapping.h"

using namespace mlir;
using namespace stencil;
using csl_stencil::TileAttr;

void stencil::foldCoefficients(SweepOp sweep) {
  WeightedSums sums(sweep);
  sweep.walk([&](Block *block) {
    for (Operation *root : sums.rootsIn(*block))
      sums.replace(root, sums.termsOf(root));
  });
}

PipelineBuilder::PipelineBuilder(OpBuilder &builder, const PipelinePlan &plan,
                                 const Tiling &level, int64_t chunk)
    : builder(builder), plan(plan), level(level), chunk(chunk),
      loc(plan.sweep().getLoc()) {}

SmallVector<Value> PipelineBuilder::buildLoop(StringRef counterName,
                                              int64_t trips,
                                              ValueRange partials,
                                              Points body) {
  auto number = [&](int64_t value) {
    return LinearForm(value).build(builder, loc);
  };
  Value first = number(0), end = number(trips), step = number(1);
  auto loop = scf::ForOp::create(
      builder, withCounterName(loc, counterName), first, end, step, partials,
      [](OpBuilder &, Location, Value, ValueRange) {});
  OpBuilder::InsertionGuard guard(builder);
  builder.setInsertionPointToEnd(loop.getBody());
  SmallVector<Value> results =
      body(loop.getInductionVar(), loop.getRegionIterArgs());
  scf::YieldOp::create(builder, loc, results);
  return loop.getResults();
}

/// Makes the column loop count from 0 through the present chunk.
void PipelineBuilder::confineColumnLoop() {
  scf::ForOp loop = plan.columnLoop();
  OpBuilder before(loop);
  Value first = LinearForm(0).build(before, loc);
  Value end = LinearForm(chunk).build(before, loc);
  LinearForm lower = linearFormOf(loop.getLowerBound());
  LinearForm upper = linearFormOf(loop.getUpperBound());
  LinearForm start = *chunkStart;
  for (auto [dim, skew] : llvm::enumerate(plan.skews()))
    start += LinearForm::atom(plan.sweep().getCoordinate(dim)) * -skew;
  bool isSkewed = start != *chunkStart;
  if (isSkewed || !lower.isConstant())
    first = arith::MaxSIOp::create(before, loc,
                                   (lower - start).build(before, loc), first);
  if (isSkewed || !upper.isConstant() || plan.columnRange().size() % chunk != 0)
    end = arith::MinSIOp::create(before, loc,
                                 (upper - start).build(before, loc), end);
  loop.setLowerBound(first);
  loop.setUpperBound(end);

  Value counter = loop.getInductionVar();
  auto uses = llvm::to_vector(llvm::make_pointer_range(counter.getUses()));
  auto top = OpBuilder::atBlockBegin(loop.getBody());
  Value whole = (start + LinearForm::atom(counter)).build(top, loc);
  for (OpOperand *use : uses)
    use->set(whole);
}

/// The part of its tile that the PE at `receiver` reads in this chunk, or must
/// pass on.
View PipelineBuilder::windowOf(const Cargo &cargo,
                               csl_stencil::Neighbour receiver) {
  const Footprint &first = cargo.reads.first();
  View window = View::of(first.access.buffer());
  for (auto [axis, span] : llvm::enumerate(first.axes)) {
    if (!first.isLocal(axis))
      continue;
    Interval range = span.uniform ? Interval{0, 0} : cargo.reads.windowOn(axis);
    LinearForm start = span.uniform.value_or(range.min);
    int64_t extent = window.size(axis), size = range.size();
    // Clamping may add elements of other chunks, which does no harm.
    if (chunkStart && axis == cargo.axis) {
      Interval added = plan.skewOver(cargo, level);
      LinearForm least = *chunkStart - added.max;
      for (auto [dim, skew] : llvm::enumerate(plan.skews()))
        if (skew != 0)
          least += (linearFormOf(Stations(builder, loc, level, dim).number()) +
                    receiver[dim]) *
                   (-skew * level.tile[dim]);
      int64_t trips = chunk + added.size() - 1;
      start = least * cargo.stride + cargo.offsets.min -
              (cargo.stride < 0 ? trips - 1 : 0);
      size = std::min(extent, trips + cargo.offsets.size() - 1);
    }
    window = window.slice(
        axis, clampedTo(extent - size + 1, start, builder, loc), size);
  }
  return window;
}

/// What travels along `dim`, with all its lines along that dimension. Corners
/// travel with the rows.
View PipelineBuilder::slabOf(const Cargo &cargo, const View &window,
                             unsigned dim, Value row) {
  TileAttr tile = csl_stencil::tileOf(window.base.getType());
  unsigned across = 1 - dim;
  int64_t axis = tile.getGrid().getAxes()[across];
  if (axis == kReplicated)
    return window;
  int64_t first = tile.getBefore()[across];
  if (row)
    return window.slice(axis, linearFormOf(row) + first, 1);
  Depths corners{};
  for (const Footprint *read : cargo.reads.reads)
    if (dim == plan.order().outer && read->along(dim) &&
        read->along(dim)->range != Interval{0, 0})
      widen(corners, depthsOf(*read, level));
  int64_t before = corners[2 * across], after = corners[2 * across + 1];
  return window.slice(axis, first - before,
                      before + level.tile[across] + after);
}

/// Fills `lines` of the halo on one side, beyond the `filled` nearest ones.
void PipelineBuilder::transfer(const Cargo &cargo, unsigned dim, Value row,
                               bool isLater, int64_t filled, int64_t lines,
                               End end) {
  if (lines == 0 || level.fabric[dim] == 1)
    return;
  Access read = cargo.reads.first().access;
  TileAttr tile = csl_stencil::tileOf(read.type());
  int64_t axis = tile.getGrid().getAxes()[dim];
  int64_t first = tile.getBefore()[dim], size = level.tile[dim];
  csl_stencil::Neighbour source{};
  source[dim] = isLater != (plan.order().steps[dim] < 0) ? 1 : -1;
  int64_t start =
      source[dim] > 0 ? first + size + filled : first - filled - lines;

  Location named = withName(read->getLoc(), bufferNameOf(read.buffer()));
  Value from, into;
  if (end != End::Receiver)
    from = slabOf(cargo, windowOf(cargo, {-source[0], -source[1]}), dim, row)
               .slice(axis, start - source[dim] * size, lines)
               .build(builder, named);
  if (end != End::Sender)
    into = slabOf(cargo, windowOf(cargo, {}), dim, row)
               .slice(axis, start, lines)
               .build(builder, named);
  csl_stencil::TransferOp::createShift(builder, named, source, from, into,
                                       level.pitch);
}

/// A PE sends only once it has received, so one hop fills a halo of any depth.
void PipelineBuilder::flow(unsigned dim, Value row, End end) {
  if (plan.order().steps[dim] == 0)
    return;
  for (const Cargo &cargo : plan.cargoes())
    transfer(cargo, dim, row, /*isLater=*/false, 0,
             plan.depthOf(cargo, dim, /*isLater=*/false, level), end);
}

void PipelineBuilder::returnRow(const Cargo &cargo, Value row, bool isLater) {
  unsigned dim = plan.order().inner();
  int64_t depth = plan.depthOf(cargo, dim, isLater, level);
  for (int64_t filled = 0; filled < depth; filled += level.tile[dim]) {
    int64_t lines = std::min(level.tile[dim], depth - filled);
    // Against the flow, the PE before is waiting and the next is not ready.
    if (plan.flowsAlong(dim, level)) {
      transfer(cargo, dim, row, isLater, filled, lines, End::Sender);
      transfer(cargo, dim, row, isLater, filled, lines, End::Receiver);
    } else {
      transfer(cargo, dim, row, isLater, filled, lines, End::Both);
    }
  }
}

SmallVector<Value> PipelineBuilder::buildRows(Value row, ValueRange partials,
                                              Points points) {
  unsigned inner = plan.order().inner();
  flow(inner, row, End::Receiver);
  SmallVector<Value> results = points(row, partials);
  flow(inner, row, End::Sender);
  for (const Cargo &cargo : plan.cargoes()) {
    if (plan.order().steps[inner] == 0)
      returnRow(cargo, row, /*isLater=*/false);
    returnRow(cargo, row, /*isLater=*/true);
  }
  return results;
}

SmallVector<Value> PipelineBuilder::buildChunk(ValueRange partials,
                                               Points points) {
  unsigned outer = plan.order().outer;
  int64_t rows = level.tile[outer];
  auto buildRow = [&](Value count, ValueRange carried) {
    if (plan.order().steps[outer] < 0)
      count =
          (LinearForm(rows - 1) - LinearForm::atom(count)).build(builder, loc);
    return buildRows(count, carried, points);
  };
  flow(outer, nullptr, End::Receiver);
  SmallVector<Value> results = rows > 1 && plan.goesByRows(level)
                                   ? buildLoop("row", rows, partials, buildRow)
                                   : buildRows(nullptr, partials, points);
  flow(outer, nullptr, End::Sender);
  return results;
}

/// Whether some access would leave its tile in that trip, which no PE can then
/// make. CSL refuses such a constant index even in code that never runs.
static bool leavesTile(scf::ForOp loop, int64_t trip) {
  for (Operation &op : *loop.getBody())
    if (Access access{&op})
      for (auto [index, extent] :
           llvm::zip(access.indices(), access.type().getShape()))
        if (LinearForm at =
                linearFormOf(index).substitute(loop.getInductionVar(), trip);
            at.isConstant() && ShapedType::isStatic(extent) &&
            (at.constant < 0 || at.constant >= extent))
          return true;
  return false;
}

/// Gives each trip that `loop` may make on some PE a branch of its own, which
/// is decided when that PE's code is compiled.
static void unrollTrips(scf::ForOp loop) {
  ImplicitLocOpBuilder builder(loop.getLoc(), loop);
  Interval trips = intervalOf(LinearForm::atom(loop.getInductionVar()));
  SmallVector<Value> carried(loop.getInitArgs());
  for (int64_t trip = trips.min; trip <= trips.max; ++trip) {
    if (leavesTile(loop, trip))
      continue;
    Value counter = arith::ConstantIndexOp::create(builder, trip);
    Value hasBegun = arith::CmpIOp::create(builder, arith::CmpIPredicate::sle,
                                           loop.getLowerBound(), counter);
    Value goesOn = arith::CmpIOp::create(builder, arith::CmpIPredicate::slt,
                                         counter, loop.getUpperBound());
    auto run = [&](OpBuilder &body, Location) {
      IRMapping mapping;
      mapping.map(loop.getInductionVar(), counter);
      mapping.map(loop.getRegionIterArgs(), carried);
      for (Operation &op : *loop.getBody())
        body.clone(op, mapping);
    };
    auto skip = [&](OpBuilder &body, Location loc) {
      scf::YieldOp::create(body, loc, carried);
    };
    carried = scf::IfOp::create(
                  builder, arith::AndIOp::create(builder, hasBegun, goesOn),
                  run, skip)
                  .getResults();
  }
  loop.replaceAllUsesWith(carried);
  loop.erase();
}

SmallVector<Value> PipelineBuilder::buildUnrolled(ValueRange partials,
                                                  Points points) {
  auto code = scf::ExecuteRegionOp::create(builder, loc, partials.getTypes());
  Block *block = builder.createBlock(&code.getRegion());
  auto end = scf::YieldOp::create(builder, loc, buildChunk(partials, points));
  code.walk(unrollTrips);
  SmallVector<Value> results(end.getOperands());
  end.erase();
  code->getBlock()->getOperations().splice(code->getIterator(),
                                           block->getOperations());
  builder.setInsertionPointAfter(code);
  code.erase();
  return results;
}

SmallVector<Value> PipelineBuilder::build(ValueRange partials, Points points) {
  if (plan.isUnrolled(level))
    return buildUnrolled(partials, points);
  if (chunk >= plan.columnRange().size())
    return buildChunk(partials, points);
  Interval range = plan.skewedRange();
  return buildLoop("chunk", llvm::divideCeilSigned(range.size(), chunk),
                   partials, [&](Value count, ValueRange carried) {
                     chunkStart = LinearForm::atom(count) * chunk + range.min;
                     confineColumnLoop();
                     return buildChunk(carried, points);
                   });
}
