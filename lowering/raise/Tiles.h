// Chooses the tile for one choice of axes.
#ifndef STENCIL_LOWERING_RAISE_TILES_H
#define STENCIL_LOWERING_RAISE_TILES_H

#include "lowering/raise/CostModel.h"

namespace stencil {

struct TileChoice {
  /// From best to worst. `Tight` fits unless the code is as large as estimated.
  enum class Fit { Fits, Tight, TooLarge, TooManyPes };

  Extents tile, pes;
  Fit fit;
  double cycles;
  int64_t dataBytes;

  bool isUsable() const { return fit <= Fit::Tight; }
  bool isBetterThan(const TileChoice &other) const;
};

/// The most PEs that `options` allow.
Extents fabricOf(const Options &options);

/// The best tile within `fabric`, or `forced` if it is given.
TileChoice chooseTile(const CostModel &model, Extents fabric,
                      std::optional<Extents> forced, const TargetFacts &facts);

/// Reports why `tiling`, on a grid of `rank` dimensions, is not usable.
void reportMisfit(mlir::Location loc, const CostModel &model,
                  const TileChoice &tiling, unsigned rank,
                  const Options &options);

} // namespace stencil

#endif // STENCIL_LOWERING_RAISE_TILES_H
