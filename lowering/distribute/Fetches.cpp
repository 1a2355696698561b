// Brings what a sweep reads from other PEs to the PE that reads it.
#include "dialects/stencil/FarReads.h"
#include "dialects/stencil/SourceNames.h"
#include "lowering/analysis/Aliases.h"
#include "lowering/analysis/BufferNames.h"
#include "lowering/analysis/BufferUses.h"
#include "lowering/analysis/PipelinePlan.h"
#include "lowering/distribute/Stations.h"
#include "lowering/distribute/Tiling.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/Dialect/Utils/IndexingUtils.h"

using namespace mlir;
using namespace stencil;
using csl_stencil::Neighbour;
using csl_stencil::TileAttr;
using csl_stencil::TransferOp;
using Route = TransferOp::Route;

static MemRefType tileTypeOf(MemRefType array, const Tiling &tiling,
                             const Depths &halo) {
  GridAttr grid = gridOf(array);
  SmallVector<int64_t> shape(array.getShape());
  for (unsigned dim = 0; dim < kGridRank; ++dim)
    if (int64_t axis = grid.getAxes()[dim]; axis != kReplicated)
      shape[axis] = halo[2 * dim] + tiling.tile[dim] + halo[2 * dim + 1];
  // With rows of odd length, the points above and below are in opposite banks.
  constexpr int64_t kLongRow = 16;
  if (llvm::is_contained(grid.getAxes(), array.getRank() - 1) &&
      array.getRank() > 1 && halo != Depths{} && shape.back() >= kLongRow)
    shape.back() |= 1;
  return MemRefType::get(shape, array.getElementType(), AffineMap(),
                         TileAttr::get(array.getContext(), grid,
                                       array.getShape(), tiling.tile,
                                       {halo[0], halo[2]}));
}

void stencil::retypeAsTiles(func::FuncOp function, const Tiling &tiling,
                            ArrayRef<Footprint> reads) {
  DenseMap<Value, Value> leaders;
  for (ArrayRef<Value> group : rotationGroupsOf(function))
    for (Value root : group)
      leaders[root] = group[0];
  auto leaderOf = [&](Value buffer) { return leaders[rootsOf(buffer)[0]]; };

  DenseMap<Value, Depths> halos;
  for (const Footprint &read : reads)
    if (arrivesByPipeline(read))
      widen(halos[leaderOf(read.access.buffer())], depthsOf(read, tiling));
  for (const ReadPlan &plan : planReads(reads, tiling.columns))
    widen(halos[leaderOf(plan.first().access.buffer())], plan.depths(tiling));
  Block &body = function.getBody().front();
  for (Value buffer : buffersOf(function)) {
    auto type = cast<MemRefType>(buffer.getType());
    if (!type.getMemorySpace())
      continue;
    Tiling level = tiling.at(scaleOf(type));
    buffer.setType(tileTypeOf(type, level, halos[leaderOf(buffer)]));
    if (auto argument = dyn_cast<BlockArgument>(buffer);
        argument && argument.getOwner() == &body && level.pitch != kFinest)
      function.setArgAttr(
          argument.getArgNumber(), attr::kPitch,
          DenseI64ArrayAttr::get(function.getContext(), level.pitch));
  }
  function.setType(FunctionType::get(function.getContext(),
                                     body.getArgumentTypes(),
                                     body.getTerminator()->getOperandTypes()));
}

LinearForm stencil::clampedTo(int64_t extent, const LinearForm &index,
                              OpBuilder &builder, Location loc) {
  if (index.isConstant())
    return std::clamp<int64_t>(index.constant, 0, extent - 1);
  if (Interval{0, extent - 1}.contains(intervalOf(index)))
    return index;
  Value last = arith::ConstantIndexOp::create(builder, loc, extent - 1);
  Value zero = arith::ConstantIndexOp::create(builder, loc, 0);
  Value below =
      arith::MinSIOp::create(builder, loc, index.build(builder, loc), last);
  return LinearForm::atom(arith::MaxSIOp::create(builder, loc, below, zero));
}

