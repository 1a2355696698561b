// The types of a user's values, and their 32-bit form on the device.
#ifndef STENCIL_RUNTIME_HOSTTYPE_H
#define STENCIL_RUNTIME_HOSTTYPE_H

#include "llvm/ADT/StringRef.h"

#include <cstdint>
#include <optional>
#include <string>

namespace stencil::runtime {

/// A `host_type` of kernel.json.
struct HostType {
  enum Kind { Bool, Signed, Unsigned, Float, Buffer, Offset };
  Kind kind = Signed;
  int64_t bytes = 4;

  static std::optional<HostType> parse(llvm::StringRef name);
  bool operator==(const HostType &) const = default;

  /// Nothing for an integer that does not fit the device.
  std::optional<uint32_t> toWord(const void *value) const;
  void fromWord(uint32_t word, void *value) const;

  /// Exact for a float.
  double toDouble(const void *value) const;
  /// The bytes of `value` converted to this type.
  uint64_t fromDouble(double value) const;
  std::string toString(const void *value) const;
};

} // namespace stencil::runtime

#endif // STENCIL_RUNTIME_HOSTTYPE_H
