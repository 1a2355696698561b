// What a table of indices says about each point's neighbour.
#include "runtime/__stencil_launch.h"

#include <algorithm>
#include <bit>
#include <cstdint>
#include <cstdlib>

/// The entries at each end that may follow a rule of their own.
constexpr long long kEndEntries = 4;
/// The deepest halo for an index that the data chooses.
constexpr long long kFurthest = 16;

/// Rounds away from zero, so that similar tables share a kernel.
static int roundedDistance(long long distance) {
  auto size = int(std::bit_ceil(uint64_t(std::abs(distance))));
  return distance < 0 ? -size : distance > 0 ? size : 0;
}

int __stencil_table_fact(const void *table, long long count, long long first,
                         long long end, int fact) {
  // To say that nothing is known, give a least distance of 1 and a greatest of
  // 0.
  int unknown = fact == 0;
  if (!table || first >= end || (count >= 0 && (first < 0 || end > count)))
    return unknown;
  const auto *entries = static_cast<const int32_t *>(table);
  long long middle = (first + end) / 2, shift = entries[middle] - middle;
  long long least = 0, most = 0;
  bool isRegular = std::abs(shift) <= kFurthest;
  for (long long at = first; at < end; ++at) {
    long long distance = entries[at] - at;
    least = std::min(least, distance);
    most = std::max(most, distance);
    isRegular &= distance == shift || at < first + kEndEntries ||
                 at >= end - kEndEntries;
  }
  if (isRegular && fact < 2)
    return int(shift);
  if (isRegular) {
    long long place = fact - 2;
    place += place < kEndEntries ? first : end - 2 * kEndEntries;
    return entries[std::clamp(place, first, end - 1)];
  }
  if (fact >= 4 || std::max(-least, most) > kFurthest)
    return unknown;
  if (fact >= 2)
    return fact == 2 ? *std::min_element(entries + first, entries + end)
                     : *std::max_element(entries + first, entries + end);
  return roundedDistance(fact == 0 ? least : most);
}
