#include "lowering/analysis/PipelinePlan.h"

#include "lowering/analysis/Aliases.h"

#include "mlir/Dialect/MemRef/IR/MemRef.h"

using namespace mlir;
using namespace stencil;

/// How many points later than its own, in the order along `dim`, `read` lies.
static Interval leadOf(const Footprint &read, const SweepOrder &order,
                       unsigned dim) {
  const Span *span = read.along(dim);
  Interval range = span ? span->range : Interval{0, 0};
  return order.steps[dim] < 0 ? Interval{-range.max, -range.min} : range;
}

static bool maySeeNewValues(const Footprint &read, const SweepOrder &order) {
  int64_t rows = leadOf(read, order, order.outer).min;
  return isFresh(read.access.operation()) &&
         (rows < 0 || (rows == 0 && order.steps[order.inner()] != 0 &&
                       leadOf(read, order, order.inner()).min < 0));
}

bool stencil::arrivesByPipeline(const Footprint &read) {
  if (!isFresh(read.access.operation()))
    return false;
  SweepOrder order = *SweepOrder::of(cast<SweepOp>(read.anchor));
  int64_t rows = leadOf(read, order, order.outer).max;
  Interval within = leadOf(read, order, order.inner());
  return maySeeNewValues(read, order) &&
         (rows < 0 || (rows == 0 && within.max <= 0 &&
                       (order.steps[order.inner()] != 0 || within.min == 0)));
}

/// The loop that holds all the other loops and the stores of `sweep`, if only
/// the sweep's totals pass from one of its trips to the next.
static scf::ForOp soleLoopOf(SweepOp sweep) {
  scf::ForOp sole;
  SmallVector<Operation *> others;
  sweep.getBody()->walk<WalkOrder::PreOrder>([&](Operation *op) {
    if (sole || !isa<scf::ForOp>(op)) {
      others.push_back(op);
      return WalkResult::advance();
    }
    sole = cast<scf::ForOp>(op);
    return WalkResult::skip();
  });
  auto isAccumulator = [&](Value value) {
    return llvm::is_contained(sweep.getAccumulators(), value);
  };
  if (!sole || linearFormOf(sole.getStep()) != 1 ||
      !llvm::all_of(sole.getInitArgs(), isAccumulator))
    return nullptr;
  // Whatever stands outside the loop will run once for each chunk.
  for (Operation *op : others) {
    if (isa<scf::YieldOp, YieldOp>(op))
      continue;
    if (!isa<scf::IfOp, memref::LoadOp>(op) &&
        (op->getNumRegions() || !isMemoryEffectFree(op)))
      return nullptr;
    for (Value operand : op->getOperands())
      if (Operation *source = operand.getDefiningOp();
          isAccumulator(operand) || (source && source->isAncestor(sole)))
        return nullptr;
  }
  return sole;
}

namespace {
/// An index that is `stride` times a counter, plus `offset`.
struct Slide {
  unsigned axis;
  int64_t stride, offset;
};
} // namespace

static std::optional<Slide> slideOf(Access access, scf::ForOp loop) {
  for (auto [axis, index] : llvm::enumerate(access.indices())) {
    LinearForm form = linearFormOf(index);
    int64_t stride = form.coefficientOf(loop.getInductionVar());
    if (form.terms.size() == 1 && std::abs(stride) == 1)
      return Slide{unsigned(axis), stride, form.constant};
  }
  return std::nullopt;
}

namespace {
/// A read of what the point at its offset stores, `trips` of a loop later.
struct Lookahead {
  const Footprint *read;
  int64_t trips;
};
} // namespace

/// Whether all points can run one chunk before any runs the next. A new value
/// must then come from no later trip, and an old one from no earlier.
static bool allowsChunks(Lookahead ahead, const SweepOrder &order,
                         Extents skew) {
  const Footprint &read = *ahead.read;
  int64_t trips = ahead.trips;
  if (skew != Extents{0, 0}) {
    std::optional<csl_stencil::Neighbour> offset = read.offset();
    if (!offset)
      return false;
    trips += skew[0] * (*offset)[0] + skew[1] * (*offset)[1];
  }
  return trips > 0 ? !maySeeNewValues(read, order)
                   : trips == 0 || arrivesByPipeline(read);
}

