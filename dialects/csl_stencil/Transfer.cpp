#include "dialects/csl_stencil/CslStencil.h"
#include "dialects/stencil/Levels.h"

using namespace mlir;
using namespace csl_stencil;
using stencil::kGridRank;
using Route = TransferOp::Route;

namespace {
struct RouteRule {
  StringLiteral name;
  /// How many numbers `by` holds, and whether the first is a dimension.
  size_t numbers;
  bool namesDim;
};
} // namespace

/// In the order of the routes.
constexpr RouteRule kRoutes[] = {
    {"shift", 2, false}, {"halo", 4, false},       {"broadcast", 3, true},
    {"spread", 2, true}, {"spread_back", 2, true}, {"slide", 4, true},
    {"mirror", 2, true}, {"transpose", 4, false}};

static const RouteRule *ruleFor(StringRef name) {
  return llvm::find_if(
      kRoutes, [&](const RouteRule &rule) { return rule.name == name; });
}

Route TransferOp::getKind() { return Route(ruleFor(getRoute()) - kRoutes); }

std::array<int64_t, 2> TransferOp::getPitches() {
  ArrayRef<int64_t> pitch = getPitch().value_or(ArrayRef<int64_t>());
  return pitch.empty() ? std::array<int64_t, 2>{1, 1}
                       : std::array{pitch[0], pitch[1]};
}

TransferOp TransferOp::createAlong(OpBuilder &builder, Location loc,
                                   Route route, ArrayRef<int64_t> by,
                                   Value from, Value into, Type copy,
                                   std::array<int64_t, 2> pitch) {
  bool isDense = pitch == std::array<int64_t, 2>{1, 1};
  return create(builder, loc, copy, from, into, Value(),
                builder.getStringAttr(kRoutes[size_t(route)].name),
                builder.getDenseI64ArrayAttr(by),
                isDense ? nullptr : builder.getDenseI64ArrayAttr(pitch),
                UnitAttr());
}

TransferOp TransferOp::createShift(OpBuilder &builder, Location loc,
                                   std::array<int64_t, 2> source, Value from,
                                   Value into, std::array<int64_t, 2> pitch) {
  return createAlong(builder, loc, Route::Shift, source, from, into, Type(),
                     pitch);
}

void TransferOp::getEffects(
    SmallVectorImpl<MemoryEffects::EffectInstance> &effects) {
  for (OpOperand &from : getFromMutable())
    effects.emplace_back(MemoryEffects::Read::get(), &from);
  for (OpOperand &into : getIntoMutable())
    effects.emplace_back(MemoryEffects::Write::get(), &into);
  for (OpResult copy : (*this)->getResults()) {
    effects.emplace_back(MemoryEffects::Allocate::get(), copy);
    effects.emplace_back(MemoryEffects::Write::get(), copy);
  }
  // What a halo or a send writes is no element that this PE owns.
  if (!getCopy())
    effects.emplace_back(MemoryEffects::Write::get());
}

/// What the function around `op` says of its PEs along `dim`.
static int64_t lengthAround(Operation *op, unsigned dim) {
  while ((op = op->getParentOp()))
    if (auto fabric = op->getAttrOfType<DenseI64ArrayAttr>(kFabricAttr);
        fabric && fabric.size() == kGridRank)
      return op->hasAttr(stencil::attr::kFold) ? fabric[0] * fabric[1]
                                               : fabric[dim];
  return INT32_MAX;
}

static LogicalResult verifyHalo(TransferOp op) {
  auto type = cast<MemRefType>(op.getFrom().getType());
  TileAttr tile = tileOf(type);
  ArrayRef<int64_t> depths = op.getBy();
  if (!tile || type.getRank() != std::ssize(tile.getShape()) || op.getInto() ||
      op.getCopy())
    return op.emitOpError("needs just a view of a tile, with all its axes");
  for (unsigned dim = 0; dim < kGridRank; ++dim) {
    int64_t axis = tile.getGrid().getAxes()[dim];
    int64_t before = tile.getBefore()[dim];
    int64_t after = axis == stencil::kReplicated
                        ? 0
                        : type.getDimSize(axis) - before - tile.getSize()[dim];
    if (depths[2 * dim] > before || depths[2 * dim + 1] > after)
      return op.emitOpError("is deeper than the tile's halo");
  }
  return success();
}

