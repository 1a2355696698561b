#include "lowering/analysis/Footprint.h"

#include "dialects/stencil/FarReads.h"
#include "dialects/stencil/SweepOrder.h"

using namespace mlir;
using namespace stencil;
using csl_stencil::Neighbour;

/// A fixed index this close to a face is its neighbour, not worth a broadcast.
constexpr int64_t kFaceReach = 2;

static std::optional<LinearForm> uniformFormOf(Value index, Operation *op,
                                               Operation *anchor) {
  LinearForm form = linearFormOf(index, op);
  if (anchor == op || llvm::none_of(form.terms, [&](LinearForm::Term term) {
        return isDefinedIn(term.atom, anchor);
      }))
    return form;
  return std::nullopt;
}

/// The constant distance of `index` from the sweep's coordinate, if it has one.
static std::optional<int64_t> distanceOf(const LinearForm &position,
                                         SweepOp sweep, unsigned dim,
                                         Ratio ratio, Operation *op) {
  if (ratio.coarser > 1)
    return std::nullopt;
  LinearForm distance =
      position - LinearForm::atom(sweep.getCoordinate(dim)) * ratio.finer;
  if (distance.isConstant())
    return distance.constant;
  Interval range = rangeOf(distance, op);
  if (range.isEmpty())
    return 0;
  if (range.isConstant() && std::abs(range.min) <= kFaceReach)
    return range.min;
  return std::nullopt;
}

bool stencil::readsTransposed(Access access) {
  auto sweep = access->getParentOfType<SweepOp>();
  GridAttr grid = gridOf(access.type());
  return sweep && !access->hasAttr(attr::kReach) &&
         llvm::all_of(llvm::seq(kGridRank),
                      [&](unsigned dim) {
                        int64_t axis = grid.getAxes()[dim];
                        return axis != kReplicated &&
                               linearFormOf(access.indices()[axis]) +
                                       grid.getOrigin()[dim] ==
                                   LinearForm::atom(
                                       sweep.getCoordinate(1 - dim));
                      }) &&
         scaleOf(sweep) == scaleOf(access.type());
}

static LogicalResult findSpan(Footprint &footprint, unsigned dim) {
  Access access = footprint.access;
  Operation *op = access.operation();
  auto sweep = dyn_cast<SweepOp>(footprint.anchor);
  int64_t axis = footprint.grid.getAxes()[dim];
  bool hasCoordinate = sweep && !sweep.isEverywhere(dim);
  if (axis == kReplicated || footprint.isTransposed ||
      (hasCoordinate && access.isStore()))
    return success();

  Span &span = footprint.axes[axis];
  Value index = access.indices()[axis];
  LinearForm position =
      linearFormOf(index, op) + footprint.grid.getOrigin()[dim];
  Ratio ratio = footprint.ratio(dim);
  if (std::optional<int64_t> distance =
          hasCoordinate ? distanceOf(position, sweep, dim, ratio, op)
                        : std::nullopt) {
    if (isFar(op, dim) && ratio.isSameLevel())
      span.slide = *distance;
    else
      span.range = {*distance, *distance};
    return success();
  }
  if (!isFresh(op))
    span.uniform = uniformFormOf(index, op, footprint.anchor);
  if (span.uniform && !access.isStore())
    return success();

  if (auto reach = op->getAttrOfType<DenseI64ArrayAttr>(attr::kReach);
      hasCoordinate && ratio.isNested()) {
    if (reach)
      span.range = {reach[2 * dim], reach[2 * dim + 1]};
    if (ratio.coarser > 1 && Interval{0, 1}.contains(span.range)) {
      Interval gap = rangeOf(position * ratio.coarser -
                                 LinearForm::atom(sweep.getCoordinate(dim)),
                             op);
      if (!gap.isEmpty() && gap.max < ratio.coarser)
        span.rounding = {gap.min >= 0 && gap.max > 0, gap.max > 0};
    }
    LinearForm sum = position + LinearForm::atom(sweep.getCoordinate(dim));
    if (sum.isConstant() && span.range == Interval{0, 0} && ratio.isSameLevel())
      span.mirror = sum.constant;
    if (reach || span.mirror)
      return success();
  }
  return op->emitOpError("is neither owned, near nor uniform along ")
         << (dim ? "y" : "x");
}

FailureOr<Footprint> Footprint::of(Access access) {
  Operation *op = access.operation();
  auto sweep = op->getParentOfType<SweepOp>();
  Footprint footprint{.access = access,
                      .anchor = sweep ? sweep : op,
                      .grid = gridOf(access.type()),
                      .scale = scaleOf(access.type()),
                      .anchorScale = sweep ? scaleOf(sweep) : kFinest,
                      .isTransposed = readsTransposed(access)};
  footprint.axes.resize(access.indices().size());
  if (failed(findSpan(footprint, 0)) || failed(findSpan(footprint, 1)))
    return failure();

  // Only what must be fetched needs its local indices.
  if (footprint.isOwned())
    return footprint;
  for (auto [axis, index] : llvm::enumerate(access.indices())) {
    if (!footprint.isLocal(axis))
      continue;
    Span &span = footprint.axes[axis];
    Interval whole{0, access.type().getDimSize(axis) - 1};
    span.uniform = uniformFormOf(index, op, footprint.anchor);
    span.range = intervalOf(linearFormOf(index, op)).intersect(whole);
    if (span.range.isEmpty())
      span.range = {0, 0};
  }
  return footprint;
}

const Span *Footprint::along(unsigned dim) const {
  int64_t axis = grid.getAxes()[dim];
  return axis == kReplicated ? nullptr : &axes[axis];
}

bool Footprint::isLocal(unsigned axis) const {
  return !llvm::is_contained(grid.getAxes(), int64_t(axis));
}

Ratio Footprint::ratio(unsigned dim) const {
  const Span *span = along(dim);
  return span && !span->uniform ? Ratio::of(anchorScale[dim], scale[dim])
                                : Ratio{1, 1};
}

bool Footprint::isOwned() const {
  return offset() == Neighbour{} && ratio(0).isSameLevel() &&
         ratio(1).isSameLevel();
}

std::optional<Neighbour> Footprint::offset() const {
  Neighbour offset{};
  for (unsigned dim = 0; dim < kGridRank; ++dim) {
    const Span *span = along(dim);
    if (span &&
        (span->uniform || span->movesTile() || !span->range.isConstant() ||
         ratio(dim).coarser > 1 || isTransposed))
      return std::nullopt;
    offset[dim] = span ? span->range.min : 0;
  }
  return offset;
}

bool Footprint::sharesWindowWith(const Footprint &other) const {
  return anchor == other.anchor && access.buffer() == other.access.buffer() &&
         isTransposed == other.isTransposed &&
         llvm::equal(axes, other.axes, std::mem_fn(&Span::takesRouteOf));
}
