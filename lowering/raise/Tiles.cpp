#include "lowering/raise/Tiles.h"

using namespace mlir;
using namespace stencil;
using model::Estimate;
using Fit = TileChoice::Fit;

bool TileChoice::isBetterThan(const TileChoice &other) const {
  auto badnessOf = [](const TileChoice &tiling) {
    return std::tuple(tiling.fit, tiling.isOnePe(),
                      tiling.isUsable() ? tiling.cycles
                                        : double(tiling.dataBytes),
                      tiling.pes[0] * tiling.pes[1]);
  };
  return badnessOf(*this) < badnessOf(other);
}

int64_t stencil::usableBytesOf(const Options &options) {
  const TargetFacts &facts = factsOf(options.chip);
  return facts.memoryBytes - facts.systemBytes;
}

/// The least tile from `tile` on that the levels along `dim` share out evenly:
/// the nearer ones divide it, or it divides the first.
static int64_t roundForLevels(int64_t tile, const GridShape &grid,
                              unsigned dim) {
  int64_t unit = 1;
  for (int64_t scale : llvm::make_first_range(grid.levels[dim]))
    if (unit == 1 || 4 * scale <= tile)
      unit = scale;
  while (tile < unit && unit % tile != 0)
    ++tile;
  return tile < unit ? tile : llvm::alignTo(tile, unit);
}

/// The smallest tile for each number of PEs along a dimension, in order. Large
/// tiles that differ by little cost much the same, so only some are kept.
static SmallVector<int64_t> tilesAlong(const GridShape &grid, unsigned dim,
                                       int64_t mostPes) {
  int64_t extent = grid.extents()[dim];
  int64_t least = llvm::divideCeilSigned(extent, mostPes);
  while (least < extent &&
         Tiling::of(grid, {least, least}, false).fabric[dim] > mostPes)
    ++least;
  SmallVector<int64_t> tiles{least};
  for (int64_t size = least; size <= extent;) {
    int64_t pes = llvm::divideCeilSigned(extent, size);
    int64_t tile = roundForLevels(size, grid, dim);
    if (tile >
        tiles.back() + (pes == 1 || size == least ? 0 : tiles.back() / 8))
      tiles.push_back(tile);
    size = pes == 1 ? extent + 1 : llvm::divideCeilSigned(extent, pes - 1);
  }
  return tiles;
}

/// The tiles along x. A line is folded only into tiles that have enough work to
/// be worth their exchanges.
static SmallVector<int64_t> widthsOf(const Estimate &estimate, Extents fabric) {
  constexpr int64_t kLeastFoldedBytes = 256;
  const GridShape &grid = estimate.shape();
  SmallVector<int64_t> inRow = tilesAlong(grid, 0, fabric[0]), widths;
  if (grid.isLine && inRow[0] > 1)
    for (int64_t width : tilesAlong(grid, 0, fabric[0] * fabric[1]))
      if (width < inRow[0] &&
          estimate.dataBytes({width, 1}) >= kLeastFoldedBytes)
        widths.push_back(width);
  llvm::append_range(widths, inRow);
  return widths;
}

TileChoice stencil::judgeTile(const Estimate &estimate, Extents tile,
                              Extents fabric, const Options &options) {
  TileChoice tiling{tile, estimate.tilingOf(tile).rectangle(), Fit::DataFits,
                    estimate.cycles(tile), estimate.dataBytes(tile)};
  if (tiling.pes[0] > fabric[0] || tiling.pes[1] > fabric[1])
    tiling.fit = Fit::TooManyPes;
  else if (tiling.dataBytes > usableBytesOf(options))
    tiling.fit = Fit::TooLarge;
  return tiling;
}

