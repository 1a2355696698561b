#include "lowering/raise/Reads.h"

#include "dialects/stencil/FarReads.h"
#include "dialects/stencil/SweepOrder.h"
#include "lowering/analysis/Footprint.h"
#include "lowering/raise/Pieces.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/IR/IRMapping.h"

using namespace mlir;
using namespace stencil;

/// The deepest halo that is cheaper than fetching lines one at a time.
constexpr int64_t kDeepestHalo = 16;
/// The deepest halo for a stencil that reads every line up to it.
constexpr int64_t kLargestRadius = 1024;
/// The most lines that are better fetched one by one than by moving tiles.
constexpr int64_t kFewLines = 3;
/// The most lines around a far point that one copy and its halo may serve.
constexpr int64_t kWidestCluster = 5;

static int64_t depthOf(Interval distance) {
  return std::max(-distance.min, distance.max);
}

/// Whether `value` follows from `coordinate` and from values outside `sweep` by
/// arithmetic that is safe anywhere. If so, `ops` computes it, in order.
static bool followsFrom(Value value, Value coordinate, SweepOp sweep,
                        llvm::SetVector<Operation *> &ops) {
  if (value == coordinate || !isDefinedIn(value, sweep))
    return true;
  Operation *op = value.getDefiningOp();
  if (!op || ops.contains(op))
    return op != nullptr;
  if (op->getNumRegions() != 0 || !isPure(op) ||
      !llvm::all_of(op->getOperands(), [&](Value operand) {
        return followsFrom(operand, coordinate, sweep, ops);
      }))
    return false;
  return ops.insert(op);
}

/// Whether `value` depends on what `sweep` loads.
static bool dependsOnData(Value value, SweepOp sweep) {
  llvm::SetVector<Value> reached;
  reached.insert(value);
  for (size_t next = 0; next < reached.size(); ++next) {
    Operation *op = reached[next].getDefiningOp();
    if (!op || !sweep->isAncestor(op))
      continue;
    if (!accessesIn(op).empty())
      return true;
    op->walk(
        [&](Operation *part) { reached.insert_range(part->getOperands()); });
  }
  return false;
}

namespace {
/// Far loads of one array that lie close together. Their positions, times
/// `sign`, lie at `distance` from the point.
struct FarCluster {
  SmallVector<Access> loads;
  int64_t sign;
  Interval distance;
};

/// Deals with the loads of one sweep along one grid dimension.
class ReadLegaliser {
public:
  ReadLegaliser(SweepOp sweep, unsigned dim, BufferPool &pool,
                const DenseSet<Operation *> &transposed)
      : sweep(sweep), dim(dim), pool(pool), transposed(transposed),
        loc(sweep.getLoc()), coordinate(sweep.getCoordinate(dim)),
        box{sweep.getLower()[dim], sweep.getUpper()[dim] - 1} {}

  MaybeObstacle run();

private:
  int64_t axisOf(Access load) const {
    return gridOf(load.type()).getAxes()[dim];
  }
  Value indexOf(Access load) const { return load.indices()[axisOf(load)]; }
  Ratio ratioOf(Access load) const {
    return Ratio::of(scaleOf(sweep)[dim], scaleOf(load.type())[dim]);
  }
  /// The index of the element that lies at the sweep's coordinate, unless the
  /// array is the coarser.
  LinearForm ownIndexOf(Access load) const {
    return LinearForm::atom(coordinate) * ratioOf(load).finer -
           gridOf(load.type()).getOrigin()[dim];
  }
  /// A copy lies on the sweep's level along the dimension.
  Extents copyScaleOf(Access load) const {
    Extents scale = scaleOf(load.type());
    scale[dim] = scaleOf(sweep)[dim];
    return scale;
  }
  void exchangeAxes(ArrayRef<Access> loads, int64_t &along,
                    int64_t &origin) const;
  Interval distanceOf(Access load, int64_t sign = 1);
  bool isWorthAHalo(Access load, Interval distance);
  void serveByHalo(Access load, Interval distance);
  bool serveByMovingTiles(Access load, Interval distance);
  bool makeUniform(Access load);
  void replicate(ArrayRef<Access> loads);
  void copyAlong(const PartialCopy &buffer, Access load, const Window &window,
                 const IndexPiece &piece);
  void realign(const FarCluster &cluster);
  void gather(ArrayRef<Access> loads, ArrayRef<Operation *> formula);
  void gatherLines(const PartialCopy &buffer, Access first,
                   const Window &window, Interval lines,
                   ArrayRef<Operation *> formula);