namespace {
using LocalOf = function_ref<Value(SweepOp, unsigned)>;

/// The reads of one window of an array by one sweep.
class Fetch {
public:
  /// A `meeting` is where the fetch is to begin, if not at its anchor.
  Fetch(const ReadPlan &plan, const Tiling &tiling, LocalOf localOf,
        Operation *meeting);
  void intoColumns();
  void intoHalo();

private:
  View trimmed(const Depths &depths);
  TransferOp transfer(Route route, ArrayRef<int64_t> by, const View &source,
                      Extents pitch = kFinest);
  Value broadcast(View source, unsigned dim);
  void moveLines(Route route, ArrayRef<int64_t> by, const View &source,
                 Interval lines, Value copy, int64_t firstCopied);
  Value spread(const View &source, unsigned dim);
  Value slide(const View &source, unsigned dim);
  Value mirror(const View &source, unsigned dim);
  Value transpose();
  Value bring(const Depths &depths);
  LinearForm windowIndex(const Footprint &read, unsigned axis) const;

  const ReadPlan &plan;
  const Footprint &first;
  const Tiling &tiling;
  /// That of the array.
  Tiling level;
  LocalOf localOf;
  Operation *meeting;
  OpBuilder ahead;
  Location loc;
  TileAttr tile;
  /// The tile, cut down to the reads on its local axes, and where that starts.
  View window;
  SmallVector<int64_t> starts;
  /// The axis of the array that each axis of the copy holds.
  SmallVector<int64_t> copiedAxes;
};
} // namespace

/// The index within the padded tile, along a dimension that is not uniform.
static LinearForm tileIndex(const Footprint &access, unsigned dim,
                            const Tiling &tiling, LocalOf localOf) {
  auto sweep = cast<SweepOp>(access.anchor);
  TileAttr tile = csl_stencil::tileOf(access.access.type());
  int64_t before = tile.getBefore()[dim], size = tile.getSize()[dim];
  LinearForm local =
      LinearForm::atom(localOf(sweep, access.isTransposed ? 1 - dim : dim));
  const Span &span = *access.along(dim);
  if (span.mirror)
    return local * -1 + (before + size - 1);
  Ratio ratio = access.ratio(dim);
  if (span.range.isConstant() && ratio.coarser == 1)
    return local * ratio.finer + (before + span.range.min);

  LinearForm position =
      linearFormOf(access.access.indices()[access.grid.getAxes()[dim]]) +
      (access.grid.getOrigin()[dim] + before);
  if (ratio.coarser == 1)
    return position +
           (local - LinearForm::atom(sweep.getCoordinate(dim))) * ratio.finer;
  OpBuilder ahead(sweep);
  Stations stations(ahead, sweep.getLoc(), tiling.at(access.scale), dim);
  return position - linearFormOf(stations.numberBefore()) * size;
}

static void pointAtTile(const Footprint &access, const Tiling &tiling,
                        LocalOf localOf) {
  OpBuilder builder(access.access.operation());
  for (unsigned dim = 0; dim < kGridRank; ++dim)
    if (access.along(dim))
      access.access.setIndex(access.grid.getAxes()[dim],
                             tileIndex(access, dim, tiling, localOf)
                                 .build(builder, access.access->getLoc()));
}

static void pointAtCopy(const Footprint &read, Value copy,
                        ArrayRef<LinearForm> indices) {
  OpBuilder builder(read.access.operation());
  SmallVector<Value> operands{copy};
  for (const LinearForm &index : indices)
    operands.push_back(index.build(builder, read.access->getLoc()));
  read.access->setOperands(operands);
}

Fetch::Fetch(const ReadPlan &plan, const Tiling &tiling, LocalOf localOf,
             Operation *meeting)
    : plan(plan), first(plan.first()), tiling(tiling),
      level(tiling.at(first.scale)), localOf(localOf), meeting(meeting),
      ahead(meeting ? meeting : first.anchor),
      loc(withName(first.access->getLoc(),
                   bufferNameOf(first.access.buffer()))),
      tile(csl_stencil::tileOf(first.access.type())),
      window(View::of(first.access.buffer())), starts(window.rank()),
      copiedAxes(llvm::to_vector(llvm::seq<int64_t>(window.rank()))) {
  for (auto [axis, span] : llvm::enumerate(first.axes)) {
    if (!first.isLocal(axis))
      continue;
    if (span.uniform) {
      window = window.slice(
          axis, clampedTo(window.size(axis), *span.uniform, ahead, loc), 1);
      continue;
    }
    Interval range = plan.windowOn(axis);
    starts[axis] = range.min;
    window = window.slice(axis, range.min, range.size());
  }
}

