// The resources and the cycle constants of each chip.
// docs/internals/simulator-evidence.md gives the source of every figure.
#ifndef STENCIL_SIMULATOR_IMAGE_CHIP_H
#define STENCIL_SIMULATOR_IMAGE_CHIP_H

#include "simulator/Simulator.h"

#include <array>

namespace cslsim {

constexpr unsigned colorCount = 24;
constexpr unsigned queueCount = 8;
constexpr unsigned microthreadCount = 8;
constexpr unsigned taskIdCount = 64;
constexpr unsigned teardownTaskId = 29, lastLocalTaskId = 30;
constexpr int64_t peMemoryBytes = 48 * 1024;
/// The wavelets of one colour that a router holds for each neighbour.
constexpr unsigned routerDepth = 2;

struct CycleCosts {
  /// Starting a DSD operation; one on loaded DSRs alone takes a cycle.
  uint8_t operationStart;
  /// What a 16-bit operation that is not in place adds for each source.
  uint8_t halfWordStart;
  /// Whether two sources 8 bytes apart modulo 16 keep the full SIMD width.
  bool pairedBanks;
  /// An element of a mem4d source whose innermost stride is 0.
  double repeatedElement;
  uint8_t hop, ramp;
  uint8_t taskStart, timestamp;
  uint8_t loopBackEdge, call, descriptorUpdate, registerLoad;
  /// An element whose index is known only at run time.
  uint8_t indexedLoad, indexedStore;
  uint8_t divide, transcendental;
};

struct ChipFacts {
  llvm::StringLiteral name;
  Size fabric;
  unsigned firstLocalTaskId;
  /// A depth of 0 is a queue that the chip lacks.
  std::array<uint8_t, queueCount> inputDepth, outputDepth;
  unsigned dsrsPerFile;
  /// One bit for each colour.
  uint32_t switchableColors;
  /// What memcpy takes: input queues from 0, and bytes of code and data.
  unsigned memcpyInputQueues;
  int64_t memcpyBytes;
  CycleCosts cycles;
};

const ChipFacts &factsOf(Arch chip);

} // namespace cslsim

#endif // STENCIL_SIMULATOR_IMAGE_CHIP_H
