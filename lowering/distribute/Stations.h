// Where a PE lies on one level of the grid, as values in its code.
#ifndef STENCIL_LOWERING_DISTRIBUTE_STATIONS_H
#define STENCIL_LOWERING_DISTRIBUTE_STATIONS_H

#include "lowering/analysis/GridShape.h"

#include "mlir/IR/Builders.h"

namespace stencil {

/// The PEs that hold the tiles of `level` along one dimension.
class Stations {
public:
  Stations(mlir::OpBuilder &builder, mlir::Location loc, const Tiling &level,
           unsigned dim)
      : builder(builder), loc(loc), level(level), dim(dim) {}

  /// This PE's place in its row, its column or the folded line.
  mlir::Value position();
  /// The number of the tile that this PE holds, if it is a station.
  mlir::Value number();
  /// The number of the last tile that lies on a multiple of the pitch, here or
  /// earlier.
  mlir::Value numberBefore();
  /// Whether this PE is a station; null if all are.
  mlir::Value isStation();
  /// How many of a station's points lie before `coordinate`. This is a constant
  /// in the PE's code.
  mlir::Value clip(int64_t coordinate);
  /// The position of the PE that holds `coordinate`.
  mlir::Value ownerOf(mlir::Value coordinate);

private:
  mlir::Value constant(int64_t value);
  mlir::Value clipAlong(unsigned side, int64_t coordinate, int64_t tile);
  mlir::Value clipFolded(int64_t coordinate);

  mlir::OpBuilder &builder;
  mlir::Location loc;
  Tiling level;
  unsigned dim;
};

} // namespace stencil

#endif // STENCIL_LOWERING_DISTRIBUTE_STATIONS_H