LinearForm Fetch::windowIndex(const Footprint &read, unsigned axis) const {
  if (read.axes[axis].uniform)
    return 0;
  return linearFormOf(read.access.indices()[axis]) - starts[axis];
}

void Fetch::intoColumns() {
  SmallVector<Neighbour> swaps = plan.neighbours();
  View column = window;
  SmallVector<int64_t> shape{std::ssize(swaps)};
  for (unsigned dim = 0; dim < kGridRank; ++dim)
    if (first.along(dim))
      column =
          column.slice(first.grid.getAxes()[dim], tile.getBefore()[dim], 1);
  for (unsigned axis = 0; axis < column.rank(); ++axis)
    if (first.isLocal(axis))
      shape.push_back(column.size(axis));

  Value copy = csl_stencil::PrefetchOp::create(
      ahead, loc, MemRefType::get(shape, column.elementType()),
      column.build(ahead, loc), csl_stencil::swapsOf(ahead.getContext(), swaps),
      Attribute(), IntegerAttr());
  if (level.pitch != kFinest)
    copy.getDefiningOp()->setAttr(attr::kPitch,
                                  ahead.getDenseI64ArrayAttr(level.pitch));
  if (plan.hasEvenReceivers())
    copy.getDefiningOp()->setAttr(attr::kEvenReceivers, ahead.getUnitAttr());
  for (const Footprint *read : plan.reads) {
    SmallVector<LinearForm> indices{llvm::find(swaps, *read->offset()) -
                                    swaps.begin()};
    for (unsigned axis = 0; axis < column.rank(); ++axis)
      if (first.isLocal(axis))
        indices.push_back(windowIndex(*read, axis));
    pointAtCopy(*read, copy, indices);
  }
}

static MemRefType denseTypeOf(const View &view) {
  return MemRefType::get(*getConstantIntValues(view.sizes), view.elementType());
}

TransferOp Fetch::transfer(Route route, ArrayRef<int64_t> by,
                           const View &source, Extents pitch) {
  return TransferOp::createAlong(ahead, loc, route, by,
                                 source.build(ahead, loc), nullptr,
                                 denseTypeOf(source), pitch);
}

/// The window without the halo that only other sweeps read.
View Fetch::trimmed(const Depths &depths) {
  View part = window;
  for (unsigned dim = 0; dim < kGridRank; ++dim) {
    if (!first.along(dim) || first.along(dim)->uniform)
      continue;
    int64_t axis = first.grid.getAxes()[dim];
    starts[axis] = tile.getBefore()[dim] - depths[2 * dim];
    part = part.slice(axis, starts[axis],
                      depths[2 * dim] + level.tile[dim] + depths[2 * dim + 1]);
  }
  return part;
}

/// Sends the line of `source` that the reads name to the PEs that read it.
Value Fetch::broadcast(View source, unsigned dim) {
  unsigned axis = first.grid.getAxes()[dim];
  Value coordinate = (clampedTo(tile.getShape()[axis],
                                *first.along(dim)->uniform, ahead, loc) +
                      first.grid.getOrigin()[dim])
                         .build(ahead, loc);
  Value owner = Stations(ahead, loc, level, dim).ownerOf(coordinate);
  Value within = ahead.createOrFold<arith::RemSIOp>(
      loc, coordinate, LinearForm(level.tile[dim]).build(ahead, loc));
  source = source.slice(axis, linearFormOf(within) + tile.getBefore()[dim], 1);

  auto sendTo = [&](Interval receivers) {
    TransferOp op =
        transfer(Route::Broadcast, {dim, receivers.min, receivers.max}, source);
    op.getOwnerMutable().assign(owner);
    return op.getCopy();
  };
  if (meeting) {
    int64_t middle = tiling.fabric[dim] / 2;
    source = View::of(sendTo({middle, middle}));
    ahead.setInsertionPoint(first.anchor);
    owner = LinearForm(middle).build(ahead, loc);
  }
  return sendTo(plan.receivers(dim, tiling));
}

