#include "runtime/EvaluateFormulas.h"

#include "llvm/ADT/SmallVector.h"
#include "llvm/ADT/StringMap.h"

#include <bit>
#include <charconv>
#include <cmath>

using namespace llvm;

namespace stencil::runtime {

/// Holds every integer of the host, and their quotients.
using Integer = __int128;

static bool isReal(HostType type) { return type.kind == HostType::Float; }

static double realOf(TypedValue value) {
  return value.type.toDouble(&value.bits);
}

static Integer integerOf(TypedValue value) {
  unsigned width = 8 * value.type.bytes;
  if (value.type.kind == HostType::Signed)
    return SignExtend64(value.bits, width);
  return value.bits & maskTrailingOnes<uint64_t>(width);
}

template <typename Number> static TypedValue as(HostType type, Number number) {
  if (!isReal(type))
    return {type, type.kind == HostType::Bool ? number != 0
                                              : uint64_t(Integer(number))};
  return {type, type.bytes == 4 ? std::bit_cast<uint32_t>(float(number))
                                : std::bit_cast<uint64_t>(double(number))};
}

static TypedValue convert(TypedValue value, HostType type) {
  if (!isReal(value.type))
    return as(type, integerOf(value));
  double real = realOf(value);
  return as(type, isReal(type) || std::abs(real) < 0x1p64 ? real : 0);
}

template <typename Number>
static std::optional<TypedValue> parseAs(const Formula &formula) {
  Number number = 0;
  StringRef text = formula.value;
  auto [end, error] = std::from_chars(text.begin(), text.end(), number);
  if (error != std::errc() || end != text.end())
    return std::nullopt;
  return as(formula.type, number);
}

template <typename Number>
static std::optional<bool> compare(StringRef op, Number x, Number y) {
  if (op == "==")
    return x == y;
  if (op == "<" || op == "<=")
    return op == "<" ? x < y : x <= y;
  return std::nullopt;
}

static std::optional<Integer> applyToIntegers(StringRef op, Integer x,
                                              Integer y) {
  unsigned count = unsigned(y) % 64;
  const std::pair<StringRef, Integer> results[] = {
      {"+", x + y},
      {"-", x - y},
      {"*", uint64_t(x) * uint64_t(y)},
      {"/", y ? x / y : 0},
      {"%", y ? x % y : 0},
      {"&", x & y},
      {"|", x | y},
      {"^", x ^ y},
      {"<<", uint64_t(x) << count},
      {">>", x >> count}};
  for (auto [name, result] : results)
    if (name == op)
      return result;
  return std::nullopt;
}

template <typename Real>
static std::optional<Real> applyToReals(StringRef op, ArrayRef<Real> x) {
  static const StringMap<Real (*)(Real)> unary = {
      {"acos", std::acos},   {"acosh", std::acosh}, {"asin", std::asin},
      {"asinh", std::asinh}, {"atan", std::atan},   {"atanh", std::atanh},
      {"cbrt", std::cbrt},   {"ceil", std::ceil},   {"cos", std::cos},
      {"cosh", std::cosh},   {"erf", std::erf},     {"erfc", std::erfc},
      {"exp", std::exp},     {"exp2", std::exp2},   {"expm1", std::expm1},
      {"fabs", std::fabs},   {"floor", std::floor}, {"log", std::log},
      {"log10", std::log10}, {"log1p", std::log1p}, {"log2", std::log2},
      {"round", std::round}, {"sin", std::sin},     {"sinh", std::sinh},
      {"sqrt", std::sqrt},   {"tan", std::tan},     {"tanh", std::tanh},
      {"trunc", std::trunc}};
  static const StringMap<Real (*)(Real, Real)> binary = {
      {"+", [](Real a, Real b) { return a + b; }},
      {"-", [](Real a, Real b) { return a - b; }},
      {"*", [](Real a, Real b) { return a * b; }},
      {"/", [](Real a, Real b) { return a / b; }},
      {"atan2", std::atan2},
      {"copysign", std::copysign},
      {"fmax", std::fmax},
      {"fmin", std::fmin},
      {"fmod", std::fmod},
      {"nextafter", std::nextafter},
      {"pow", std::pow}};
  if (x.size() == 1 && unary.contains(op))
    return unary.at(op)(x[0]);
  if (x.size() == 2 && binary.contains(op))
    return binary.at(op)(x[0], x[1]);
  if (x.size() == 3 && op == "fma")
    return std::fma(x[0], x[1], x[2]);
  return std::nullopt;
}

std::optional<TypedValue> evaluate(const Formula &formula,
                                   ArrayRef<TypedValue> earlier) {
  SmallVector<TypedValue> x;
  for (int64_t place : formula.of) {
    if (size_t(place) >= earlier.size())
      return std::nullopt;
    x.push_back(earlier[place]);
  }
  auto typed = [&](auto number) {
    return number ? std::optional(as(formula.type, *number)) : std::nullopt;
  };
  StringRef op = formula.op;
  if (op == "constant")
    return isReal(formula.type) ? parseAs<double>(formula)
                                : parseAs<int64_t>(formula);
  if (op == "convert" && x.size() == 1)
    return convert(x[0], formula.type);
  if (op == "?:" && x.size() == 3)
    return integerOf(x[0]) ? x[1] : x[2];
  if (isReal(formula.type)) {
    SmallVector<double> reals(map_range(x, realOf));
    return formula.type.bytes == 4
               ? typed(applyToReals<float>(op, to_vector_of<float>(reals)))
               : typed(applyToReals<double>(op, reals));
  }
  if (x.size() != 2)
    return std::nullopt;
  if (isReal(x[0].type))
    return typed(compare(op, realOf(x[0]), realOf(x[1])));
  if (std::optional<bool> truth = compare(op, integerOf(x[0]), integerOf(x[1])))
    return typed(truth);
  return typed(applyToIntegers(op, integerOf(x[0]), integerOf(x[1])));
}

} // namespace stencil::runtime
