// The addresses that a memory operand visits.
#ifndef STENCIL_SIMULATOR_MACHINE_WALK_H
#define STENCIL_SIMULATOR_MACHINE_WALK_H

#include "simulator/image/Descriptor.h"

#include "llvm/ADT/DenseSet.h"

#include <vector>

namespace cslsim {

/// Loops are innermost first, with those that continue each other merged, so
/// two walks that visit the same addresses in the same order are equal.
struct Walk {
  /// In bytes from the start of the variable.
  int64_t start = 0;
  std::array<int64_t, 4> extents{1, 1, 1, 1}, steps{};
  unsigned object = 0, elementBytes = 0;

  static Walk of(Pointer base, const DsdShape &shape, unsigned elementBytes);
  static Walk scalar(Pointer base, unsigned elementBytes) {
    return {.start = base.offset,
            .object = base.object,
            .elementBytes = elementBytes};
  }

  bool operator==(const Walk &) const = default;
  /// The first byte that it touches, and the one after the last.
  std::pair<int64_t, int64_t> bounds() const;
  int64_t offsetOf(int64_t element) const;
  bool touches(int64_t offset, int64_t bytes) const;
};

/// Tells whether two walks share a byte, and remembers those that do not: every
/// PE asks the same at every step.
class OverlapTest {
public:
  bool operator()(const Walk &a, const Walk &b);

private:
  llvm::DenseSet<uint64_t> disjoint;
};

} // namespace cslsim

#endif // STENCIL_SIMULATOR_MACHINE_WALK_H