  SweepOp sweep;
  unsigned dim;
  BufferPool &pool;
  /// The loads that a transpose serves along both dimensions.
  const DenseSet<Operation *> &transposed;
  Location loc;
  Value coordinate;
  Interval box;
  /// The constant distances at which each array is read.
  DenseMap<Value, std::set<int64_t>> offsets;
  SmallVector<FarCluster, 0> clusters;
};
} // namespace

/// With a `sign` of -1, that of the element's mirror image.
Interval ReadLegaliser::distanceOf(Access load, int64_t sign) {
  Ratio ratio = ratioOf(load);
  if (sweep.isEverywhere(dim) || !ratio.isNested())
    return {};
  LinearForm position =
      linearFormOf(indexOf(load)) + gridOf(load.type()).getOrigin()[dim];
  Interval gap = rangeOf(position * (sign * ratio.coarser) -
                             LinearForm::atom(coordinate) * ratio.finer,
                         load.operation());
  if (gap.isEmpty() || !gap.isBounded())
    return gap;
  // On a coarser level, it counts from the coordinate's quotient.
  return {llvm::divideCeilSigned(gap.min, ratio.coarser),
          llvm::divideCeilSigned(gap.max, ratio.coarser)};
}

/// A halo takes room on every PE, so a thin face does not get a deep one.
bool ReadLegaliser::isWorthAHalo(Access load, Interval distance) {
  int64_t depth = depthOf(distance);
  auto arm = int64_t(offsets[load.buffer()].size());
  if (!distance.isConstant())
    return depth <= std::max<int64_t>(arm, 2) ||
           (depth <= kDeepestHalo / 2 && 3 * depth <= box.size());
  return depth <= std::max<int64_t>(arm, 2) ||
         (depth <= kDeepestHalo && depth < box.size());
}

bool ReadLegaliser::makeUniform(Access load) {
  LinearForm index = linearFormOf(indexOf(load));
  Interval lines{0, load.type().getDimSize(axisOf(load)) - 1};
  if (!isInvariantIn(index, sweep)) {
    Interval range = rangeOf(index, load.operation());
    if (!range.isConstant())
      return false;
    index = range.min;
  }
  OpBuilder builder(sweep);
  Value line = index.build(builder, loc);
  // The line is fetched even if the load's conditions never hold.
  if (!isWithin(index, lines, sweep))
    line = arith::MinUIOp::create(builder, loc, line,
                                  LinearForm(lines.max).build(builder, loc));
  load.setIndex(axisOf(load), line);
  return true;
}

/// If the coordinate is the index of `loads` on some local axis, as it is in a
/// transpose, lays that axis along the dimension.
void ReadLegaliser::exchangeAxes(ArrayRef<Access> loads, int64_t &along,
                                 int64_t &origin) const {
  GridAttr grid = gridOf(loads.front().type());
  for (auto [axis, index] : llvm::enumerate(loads.front().indices())) {
    LinearForm form = linearFormOf(index);
    LinearForm shift = LinearForm::atom(coordinate) - form;
    if (llvm::is_contained(grid.getAxes(), axis) || !shift.isConstant() ||
        llvm::any_of(loads, [&](Access load) {
          return linearFormOf(load.indices()[axis]) != form;
        }))
      continue;
    along = axis;
    origin = shift.constant;
    return;
  }
}

