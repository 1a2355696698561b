// The routines that compute on scalars. Bytes and cycles are the simulator's,
// on operands between 0.05 and 150.
#ifndef STENCIL_DIALECTS_CSL_LIBRARY_NUMBERS_H
#define STENCIL_DIALECTS_CSL_LIBRARY_NUMBERS_H

#include "dialects/csl/Routine.h"

namespace csl::library {

inline constexpr Routine kNegate{.name = "binary64.negate",
                                 .parameters = {{"x", ValueKind::F64}},
                                 .result = ValueKind::F64,
                                 .codeBytes = 8,
                                 .cycles = 2};
inline constexpr Routine kAbs{.name = "binary64.abs",
                              .parameters = {{"x", ValueKind::F64}},
                              .result = ValueKind::F64,
                              .codeBytes = 8,
                              .cycles = 2};
inline constexpr Routine kCopySign{
    .name = "binary64.copysign",
    .parameters = {{"x", ValueKind::F64}, {"y", ValueKind::F64}},
    .result = ValueKind::F64,
    .codeBytes = 32,
    .cycles = 8};
inline constexpr Routine kAdd{
    .name = "binary64.add",
    .parameters = {{"x", ValueKind::F64}, {"y", ValueKind::F64}},
    .result = ValueKind::F64,
    .codeBytes = 400,
    .cycles = 96};
inline constexpr Routine kMultiply{
    .name = "binary64.multiply",
    .parameters = {{"x", ValueKind::F64}, {"y", ValueKind::F64}},
    .result = ValueKind::F64,
    .codeBytes = 480,
    .cycles = 105};
inline constexpr Routine kDivide{
    .name = "binary64.divide",
    .parameters = {{"x", ValueKind::F64}, {"y", ValueKind::F64}},
    .result = ValueKind::F64,
    .codeBytes = 528,
    .cycles = 270};
inline constexpr Routine kSqrt{.name = "binary64.sqrt",
                               .parameters = {{"x", ValueKind::F64}},
                               .result = ValueKind::F64,
                               .codeBytes = 544,
                               .cycles = 337};
inline constexpr Routine kRemainder{
    .name = "binary64.remainder",
    .parameters = {{"x", ValueKind::F64}, {"y", ValueKind::F64}},
    .result = ValueKind::F64,
    .codeBytes = 400,
    .cycles = 120};
inline constexpr Routine kFloor{.name = "binary64.floor",
                                .parameters = {{"x", ValueKind::F64}},
                                .result = ValueKind::F64,
                                .codeBytes = 112,
                                .cycles = 22};
inline constexpr Routine kEqual{
    .name = "binary64.equal",
    .parameters = {{"x", ValueKind::F64}, {"y", ValueKind::F64}},
    .result = ValueKind::Bool,
    .codeBytes = 80,
    .cycles = 18};
inline constexpr Routine kLess{
    .name = "binary64.less",
    .parameters = {{"x", ValueKind::F64}, {"y", ValueKind::F64}},
    .result = ValueKind::Bool,
    .codeBytes = 80,
    .cycles = 18};
inline constexpr Routine kLessEqual{
    .name = "binary64.less_equal",
    .parameters = {{"x", ValueKind::F64}, {"y", ValueKind::F64}},
    .result = ValueKind::Bool,
    .codeBytes = 80,
    .cycles = 18};
inline constexpr Routine kFromInteger{
    .name = "binary64.from_integer",
    .parameters = {{"word", ValueKind::I32}, {"is_unsigned", ValueKind::Bool}},
    .result = ValueKind::F64,
    .codeBytes = 320,
    .cycles = 20};
inline constexpr Routine kToInteger{.name = "binary64.to_integer",
                                    .parameters = {{"x", ValueKind::F64}},
                                    .result = ValueKind::I32,
                                    .codeBytes = 112,
                                    .cycles = 19};
inline constexpr Routine kFromF32{.name = "binary64.from_f32",
                                  .parameters = {{"x", ValueKind::F32}},
                                  .result = ValueKind::F64,
                                  .codeBytes = 240,
                                  .cycles = 13};
inline constexpr Routine kToF32{
    .name = "binary64.to_f32",
    .parameters = {{"x", ValueKind::F64}, {"towards", ValueKind::I16}},
    .result = ValueKind::F32,
    .codeBytes = 240,
    .cycles = 27};
inline constexpr Routine kFusedF32{.name = "binary64.fused_f32",
                                   .parameters = {{"x", ValueKind::F32},
                                                  {"y", ValueKind::F32},
                                                  {"z", ValueKind::F32}},
                                   .result = ValueKind::F32,
                                   .codeBytes = 864,
                                   .cycles = 270};
inline constexpr Routine kSin{.name = "floats.sin",
                              .parameters = {{"x", ValueKind::F32}},
                              .result = ValueKind::F32,
                              .codeBytes = 272,
                              .cycles = 156};
inline constexpr Routine kCos{.name = "floats.cos",
                              .parameters = {{"x", ValueKind::F32}},
                              .result = ValueKind::F32,
                              .codeBytes = 272,
                              .cycles = 156};
inline constexpr Routine kPow{
    .name = "floats.pow",
    .parameters = {{"x", ValueKind::F32}, {"y", ValueKind::F32}},
    .result = ValueKind::F32,
    .codeBytes = 384,
    .cycles = 177};
inline constexpr Routine kLog2{.name = "floats.log2",
                               .parameters = {{"x", ValueKind::F32}},
                               .result = ValueKind::F32,
                               .codeBytes = 112,
                               .cycles = 173};
inline constexpr Routine kLog10{.name = "floats.log10",
                                .parameters = {{"x", ValueKind::F32}},
                                .result = ValueKind::F32,
                                .codeBytes = 288,
                                .cycles = 207};
inline constexpr Routine kCbrt{.name = "floats.cbrt",
                               .parameters = {{"x", ValueKind::F32}},
                               .result = ValueKind::F32,
                               .codeBytes = 112,
                               .cycles = 226};
inline constexpr Routine kFmod{
    .name = "floats.fmod",
    .parameters = {{"x", ValueKind::F32}, {"y", ValueKind::F32}},
    .result = ValueKind::F32,
    .codeBytes = 128,
    .cycles = 10};

inline constexpr const Routine *kNumbers[] = {
    &kNegate,      &kAbs,       &kCopySign, &kAdd,   &kMultiply, &kDivide,
    &kSqrt,        &kRemainder, &kFloor,    &kEqual, &kLess,     &kLessEqual,
    &kFromInteger, &kToInteger, &kFromF32,  &kToF32, &kFusedF32, &kSin,
    &kCos,         &kPow,       &kLog2,     &kLog10, &kCbrt,     &kFmod};

} // namespace csl::library

#endif // STENCIL_DIALECTS_CSL_LIBRARY_NUMBERS_H
