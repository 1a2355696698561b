#include "lowering/analysis/Footprint.h"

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
                                         Operation *op) {
  LinearForm distance = position - LinearForm::atom(sweep.getCoordinate(dim));
  if (distance.isConstant())
    return distance.constant;
  Interval range = rangeOf(distance, op);
  if (range.isEmpty())
    return 0;
  if (range.isConstant() && std::abs(range.min) <= kFaceReach)
    return range.min;
  return std::nullopt;
}

FailureOr<Footprint> Footprint::of(Access access) {
  Operation *op = access.operation();
  auto sweep = op->getParentOfType<SweepOp>();
  Footprint footprint{access, sweep ? sweep : op, gridOf(access.type())};
  auto reach = op->getAttrOfType<DenseI64ArrayAttr>(attr::kReach);

  footprint.axes.resize(access.indices().size());
  for (unsigned dim = 0; dim < kGridRank; ++dim) {
    int64_t axis = footprint.grid.getAxes()[dim];
    if (axis == kReplicated)
      continue;
    Span &span = footprint.axes[axis];
    Value index = access.indices()[axis];
    bool hasCoordinate = sweep && !sweep.isEverywhere(dim);
    if (hasCoordinate && access.isStore())
      continue;
    LinearForm position =
        linearFormOf(index, op) + footprint.grid.getOrigin()[dim];
    std::optional<int64_t> distance;
    if (hasCoordinate)
      distance = distanceOf(position, sweep, dim, op);
    if (distance) {
      span.range = {*distance, *distance};
      continue;
    }
    span.uniform = uniformFormOf(index, op, footprint.anchor);
    if (!span.uniform && hasCoordinate && reach)
      span.range = {reach[2 * dim], reach[2 * dim + 1]};
    else if (!span.uniform || access.isStore())
      return op->emitOpError("is neither owned, near nor uniform along ")
             << (dim ? "y" : "x");
  }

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

std::optional<Neighbour> Footprint::offset() const {
  Neighbour offset{};
  for (unsigned dim = 0; dim < kGridRank; ++dim) {
    const Span *span = along(dim);
    if (span && (span->uniform || !span->range.isConstant()))
      return std::nullopt;
    offset[dim] = span ? span->range.min : 0;
  }
  return offset;
}

bool Footprint::sharesWindowWith(const Footprint &other) const {
  return anchor == other.anchor && access.buffer() == other.access.buffer() &&
         llvm::equal(axes, other.axes, [](const Span &a, const Span &b) {
           return a.uniform == b.uniform;
         });
}
