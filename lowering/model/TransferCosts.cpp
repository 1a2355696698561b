#include "lowering/model/TransferCosts.h"

#include "dialects/csl/library/Transfers.h"
#include "lowering/model/Costs.h"
#include "lowering/model/RoundCosts.h"

using namespace stencil;
using namespace stencil::model;
using namespace csl::library;

static int64_t headingOf(const Tiling &tiling, unsigned dim) {
  return tiling.fold ? kAlongFold : 2 * dim;
}

static double cyclesOfTransfer(const csl::Routine &routine,
                               llvm::StringMap<int64_t> numbers,
                               double elements, const Tiling &tiling,
                               Chip chip) {
  RoutineCall call{routine, std::move(numbers)};
  call.numbers["count"] = int64_t(elements);
  call.vectors["from"] = call.vectors["into"] = {
      .kind = DsdOperand::Memory, .elements = elements, .stride = 1};
  return workOfRoutine(call, chip, tiling.rectangle()).totalCycles();
}

double model::cyclesToCross(int64_t pes, Chip chip) {
  // Two ramps of two cycles, the link, and the move itself.
  return double(pes * (5 + factsOf(chip).hopCycles));
}

double model::cyclesToShiftOn(const Tiling &level, unsigned dim,
                              double elements, Chip chip) {
  if (level.pitch == kFinest && !level.fold)
    return elements > kLongestInRound ? cyclesToShift(elements, chip)
                                      : cyclesInRound(elements, chip);
  // The four shifts of a star share the waits of their two turns.
  int64_t pes = std::min(level.pitch[dim], level.fabric[dim]);
  return 2 * (cyclesOfTransfer(kHop, {}, elements, level, chip) +
              cyclesToCross(pes, chip) / 4);
}

double model::cyclesToSpreadOn(const Tiling &level, unsigned dim, int64_t step,
                               double elements, Chip chip) {
  return cyclesOfTransfer(kSpread,
                          {{"heading", headingOf(level, dim)},
                           {"pitch", level.pitch[dim]},
                           {"step", step}},
                          elements, level, chip);
}

static bool mayCutAcross(const Tiling &level) {
  return level.fold && level.pitch == kFinest;
}

double model::cyclesToSlide(const Tiling &level, unsigned dim, int64_t offset,
                            int64_t stations, double elements, Chip chip) {
  if (mayCutAcross(level) && slideCutsAcross(offset, level.rectangle()))
    return 2 * cyclesOfTransfer(kFoldedMirror, {{"sum", level.fabric[0] - 1}},
                                elements, level, chip);
  return cyclesOfTransfer(kSlide,
                          {{"heading", headingOf(level, dim)},
                           {"pitch", level.pitch[dim]},
                           {"distance", std::abs(offset)},
                           {"last", stations - 1}},
                          elements, level, chip);
}

double model::cyclesToMirror(const Tiling &level, unsigned dim, int64_t sum,
                             double elements, Chip chip) {
  int64_t tile = level.tile[dim];
  // A tile that lies across two of the mirrored ones comes in two parts.
  double parts = (sum + 1) % tile == 0 ? 1 : 2;
  if (mayCutAcross(level) && mirrorCutsAcross(sum / tile, level.rectangle()))
    return parts * cyclesOfTransfer(kFoldedMirror, {{"sum", sum / tile}},
                                    elements / parts, level, chip);
  return parts * cyclesOfTransfer(kMirror,
                                  {{"heading", headingOf(level, dim)},
                                   {"pitch", level.pitch[dim]},
                                   {"sum", sum / tile}},
                                  elements / parts, level, chip);
}

double model::cyclesToTranspose(const Tiling &level, int64_t side,
                                double elements, Chip chip) {
  int64_t unit = level.tile[0] == level.tile[1] ? level.tile[0] : 1;
  return cyclesOfTransfer(kTranspose,
                          {{"pitch_x", level.pitch[0]},
                           {"pitch_y", level.pitch[1]},
                           {"tile_x", level.tile[0] / unit},
                           {"tile_y", level.tile[1] / unit},
                           {"last", (side - 1) / unit}},
                          elements, level, chip);
}

double model::cyclesToBroadcastFolded(const Tiling &tiling, bool toAll,
                                      double elements, Chip chip) {
  double total = 0;
  for (int64_t pes : tiling.rectangle())
    total += cyclesToBroadcast(0, toAll ? 0 : pes - 1, pes - 1, elements, chip);
  return total;
}
