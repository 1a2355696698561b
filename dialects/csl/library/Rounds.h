// The routines of a round of short messages, and of the DSRs that speed them.
#ifndef STENCIL_DIALECTS_CSL_LIBRARY_ROUNDS_H
#define STENCIL_DIALECTS_CSL_LIBRARY_ROUNDS_H

#include "dialects/csl/Routine.h"

namespace csl::library {

/// On a function that runs once, at compile time.
constexpr llvm::StringLiteral kAtStartAttr = "csl.at_start";

/// The PEs that a post applies to, as the squares of a chessboard.
enum Posters : unsigned { AllSquares, BlackSquares, WhiteSquares };

void measurePost(Meter &meter);
inline constexpr Routine kPost{
    .name = "channel.post",
    .within = "comms",
    .parameters = {{"heading", ValueKind::Heading, kComptime},
                   {"posters", ValueKind::U16, kComptime},
                   {"bits", ValueKind::U16, kComptime},
                   {"count", ValueKind::U16, kComptime},
                   {"from", ValueKind::Elements}},
    .codeBytes = 8,
    .services = {Channels},
    .cost = measurePost};

void measureTake(Meter &meter);
inline constexpr Routine kTake{
    .name = "channel.take",
    .within = "comms",
    .parameters = {{"heading", ValueKind::Heading, kComptime},
                   {"bits", ValueKind::U16, kComptime},
                   {"count", ValueKind::U16, kComptime},
                   {"into", ValueKind::Elements}},
    .codeBytes = 8,
    .services = {Channels},
    .cost = measureTake};

void measureTakeTerm(Meter &meter);
inline constexpr Routine kTakeTerm{
    .name = "channel.take_term",
    .within = "comms",
    .parameters = {{"heading", ValueKind::Heading, kComptime},
                   {"is_first", ValueKind::Bool, kComptime},
                   {"count", ValueKind::U16, kComptime},
                   {"weight", ValueKind::F32},
                   {"sum", ValueKind::F32Vector}},
    .codeBytes = 8,
    .services = {Channels},
    .cost = measureTakeTerm};

void measurePostTerm(Meter &meter);
inline constexpr Routine kPostTerm{
    .name = "channel.post_term",
    .within = "comms",
    .parameters = {{"heading", ValueKind::Heading, kComptime},
                   {"posters", ValueKind::U16, kComptime},
                   {"has_partial", ValueKind::Bool, kComptime},
                   {"count", ValueKind::U16, kComptime},
                   {"weight", ValueKind::F32},
                   {"partial", ValueKind::Elements},
                   {"field", ValueKind::Elements}},
    .codeBytes = 4,
    .services = {Channels},
    .cost = measurePostTerm};

void measureTakeOnto(Meter &meter);
inline constexpr Routine kTakeOnto{
    .name = "channel.take_onto",
    .within = "comms",
    .parameters = {{"heading", ValueKind::Heading, kComptime},
                   {"is_scaled", ValueKind::Bool, kComptime},
                   {"count", ValueKind::U16, kComptime},
                   {"weight", ValueKind::F32},
                   {"into", ValueKind::Elements},
                   {"other", ValueKind::Elements}},
    .codeBytes = 4,
    .services = {Channels},
    .cost = measureTakeOnto};

// The first three routines again, on DSRs. The last argument is the DSR that
// holds the channel.

inline constexpr Routine kPostKept{
    .name = "channel.post_kept",
    .within = "comms",
    .parameters = {{"heading", ValueKind::Heading, kComptime},
                   {"posters", ValueKind::U16, kComptime},
                   {"bits", ValueKind::U16, kComptime},
                   {"count", ValueKind::U16, kComptime},
                   {"from", ValueKind::Elements, kComptime},
                   {"port", ValueKind::Elements, kComptime}},
    .codeBytes = 4,
    .services = {Channels},
    .cost = measurePost};

inline constexpr Routine kTakeKept{
    .name = "channel.take_kept",
    .within = "comms",
    .parameters = {{"heading", ValueKind::Heading, kComptime},
                   {"bits", ValueKind::U16, kComptime},
                   {"count", ValueKind::U16, kComptime},
                   {"into", ValueKind::Elements, kComptime},
                   {"port", ValueKind::Elements, kComptime}},
    .codeBytes = 4,
    .services = {Channels},
    .cost = measureTake};

inline constexpr Routine kTakeTermKept{
    .name = "channel.take_term_kept",
    .within = "comms",
    .parameters = {{"heading", ValueKind::Heading, kComptime},
                   {"is_first", ValueKind::Bool, kComptime},
                   {"count", ValueKind::U16, kComptime},
                   {"weight", ValueKind::F32},
                   {"sum", ValueKind::Elements, kComptime},
                   {"port", ValueKind::Elements, kComptime}},
    .codeBytes = 4,
    .services = {Channels},
    .cost = measureTakeTerm};

/// Loads a port before the program starts.
inline constexpr Routine kKeepPort{
    .name = "channel.keep_port",
    .within = "comms",
    .parameters = {{"heading", ValueKind::Heading, kComptime},
                   {"sends", ValueKind::Bool, kComptime},
                   {"count", ValueKind::U16, kComptime},
                   {"port", ValueKind::Elements, kComptime}},
    .codeBytes = 4,
    .services = {Channels},
    .cycles = 1};

inline constexpr const Routine *kRounds[] = {
    &kPost,     &kTake,     &kTakeTerm,     &kPostTerm, &kTakeOnto,
    &kPostKept, &kTakeKept, &kTakeTermKept, &kKeepPort};

/// Whether `call` is the sending half, or the receiving half, of a message.
bool isPost(CallOp call);
bool isTake(CallOp call);

} // namespace csl::library

#endif // STENCIL_DIALECTS_CSL_LIBRARY_ROUNDS_H