static LogicalResult verifyEnds(TransferOp op) {
  SmallVector<MemRefType> ends;
  for (Value end :
       std::array<Value, 3>{op.getFrom(), op.getInto(), op.getCopy()})
    if (end)
      ends.push_back(cast<MemRefType>(end.getType()));
  bool mayBeHalf = op.getKind() == Route::Shift;
  if (ends.empty() || (op.getInto() && op.getCopy()) ||
      (!op.getFrom() && (!mayBeHalf || op.getCopy())) ||
      (ends.size() < 2 && !mayBeHalf && op.getKind() != Route::Halo))
    return op.emitOpError("needs one source and one destination");
  if (!ends.front().hasStaticShape() ||
      ends.front().getShape() != ends.back().getShape() ||
      ends.front().getElementType() != ends.back().getElementType())
    return op.emitOpError("must keep the static shape of its source");
  return success();
}

LogicalResult TransferOp::verify() {
  const RouteRule *rule = ruleFor(getRoute());
  if (rule == std::end(kRoutes))
    return emitOpError("has an unknown route");
  ArrayRef<int64_t> by = getBy();
  Route route = getKind();
  bool hasOffset = route == Route::Shift || route == Route::Slide;
  if (by.size() != rule->numbers ||
      (rule->namesDim && by[0] != 0 && by[0] != 1) ||
      (!hasOffset && *llvm::min_element(by) < 0))
    return emitOpError("has the wrong numbers for its route");
  if (getPitch() &&
      (getPitch()->size() != kGridRank || *llvm::min_element(*getPitch()) < 1))
    return emitOpError("needs a positive pitch for x and for y");
  if (bool(getOwner()) != (route == Route::Broadcast))
    return emitOpError("needs an owner if, and only if, it is a broadcast");
  if (failed(verifyEnds(*this)))
    return failure();

  auto verifyRun = [&](int64_t first, int64_t last, int64_t length) {
    if (first > last)
      return LogicalResult(emitOpError("needs at least one receiver"));
    if (last >= length)
      return LogicalResult(emitOpError("has a receiver outside the rectangle"));
    return success();
  };
  auto stationsAlong = [&](unsigned dim) {
    return llvm::divideCeilSigned(lengthAround(*this, dim) - 1,
                                  getPitches()[dim]) +
           1;
  };
  switch (route) {
  case Route::Shift:
    if (by[0] < -1 || by[0] > 1 || by[1] < -1 || by[1] > 1 ||
        (by[0] == 0) == (by[1] == 0))
      return emitOpError("needs the offset of an adjacent PE");
    return success();
  case Route::Halo:
    return verifyHalo(*this);
  case Route::Broadcast:
    return verifyRun(by[1], by[2], lengthAround(*this, by[0]));
  case Route::Spread:
  case Route::SpreadBack:
    if (by[1] == 0 || getPitches()[by[0]] % by[1] != 0)
      return emitOpError("needs a step that divides its pitch");
    return success();
  case Route::Slide:
    if (std::min(by[2], by[2] + by[1]) < 0 ||
        by[3] + by[1] >= stationsAlong(by[0]))
      return emitOpError("has a source outside the rectangle");
    return verifyRun(by[2], by[3], stationsAlong(by[0]));
  case Route::Mirror:
    return success();
  case Route::Transpose: {
    auto type = cast<MemRefType>(getFrom().getType());
    int64_t points = by[2] * by[3];
    if (points == 0 || type.getNumElements() % points != 0 ||
        (points > 1 && type.getRank() != 1))
      return emitOpError("needs a flat buffer with a part for each point");
    return verifyRun(
        by[0], by[1],
        std::min(stationsAlong(0) * by[2], stationsAlong(1) * by[3]));
  }
  }
  llvm_unreachable("every route has a rule");
}
