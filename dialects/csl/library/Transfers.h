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
                   {"count", ValueKind::U16},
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
                   {"count", ValueKind::U16},
                   {"into", ValueKind::Elements}},
    .codeBytes = 48,
    .services = {Channels},
    .cycles = 6,
    .cost = measureFarReceive};

void measureHop(Meter &meter);
inline constexpr Routine kHop{
    .name = "transfers.hop",
    .within = "comms",
    .parameters = {{"heading", ValueKind::U16, kComptime},
                   {"bits", ValueKind::U16, kComptime},
                   {"pitch", ValueKind::I32, kComptime},
                   {"across", ValueKind::I32, kComptime},
                   {"turn", ValueKind::I32},
                   {"count", ValueKind::U16},
                   {"from", ValueKind::Elements},
                   {"into", ValueKind::Elements}},
    .codeBytes = 160,
    .services = {Channels},
    .cycles = 20,
    .cost = measureHop};

void measureSpread(Meter &meter);
inline constexpr Routine kSpread{
    .name = "transfers.spread",
    .within = "comms",
    .parameters = {{"heading", ValueKind::U16, kComptime},
                   {"bits", ValueKind::U16, kComptime},
                   {"pitch", ValueKind::I32, kComptime},
                   {"step", ValueKind::I32, kComptime},
                   {"count", ValueKind::U16},
                   {"from", ValueKind::Elements},
                   {"into", ValueKind::Elements}},
    .codeBytes = 160,
    .services = {Channels},
    .cycles = 16,
    .cost = measureSpread};

void measureMirror(Meter &meter);
inline constexpr Routine kMirror{
    .name = "transfers.mirror",
    .within = "comms",
    .parameters = {{"heading", ValueKind::U16, kComptime},
                   {"bits", ValueKind::U16, kComptime},
                   {"count", ValueKind::U16},
                   {"sum", ValueKind::I32},
                   {"from", ValueKind::Elements},
                   {"into", ValueKind::Elements}},
    .codeBytes = 320,
    .services = {Channels},
    .cycles = 24,
    .cost = measureMirror};

void measureTranspose(Meter &meter);
inline constexpr Routine kTranspose{
    .name = "transfers.transpose",
    .within = "comms",
    .parameters = {{"bits", ValueKind::U16, kComptime},
                   {"count", ValueKind::U16},
                   {"first", ValueKind::I32},
                   {"last", ValueKind::I32},
                   {"from", ValueKind::Elements},
                   {"into", ValueKind::Elements}},
    .codeBytes = 480,
    .services = {Channels},
    .cycles = 24,
    .cost = measureTranspose};

inline constexpr const Routine *kTransfers[] = {
    &kFarSend, &kFarReceive, &kHop, &kSpread, &kMirror, &kTranspose};

} // namespace csl::library

#endif // STENCIL_DIALECTS_CSL_LIBRARY_TRANSFERS_H