/// Gives every PE along the dimension what it may read of each line.
void ReadLegaliser::replicate(ArrayRef<Access> loads) {
  Window window(loads, sweep);
  Value source = loads.front().buffer();
  GridAttr grid = gridOf(loads.front().type());
  int64_t axis = axisOf(loads.front());
  SmallVector<int64_t> axes(grid.getAxes());
  SmallVector<int64_t> origin(grid.getOrigin());
  axes[dim] = kReplicated;
  if (!window.isEmpty())
    exchangeAxes(loads, axes[dim], origin[dim]);
  PartialCopy buffer(pool, sweep, source, window.ranges, axes, origin,
                     copyScaleOf(loads.front()));

  OpBuilder builder(sweep);
  buildLoops(builder, loc, window.ranges[axis], [&](ValueRange line) {
    SmallVector<Value> pinned(axis);
    pinned.push_back(line.front());
    auto element = [&](ValueRange at) -> Value {
      return memref::LoadOp::create(builder, loc, source,
                                    window.indicesAt(builder, loc, at));
    };
    buffer.fill(builder, loc, window.ranges, element, nullptr, pinned);
  });
  for (Access load : loads)
    buffer.redirect(load, window);
}

/// Fills the lines of `buffer` that `piece` covers, from the array of `load`.
void ReadLegaliser::copyAlong(const PartialCopy &buffer, Access load,
                              const Window &window, const IndexPiece &piece) {
  if (piece.slope != 0 && piece.counters.size() <= kFewLines) {
    for (int64_t line = piece.counters.min; line <= piece.counters.max; ++line)
      copyAlong(buffer, load, window, {{line, line}, 0, piece.at(line), 1});
    return;
  }
  int64_t axis = axisOf(load);
  SmallVector<Interval> part = window.ranges;
  part[axis] = piece.counters;
  OpBuilder builder(sweep);
  Location place = load->getLoc();
  buffer.fill(builder, place, part, [&](SmallVector<Value> at) -> Value {
    at[axis] = (linearFormOf(at[axis]) * piece.slope + piece.offset)
                   .build(builder, place);
    if (piece.divisor > 1)
      at[axis] = arith::DivSIOp::create(
          builder, place, at[axis],
          LinearForm(piece.divisor).build(builder, place));
    return memref::LoadOp::create(builder, place, load.buffer(),
                                  window.indicesAt(builder, place, at));
  });
  // This cannot fail, since the copy reads along one straight piece.
  (void)legaliseReads(cast<SweepOp>(sweep->getPrevNode()), pool);
}

/// Moves a copy of the array, on its own level, to where the loads are near.
void ReadLegaliser::realign(const FarCluster &cluster) {
  Access first = cluster.loads.front();
  int64_t axis = axisOf(first), sign = cluster.sign;
  GridAttr grid = gridOf(first.type());
  SmallVector<int64_t> origin(grid.getOrigin());
  // Index `i` moves to `sign * i + shift`.
  int64_t shift = sign * std::exchange(origin[dim], 0) - cluster.distance.min;
  Window window(cluster.loads, sweep);
  if (!window.isEmpty()) {
    auto [low, high] = std::minmax({sign * window.ranges[axis].min + shift,
                                    sign * window.ranges[axis].max + shift});
    window.ranges[axis] = {std::max<int64_t>(low, 0), high};
  }
  // The loads are then never reached.
  if (window.isEmpty()) {
    for (Access load : cluster.loads)
      serveByHalo(load, {0, 0});
    return;
  }
  PartialCopy buffer(pool, sweep, first.buffer(), window.ranges, grid.getAxes(),
                     origin);
  copyAlong(buffer, first, window,
            {window.ranges[axis], sign, -sign * shift, 1});
  for (Access load : cluster.loads) {
    Interval distance = distanceOf(load, sign);
    OpBuilder builder(load.operation());
    load.setIndex(axis, (linearFormOf(indexOf(load)) * sign + shift)
                            .build(builder, load->getLoc()));
    buffer.redirect(load, window);
    serveByHalo(load, {distance.min - cluster.distance.min,
                       distance.max - cluster.distance.min});
  }
}