/// Finds the least skew under which `loop` can be cut into chunks.
bool PipelinePlan::chooseSkew(scf::ForOp loop, ArrayRef<Footprint> accesses) {
  SmallVector<Access> stores =
      llvm::filter_to_vector(accessesIn(op), std::mem_fn(&Access::isStore));
  SmallVector<Lookahead> aheads;
  for (const Footprint &read : accesses) {
    if (read.anchor != op || read.access.isStore() ||
        (read.isOwned() && loop->isAncestor(read.access.operation())))
      continue;
    std::optional<Slide> mine = slideOf(read.access, loop);
    for (Access store : stores) {
      if (!mayOverlap(store, read.access, op, Iteration::Any))
        continue;
      std::optional<Slide> theirs = slideOf(store, loop);
      if (!mine || !theirs || mine->axis != theirs->axis ||
          mine->stride != theirs->stride)
        return false;
      aheads.push_back({&read, (mine->offset - theirs->offset) * mine->stride});
    }
  }

  // Enough for a box of radius 2.
  constexpr int64_t kMostInner = 2, kMostOuter = 6;
  for (int64_t inner = 0; inner <= kMostInner; ++inner)
    for (int64_t outer = 0; outer <= kMostOuter; ++outer) {
      Extents tried = sweepOrder.steps;
      tried[sweepOrder.inner()] *= inner;
      tried[sweepOrder.outer] *= outer;
      if (llvm::all_of(aheads, [&](Lookahead ahead) {
            return allowsChunks(ahead, sweepOrder, tried);
          })) {
        skew = tried;
        return true;
      }
    }
  return false;
}

/// Whether what each cargo reads moves along one axis as `loop` runs.
bool PipelinePlan::slideWith(scf::ForOp loop) {
  for (Cargo &cargo : all)
    for (const Footprint *read : cargo.reads.reads) {
      std::optional<Slide> slide = slideOf(read->access, loop);
      if (!slide || (cargo.stride && (slide->axis != cargo.axis ||
                                      slide->stride != cargo.stride)))
        return false;
      cargo.axis = slide->axis;
      cargo.stride = slide->stride;
      cargo.offsets = cargo.offsets.hull({slide->offset, slide->offset});
    }
  return true;
}

/// The largest tile, in points, whose loops are worth unrolling. 0 if the body
/// has a loop of its own, since the tile's loops then add little to its time.
static int64_t mostUnrolledPointsOf(SweepOp sweep) {
  constexpr int64_t kMostOps = 400, kMostPoints = 16;
  int64_t ops = 0;
  WalkResult walk = sweep.getBody()->walk([&](Operation *op) {
    ops += op->getNumResults() != 1 || !op->getResult(0).getType().isIndex();
    return isa<LoopLikeOpInterface>(op) ? WalkResult::interrupt()
                                        : WalkResult::advance();
  });
  return walk.wasInterrupted() ? 0 : std::min(kMostOps / ops, kMostPoints);
}

PipelinePlan::PipelinePlan(SweepOp sweep, ArrayRef<Footprint> accesses,
                           bool optimise)
    : op(sweep), sweepOrder(*SweepOrder::of(sweep)) {
  for (const Footprint &read : accesses) {
    if (read.anchor != sweep || !maySeeNewValues(read, sweepOrder))
      continue;
    Cargo *cargo = llvm::find_if(all, [&](const Cargo &other) {
      return other.reads.first().sharesWindowWith(read);
    });
    (cargo == all.end() ? all.emplace_back() : *cargo)
        .reads.reads.push_back(&read);
  }
  for (const Footprint &read : accesses)
    readsBehindLaterRows |=
        read.anchor == sweep &&
        leadOf(read, sweepOrder, sweepOrder.outer).max > 0 &&
        leadOf(read, sweepOrder, sweepOrder.inner()).min < 0 &&
        llvm::any_of(
            all,
            [&](const Cargo &cargo) {
              return shareRoot(cargo.reads.first().access.buffer(),
                               read.access.buffer());
            });

  if (!optimise)
    return;
  mostUnrolledPoints = mostUnrolledPointsOf(sweep);
  scf::ForOp loop = soleLoopOf(sweep);
  Interval range =
      loop ? intervalOf(LinearForm::atom(loop.getInductionVar())) : Interval();
  if (range.isBounded() && range.size() > 1 && slideWith(loop) &&
      chooseSkew(loop, accesses)) {
    column = loop;
    counters = range;
  }
}

