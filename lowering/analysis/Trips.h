// How often a loop runs.
#ifndef STENCIL_LOWERING_ANALYSIS_TRIPS_H
#define STENCIL_LOWERING_ANALYSIS_TRIPS_H

#include "mlir/Dialect/SCF/IR/SCF.h"

namespace stencil {

/// What a loop of unknown length counts for.
constexpr double kNominalTrips = 100;

/// The number of trips of a loop, if that is a constant.
std::optional<int64_t> constantTripCount(mlir::scf::ForOp loop);

/// How often `op` runs for each run of `scope`, or of the kernel. Loops with
/// run-time bounds count for a nominal number of trips.
double runsOf(mlir::Operation *op, mlir::Operation *scope = nullptr);

/// The counter's value in the last trip, if that is a constant.
std::optional<int64_t> lastCounterOf(mlir::scf::ForOp loop);

/// Whether the ops from `inner` out to `outer` are all loops with such a value.
bool hasKnownLastTrip(mlir::Operation *inner, mlir::Operation *outer);

} // namespace stencil

#endif // STENCIL_LOWERING_ANALYSIS_TRIPS_H