/// Brings each point the one line that `formula` names for it.
void ReadLegaliser::gather(ArrayRef<Access> loads,
                           ArrayRef<Operation *> formula) {
  Access first = loads.front();
  int64_t axis = axisOf(first);
  Window window(loads, sweep);
  Interval lines = std::exchange(window.ranges[axis], box);
  GridAttr grid = gridOf(first.type());
  SmallVector<int64_t> origin(grid.getOrigin());
  origin[dim] = 0;
  PartialCopy buffer(pool, sweep, first.buffer(), window.ranges, grid.getAxes(),
                     origin, copyScaleOf(first));
  SmallVector<IndexPiece> pieces =
      piecesOf(indexOf(first), coordinate, box, lines, ratioOf(first));
  // Thin pieces go a line at a time anyway, and are best left one loop.
  if (pieces.size() > 1 && llvm::any_of(pieces, [](const IndexPiece &piece) {
        return piece.counters.size() > kFewLines;
      }))
    for (const IndexPiece &piece : pieces)
      copyAlong(buffer, first, window, piece);
  else
    gatherLines(buffer, first, window, lines, formula);
  for (Access load : loads) {
    load.setIndex(axis, coordinate);
    buffer.redirect(load, window);
  }
}

/// Broadcasts each of `lines` in turn, for the points that want it.
void ReadLegaliser::gatherLines(const PartialCopy &buffer, Access first,
                                const Window &window, Interval lines,
                                ArrayRef<Operation *> formula) {
  int64_t axis = axisOf(first);
  int64_t stride = 0;
  for (const LinearForm::Term &term : linearFormOf(indexOf(first)).terms)
    stride = std::gcd(stride, term.coefficient);
  int64_t start =
      lines.min +
      llvm::mod(linearFormOf(indexOf(first)).constant - lines.min, stride);
  OpBuilder builder(sweep);
  auto fetchLine = [&](ValueRange count) {
    Value line =
        (linearFormOf(count.front()) * stride + start).build(builder, loc);
    buffer.fill(
        builder, loc, window.ranges,
        [&](SmallVector<Value> at) -> Value {
          at[axis] = line;
          return memref::LoadOp::create(builder, loc, first.buffer(),
                                        window.indicesAt(builder, loc, at));
        },
        [&](ValueRange at) {
          IRMapping mapping;
          mapping.map(coordinate, at[axis]);
          for (Operation *op : formula)
            builder.clone(*op, mapping);
          return buildEqual(
              builder, loc,
              linearFormOf(mapping.lookupOrDefault(indexOf(first))),
              linearFormOf(line));
        });
  };
  if (start <= lines.max)
    buildLoops(builder, loc, Interval{0, (lines.max - start) / stride},
               fetchLine);
}

/// Records that `load` lies within `distance` of its point.
void ReadLegaliser::serveByHalo(Access load, Interval distance) {
  OpBuilder builder(load.operation());
  if (distance.isConstant() && ratioOf(load).coarser == 1)
    load.setIndex(
        axisOf(load),
        (ownIndexOf(load) + distance.min).build(builder, load->getLoc()));
  SmallVector<int64_t> reach(2 * kGridRank);
  if (auto old = load->getAttrOfType<DenseI64ArrayAttr>(attr::kReach))
    reach.assign(old.asArrayRef().begin(), old.asArrayRef().end());
  reach[2 * dim] = distance.min;
  reach[2 * dim + 1] = distance.max;
  load->setAttr(attr::kReach,
                DenseI64ArrayAttr::get(load->getContext(), reach));
}

/// Takes on `load` if it keeps close to a far point, or to a mirror image.
bool ReadLegaliser::serveByMovingTiles(Access load, Interval distance) {
  if (box.size() <= kFewLines)
    return false;
  int64_t sign = distance.size() <= kWidestCluster ? 1 : -1;
  if (sign < 0)
    distance = distanceOf(load, sign);
  if (distance.isEmpty() || distance.size() > kWidestCluster)
    return false;

  if (distance.isConstant() && ratioOf(load).isSameLevel()) {
    OpBuilder builder(load.operation());
    load.setIndex(axisOf(load),
                  ((LinearForm::atom(coordinate) + distance.min) * sign -
                   gridOf(load.type()).getOrigin()[dim])
                      .build(builder, load->getLoc()));
    if (sign > 0)
      load->setAttr(attr::kFar[dim], builder.getUnitAttr());
    return true;
  }
  auto *cluster = llvm::find_if(clusters, [&](const FarCluster &other) {
    return other.loads.front().buffer() == load.buffer() &&
           other.sign == sign &&
           other.distance.hull(distance).size() <= kWidestCluster;
  });
  if (cluster == clusters.end())
    cluster = &clusters.emplace_back(FarCluster{{}, sign, distance});
  cluster->loads.push_back(load);
  cluster->distance = cluster->distance.hull(distance);
  return true;
}

