#include "lowering/raise/Reads.h"

#include "dialects/stencil/SweepOrder.h"
#include "lowering/analysis/Footprint.h"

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
  bool isWorthMirroring(Access load);
  /// A copy lies on the sweep's level along the dimension.
  Extents copyScaleOf(Access load) const {
    Extents scale = scaleOf(load.type());
    scale[dim] = scaleOf(sweep)[dim];
    return scale;
  }
  void exchangeAxes(ArrayRef<Access> loads, int64_t &along,
                    int64_t &origin) const;
  Interval distanceOf(Access load);
  bool isWorthAHalo(Access load, Interval distance);
  bool makeUniform(Access load);
  void replicate(ArrayRef<Access> loads);
  bool shiftByMirrors(ArrayRef<Access> loads);
  void gather(ArrayRef<Access> loads, ArrayRef<Operation *> formula);
  Interval copyNearPoints(const PartialCopy &buffer, Access load,
                          const Window &window, Interval lines);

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
};
} // namespace

Interval ReadLegaliser::distanceOf(Access load) {
  Ratio ratio = ratioOf(load);
  if (sweep.isEverywhere(dim) || !ratio.isNested())
    return {};
  LinearForm index = linearFormOf(indexOf(load));
  if (ratio.coarser == 1)
    return rangeOf(index - ownIndexOf(load), load.operation());
  // The distance from the coordinate's quotient.
  int64_t factor = ratio.coarser;
  Interval gap =
      rangeOf((index + gridOf(load.type()).getOrigin()[dim]) * factor -
                  LinearForm::atom(coordinate),
              load.operation());
  if (gap.isEmpty() || !gap.isBounded())
    return gap;
  return {llvm::divideCeilSigned(gap.min, factor),
          llvm::divideCeilSigned(gap.max, factor)};
}

