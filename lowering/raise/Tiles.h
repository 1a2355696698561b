// Chooses tiles for one choice of axes.
#ifndef STENCIL_LOWERING_RAISE_TILES_H
#define STENCIL_LOWERING_RAISE_TILES_H

#include "lowering/model/Estimate.h"

namespace stencil {

struct TileChoice {
  /// From best to worst. Only lowering shows whether the code fits too.
  enum class Fit { DataFits, TooLarge, TooManyPes };

  Extents tile, pes;
  Fit fit;
  double cycles;
  int64_t dataBytes;

  bool isUsable() const { return fit == Fit::DataFits; }
  bool isOnePe() const { return pes == Extents{1, 1}; }
  bool isBetterThan(const TileChoice &other) const;
};

/// The bytes that a PE has for the kernel's data and code.
int64_t usableBytesOf(const Options &options);

TileChoice judgeTile(const model::Estimate &estimate, Extents tile,
                     Extents fabric, const Options &options);

/// The tiles within `fabric` that are worth lowering, best first: the best of
/// each kind, and the smallest.
llvm::SmallVector<TileChoice, 5> chooseTiles(const model::Estimate &estimate,
                                             Extents fabric,
                                             const Options &options);

/// Reports why `tiling`, on a grid of `rank` dimensions, is not usable.
void reportMisfit(mlir::Location loc, const model::Estimate &estimate,
                  const TileChoice &tiling, unsigned rank,
                  const Options &options);

} // namespace stencil

#endif // STENCIL_LOWERING_RAISE_TILES_H