MaybeObstacle ReadLegaliser::run() {
  SmallVector<std::pair<Access, Interval>> loads;
  for (Access load : accessesIn(sweep)) {
    if (load.isStore() || axisOf(load) == kReplicated ||
        transposed.contains(load.operation()))
      continue;
    Interval distance = loads.emplace_back(load, distanceOf(load)).second;
    if (distance.isConstant())
      offsets[load.buffer()].insert(distance.min);
  }

  // Far loads, by their array and by their index if it is the same all along
  // the other axes.
  llvm::MapVector<std::pair<Value, Value>, SmallVector<Access>> far;
  for (auto [load, distance] : loads) {
    if (distance.isEmpty())
      distance = {0, 0};
    // A load of this sweep's own new values must use the halo: a copy made
    // before the sweep would not have them.
    bool needsHalo = isFresh(load.operation());
    bool isNear = needsHalo || isWorthAHalo(load, distance);
    if (!needsHalo && !(isNear && distance.isConstant()) && makeUniform(load))
      continue;
    bool isDataDependent = !isNear && dependsOnData(indexOf(load), sweep);
    llvm::SetVector<Operation *> formula;
    bool isSeparable = !isNear && !sweep.isEverywhere(dim) &&
                       followsFrom(indexOf(load), coordinate, sweep, formula);
    // A loop over a long window would otherwise copy the whole axis.
    bool isWindow = !isSeparable && 3 * depthOf(distance) <= box.size();
    if (!isNear && distance.isBounded())
      isNear = mayReadOwnStore(load, sweep) ||
               (isDataDependent ? depthOf(distance) <= kDeepestHalo : isWindow);
    if (isNear && depthOf(distance) > kLargestRadius)
      return Obstacle{
          load->getLoc(),
          llvm::formatv("this read of '{0}' reaches {1} points, past the limit "
                        "of {2} on a stencil's radius",
                        arrayNameOf(load.buffer()), depthOf(distance),
                        kLargestRadius),
          "use a smaller stencil, or apply it in stages"};
    if (isNear) {
      serveByHalo(load, distance);
      continue;
    }
    if (serveByMovingTiles(load, distance))
      continue;
    if (isDataDependent)
      return Obstacle{
          load->getLoc(),
          llvm::formatv("this index of '{0}' is data-dependent, and may point "
                        "anywhere along the grid",
                        arrayNameOf(load.buffer())),
          kBoundTheDistance};
    far[{load.buffer(), isSeparable ? indexOf(load) : nullptr}].push_back(load);
  }

  for (const FarCluster &cluster : clusters)
    realign(cluster);
  for (auto &[key, group] : far) {
    llvm::SetVector<Operation *> formula;
    if (key.second && followsFrom(key.second, coordinate, sweep, formula))
      gather(group, formula.getArrayRef());
    else
      replicate(group);
  }
  return std::nullopt;
}

/// Whether each distributed index of `load` follows the other dimension, over
/// more than a face.
static bool isWorthTransposing(Access load, SweepOp sweep) {
  GridAttr grid = gridOf(load.type());
  if (load.isStore() || isFresh(load.operation()) ||
      llvm::is_contained(grid.getAxes(), kReplicated))
    return false;
  for (auto [dim, axis] : llvm::enumerate(grid.getAxes())) {
    llvm::SetVector<Operation *> formula;
    Value index = load.indices()[axis];
    if (isInvariantIn(linearFormOf(index), sweep) ||
        !followsFrom(index, sweep.getCoordinate(1 - dim), sweep, formula) ||
        rangeOf(index, load.operation()).size() < 3)
      return false;
  }
  return !mayReadOwnStore(load, sweep);
}

