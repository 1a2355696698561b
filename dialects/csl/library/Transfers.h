// The routines of transfers.csl, which says what each does.
#ifndef STENCIL_DIALECTS_CSL_LIBRARY_TRANSFERS_H
#define STENCIL_DIALECTS_CSL_LIBRARY_TRANSFERS_H

#include "dialects/csl/Routine.h"

namespace csl::library {

/// The heading that goes forwards along a folded line. The next goes back.
constexpr unsigned kAlongFold = 4;

void measureFarSend(Meter &meter);
inline constexpr Routine kFarSend{
    .name = "transfers.send",
    .within = "comms",
    .parameters = {{"heading", ValueKind::U16, kComptime},
                   {"bits", ValueKind::U16, kComptime},
                   {"pitch", ValueKind::I32, kComptime},
                   {"count", ValueKind::U16, kComptime},
                   {"from", ValueKind::Elements}},
    .codeBytes = 80,
    .services = {Channels},
    .cycles = 6,
    .cost = measureFarSend};

void measureFarReceive(Meter &meter);
inline constexpr Routine kFarReceive{
    .name = "transfers.receive",
    .within = "comms",
    .parameters = {{"heading", ValueKind::U16, kComptime},
                   {"bits", ValueKind::U16, kComptime},
                   {"pitch", ValueKind::I32, kComptime},
                   {"count", ValueKind::U16, kComptime},
                   {"into", ValueKind::Elements}},
    .codeBytes = 48,
    .services = {Channels},
    .cycles = 6,
    .cost = measureFarReceive};

inline constexpr Routine kRole{
    .name = "transfers.role",
    .within = "comms",
    .parameters = {{"heading", ValueKind::U16, kComptime},
                   {"pitch", ValueKind::I32, kComptime},
                   {"across", ValueKind::I32, kComptime},
                   {"at_once", ValueKind::Bool, kComptime}},
    .result = ValueKind::I32,
    .codeBytes = 96,
    .cycles = 24};

/// Its cost leaves out the wait for the data, which the hops of a turn share.
inline constexpr Routine kHop{
    .name = "transfers.hop",
    .within = "comms",
    .parameters = {{"heading", ValueKind::U16, kComptime},
                   {"bits", ValueKind::U16, kComptime},
                   {"turn", ValueKind::I32},
                   {"own_role", ValueKind::I32},
                   {"count", ValueKind::U16, kComptime},
                   {"from", ValueKind::Elements},
                   {"into", ValueKind::Elements}},
    .codeBytes = 64,
    .services = {Channels},
    .cycles = 6,
    .cost = measureFarSend};

void measureSpread(Meter &meter);
inline constexpr Routine kSpread{
    .name = "transfers.spread",
    .within = "comms",
    .parameters = {{"heading", ValueKind::U16, kComptime},
                   {"bits", ValueKind::U16, kComptime},
                   {"pitch", ValueKind::I32, kComptime},
                   {"step", ValueKind::I32, kComptime},
                   {"count", ValueKind::U16, kComptime},
                   {"from", ValueKind::Elements},
                   {"into", ValueKind::Elements}},
    .codeBytes = 112,
    .services = {Channels},
    .cycles = 16,
    .cost = measureSpread};

inline constexpr Routine kSpreadBack{.name = "transfers.spread_back",
                                     .within = "comms",
                                     .parameters = kSpread.parameters,
                                     .codeBytes = kSpread.codeBytes,
                                     .services = {Channels},
                                     .cycles = kSpread.cycles,
                                     .cost = measureSpread};

void measureSlide(Meter &meter);
inline constexpr Routine kSlide{
    .name = "transfers.slide",
    .within = "comms",
    .parameters = {{"heading", ValueKind::U16, kComptime},
                   {"bits", ValueKind::U16, kComptime},
                   {"pitch", ValueKind::I32, kComptime},
                   {"count", ValueKind::U16, kComptime},
                   {"distance", ValueKind::I32},
                   {"first", ValueKind::I32},
                   {"last", ValueKind::I32},
                   {"from", ValueKind::Elements},
                   {"into", ValueKind::Elements}},
    .codeBytes = 400,
    .services = {Channels},
    .cycles = 8,
    .cost = measureSlide};

void measureMirror(Meter &meter);
inline constexpr Routine kMirror{
    .name = "transfers.mirror",
    .within = "comms",
    .parameters = {{"heading", ValueKind::U16, kComptime},
                   {"bits", ValueKind::U16, kComptime},
                   {"pitch", ValueKind::I32, kComptime},
                   {"count", ValueKind::U16, kComptime},
                   {"sum", ValueKind::I32},
                   {"from", ValueKind::Elements},
                   {"into", ValueKind::Elements}},
    .codeBytes = 320,
    .services = {Channels},
    .cycles = 24,
    .cost = measureMirror};

void measureFoldedMirror(Meter &meter);
inline constexpr Routine kFoldedMirror{
    .name = "transfers.mirror_folded",
    .within = "comms",
    .parameters = {{"bits", ValueKind::U16, kComptime},
                   {"count", ValueKind::U16, kComptime},
                   {"sum", ValueKind::I32},
                   {"from", ValueKind::Elements},
                   {"into", ValueKind::Elements},
                   {"spare", ValueKind::Elements}},
    .codeBytes = 800,
    .services = {Channels},
    .cycles = 200,
    .cost = measureFoldedMirror};

/// The PEs of a line of `length` whose positions pair up to give `sum`.
inline int64_t mirroredPes(int64_t sum, int64_t length) {
  return std::min(sum, 2 * (length - 1) - sum) + 1;
}

/// Whether a mirror is quicker across the rows of a folded line, which fills
/// `rectangle`, than along the line.
inline bool mirrorCutsAcross(int64_t sum, std::array<int64_t, 2> rectangle) {
  auto [width, height] = rectangle;
  return mirroredPes(sum, width * height) > 3 * width + height;
}

/// Whether two mirrors across the rows are quicker than sliding `distance` PEs
/// along the folded line.
inline bool slideCutsAcross(int64_t distance,
                            std::array<int64_t, 2> rectangle) {
  return std::abs(distance) > 2 * (3 * rectangle[0] + rectangle[1]);
}

void measureTranspose(Meter &meter);
inline constexpr Routine kTranspose{
    .name = "transfers.transpose",
    .within = "comms",
    .parameters = {{"bits", ValueKind::U16, kComptime},
                   {"pitch_x", ValueKind::I32, kComptime},
                   {"pitch_y", ValueKind::I32, kComptime},
                   {"tile_x", ValueKind::I32, kComptime},
                   {"tile_y", ValueKind::I32, kComptime},
                   {"count", ValueKind::U16, kComptime},
                   {"first", ValueKind::I32},
                   {"last", ValueKind::I32},
                   {"from", ValueKind::Elements},
                   {"into", ValueKind::Elements}},
    .codeBytes = 1200,
    .services = {Channels},
    .cycles = 24,
    .cost = measureTranspose};

inline constexpr const Routine *kTransfers[] = {
    &kFarSend, &kFarReceive, &kRole,      &kHop,   &kFoldedMirror,
    &kSpread,  &kMirror,     &kTranspose, &kSlide, &kSpreadBack};

} // namespace csl::library

#endif // STENCIL_DIALECTS_CSL_LIBRARY_TRANSFERS_H