SmallVector<TileChoice, 5> stencil::chooseTiles(const Estimate &estimate,
                                                Extents fabric,
                                                const Options &options) {
  SmallVector<int64_t> widths = widthsOf(estimate, fabric);
  SmallVector<int64_t> heights = tilesAlong(estimate.shape(), 1, fabric[1]);
  SmallVector<TileChoice, 5> found{
      judgeTile(estimate, {widths[0], heights[0]}, fabric, options)};
  // A point, a row, a column and a block are each lowered in their own way.
  auto kindOf = [](Extents tile) { return (tile[0] > 1) + 2 * (tile[1] > 1); };
  std::array<std::optional<TileChoice>, 4> best;
  double least = found[0].isUsable() ? found[0].cycles : HUGE_VAL;
  for (int64_t width : widths)
    for (int64_t height : heights) {
      Extents tile{width, height};
      if (estimate.arithmeticCycles(tile) > 2 * least)
        break;
      TileChoice tiling = judgeTile(estimate, tile, fabric, options);
      if (!tiling.isUsable())
        break;
      if (std::optional<TileChoice> &rival = best[kindOf(tile)];
          !rival || tiling.isBetterThan(*rival))
        rival = tiling;
      least = std::min(least, tiling.isOnePe() ? least : tiling.cycles);
    }
  for (const std::optional<TileChoice> &tiling : best)
    if (tiling && tiling->tile != found[0].tile)
      found.push_back(*tiling);
  llvm::stable_sort(found, std::mem_fn(&TileChoice::isBetterThan));
  return found;
}

static std::string spell(Extents extents, unsigned rank) {
  return rank == kGridRank ? llvm::formatv("{0}x{1}", extents[0], extents[1])
                           : std::to_string(extents[0]);
}

/// Says what could be made smaller for the kernel to fit.
static std::string largestFit(const Estimate &estimate, Extents tile,
                              unsigned rank, const Options &options) {
  int64_t room = usableBytesOf(options) - estimate.codeBytes();
  while (tile != Extents{1, 1} && estimate.dataBytes(tile) > room) {
    int64_t &longer = *llvm::max_element(tile);
    longer -= std::max<int64_t>(longer / 64, 1);
  }
  Extents fabric = fabricOf(options);
  if (estimate.shape().isLine)
    fabric = {fabric[0] * fabric[1], 1};
  if (estimate.dataBytes(tile) <= room && !options.tile.empty())
    return "a tile of " + spell(tile, rank) +
           " would fit; leave out --tile to have one chosen";
  if (estimate.dataBytes(tile) <= room)
    return llvm::formatv(
        "the largest grid that would fit has {0} points along the distributed "
        "axes, in tiles of {1}",
        spell({tile[0] * fabric[0], tile[1] * fabric[1]}, rank),
        spell(tile, rank));
  int64_t percent = 99;
  while (percent > 1 && estimate.dataBytes(tile, percent / 100.0) > room)
    --percent;
  return llvm::formatv("the largest grid that would fit has {0} points along "
                       "the distributed axes, and at most {1}% of the present "
                       "elements along the others",
                       spell(fabric, rank), percent);
}

void stencil::reportMisfit(Location loc, const Estimate &estimate,
                           const TileChoice &tiling, unsigned rank,
                           const Options &options) {
  InFlightDiagnostic error = emitError(loc);
  Extents fabric = fabricOf(options);
  if (tiling.fit == Fit::TooManyPes) {
    error << "a tile of " << spell(tiling.tile, rank) << " needs "
          << spell(tiling.pes, kGridRank) << " PEs, but the fabric has "
          << spell(fabric, kGridRank);
    error.attachNote(loc)
        << "choose a larger tile, or leave out --tile to have one chosen";
    return;
  }
  const TargetFacts &facts = factsOf(options.chip);
  int64_t rest = facts.systemBytes + estimate.codeBytes();
  if (options.tile.empty())
    error << "the grid does not fit the memory of " << spell(fabric, kGridRank)
          << " PEs: ";
  error << "a tile of " << spell(tiling.tile, rank) << " needs "
        << tiling.dataBytes + rest << " bytes, and a PE has "
        << facts.memoryBytes;

  std::vector<Estimate::Item> items = estimate.dataItems(tiling.tile);
  items.push_back({"code and system data (an estimate)", rest});
  Diagnostic &table = error.attachNote(loc) << "bytes on each PE:";
  for (const Estimate::Item &item : items)
    table << llvm::formatv("\n{0,12}  {1}", item.bytes, item.name).str();
  error.attachNote(loc) << largestFit(estimate, tiling.tile, rank, options);
}
