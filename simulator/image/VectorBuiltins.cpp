#include "simulator/image/VectorBuiltins.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <cstring>

using namespace cslsim;

using Half = _Float16;

template <typename T> static T read(const void *from) {
  T value;
  std::memcpy(&value, from, sizeof value);
  return value;
}

template <typename T> static void write(void *to, T value) {
  std::memcpy(to, &value, sizeof value);
}

template <typename Result, typename A, typename B, typename Compute>
[[gnu::always_inline]] static inline void forEach(Stretch &stretch,
                                                  Compute compute) {
  auto [result, a, b] = stretch.data;
  auto [resultStep, aStep, bStep] = stretch.step;
  for (int64_t i = 0, count = stretch.count; i < count; ++i)
    write(result + i * resultStep,
          static_cast<Result>(
              compute(read<A>(a + i * aStep), read<B>(b + i * bStep))));
}

template <typename Result, typename A, auto compute>
static void unary(Stretch &stretch) {
  auto [result, a, unusedSource] = stretch.data;
  auto [resultStep, aStep, unusedStep] = stretch.step;
  for (int64_t i = 0, count = stretch.count; i < count; ++i)
    write(result + i * resultStep,
          static_cast<Result>(compute(read<A>(a + i * aStep))));
}

template <typename A, typename B, auto compute>
static void binary(Stretch &stretch) {
  forEach<A, A, B>(stretch, compute);
}

// Multiply-adds round once. Without the instruction that is a library call.
#ifdef __x86_64__
[[gnu::target_clones("fma", "default")]]
#endif
static void multiplyAddSingle(Stretch &stretch) {
  auto [result, a, b] = stretch.data;
  auto [resultStep, aStep, bStep] = stretch.step;
  auto factor = read<float>(stretch.scalar);
  if (stretch.roundsTwice)
    return forEach<float, float, float>(
        stretch, [&](float sum, float term) { return sum + term * factor; });
  for (int64_t i = 0, count = stretch.count; i < count; ++i)
    write(result + i * resultStep,
          __builtin_fmaf(read<float>(b + i * bStep), factor,
                         read<float>(a + i * aStep)));
}

template <typename Sum> static void multiplyAddHalf(Stretch &stretch) {
  double factor = read<Half>(stretch.scalar);
  forEach<Sum, Sum, Half>(stretch,
                          [&](double a, double b) { return a + b * factor; });
}

template <typename T> static void maximum(Stretch &stretch) {
  forEach<T, T, T>(stretch, [&](float a, float b) {
    stretch.comparedNaN |= std::isunordered(a, b);
    return std::fmax(a, b);
  });
}

static void addWithCarry(Stretch &stretch) {
  forEach<uint16_t, uint16_t, uint16_t>(stretch, [&](uint32_t a, uint32_t b) {
    uint32_t sum = a + b + *stretch.scalar;
    *stretch.scalar = sum >> 16;
    return sum;
  });
}

static constexpr auto same = [](auto a) { return a; };
static constexpr auto add = [](auto a, auto b) { return a + b; };
static constexpr auto subtract = [](auto a, auto b) { return a - b; };
static constexpr auto multiply = [](auto a, auto b) { return a * b; };
static constexpr auto negate = [](auto a) { return -a; };
static constexpr auto magnitude = [](float a) { return std::fabs(a); };
static constexpr auto scale = [](float a, int b) { return std::ldexp(a, b); };
static constexpr auto toInteger = [](float a) {
  return std::isnan(a) ? 0.0F : std::clamp(a, -32768.0F, 32767.0F);
};
static constexpr auto bitAnd = [](int a, int b) { return a & b; };
static constexpr auto bitOr = [](int a, int b) { return a | b; };
static constexpr auto bitXor = [](int a, int b) { return a ^ b; };
static constexpr auto shiftLeft = [](unsigned a, unsigned b) {
  return a << std::min(b, 16U);
};
static constexpr auto shiftRight = [](int a, unsigned b) {
  return a >> std::min(b, 16U);
};
static constexpr auto leadingZeros = [](uint16_t a) {
  return std::countl_zero(a);
};
static constexpr auto trailingZeros = [](uint16_t a) {
  return std::countr_zero(a);
};
static constexpr auto ones = [](uint16_t a) { return std::popcount(a); };

using U16 = uint16_t;
using I16 = int16_t;
static constexpr Element i16 = Element::Int16, i32 = Element::Int32,
                         f16 = Element::F16, f32 = Element::F32;
static constexpr llvm::StringLiteral folding = "ddd dvd ddv pvd",
                                     twoSources = "ddd dvd ddv",
                                     oneSource = "dd dv", move = "dd dv pd";

