// The facts about the system around a wafer. docs/report.md gives the sources.
#ifndef STENCIL_DIALECTS_SYSTEM_H
#define STENCIL_DIALECTS_SYSTEM_H

#include <cstdint>

namespace stencil {

/// Cerebras publishes no clock rate; this is the one that papers assume.
constexpr double kClockHertz = 850e6;
/// A launch, or a stop, apart from its copies.
constexpr double kStopSeconds = 0.5e-3;
constexpr double kStopCycles = kStopSeconds * kClockHertz;
/// More channels to the host gain little.
constexpr int64_t kHostChannels = 8;

} // namespace stencil

#endif // STENCIL_DIALECTS_SYSTEM_H