std::optional<PipelinePlan>
PipelinePlan::lineByLine(ArrayRef<Footprint> accesses) const {
  unsigned across = sweepOrder.inner();
  // A reduction would meet its terms in another order.
  if (sweepOrder.steps[across] != 0 || sweep().isEverywhere(across) ||
      sweep().getNumResults() != 0)
    return std::nullopt;
  SmallVector<Access> stores =
      llvm::filter_to_vector(accessesIn(op), std::mem_fn(&Access::isStore));
  for (const Footprint &read : accesses) {
    if (read.anchor != op || llvm::none_of(stores, [&](Access store) {
          return mayOverlap(store, read.access, op, Iteration::Any);
        }))
      continue;
    std::optional<csl_stencil::Neighbour> offset = read.offset();
    if (!offset || (*offset)[across] != 0 || !read.along(across))
      return std::nullopt;
  }
  PipelinePlan turned = *this;
  turned.sweepOrder.outer = across;
  turned.sweepOrder.steps[across] = 1;
  turned.rowsAreLines = true;
  return turned;
}

/// The values of `skew` times the points of `box`.
static Interval skewedBy(Extents skew, std::array<Interval, kGridRank> box) {
  Interval sum{0, 0};
  for (auto [factor, points] : llvm::zip_equal(skew, box)) {
    sum.min += std::min(factor * points.min, factor * points.max);
    sum.max += std::max(factor * points.min, factor * points.max);
  }
  return sum;
}

Interval PipelinePlan::skewedRange() const {
  ArrayRef<int64_t> lower = sweep().getLower(), upper = sweep().getUpper();
  Interval added = skewedBy(
      skew, {Interval{lower[0], upper[0] - 1}, {lower[1], upper[1] - 1}});
  return {counters.min + added.min, counters.max + added.max};
}

Interval PipelinePlan::skewOver(const Cargo &cargo,
                                const Tiling &tiling) const {
  Depths depths = cargo.reads.depths(tiling);
  std::array<Interval, kGridRank> box;
  for (auto [dim, points] : llvm::enumerate(box)) {
    int64_t depth = std::max(depths[2 * dim], depths[2 * dim + 1]);
    points = {-depth, tiling.tile[dim] - 1 + depth};
  }
  return skewedBy(skew, box);
}

int64_t PipelinePlan::depthOf(const Cargo &cargo, unsigned dim, bool isLater,
                              const Tiling &tiling) const {
  bool isAfter = isLater != (sweepOrder.steps[dim] < 0);
  return cargo.reads.depths(tiling)[2 * dim + isAfter];
}

bool PipelinePlan::flowsAlong(unsigned dim, const Tiling &tiling) const {
  return sweepOrder.steps[dim] != 0 &&
         llvm::any_of(all, [&](const Cargo &cargo) {
           return depthOf(cargo, dim, /*isLater=*/false, tiling) > 0;
         });
}

bool PipelinePlan::returnsRows(const Tiling &tiling) const {
  unsigned inner = sweepOrder.inner();
  return llvm::any_of(all, [&](const Cargo &cargo) {
    return depthOf(cargo, inner, /*isLater=*/true, tiling) > 0 ||
           (sweepOrder.steps[inner] == 0 &&
            depthOf(cargo, inner, /*isLater=*/false, tiling) > 0);
  });
}

bool PipelinePlan::goesByRows(const Tiling &tiling) const {
  return rowsAreLines || returnsRows(tiling) ||
         (readsBehindLaterRows && flowsAlong(sweepOrder.inner(), tiling));
}

bool stencil::passesWholeTiles(SweepOp sweep) {
  if (!SweepOrder::of(sweep))
    return false;
  SmallVector<Footprint, 0> reads;
  for (Access access : accessesIn(sweep))
    if (!access.isStore() && access.type().getMemorySpace())
      if (FailureOr<Footprint> read = Footprint::of(access); succeeded(read))
        reads.push_back(std::move(*read));
  return !PipelinePlan(sweep, reads).columnLoop();
}
