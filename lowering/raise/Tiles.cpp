#include "lowering/raise/Tiles.h"

using namespace mlir;
using namespace stencil;
using Fit = TileChoice::Fit;

bool TileChoice::isBetterThan(const TileChoice &other) const {
  auto badnessOf = [](const TileChoice &tiling) {
    int64_t count = tiling.pes[0] * tiling.pes[1];
    return std::tuple(tiling.fit, count == 1,
                      tiling.fit == Fit::Fits ? tiling.cycles
                                              : double(tiling.dataBytes),
                      count);
  };
  return badnessOf(*this) < badnessOf(other);
}

Extents stencil::fabricOf(const Options &options) {
  const TargetFacts &facts = factsOf(options.chip);
  if (options.fabric.size() != kGridRank)
    return {facts.width, facts.height};
  return {std::min(options.fabric[0], facts.width),
          std::min(options.fabric[1], facts.height)};
}

static int64_t usableBytesOf(const TargetFacts &facts) {
  return facts.memoryBytes - facts.systemBytes;
}

/// The smallest tile for each number of PEs along a dimension, in order.
static SmallVector<int64_t> tilesAlong(int64_t extent, int64_t mostPes) {
  SmallVector<int64_t> tiles;
  for (int64_t pes = std::min(extent, mostPes); pes > 0; --pes)
    if (int64_t tile = llvm::divideCeilSigned(extent, pes);
        tiles.empty() || tile != tiles.back())
      tiles.push_back(tile);
  return tiles;
}

TileChoice stencil::chooseTile(const CostModel &model, Extents fabric,
                               std::optional<Extents> forced,
                               const TargetFacts &facts) {
  auto judge = [&](Extents tile) {
    TileChoice tiling{tile, model.pesFor(tile), Fit::Fits, model.cycles(tile),
                      model.dataBytes(tile)};
    if (tiling.pes[0] > fabric[0] || tiling.pes[1] > fabric[1])
      tiling.fit = Fit::TooManyPes;
    else if (tiling.dataBytes > usableBytesOf(facts))
      tiling.fit = Fit::TooLarge;
    else if (tiling.dataBytes + model.codeBytes() > usableBytesOf(facts))
      tiling.fit = Fit::Tight;
    return tiling;
  };
  if (forced)
    return judge(*forced);

  SmallVector<int64_t> widths = tilesAlong(model.grid()[0], fabric[0]);
  SmallVector<int64_t> heights = tilesAlong(model.grid()[1], fabric[1]);
  TileChoice best = judge({widths.front(), heights.front()});
  for (int64_t width : widths)
    for (int64_t height : heights) {
      TileChoice tiling = judge({width, height});
      if (tiling.isBetterThan(best))
        best = tiling;
      if (tiling.fit != Fit::Fits)
        break;
    }
  return best;
}

static std::string spell(Extents extents, unsigned rank) {
  return rank == kGridRank ? llvm::formatv("{0}x{1}", extents[0], extents[1])
                           : std::to_string(extents[0]);
}

/// Says what could be made smaller for the kernel to fit.
static std::string largestFit(const CostModel &model, Extents tile,
                              unsigned rank, const Options &options) {
  int64_t room = usableBytesOf(factsOf(options.chip)) - model.codeBytes();
  while (tile != Extents{1, 1} && model.dataBytes(tile) > room) {
    int64_t &longer = *llvm::max_element(tile);
    longer -= std::max<int64_t>(longer / 64, 1);
  }
  Extents fabric = fabricOf(options);
  if (model.dataBytes(tile) <= room && !options.tile.empty())
    return "a tile of " + spell(tile, rank) +
           " would fit; leave out --tile to have one chosen";
  if (model.dataBytes(tile) <= room)
    return llvm::formatv(
        "the largest grid that would fit has {0} points along the distributed "
        "axes, in tiles of {1}",
        spell({tile[0] * fabric[0], tile[1] * fabric[1]}, rank),
        spell(tile, rank));
  int64_t percent = 99;
  while (percent > 1 && model.dataBytes(tile, percent / 100.0) > room)
    --percent;
  return llvm::formatv("the largest grid that would fit has {0} points along "
                       "the distributed axes, and at most {1}% of the present "
                       "elements along the others",
                       spell(fabric, rank), percent);
}

void stencil::reportMisfit(Location loc, const CostModel &model,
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
  int64_t rest = facts.systemBytes + model.codeBytes();
  if (options.tile.empty())
    error << "the grid does not fit the memory of " << spell(fabric, kGridRank)
          << " PEs: ";
  error << "a tile of " << spell(tiling.tile, rank) << " needs "
        << tiling.dataBytes + rest << " bytes, and a PE has "
        << facts.memoryBytes;

  std::vector<CostModel::Item> items = model.dataItems(tiling.tile);
  items.push_back({"code and system data (an estimate)", rest});
  Diagnostic &table = error.attachNote(loc) << "bytes on each PE:";
  for (const CostModel::Item &item : items)
    table << llvm::formatv("\n{0,12}  {1}", item.bytes, item.name).str();
  error.attachNote(loc) << largestFit(model, tiling.tile, rank, options);
}
