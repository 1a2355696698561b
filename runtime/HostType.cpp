#include "runtime/HostType.h"

#include "llvm/ADT/APFloat.h"
#include "llvm/ADT/APSInt.h"
#include "llvm/ADT/StringSwitch.h"
#include "llvm/Support/Format.h"
#include "llvm/Support/raw_ostream.h"

#include <bit>
#include <cstring>

using namespace llvm;

namespace stencil::runtime {

static_assert(std::endian::native == std::endian::little,
              "narrow values are read as the first bytes of wide ones");

std::optional<HostType> HostType::parse(StringRef name) {
  return StringSwitch<std::optional<HostType>>(name)
      .Case("bool", HostType{Bool, 1})
      .Case("i8", HostType{Signed, 1})
      .Case("i16", HostType{Signed, 2})
      .Case("i32", HostType{Signed, 4})
      .Case("i64", HostType{Signed, 8})
      .Case("u8", HostType{Unsigned, 1})
      .Case("u16", HostType{Unsigned, 2})
      .Case("u32", HostType{Unsigned, 4})
      .Case("u64", HostType{Unsigned, 8})
      .Case("f16", HostType{Float, 2})
      .Case("f32", HostType{Float, 4})
      .Case("f64", HostType{Float, 8})
      .Case("buffer", HostType{Buffer, 4})
      .Case("offset", HostType{Offset, 4})
      .Default(std::nullopt);
}

/// The bits of a value, extended by its sign if it has one.
static uint64_t bitsOf(HostType type, const void *value) {
  uint64_t bits = 0;
  std::memcpy(&bits, value, type.bytes);
  return type.kind == HostType::Signed ? SignExtend64(bits, 8 * type.bytes)
                                       : bits;
}

std::optional<uint32_t> HostType::toWord(const void *value) const {
  uint64_t bits = bitsOf(*this, value);
  if (bytes < 8)
    return uint32_t(bits);
  if (kind == Float)
    return std::bit_cast<uint32_t>(float(std::bit_cast<double>(bits)));
  if (kind == Signed ? isInt<32>(bits) : isUInt<31>(bits))
    return uint32_t(bits);
  return std::nullopt;
}

void HostType::fromWord(uint32_t word, void *value) const {
  uint64_t bits = SignExtend64<32>(word);
  if (kind == Bool)
    bits &= 1;
  if (kind == Float && bytes == 8)
    bits = std::bit_cast<uint64_t>(double(std::bit_cast<float>(word)));
  std::memcpy(value, &bits, bytes);
}

double HostType::toDouble(const void *value) const {
  uint64_t bits = bitsOf(*this, value);
  if (kind != Float)
    return kind == Signed ? double(int64_t(bits)) : double(bits);
  if (bytes == 2)
    return APFloat(APFloat::IEEEhalf(), APInt(16, bits)).convertToDouble();
  return bytes == 4 ? std::bit_cast<float>(uint32_t(bits))
                    : std::bit_cast<double>(bits);
}

uint64_t HostType::fromDouble(double value) const {
  if (kind == Bool)
    return value != 0;
  APFloat number(value);
  bool changed = false;
  if (kind != Float) {
    APSInt integer(64, /*isUnsigned=*/false);
    number.convertToInteger(integer, APFloat::rmTowardZero, &changed);
    return integer.getZExtValue();
  }
  if (bytes < 8)
    number.convert(bytes == 2 ? APFloat::IEEEhalf() : APFloat::IEEEsingle(),
                   APFloat::rmNearestTiesToEven, &changed);
  return number.bitcastToAPInt().getZExtValue();
}

std::string HostType::toString(const void *value) const {
  std::string text;
  raw_string_ostream stream(text);
  if (kind == Float)
    stream << format("%.*g", bytes == 8 ? 15 : 9, toDouble(value));
  else if (kind == Signed)
    stream << int64_t(bitsOf(*this, value));
  else
    stream << bitsOf(*this, value);
  return text;
}

} // namespace stencil::runtime