// clang-format off
static constexpr VectorBuiltin builtins[] = {
  {"fadds",   folding,    {f32, f32, f32}, {2, 4}, binary<float, float, add>},
  {"fsubs",   folding,    {f32, f32, f32}, {2, 4}, binary<float, float, subtract>},
  {"fmuls",   folding,    {f32, f32, f32}, {1, 1}, binary<float, float, multiply>},
  {"fmaxs",   folding,    {f32, f32, f32}, {1, 4}, maximum<float>},
  {"fmacs",   "dddv",     {f32, f32, f32}, {1, 1}, multiplyAddSingle},
  {"fmovs",   move,       {f32, f32, f32}, {2, 4}, unary<uint32_t, uint32_t, same>},
  {"fnegs",   oneSource,  {f32, f32, f32}, {2, 4}, unary<float, float, negate>},
  {"fabss",   oneSource,  {f32, f32, f32}, {2, 4}, unary<float, float, magnitude>},
  {"fscales", "pvv",      {f32, f32, i16}, {2, 4}, binary<float, I16, scale>},
  {"faddh",   folding,    {f16, f16, f16}, {4, 8}, binary<Half, Half, add>},
  {"fsubh",   folding,    {f16, f16, f16}, {4, 8}, binary<Half, Half, subtract>},
  {"fmulh",   folding,    {f16, f16, f16}, {4, 8}, binary<Half, Half, multiply>},
  {"fmaxh",   folding,    {f16, f16, f16}, {1, 8}, maximum<Half>},
  {"fmach",   "dddv",     {f16, f16, f16}, {4, 8}, multiplyAddHalf<Half>},
  {"fmovh",   move,       {f16, f16, f16}, {4, 8}, unary<U16, U16, same>},
  {"fnegh",   oneSource,  {f16, f16, f16}, {4, 8}, unary<Half, Half, negate>},
  {"fabsh",   oneSource,  {f16, f16, f16}, {4, 8}, unary<Half, Half, magnitude>},
  {"fscaleh", "pvv",      {f16, f16, i16}, {4, 8}, binary<Half, I16, scale>},
  {"faddhs",  folding,    {f32, f32, f16}, {2, 4}, binary<float, Half, add>},
  {"fmachs",  "dddv",     {f32, f32, f16}, {2, 4}, multiplyAddHalf<float>},
  {"fh2s",    oneSource,  {f32, f16, f16}, {1, 4}, unary<float, Half, same>},
  {"fs2h",    oneSource,  {f16, f32, f32}, {1, 4}, unary<Half, float, same>},
  {"fs2xp16", "dd dv pv", {i16, f32, f32}, {1, 4}, unary<I16, float, toInteger>},
  {"fh2xp16", "dd dv pv", {i16, f16, f16}, {1, 8}, unary<I16, Half, toInteger>},
  {"xp162fs", oneSource,  {f32, i16, i16}, {1, 4}, unary<float, I16, same>},
  {"xp162fh", oneSource,  {f16, i16, i16}, {1, 8}, unary<Half, I16, same>},
  {"mov32",   move,       {i32, i32, i32}, {2, 4}, unary<uint32_t, uint32_t, same>},
  {"mov16",   move,       {i16, i16, i16}, {4, 8}, unary<U16, U16, same>},
  {"add16",   twoSources, {i16, i16, i16}, {4, 8}, binary<U16, U16, add>},
  {"addc16",  twoSources, {i16, i16, i16}, {1, 8}, addWithCarry},
  {"sub16",   "ddd ddv",  {i16, i16, i16}, {4, 8}, binary<U16, U16, subtract>},
  {"and16",   twoSources, {i16, i16, i16}, {4, 8}, binary<U16, U16, bitAnd>},
  {"or16",    twoSources, {i16, i16, i16}, {4, 8}, binary<U16, U16, bitOr>},
  {"xor16",   twoSources, {i16, i16, i16}, {4, 8}, binary<U16, U16, bitXor>},
  {"sll16",   twoSources, {i16, i16, i16}, {1, 4}, binary<U16, U16, shiftLeft>},
  {"slr16",   twoSources, {i16, i16, i16}, {1, 4}, binary<U16, U16, shiftRight>},
  {"sar16",   twoSources, {i16, i16, i16}, {1, 4}, binary<I16, U16, shiftRight>},
  {"clz",     oneSource,  {i16, i16, i16}, {1, 1}, unary<U16, U16, leadingZeros>},
  {"ctz",     oneSource,  {i16, i16, i16}, {1, 1}, unary<U16, U16, trailingZeros>},
  {"popcnt",  oneSource,  {i16, i16, i16}, {1, 1}, unary<U16, U16, ones>},
};
// clang-format on

const VectorBuiltin *cslsim::findVectorBuiltin(llvm::StringRef name) {
  for (const VectorBuiltin &builtin : builtins)
    if (builtin.name == name)
      return &builtin;
  return nullptr;
}
