// The unit in which the model counts.
#ifndef STENCIL_LOWERING_MODEL_WORK_H
#define STENCIL_LOWERING_MODEL_WORK_H

#include <array>
#include <cstdint>

namespace stencil::model {

/// A column and a row of PEs, or a size along both.
using Pair = std::array<int64_t, 2>;

enum Activity { Vector, Clashes, SetUp, Scalar, Transfers, Latency };
constexpr unsigned kActivities = Latency + 1;

/// What one PE does.
struct Work {
  std::array<double, kActivities> cycles{};
  double operations = 0, waveletsIn = 0, waveletsOut = 0;

  double totalCycles() const;
  void add(const Work &other, double times = 1);
};

} // namespace stencil::model

#endif // STENCIL_LOWERING_MODEL_WORK_H
