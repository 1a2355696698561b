// The routines on doubles that are held as pairs of floats. Bytes and cycles
// are estimates from their text.
#ifndef STENCIL_DIALECTS_CSL_LIBRARY_PAIRROUTINES_H
#define STENCIL_DIALECTS_CSL_LIBRARY_PAIRROUTINES_H

#include "dialects/csl/Routine.h"

namespace csl::library::pairs {

inline constexpr Routine kPack{
    .name = "pairs.pack",
    .parameters = {{"h", ValueKind::F32}, {"l", ValueKind::F32}},
    .result = ValueKind::Pair,
    .codeBytes = 8,
    .cycles = 4};
inline constexpr Routine kHigh{.name = "pairs.high",
                               .parameters = {{"x", ValueKind::Pair}},
                               .result = ValueKind::F32,
                               .codeBytes = 8,
                               .cycles = 2};
inline constexpr Routine kLow{.name = "pairs.low",
                              .parameters = {{"x", ValueKind::Pair}},
                              .result = ValueKind::F32,
                              .codeBytes = 8,
                              .cycles = 2};
inline constexpr Routine kAdd{
    .name = "pairs.add",
    .parameters = {{"x", ValueKind::Pair}, {"y", ValueKind::Pair}},
    .result = ValueKind::Pair,
    .codeBytes = 144,
    .cycles = 36};
inline constexpr Routine kSubtract{
    .name = "pairs.subtract",
    .parameters = {{"x", ValueKind::Pair}, {"y", ValueKind::Pair}},
    .result = ValueKind::Pair,
    .codeBytes = 160,
    .cycles = 40};
inline constexpr Routine kMultiply{
    .name = "pairs.multiply",
    .parameters = {{"x", ValueKind::Pair}, {"y", ValueKind::Pair}},
    .result = ValueKind::Pair,
    .codeBytes = 160,
    .cycles = 38};
inline constexpr Routine kDivide{
    .name = "pairs.divide",
    .parameters = {{"x", ValueKind::Pair}, {"y", ValueKind::Pair}},
    .result = ValueKind::Pair,
    .codeBytes = 224,
    .cycles = 130};
inline constexpr Routine kSqrt{.name = "pairs.sqrt",
                               .parameters = {{"x", ValueKind::Pair}},
                               .result = ValueKind::Pair,
                               .codeBytes = 560,
                               .cycles = 180};
inline constexpr Routine kFloor{.name = "pairs.floor",
                                .parameters = {{"x", ValueKind::Pair}},
                                .result = ValueKind::Pair,
                                .codeBytes = 96,
                                .cycles = 24};
inline constexpr Routine kExp{.name = "pairs.exp",
                              .parameters = {{"x", ValueKind::Pair}},
                              .result = ValueKind::Pair,
                              .codeBytes = 1280,
                              .cycles = 480};
inline constexpr Routine kExpm1{.name = "pairs.expm1",
                                .parameters = {{"x", ValueKind::Pair}},
                                .result = ValueKind::Pair,
                                .codeBytes = 1344,
                                .cycles = 480};
inline constexpr Routine kLog{.name = "pairs.log",
                              .parameters = {{"x", ValueKind::Pair}},
                              .result = ValueKind::Pair,
                              .codeBytes = 1536,
                              .cycles = 640};
inline constexpr Routine kLog1p{.name = "pairs.log1p",
                                .parameters = {{"x", ValueKind::Pair}},
                                .result = ValueKind::Pair,
                                .codeBytes = 1600,
                                .cycles = 640};
inline constexpr Routine kLog2{.name = "pairs.log2",
                               .parameters = {{"x", ValueKind::Pair}},
                               .result = ValueKind::Pair,
                               .codeBytes = 1664,
                               .cycles = 700};
inline constexpr Routine kLog10{.name = "pairs.log10",
                                .parameters = {{"x", ValueKind::Pair}},
                                .result = ValueKind::Pair,
                                .codeBytes = 1664,
                                .cycles = 700};
inline constexpr Routine kPow{
    .name = "pairs.pow",
    .parameters = {{"x", ValueKind::Pair}, {"y", ValueKind::Pair}},
    .result = ValueKind::Pair,
    .codeBytes = 2176,
    .cycles = 1200};
inline constexpr Routine kSin{.name = "pairs.sin",
                              .parameters = {{"x", ValueKind::Pair}},
                              .result = ValueKind::Pair,
                              .codeBytes = 1216,
                              .cycles = 480};
inline constexpr Routine kCos{.name = "pairs.cos",
                              .parameters = {{"x", ValueKind::Pair}},
                              .result = ValueKind::Pair,
                              .codeBytes = 1216,
                              .cycles = 480};

inline constexpr const Routine *kAll[] = {
    &kPack,   &kHigh, &kLow,   &kAdd, &kSubtract, &kMultiply,
    &kDivide, &kSqrt, &kFloor, &kExp, &kExpm1,    &kLog,
    &kLog1p,  &kLog2, &kLog10, &kPow, &kSin,      &kCos};

} // namespace csl::library::pairs

#endif // STENCIL_DIALECTS_CSL_LIBRARY_PAIRROUTINES_H
