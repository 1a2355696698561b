// Pointers and DSDs as the bits that a register holds. Both remember the
// variable that they came from, so every access is checked against its bounds.
#ifndef STENCIL_SIMULATOR_IMAGE_DESCRIPTOR_H
#define STENCIL_SIMULATOR_IMAGE_DESCRIPTOR_H

#include <algorithm>
#include <array>
#include <bit>
#include <cstdint>

namespace cslsim {

struct Pointer {
  static constexpr unsigned objectLimit = 1 << 12;
  static constexpr int64_t offsetLimit = (1 << 19) - 1;

  int32_t offset : 20;
  /// An index into Tile::objects; 0 is the null pointer.
  uint32_t object : 12;

  static Pointer from(uint64_t bits) {
    return std::bit_cast<Pointer>(static_cast<uint32_t>(bits));
  }
  static Pointer to(unsigned object) { return {0, object}; }
  uint64_t bits() const { return std::bit_cast<uint32_t>(*this); }
  /// Saturates, so that a wild offset cannot wrap back into bounds.
  Pointer plus(int64_t bytes) const {
    return {static_cast<int32_t>(
                std::clamp(offset + bytes, -offsetLimit, offsetLimit)),
            object};
  }
};

enum class DsdKind : uint8_t { None, Mem1d, Mem4d, FabIn, FabOut, Fifo };

/// With any but Off a wavelet holds two values of 16 bits. A receive with Pairs
/// takes wavelets two at a time.
enum class SimdMode : uint8_t { Off, Packed, Pairs };

/// Stands for a colour or a queue that a fabric DSD does not name.
constexpr uint8_t unnamed = 0xff;

struct Descriptor {
  /// A Pointer; for a fabric DSD its queue and colour; for a FIFO its index.
  uint32_t base = 0;
  /// For a mem4d DSD, an index into Tile::shapes.
  uint16_t extent = 0;
  /// For a fabric DSD, its SimdMode.
  int8_t stride = 0;
  DsdKind kind : 3 = DsdKind::None;
  bool addsIndex : 1 = false;
  bool isControl : 1 = false;
  bool advancesSwitch : 1 = false;
  /// Of a higher priority than the main thread.
  bool isUrgent : 1 = false;
  bool unused : 1 = false;

  static Descriptor from(uint64_t bits) {
    return std::bit_cast<Descriptor>(bits);
  }
  uint64_t bits() const { return std::bit_cast<uint64_t>(*this); }
  bool isMemory() const {
    return kind == DsdKind::Mem1d || kind == DsdKind::Mem4d;
  }
  bool isFabric() const {
    return kind == DsdKind::FabIn || kind == DsdKind::FabOut;
  }
  Pointer pointer() const { return Pointer::from(base); }
  uint8_t queue() const { return base & 0xff; }
  uint8_t color() const { return base >> 8 & 0xff; }
  SimdMode simdMode() const {
    return isFabric() ? static_cast<SimdMode>(stride) : SimdMode::Off;
  }
  void setFabric(uint8_t queue, uint8_t color) { base = queue | color << 8; }
};

/// The loops of a memory DSD, innermost first. As in CSL, an outer stride is
/// the jump from the last element of the loops inside it.
struct DsdShape {
  std::array<int32_t, 4> extents{1, 1, 1, 1}, strides{0, 0, 0, 0};
  unsigned rank = 1;

  bool operator==(const DsdShape &) const = default;
  int64_t elements() const {
    // Four extents of 16 bits could overflow; no such walk would ever end.
    return std::min<int64_t>(int64_t{extents[0]} * extents[1] * extents[2],
                             int64_t{1} << 40) *
           extents[3];
  }
  /// How far one turn of each loop moves.
  std::array<int64_t, 4> steps() const {
    std::array<int64_t, 4> result{};
    int64_t inner = 0;
    for (unsigned loop = 0; loop < 4; ++loop) {
      result[loop] =
          std::clamp<int64_t>(strides[loop] + inner, INT32_MIN, INT32_MAX);
      inner += result[loop] * (extents[loop] - 1);
    }
    return result;
  }
};

} // namespace cslsim

#endif // STENCIL_SIMULATOR_IMAGE_DESCRIPTOR_H
