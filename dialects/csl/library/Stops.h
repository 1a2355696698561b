// The routines that hand control and data to the host. Their CSL says what each
// does.
#ifndef STENCIL_DIALECTS_CSL_LIBRARY_STOPS_H
#define STENCIL_DIALECTS_CSL_LIBRARY_STOPS_H

#include "dialects/csl/Routine.h"

namespace csl::library {

/// Marks a stop: the SDK's launch ends after this call, and the next resumes
/// here.
inline constexpr Routine kKeepPlace{
    .name = "stops.keep_place",
    .parameters = {{"next", ValueKind::Continuation}},
    .codeBytes = 16,
    .services = {Tasks},
    .cycles = 3};

inline constexpr Routine kGoOn{
    .name = "stops.go_on", .codeBytes = 16, .services = {Tasks}, .cycles = 4};

inline constexpr Routine kMove{
    .name = "stops.move",
    .parameters = {{"bits", ValueKind::U16, kComptime},
                   {"outwards", ValueKind::Bool},
                   {"array", ValueKind::Elements},
                   {"parcel", ValueKind::Elements},
                   {"offset", ValueKind::I32},
                   {"count", ValueKind::I32},
                   {"stride", ValueKind::I32},
                   {"rows", ValueKind::I32},
                   {"row_step", ValueKind::I32},
                   {"planes", ValueKind::I32},
                   {"plane_step", ValueKind::I32}},
    .codeBytes = 192,
    .services = {Tasks},
    .cycles = 100};

inline constexpr const Routine *kStops[] = {&kKeepPlace, &kGoOn, &kMove};

} // namespace csl::library

#endif // STENCIL_DIALECTS_CSL_LIBRARY_STOPS_H