/// Gives the loads that a transpose can serve as they are. The others that lie
/// across the grid are made to read a transposed copy.
static DenseSet<Operation *> transposeReads(SweepOp sweep, BufferPool &pool) {
  DenseSet<Operation *> direct;
  llvm::MapVector<Value, SmallVector<Access>> staged;
  for (Access load : accessesIn(sweep)) {
    if (!isWorthTransposing(load, sweep))
      continue;
    if (readsTransposed(load))
      direct.insert(load.operation());
    else
      staged[load.buffer()].push_back(load);
  }
  for (auto &[source, loads] : staged) {
    Window window(loads, sweep);
    if (window.isEmpty())
      continue;
    GridAttr grid = gridOf(loads.front().type());
    PartialCopy buffer(pool, sweep, source, window.ranges,
                       {grid.getAxes()[1], grid.getAxes()[0]},
                       {grid.getOrigin()[1], grid.getOrigin()[0]});
    OpBuilder builder(sweep);
    Location loc = loads.front()->getLoc();
    buffer.fill(builder, loc, window.ranges, [&](ValueRange at) -> Value {
      return memref::LoadOp::create(builder, loc, source,
                                    window.indicesAt(builder, loc, at));
    });
    for (Access load : loads)
      buffer.redirect(load, window);
  }
  return direct;
}

/// A line or a copy is fetched ahead of the sweep, so it lacks what a point has
/// stored since. A point that turns out to want its own element reads that.
static void splitOwnRead(Access load, SweepOp sweep) {
  if (load.isStore() || isFresh(load.operation()))
    return;
  GridAttr grid = gridOf(load.type());
  SmallVector<std::pair<int64_t, LinearForm>, kGridRank> ownIndices;
  for (auto [dim, axis] : llvm::enumerate(grid.getAxes())) {
    if (axis == kReplicated)
      continue;
    LinearForm own =
        LinearForm::atom(sweep.getCoordinate(dim)) - grid.getOrigin()[dim];
    LinearForm gap = linearFormOf(load.indices()[axis]) - own;
    if (sweep.isEverywhere(dim) || (gap.isConstant() && gap.constant != 0))
      return;
    if (!gap.isConstant())
      ownIndices.emplace_back(axis, own);
  }
  auto isFetchedAhead = [&](const std::pair<int64_t, LinearForm> &own) {
    LinearForm index = linearFormOf(load.indices()[own.first]);
    Interval distance = rangeOf(index - own.second, load.operation());
    return !distance.isEmpty() && !distance.isConstant() &&
           (!distance.isBounded() || isInvariantIn(index, sweep) ||
            rangeOf(index, load.operation()).isConstant());
  };
  if (ownIndices.empty() || !mayReadOwnStore(load, sweep) ||
      llvm::none_of(ownIndices, isFetchedAhead))
    return;

  OpBuilder builder(load.operation());
  Location loc = load->getLoc();
  SmallVector<Value> conditions, indices(load.indices());
  for (const auto &[axis, own] : ownIndices) {
    conditions.push_back(
        buildEqual(builder, loc, own, linearFormOf(indices[axis])));
    indices[axis] = own.build(builder, loc);
  }
  auto branch = scf::IfOp::create(builder, loc, load->getResultTypes(),
                                  buildAll(builder, loc, conditions),
                                  /*addThenBlock=*/true, /*addElseBlock=*/true);
  load->replaceAllUsesWith(branch);
  builder.setInsertionPointToStart(branch.thenBlock());
  Value stored = memref::LoadOp::create(builder, loc, load.buffer(), indices);
  scf::YieldOp::create(builder, loc, stored);
  builder.setInsertionPointToStart(branch.elseBlock());
  load->moveBefore(scf::YieldOp::create(builder, loc, load->getResults()));
}

MaybeObstacle stencil::legaliseReads(SweepOp sweep, BufferPool &pool) {
  for (Access load : accessesIn(sweep))
    splitOwnRead(load, sweep);
  DenseSet<Operation *> transposed = transposeReads(sweep, pool);
  for (unsigned dim = 0; dim < kGridRank; ++dim)
    if (MaybeObstacle obstacle =
            ReadLegaliser(sweep, dim, pool, transposed).run())
      return obstacle;

  // The distance of most loads is plain from their indices.
  for (Access load : accessesIn(sweep))
    if (auto reach = load->getAttrOfType<DenseI64ArrayAttr>(attr::kReach))
      if (reach[0] == reach[1] && reach[2] == reach[3] &&
          llvm::equal(scaleOf(load.type()), scaleOf(sweep), std::less_equal()))
        load->removeAttr(attr::kReach);
  return std::nullopt;
}
