#include "lowering/model/BundleCosts.h"

#include "lowering/model/Costs.h"
#include "lowering/model/RoundCosts.h"
#include "lowering/model/TransferCosts.h"

using namespace stencil;
using csl_stencil::Neighbour;

Depths model::armsOf(Neighbours offsets) {
  Depths arms{};
  for (auto [x, y] : offsets)
    widen(arms, {-x, x, -y, y});
  return arms;
}

double model::cyclesToFillHalo(Neighbours offsets, Extents tile,
                               double elements, Chip chip) {
  Depths arms = armsOf(offsets);
  double cycles = 0;
  for (auto [side, depth] : llvm::enumerate(arms)) {
    int64_t size = tile[side / 2];
    for (int64_t left = depth; left > 0; left -= size) {
      double count =
          double(std::min(left, size) * tile[1 - side / 2]) * elements;
      cycles += count > kLongestInRound ? cyclesToShift(count, chip)
                                        : cyclesInRound(count, chip);
    }
  }
  return cycles;
}

double model::cyclesToStreamBundle(Neighbours offsets, Extents tile,
                                   double elements, Chip chip) {
  auto operation = [&](int64_t columns) {
    return cyclesToAddColumn(double(columns) * elements, chip,
                             /*isScaled=*/true);
  };
  double cycles = 0;
  for (Neighbour offset : offsets) {
    unsigned dim = csl_stencil::lastHopOf(offset);
    int64_t size = tile[dim], distance = std::abs(offset[dim]);
    // Each line of the term that leaves the tile is an operation of its own.
    if (distance > 0 && size > 1)
      cycles +=
          double(std::min(distance, size)) * operation(tile[1 - dim]) +
          (distance < size ? operation((size - distance) * tile[1 - dim]) : 0);
  }
  Depths arms = armsOf(offsets);
  int64_t taken = 0;
  for (auto [side, radius] : llvm::enumerate(arms)) {
    int64_t size = tile[side / 2], across = tile[1 - side / 2];
    if (radius > 0 && size == 1)
      cycles += double(across) * cyclesToStream(radius, elements, chip);
    else
      cycles += double(std::min(radius, size)) * operation(across) +
                double(2 * radius) * cyclesToCross(1, chip);
    taken += side < 2 ? std::min(radius, size) * across : 0;
  }
  // The centre rides on the messages along x, where there are any.
  if (int64_t rest = tile[0] * tile[1] - taken;
      rest > 0 && llvm::is_contained(offsets, Neighbour{}))
    cycles += operation(rest);
  return cycles;
}
