#include "dialects/csl/library/Transfers.h"

using namespace llvm;
using namespace csl;
using enum Builtin;

constexpr StringLiteral kFabric = Meter::kFabric;

static int64_t lengthOfLine(const Meter &meter) {
  int64_t heading = meter.number("heading");
  return heading >= library::kAlongFold ? meter.fabric[0] * meter.fabric[1]
                                        : meter.fabric[heading >= South];
}

/// The time for a wavelet to pass through `pes`, each of which relays it.
static void waitFor(Meter &meter, int64_t pes) {
  meter.spend(Meter::Wait, double(std::min(pes, lengthOfLine(meter))) *
                               (meter.crossing() + 1));
}

/// The scalar work around a relay, whose length is set as it runs.
static void measureRelay(Meter &meter) {
  meter.spend(Meter::Descriptor, 2);
  meter.spend(Meter::Instruction, 16);
}

/// A PE's own part in a stream of `messages`, and its relaying of the others.
static void measureStream(Meter &meter, int64_t messages) {
  int64_t count = meter.number("count");
  meter.operate(mov32, {kFabric, "from"}, count);
  measureRelay(meter);
  meter.spend(Meter::Wait, double(std::max<int64_t>(messages - 1, 0) * count) +
                               2 * meter.crossing());
}

void library::measureFarSend(Meter &meter) {
  meter.spend(Meter::Call);
  meter.operate(mov32, {kFabric, "from"}, meter.number("count"));
}

void library::measureFarReceive(Meter &meter) {
  meter.operate(mov32, {"into", kFabric}, meter.number("count"));
  waitFor(meter, meter.number("pitch") - 1);
}

void library::measureSpread(Meter &meter) {
  int64_t count = meter.number("count"), step = meter.number("step");
  int64_t stops = meter.number("pitch") / step - 1;
  meter.operate(mov32, {"into", "from"}, 0);
  meter.operate(mov32, {kFabric, "into"}, count, double(stops));
  waitFor(meter, stops * step);
}

void library::measureSlide(Meter &meter) {
  int64_t distance = meter.number("distance");
  if (distance == 0) {
    meter.operate(mov32, {"into", "from"}, 0);
    return;
  }
  int64_t senders = meter.number("last") - meter.number("first") + 1;
  constexpr int64_t kRemainderCycles = 50;
  meter.spend(Meter::Instruction,
              isPowerOf2_64(distance + 1) ? 1 : kRemainderCycles);
  measureStream(meter, std::min(senders, distance + 1));
  waitFor(meter, distance * meter.number("pitch"));
}

static void measureSwaps(Meter &meter, int64_t stations, int64_t pitch = 1) {
  int64_t pairs = stations / 2;
  for (int way = 0; way < 2; ++way) {
    measureStream(meter, pairs);
    meter.spend(Meter::Wait, double(pairs * pitch) * (meter.crossing() + 1));
  }
}

void library::measureMirror(Meter &meter) {
  int64_t pitch = meter.number("pitch");
  int64_t stations = divideCeilSigned(lengthOfLine(meter) - 1, pitch) + 1;
  measureSwaps(meter, mirroredPes(meter.number("sum"), stations), pitch);
}

void library::measureFoldedMirror(Meter &meter) {
  auto [width, height] = meter.fabric;
  int64_t sum = meter.number("sum"), rest = sum % width;
  for (int64_t pes : {width, std::max(rest + 1, width - 1 - rest),
                      mirroredPes(sum / width, height), width})
    measureSwaps(meter, pes);
}

void library::measureTranspose(Meter &meter) {
  int64_t tileX = meter.number("tile_x"), tileY = meter.number("tile_y");
  int64_t side = meter.number("last") - meter.number("first") + 1;
  int64_t rounds = std::max(tileX, tileY);
  double pes = double(side * meter.number("pitch_x")) / double(tileX) +
               double(side * meter.number("pitch_y")) / double(tileY);
  meter.spend(Meter::Instruction, 60);
  // The two halves of a round overlap, since the longest row of one is the
  // other's shortest.
  for (int64_t round = 0; round < rounds; ++round) {
    measureRelay(meter);
    measureRelay(meter);
    meter.spend(Meter::Descriptor, rounds > 1 ? 6 : 0);
    int64_t words = side * meter.number("count") / (tileX * tileY);
    meter.spend(Meter::Wait, double(words) + pes * (2 * meter.crossing() + 1));
  }
}
