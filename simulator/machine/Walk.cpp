#include "simulator/machine/Walk.h"

#include "llvm/ADT/BitVector.h"
#include "llvm/ADT/Hashing.h"

using namespace cslsim;

Walk Walk::of(Pointer base, const DsdShape &shape, unsigned elementBytes) {
  Walk walk = scalar(base, elementBytes);
  std::array<int64_t, 4> steps = shape.steps();
  unsigned rank = 0;
  for (unsigned loop = 0; loop < 4; ++loop) {
    int64_t step = steps[loop] * elementBytes;
    if (shape.extents[loop] == 1)
      continue;
    if (rank > 0 && step == walk.steps[rank - 1] * walk.extents[rank - 1]) {
      walk.extents[rank - 1] *= shape.extents[loop];
    } else {
      walk.extents[rank] = shape.extents[loop];
      walk.steps[rank++] = step;
    }
  }
  return walk;
}

std::pair<int64_t, int64_t> Walk::bounds() const {
  int64_t low = start, high = start + elementBytes;
  for (unsigned loop = 0; loop < 4; ++loop)
    (steps[loop] < 0 ? low : high) += steps[loop] * (extents[loop] - 1);
  return {low, high};
}

int64_t Walk::offsetOf(int64_t element) const {
  int64_t offset = start;
  for (unsigned loop = 0; loop < 4; ++loop) {
    offset += element % extents[loop] * steps[loop];
    element /= extents[loop];
  }
  return offset;
}

/// Calls `visit` with the lowest offset, the step and the length of each run of
/// the innermost loop, until it returns true. Repeats are left out.
template <typename Visit> static bool anyRow(const Walk &walk, Visit visit) {
  auto turns = [&](unsigned loop) {
    return walk.steps[loop] == 0 ? 1 : walk.extents[loop];
  };
  int64_t first =
      walk.start + std::min<int64_t>(walk.steps[0] * (turns(0) - 1), 0);
  for (int64_t l = 0; l < turns(3); ++l)
    for (int64_t k = 0; k < turns(2); ++k)
      for (int64_t j = 0; j < turns(1); ++j)
        if (visit(first + j * walk.steps[1] + k * walk.steps[2] +
                      l * walk.steps[3],
                  std::max<int64_t>(std::abs(walk.steps[0]), 1), turns(0)))
          return true;
  return false;
}

bool Walk::touches(int64_t offset, int64_t bytes) const {
  auto [low, high] = bounds();
  if (offset >= high || offset + bytes <= low)
    return false;
  return anyRow(*this, [&](int64_t first, int64_t step, int64_t count) {
    // The last element that starts before the bytes end.
    int64_t distance = offset + bytes - 1 - first;
    return distance >= 0 &&
           first + std::min(distance / step, count - 1) * step + elementBytes >
               offset;
  });
}

static llvm::hash_code hashOf(const Walk &walk) {
  return llvm::hash_combine(walk.start, walk.elementBytes,
                            llvm::hash_combine_range(walk.extents),
                            llvm::hash_combine_range(walk.steps));
}

bool OverlapTest::operator()(const Walk &a, const Walk &b) {
  if (a.object != b.object)
    return false;
  auto [aLow, aHigh] = a.bounds();
  auto [bLow, bHigh] = b.bounds();
  if (aLow >= bHigh || bLow >= aHigh)
    return false;
  uint64_t key = llvm::hash_combine(hashOf(a), hashOf(b)) >> 1;
  if (disjoint.contains(key))
    return false;

  llvm::BitVector touched(std::max(aHigh, bHigh));
  anyRow(a, [&](int64_t first, int64_t step, int64_t count) {
    for (int64_t at = first; count-- > 0; at += step)
      touched.set(at, at + a.elementBytes);
    return false;
  });
  bool overlaps = anyRow(b, [&](int64_t first, int64_t step, int64_t count) {
    for (int64_t at = first; count-- > 0; at += step)
      if (touched.find_first_in(at, at + b.elementBytes) >= 0)
        return true;
    return false;
  });
  if (!overlaps)
    disjoint.insert(key);
  return overlaps;
}