/// Between flanks, the copy has a line for each side that is read.
Value Fetch::spread(const View &source, unsigned dim) {
  int64_t axis = first.grid.getAxes()[dim];
  int64_t step = tiling.at(first.anchorScale).pitch[dim];
  auto routeFrom = [](int64_t side) {
    return side ? Route::SpreadBack : Route::Spread;
  };
  Interval sides = plan.flanks(dim, tiling).value_or(Interval{0, 0});
  if (sides.isConstant())
    return transfer(routeFrom(sides.min), {dim, step}, source, level.pitch)
        .getCopy();
  Value copy = memref::AllocOp::create(
      ahead, loc, denseTypeOf(source.slice(axis, 0, sides.size())));
  for (int64_t side : {0, 1})
    moveLines(routeFrom(side), {dim, step}, source, {0, 0}, copy, side);
  return copy;
}

/// Sends some `lines` of `source` along the dimension that `by` begins with.
void Fetch::moveLines(Route route, ArrayRef<int64_t> by, const View &source,
                      Interval lines, Value copy, int64_t firstCopied) {
  unsigned axis = first.grid.getAxes()[by[0]];
  Value sent = source.slice(axis, lines.min, lines.size()).build(ahead, loc);
  Value received =
      View::of(copy).slice(axis, firstCopied, lines.size()).build(ahead, loc);
  TransferOp::createAlong(ahead, loc, route, by, sent, received, Type(),
                          level.pitch);
}

/// Here and in a mirror, the lines that a PE reads lie on one station, or on
/// two that are adjacent. The copy has them in the array's order.
Value Fetch::slide(const View &source, unsigned dim) {
  int64_t size = level.tile[dim], distance = first.along(dim)->slide;
  int64_t offset = llvm::divideFloorSigned(distance, size);
  int64_t skipped = distance - offset * size;
  Interval nearer = plan.slidingStations(dim, offset, tiling);
  if (skipped == 0 && !nearer.isEmpty())
    return transfer(Route::Slide, {dim, offset, nearer.min, nearer.max}, source,
                    level.pitch)
        .getCopy();
  Value copy = memref::AllocOp::create(ahead, loc, denseTypeOf(source));
  if (!nearer.isEmpty())
    moveLines(Route::Slide, {dim, offset, nearer.min, nearer.max}, source,
              {skipped, size - 1}, copy, 0);
  if (Interval next = plan.slidingStations(dim, offset + 1, tiling);
      skipped > 0 && !next.isEmpty())
    moveLines(Route::Slide, {dim, offset + 1, next.min, next.max}, source,
              {0, skipped - 1}, copy, size - skipped);
  return copy;
}

Value Fetch::mirror(const View &source, unsigned dim) {
  int64_t size = level.tile[dim], sum = *first.along(dim)->mirror;
  int64_t head = sum % size + 1;
  if (head == size)
    return transfer(Route::Mirror, {dim, sum / size}, source, level.pitch)
        .getCopy();
  Value copy = memref::AllocOp::create(ahead, loc, denseTypeOf(source));
  moveLines(Route::Mirror, {dim, sum / size}, source, {0, head - 1}, copy,
            size - head);
  if (sum >= size)
    moveLines(Route::Mirror, {dim, sum / size - 1}, source, {head, size - 1},
              copy, 0);
  return copy;
}

/// A square tile travels whole. Any other is cut into lines on the way, so it
/// is first packed with those outermost.
Value Fetch::transpose() {
  Interval points = plan.transposedPoints();
  auto [width, height] = level.tile;
  View source = trimmed({});
  if (width == height)
    return transfer(Route::Transpose,
                    {points.min / width, points.max / width, 1, 1}, source,
                    level.pitch)
        .getCopy();

  for (int64_t axis : first.grid.getAxes()) {
    llvm::erase(copiedAxes, axis);
    copiedAxes.insert(copiedAxes.begin(), axis);
  }
  source.sizes = applyPermutation(source.sizes, copiedAxes);
  source.strides = applyPermutation(source.strides, copiedAxes);
  Value packed =
      transfer(Route::Slide, {0, 0, 0, tiling.fabric[0] - 1}, source).getCopy();
  std::swap(source.sizes[0], source.sizes[1]);
  Value copy = memref::AllocOp::create(ahead, loc, denseTypeOf(source));
  Value sent = View::of(packed).collapsed().build(ahead, loc);
  Value received = View::of(copy).collapsed().build(ahead, loc);
  TransferOp::createAlong(ahead, loc, Route::Transpose,
                          {points.min, points.max, width, height}, sent,
                          received, Type(), level.pitch);
  return copy;
}

