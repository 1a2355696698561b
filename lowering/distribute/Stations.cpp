#include "lowering/distribute/Stations.h"

#include "dialects/csl_stencil/CslStencil.h"
#include "lowering/analysis/LinearForm.h"

#include "mlir/Dialect/Arith/IR/Arith.h"

using namespace mlir;
using namespace stencil;
using csl_stencil::PositionOp;

Value Stations::constant(int64_t value) {
  return arith::ConstantIndexOp::create(builder, loc, value);
}

Value Stations::position() {
  if (!level.fold)
    return PositionOp::create(builder, loc, dim);
  if (dim == 1)
    return constant(0);
  Value x = PositionOp::create(builder, loc, 0);
  Value y = PositionOp::create(builder, loc, 1);
  Value isEven = arith::CmpIOp::create(
      builder, loc, arith::CmpIPredicate::eq,
      arith::AndIOp::create(builder, loc, y, constant(1)), constant(0));
  Value along = arith::SelectOp::create(
      builder, loc, isEven, x,
      arith::SubIOp::create(builder, loc, constant(level.fold - 1), x));
  return (LinearForm::atom(y) * level.fold + LinearForm::atom(along))
      .build(builder, loc);
}

Value Stations::number() {
  int64_t pitch = level.pitch[dim];
  Value ahead = (linearFormOf(position()) + (pitch - 1)).build(builder, loc);
  return builder.createOrFold<arith::DivUIOp>(loc, ahead, constant(pitch));
}

Value Stations::numberBefore() {
  return builder.createOrFold<arith::DivUIOp>(loc, position(),
                                              constant(level.pitch[dim]));
}

Value Stations::isStation() {
  if (level.pitch[dim] == 1)
    return nullptr;
  auto equals = [&](Value value, int64_t number) -> Value {
    return arith::CmpIOp::create(builder, loc, arith::CmpIPredicate::eq, value,
                                 constant(number));
  };
  Value here = position();
  Value isRegular = equals(
      arith::RemUIOp::create(builder, loc, here, constant(level.pitch[dim])),
      0);
  return arith::OrIOp::create(builder, loc, isRegular,
                              equals(here, level.fabric[dim] - 1));
}

Value Stations::clipAlong(unsigned side, int64_t coordinate, int64_t tile) {
  if (coordinate == 0 || coordinate >= tile * level.rectangle()[side])
    return constant(coordinate ? tile : 0);
  return csl_stencil::ClipOp::create(builder, loc, side, coordinate, tile);
}

/// The rows before that of `coordinate` are full, and those after it empty.
Value Stations::clipFolded(int64_t coordinate) {
  int64_t tile = level.tile[dim], points = tile * level.fold;
  int64_t row = coordinate / points, rest = coordinate % points;
  auto ifBefore = [&](int64_t end) {
    return builder.createOrFold<arith::MulIOp>(loc, clipAlong(1, end, 1),
                                               constant(tile));
  };
  if (rest == 0)
    return ifBefore(row);
  Value within = clipAlong(0, row % 2 ? points - rest : rest, tile);
  if (row % 2)
    within = arith::SubIOp::create(builder, loc, constant(tile), within);
  within = arith::MinSIOp::create(builder, loc, within, ifBefore(row + 1));
  return arith::MaxSIOp::create(builder, loc, within, ifBefore(row));
}

Value Stations::clip(int64_t coordinate) {
  int64_t tile = level.tile[dim];
  if (coordinate / tile >= level.stations(dim))
    return constant(tile);
  int64_t spaced = level.peOf(dim, coordinate) * tile + coordinate % tile;
  return level.fold && dim == 0 ? clipFolded(spaced)
         : level.fold           ? constant(coordinate ? tile : 0)
                                : clipAlong(dim, spaced, tile);
}

Value Stations::ownerOf(Value coordinate) {
  Value owner = builder.createOrFold<arith::DivSIOp>(loc, coordinate,
                                                     constant(level.tile[dim]));
  if (level.pitch[dim] == 1)
    return owner;
  owner = builder.createOrFold<arith::MulIOp>(loc, owner,
                                              constant(level.pitch[dim]));
  return builder.createOrFold<arith::MinSIOp>(loc, owner,
                                              constant(level.fabric[dim] - 1));
}