bool ReadLegaliser::isWorthMirroring(Access load) {
  return box.size() > kFewLines && scaleOf(sweep)[dim] == 1 &&
         ratioOf(load).isSameLevel();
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

/// Whether a copy made before the sweep might miss a store of the same point.
static bool mayReadOwnStore(Access load, SweepOp sweep) {
  bool isAfterLoad = false;
  for (Access store : accessesIn(sweep)) {
    isAfterLoad |= store.operation() == load.operation();
    if (!store.isStore() || !mayOverlap(store, load, sweep, Iteration::Same))
      continue;
    if (!isAfterLoad)
      return true;
    for (Operation *op = store->getParentOp(); op != sweep;
         op = op->getParentOp())
      if (op->isAncestor(load.operation()) &&
          (isa<scf::WhileOp>(op) ||
           (isa<scf::ForOp>(op) &&
            mayOverlap(store, load, op, Iteration::Later))))
        return true;
  }
  return false;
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

/// If most points read at one short distance, as under a wrap, serves them by a
/// halo. Gives the lines that the other points read.
Interval ReadLegaliser::copyNearPoints(const PartialCopy &buffer, Access load,
                                       const Window &window, Interval lines) {
  IntegerSystem middle;
  IntegerSystem::Sum gap =
      middle.sumOf(linearFormOf(indexOf(load)) - ownIndexOf(load));
  IntegerSystem::Sum index = middle.sumOf(indexOf(load));
  IntegerSystem::Sum position = middle.sumOf(coordinate);
  IntegerSystem others = middle;
  int64_t centre = (box.min + box.max) / 2;
  middle.assumeWithin(position, {centre, centre});
  Interval distance = middle.rangeOf(gap, {});
  if (!distance.isConstant() || std::abs(distance.min) > kDeepestHalo / 4)
    return lines;
  others.assumeOutside(gap, distance);
  Interval farLines = others.rangeOf(index, {}).intersect(lines);
  if (2 * farLines.size() > lines.size())
    return lines;

  int64_t axis = axisOf(load);
  int64_t shift = ownIndexOf(load).constant + distance.min;
  SmallVector<Interval> part = window.ranges;
  part[axis] = box.intersect({lines.min - shift, lines.max - shift});
  if (part[axis].isEmpty())
    return lines;
  OpBuilder builder(sweep);
  buffer.fill(builder, loc, part, [&](SmallVector<Value> at) -> Value {
    at[axis] = (linearFormOf(at[axis]) + shift).build(builder, loc);
    return memref::LoadOp::create(builder, loc, load.buffer(),
                                  window.indicesAt(builder, loc, at));
  });
  return farLines;
}

/// Serves loads at one long distance by two mirrors, which stream whole tiles.
bool ReadLegaliser::shiftByMirrors(ArrayRef<Access> loads) {
  Access first = loads.front();
  LinearForm shift =
      linearFormOf(indexOf(first)) - LinearForm::atom(coordinate);
  if (!shift.isConstant() || !isWorthMirroring(first))
    return false;
  int64_t axis = axisOf(first), sum = box.min + box.max;
  Window window(loads, sweep);
  Interval lines = window.ranges[axis];
  if (window.isEmpty() || lines.size() <= kFewLines)
    return false;
  int64_t last = sum + shift.constant;
  window.ranges[axis] = {last - lines.max, last - lines.min};
  GridAttr grid = gridOf(first.type());
  SmallVector<int64_t> origin(grid.getOrigin());
  origin[dim] = 0;
  PartialCopy buffer(pool, sweep, first.buffer(), window.ranges, grid.getAxes(),
                     origin);
  OpBuilder builder(sweep);
  buffer.fill(builder, loc, window.ranges, [&](SmallVector<Value> at) -> Value {
    at[axis] = (linearFormOf(at[axis]) * -1 + last).build(builder, loc);
    return memref::LoadOp::create(builder, loc, first.buffer(),
                                  window.indicesAt(builder, loc, at));
  });
  for (Access load : loads) {
    OpBuilder before(load.operation());
    load.setIndex(axis,
                  (LinearForm::atom(coordinate) * -1 + sum).build(before, loc));
    buffer.redirect(load, window);
  }
  return true;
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
  if (ratioOf(first).isSameLevel())
    lines = copyNearPoints(buffer, first, window, lines);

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
  for (Access load : loads) {
    load.setIndex(axis, coordinate);
    buffer.redirect(load, window);
  }
}

/// Records that `load` lies within `distance` of its point along `dim`.
static void setReach(Access load, unsigned dim, Interval distance) {
  SmallVector<int64_t> reach(2 * kGridRank);
  if (auto old = load->getAttrOfType<DenseI64ArrayAttr>(attr::kReach))
    reach.assign(old.asArrayRef().begin(), old.asArrayRef().end());
  reach[2 * dim] = distance.min;
  reach[2 * dim + 1] = distance.max;
  load->setAttr(attr::kReach,
                DenseI64ArrayAttr::get(load->getContext(), reach));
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
    OpBuilder builder(load.operation());
    if (distance.isEmpty())
      distance = {0, 0};
    // No copy that is made before the sweep holds its new values.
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
      if (distance.isConstant() && ratioOf(load).coarser == 1)
        load.setIndex(
            axisOf(load),
            (ownIndexOf(load) + distance.min).build(builder, load->getLoc()));
      setReach(load, dim, distance);
      continue;
    }
    if (isDataDependent)
      return Obstacle{
          load->getLoc(),
          llvm::formatv("this index of '{0}' is data-dependent, and may point "
                        "anywhere along the grid",
                        arrayNameOf(load.buffer())),
          kBoundTheDistance};
    bool isMirrored =
        (linearFormOf(indexOf(load)) + LinearForm::atom(coordinate))
            .isConstant();
    if (!isMirrored || !isWorthMirroring(load))
      far[{load.buffer(), isSeparable ? indexOf(load) : nullptr}].push_back(
          load);
  }

  for (auto &[key, group] : far) {
    llvm::SetVector<Operation *> formula;
    if (!key.second || !followsFrom(key.second, coordinate, sweep, formula))
      replicate(group);
    else if (!shiftByMirrors(group))
      gather(group, formula.getArrayRef());
  }
  return std::nullopt;
}

/// Whether each distributed index of `load` follows the other dimension, over
/// more than a face.
static bool isWorthTransposing(Access load, SweepOp sweep) {
  GridAttr grid = gridOf(load.type());
  if (load.isStore() || isFresh(load.operation()) ||
      llvm::is_contained(grid.getAxes(), kReplicated) ||
      scaleOf(load.type()) != kFinest || scaleOf(sweep) != kFinest)
    return false;
  for (auto [dim, axis] : llvm::enumerate(grid.getAxes())) {
    llvm::SetVector<Operation *> formula;
    Value index = load.indices()[axis];
    if (!followsFrom(index, sweep.getCoordinate(1 - dim), sweep, formula) ||
        rangeOf(index, load.operation()).size() < 3)
      return false;
  }
  return !mayReadOwnStore(load, sweep);
}

/// Gives the loads that a transpose can serve as they are. The others that lie
/// across the grid are made to read a transposed copy.
static DenseSet<Operation *> transposeReads(SweepOp sweep, BufferPool &pool) {
  DenseSet<Operation *> direct;
  auto tile =
      sweep->getParentOfType<func::FuncOp>()->getAttrOfType<DenseI64ArrayAttr>(
          attr::kTile);
  if (tile && tile[0] != tile[1])
    return direct;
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

MaybeObstacle stencil::legaliseReads(SweepOp sweep, BufferPool &pool) {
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
