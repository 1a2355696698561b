// The routines that move data between PEs. Their CSL says what each does.
#ifndef STENCIL_DIALECTS_CSL_LIBRARY_EXCHANGES_H
#define STENCIL_DIALECTS_CSL_LIBRARY_EXCHANGES_H

#include "dialects/csl/Routine.h"

namespace csl::library {

void measureShift(Meter &meter);
inline constexpr Routine kShift{
    .name = "channel.shift",
    .within = "comms",
    .parameters = {{"heading", ValueKind::Heading, kComptime},
                   {"bits", ValueKind::U16, kComptime},
                   {"count", ValueKind::U16, kComptime},
                   {"from", ValueKind::Elements},
                   {"into", ValueKind::Elements}},
    .codeBytes = 64,
    .services = {Channels},
    .cost = measureShift};

void measureSend(Meter &meter);
inline constexpr Routine kSend{
    .name = "channel.send",
    .within = "comms",
    .parameters = {{"heading", ValueKind::Heading, kComptime},
                   {"bits", ValueKind::U16, kComptime},
                   {"count", ValueKind::U16, kComptime},
                   {"from", ValueKind::Elements}},
    .codeBytes = 16,
    .services = {Channels},
    .cost = measureSend};

void measureReceive(Meter &meter);
inline constexpr Routine kReceive{
    .name = "channel.receive",
    .within = "comms",
    .parameters = {{"heading", ValueKind::Heading, kComptime},
                   {"bits", ValueKind::U16, kComptime},
                   {"count", ValueKind::U16, kComptime},
                   {"into", ValueKind::Elements}},
    .codeBytes = 16,
    .services = {Channels},
    .cost = measureReceive};

/// What an arm's sum begins from.
enum ArmStart : unsigned { FromSum, FromNothing, FromCentre };

void measureStreamArm(Meter &meter);
inline constexpr Routine kStreamArm{
    .name = "channel.stream",
    .within = "comms",
    .parameters = {{"heading", ValueKind::Heading, kComptime},
                   {"radius", ValueKind::I16, kComptime},
                   {"terms", ValueKind::U16, kComptime},
                   {"start", ValueKind::U16, kComptime},
                   {"count", ValueKind::U16, kComptime},
                   {"field", ValueKind::F32Vector},
                   {"sum", ValueKind::F32Vector},
                   {"weights", ValueKind::F32Table},
                   {"centre", ValueKind::F32},
                   {"plan", ValueKind::I32}},
    .codeBytes = 192,
    .services = {Channels},
    .cycles = 2,
    .cost = measureStreamArm};

inline constexpr Routine kSchedule{
    .name = "channel.schedule",
    .within = "comms",
    .parameters = {{"heading", ValueKind::Heading, kComptime},
                   {"radius", ValueKind::I16, kComptime}},
    .result = ValueKind::I32,
    .codeBytes = 128,
    .cycles = 48};

void measureStreamCross(Meter &meter);
inline constexpr Routine kStreamCross{
    .name = "cross.stream",
    .within = "comms",
    .parameters = {{"has_centre", ValueKind::Bool, kComptime},
                   {"count", ValueKind::U16, kComptime},
                   {"field", ValueKind::F32Vector},
                   {"sum", ValueKind::F32Vector},
                   {"west", ValueKind::F32},
                   {"east", ValueKind::F32},
                   {"north", ValueKind::F32},
                   {"south", ValueKind::F32},
                   {"centre", ValueKind::F32}},
    .codeBytes = 320,
    .services = {Cross},
    .cost = measureStreamCross};

void measureGatherCross(Meter &meter);
inline constexpr Routine kGatherCross{
    .name = "cross.gather",
    .within = "comms",
    .parameters = {{"bits", ValueKind::U16, kComptime},
                   {"count", ValueKind::U16, kComptime},
                   {"from", ValueKind::Elements},
                   {"west", ValueKind::Elements},
                   {"east", ValueKind::Elements},
                   {"north", ValueKind::Elements},
                   {"south", ValueKind::Elements}},
    .codeBytes = 128,
    .services = {Cross},
    .cost = measureGatherCross};

void measureBroadcast(Meter &meter);
inline constexpr Routine kBroadcast{
    .name = "comms.broadcast",
    .parameters = {{"dim", ValueKind::U16, kComptime},
                   {"bits", ValueKind::U16, kComptime},
                   {"count", ValueKind::U16, kComptime},
                   {"owner", ValueKind::I16},
                   {"first", ValueKind::U16},
                   {"last", ValueKind::U16},
                   {"from", ValueKind::Elements},
                   {"into", ValueKind::Elements}},
    .codeBytes = 512,
    .services = {Channels},
    .cycles = 30,
    .cost = measureBroadcast};

void measureAllReduce(Meter &meter);
inline constexpr Routine kAllReduce{
    .name = "comms.all_reduce",
    .parameters = {{"sum_count", ValueKind::U16, kComptime},
                   {"maximum_count", ValueKind::U16, kComptime},
                   {"mask_count", ValueKind::U16, kComptime},
                   {"sums", ValueKind::Elements},
                   {"maxima", ValueKind::Elements},
                   {"masks", ValueKind::Elements}},
    .codeBytes = 320,
    .services = {Channels, Fan},
    .cost = measureAllReduce};

/// In the plan of kCommunicate, what is sent if not the row at some offset.
enum PlannedSource : int16_t { OwnChunk = -1, PreviousRow = -2 };

void measureCommunicate(Meter &meter);
inline constexpr Routine kCommunicate{
    .name = "buffered.communicate",
    .within = "comms",
    .parameters = {{"multicasts", ValueKind::Bool, !kComptime, Cross},
                   {"shifts", ValueKind::I16, !kComptime, Channels},
                   {"size", ValueKind::I16},
                   {"chunk", ValueKind::I16},
                   {"stride", ValueKind::I16},
                   {"field", ValueKind::F32Vector},
                   {"buffer", ValueKind::F32Vector},
                   {"plan", ValueKind::I16Table},
                   {"weights", ValueKind::F32Table},
                   {"on_chunk", ValueKind::Callback},
                   {"on_done", ValueKind::Continuation}},
    .codeBytes = 896,
    .services = {Tasks},
    .cycles = 20,
    .cost = measureCommunicate};

inline constexpr Routine kResumeAt{
    .name = "buffered.resume_at",
    .within = "comms",
    .parameters = {{"next", ValueKind::Continuation}},
    .codeBytes = 16,
    .services = {Tasks},
    .cycles = 2,
    .cost = [](Meter &meter) { meter.spend(Meter::Task); }};

inline constexpr const Routine *kExchanges[] = {
    &kShift,     &kSend,        &kReceive,     &kStreamArm,
    &kSchedule,  &kStreamCross, &kGatherCross, &kBroadcast,
    &kAllReduce, &kCommunicate, &kResumeAt};

} // namespace csl::library

#endif // STENCIL_DIALECTS_CSL_LIBRARY_EXCHANGES_H