/// Copies what lies beyond the halo. Null if nothing does.
Value Fetch::bring(const Depths &depths) {
  if (first.isTransposed)
    return transpose();
  bool movesTile = llvm::any_of(llvm::seq(kGridRank), [&](unsigned dim) {
    return first.along(dim) &&
           (first.along(dim)->movesTile() || plan.spreads(dim, tiling));
  });
  Value copy;
  View source = movesTile ? trimmed(depths) : window;
  for (unsigned dim = 0; dim < kGridRank; ++dim) {
    const Span *span = first.along(dim);
    if (!span)
      continue;
    if (span->uniform)
      copy = broadcast(source, dim);
    else if (span->slide)
      copy = slide(source, dim);
    else if (span->mirror)
      copy = mirror(source, dim);
    else if (plan.spreads(dim, tiling))
      copy = spread(source, dim);
    if (copy)
      source = View::of(copy);
  }
  return copy;
}

void Fetch::intoHalo() {
  Depths depths = plan.depths(tiling);
  if (depths != Depths{})
    TransferOp::createAlong(ahead, loc, Route::Halo, depths,
                            window.build(ahead, loc), nullptr, Type(),
                            level.pitch)
        .setCorners(plan.needsCorners(tiling));

  Value copy = bring(depths);
  for (const Footprint *read : plan.reads) {
    if (!copy) {
      pointAtTile(*read, tiling, localOf);
      continue;
    }
    SmallVector<LinearForm> indices;
    for (unsigned axis = 0; axis < window.rank(); ++axis)
      indices.push_back(windowIndex(*read, axis));
    for (auto [dim, axis] : llvm::enumerate(read->grid.getAxes())) {
      const Span *span = read->along(dim);
      if (std::optional<Interval> sides = plan.flanks(dim, tiling);
          sides && span->rounding->isConstant())
        indices[axis] = span->rounding->min - sides->min;
      else if (span && !span->uniform)
        indices[axis] = tileIndex(*read, dim, tiling, localOf) - starts[axis];
    }
    pointAtCopy(*read, copy, applyPermutation(indices, copiedAxes));
  }
}

/// Calls a read that no variable holds after where it lies: `h_west`, `h_km1`.
static void nameRead(const Footprint &read) {
  Operation *load = read.access.operation();
  if (read.access.isStore() || !nameIn(load->getLoc()).empty())
    return;
  std::string name = bufferNameOf(read.access.buffer()) +
                     suffixOf(read.offset().value_or(Neighbour{}));
  for (auto [axis, index] : llvm::enumerate(read.access.indices())) {
    LinearForm form = linearFormOf(index);
    if (!read.isLocal(axis) || form.terms.size() != 1 ||
        form.terms[0].coefficient != 1 || form.constant == 0)
      continue;
    if (scf::ForOp loop = scf::getForInductionVarOwner(form.terms[0].atom))
      name +=
          llvm::formatv("_{0}{1}{2}", counterNameIn(loop.getLoc()),
                        form.constant < 0 ? 'm' : 'p', std::abs(form.constant));
  }
  load->setLoc(withName(load->getLoc(), name));
}

void stencil::localiseAccesses(ArrayRef<Footprint> accesses,
                               const Tiling &tiling, const Meetings &meetings,
                               LocalOf localOf) {
  for (const Footprint &access : accesses) {
    for (StringRef name : {attr::kReach, attr::kFar[0], attr::kFar[1]})
      access.access->removeAttr(name);
    nameRead(access);
    if (access.isOwned() || arrivesByPipeline(access))
      pointAtTile(access, tiling, localOf);
  }
  for (const ReadPlan &plan : planReads(accesses, tiling.columns)) {
    Fetch fetch(plan, tiling, localOf,
                meetings.lookup(plan.first().access.operation()));
    if (plan.intoColumns)
      fetch.intoColumns();
    else
      fetch.intoHalo();
  }
}
