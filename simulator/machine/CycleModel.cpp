// How fast a DSD operation runs: SIMD width, memory banks, strides and ramps.
#include "simulator/machine/Machine.h"

using namespace cslsim;

/// The eight banks take 16 bits each, so addresses repeat after this.
constexpr int64_t bankPeriod = 16;

/// The share of a cycle for which a strided operand of 32 bits holds the
/// memory. Three such operands give the published 1, 2 and 3 cycles.
static double strideCost(const Walk &walk) {
  int64_t stride = std::abs(walk.steps[0]) / walk.elementBytes;
  if (stride <= 1)
    return 0;
  return stride % 8 == 0 ? 1 : stride % 8 == 4 ? 2.0 / 3 : 1.0 / 3;
}

/// The SIMD width that the documents leave to a strided operand of 16 bits.
static unsigned halfWordWidth(const Walk &walk) {
  int64_t stride = std::abs(walk.steps[0]) / 2;
  constexpr std::array<unsigned, 8> widths{1, 2, 8, 8, 2, 8, 8, 2};
  return stride <= 1 ? 8 : widths[stride % 8];
}

unsigned cslsim::modelCycles(RunningOperation &transfer, Arch chip) {
  const CycleCosts &costs = factsOf(chip).cycles;
  const auto &[result, a, b] = transfer.streams;
  auto moves = [](const Stream &stream) {
    return stream.kind == Stream::Memory && stream.walk.steps[0] != 0;
  };
  unsigned width = transfer.builtin->width[chip == Arch::Wse3];
  double cycles = 1.0 / width;

  if (moves(a) && moves(b)) {
    // Two sources compete for the banks.
    bool keepPace = a.walk.steps[0] == b.walk.steps[0];
    int64_t distance = std::abs(a.next - b.next) % bankPeriod;
    if (width == 1
            ? keepPace && distance == 0
            : !(costs.pairedBanks && keepPace && distance == bankPeriod / 2))
      cycles *= 2;
  }

  double strided = 0;
  for (const Stream &stream : transfer.streams) {
    if (stream.dsd.isFabric())
      cycles = std::max(cycles, stream.valuesPerWavelet() == 2 ? 0.5 : 1.0);
    if (stream.kind != Stream::Memory || !stream.next)
      continue;
    if (stream.bytes == 4)
      strided += strideCost(stream.walk);
    else
      cycles = std::max(cycles, 1.0 / halfWordWidth(stream.walk));
    if (moves(stream) || transfer.remaining == 1)
      continue;
    if (&stream == &result)
      cycles = std::max(cycles, 1.0);
    else if (stream.dsd.kind == DsdKind::Mem4d)
      cycles = std::max(cycles, costs.repeatedElement);
  }
  transfer.cyclesPerElement = std::max(cycles, strided);

  bool isWide =
      result.bytes == 2 && moves(result) && transfer.cyclesPerElement < 1;
  if (!isWide || result.next == a.next || result.next == b.next)
    return 0;
  return costs.halfWordStart * (moves(a) + moves(b));
}
