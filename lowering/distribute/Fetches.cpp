// Brings what a sweep reads from other PEs to the PE that reads it.
#include "dialects/stencil/SourceNames.h"
#include "lowering/analysis/Aliases.h"
#include "lowering/analysis/BufferNames.h"
#include "lowering/analysis/BufferUses.h"
#include "lowering/distribute/Tiling.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/SCF/IR/SCF.h"

using namespace mlir;
using namespace stencil;
using csl_stencil::Neighbour;
using csl_stencil::TileAttr;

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
    widen(halos[leaderOf(read.access.buffer())], depthsOf(read, tiling));
  for (Value buffer : buffersOf(function))
    if (auto type = cast<MemRefType>(buffer.getType()); type.getMemorySpace())
      buffer.setType(tileTypeOf(type, tiling, halos[leaderOf(buffer)]));

  Block &body = function.getBody().front();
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
  Fetch(const ReadPlan &plan, const Tiling &tiling, LocalOf localOf);
  void intoColumns();
  void intoHalo();

private:
  Value broadcast(View source, unsigned dim);
  LinearForm windowIndex(const Footprint &read, unsigned axis) const;

  const ReadPlan &plan;
  const Footprint &first;
  const Tiling &tiling;
  LocalOf localOf;
  OpBuilder ahead;
  Location loc;
  TileAttr tile;
  /// The tile, cut down to the reads on its local axes, and where that starts.
  View window;
  SmallVector<int64_t> starts;
};
} // namespace

/// The index within the padded tile, along a dimension that is not uniform.
static LinearForm tileIndex(const Footprint &access, unsigned dim,
                            TileAttr tile, LocalOf localOf) {
  auto sweep = cast<SweepOp>(access.anchor);
  LinearForm own =
      LinearForm::atom(localOf(sweep, dim)) + tile.getBefore()[dim];
  Interval distance = access.along(dim)->range;
  if (distance.isConstant())
    return own + distance.min;
  Value index = access.access.indices()[access.grid.getAxes()[dim]];
  return own + linearFormOf(index) + access.grid.getOrigin()[dim] -
         LinearForm::atom(sweep.getCoordinate(dim));
}

static void pointAtTile(const Footprint &access, LocalOf localOf) {
  TileAttr tile = csl_stencil::tileOf(access.access.type());
  OpBuilder builder(access.access.operation());
  for (unsigned dim = 0; dim < kGridRank; ++dim)
    if (access.along(dim))
      access.access.setIndex(access.grid.getAxes()[dim],
                             tileIndex(access, dim, tile, localOf)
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

Fetch::Fetch(const ReadPlan &plan, const Tiling &tiling, LocalOf localOf)
    : plan(plan), first(plan.first()), tiling(tiling), localOf(localOf),
      ahead(first.anchor), loc(withName(first.access->getLoc(),
                                        bufferNameOf(first.access.buffer()))),
      tile(csl_stencil::tileOf(first.access.type())),
      window(View::of(first.access.buffer())), starts(window.rank()) {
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
  for (const Footprint *read : plan.reads) {
    SmallVector<LinearForm> indices{llvm::find(swaps, *read->offset()) -
                                    swaps.begin()};
    for (unsigned axis = 0; axis < column.rank(); ++axis)
      if (first.isLocal(axis))
        indices.push_back(windowIndex(*read, axis));
    pointAtCopy(*read, copy, indices);
  }
}

/// Sends the line of `source` that the reads name to the PEs that read it.
Value Fetch::broadcast(View source, unsigned dim) {
  unsigned axis = first.grid.getAxes()[dim];
  Value coordinate = (clampedTo(tile.getShape()[axis],
                                *first.along(dim)->uniform, ahead, loc) +
                      first.grid.getOrigin()[dim])
                         .build(ahead, loc);
  Value size = arith::ConstantIndexOp::create(ahead, loc, tiling.tile[dim]);
  Value owner = ahead.createOrFold<arith::DivSIOp>(loc, coordinate, size);
  Value within = ahead.createOrFold<arith::RemSIOp>(loc, coordinate, size);
  source = source.slice(axis, linearFormOf(within) + tile.getBefore()[dim], 1);

  Interval receivers = plan.receivers(dim, tiling);
  Value line = source.build(ahead, loc);
  auto type = MemRefType::get(cast<MemRefType>(line.getType()).getShape(),
                              source.elementType());
  return csl_stencil::BroadcastOp::create(ahead, loc, type, line, owner, dim,
                                          receivers.min, receivers.max);
}

void Fetch::intoHalo() {
  if (Depths depths = plan.depths(tiling); depths != Depths{})
    csl_stencil::HaloOp::create(ahead, loc, window.build(ahead, loc), depths,
                                plan.needsCorners(tiling));

  Value copy;
  for (unsigned dim = 0; dim < kGridRank; ++dim)
    if (first.along(dim) && first.along(dim)->uniform)
      copy = broadcast(copy ? View::of(copy) : window, dim);

  for (const Footprint *read : plan.reads) {
    if (!copy) {
      pointAtTile(*read, localOf);
      continue;
    }
    SmallVector<LinearForm> indices;
    for (unsigned axis = 0; axis < window.rank(); ++axis)
      indices.push_back(windowIndex(*read, axis));
    for (unsigned dim = 0; dim < kGridRank; ++dim)
      if (read->along(dim) && !read->along(dim)->uniform)
        indices[read->grid.getAxes()[dim]] =
            tileIndex(*read, dim, tile, localOf);
    pointAtCopy(*read, copy, indices);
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
                               const Tiling &tiling, LocalOf localOf) {
  for (const Footprint &access : accesses) {
    access.access->removeAttr(attr::kReach);
    nameRead(access);
    if (access.isOwned())
      pointAtTile(access, localOf);
  }
  for (const ReadPlan &plan : planReads(accesses, tiling.columns)) {
    Fetch fetch(plan, tiling, localOf);
    if (plan.intoColumns)
      fetch.intoColumns();
    else
      fetch.intoHalo();
  }
}
