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

double model::cyclesToMirror(const Tiling &tiling, unsigned dim, int64_t sum,
                             double elements, Chip chip) {
  int64_t tile = tiling.tile[dim];
  // A tile that lies across two of the mirrored ones comes in two parts.
  double parts = (sum + 1) % tile == 0 ? 1 : 2;
  if (tiling.fold && mirrorCutsAcross(sum / tile, tiling.rectangle()))
    return parts * cyclesOfTransfer(kFoldedMirror, {{"sum", sum / tile}},
                                    elements / parts, tiling, chip);
  return parts * cyclesOfTransfer(
                     kMirror,
                     {{"heading", headingOf(tiling, dim)}, {"sum", sum / tile}},
                     elements / parts, tiling, chip);
}

double model::cyclesToTranspose(const Tiling &tiling, int64_t side,
                                double elements, Chip chip) {
  return cyclesOfTransfer(kTranspose, {{"last", side - 1}}, elements, tiling,
                          chip);
}

double model::cyclesToBroadcastFolded(const Tiling &tiling, bool toAll,
                                      double elements, Chip chip) {
  double total = 0;
  for (int64_t pes : tiling.rectangle())
    total += cyclesToBroadcast(0, toAll ? 0 : pes - 1, pes - 1, elements, chip);
  return total;
}
