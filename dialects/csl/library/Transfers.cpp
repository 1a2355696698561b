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

/// A PE's own part in a stream of `messages`, and its relaying of the others.
static void measureStream(Meter &meter, int64_t messages) {
  int64_t count = meter.number("count");
  double once = meter.operate(mov32, {kFabric, "from"}, count);
  meter.spend(Meter::Descriptor, 3);
  auto others = double(std::max<int64_t>(messages - 1, 0));
  meter.spend(Meter::LoopTurn, others);
  meter.spend(Meter::Wait, others * once + 2 * meter.crossing());
}

void library::measureFarSend(Meter &meter) {
  meter.operate(mov32, {kFabric, "from"}, meter.number("count"));
  meter.spend(Meter::Descriptor);
}

void library::measureFarReceive(Meter &meter) {
  meter.operate(mov32, {"into", kFabric}, meter.number("count"));
  meter.spend(Meter::Descriptor);
  waitFor(meter, meter.number("pitch") - 1);
}

void library::measureSpread(Meter &meter) {
  int64_t count = meter.number("count"), step = meter.number("step");
  int64_t stops = meter.number("pitch") / step - 1;
  meter.operate(mov32, {"into", "from"}, 0);
  meter.operate(mov32, {kFabric, "into"}, count, double(stops));
  meter.spend(Meter::Descriptor, double(stops));
  waitFor(meter, stops * step);
}

static void measureSwaps(Meter &meter, int64_t pes) {
  int64_t pairs = pes / 2;
  for (int way = 0; way < 2; ++way) {
    measureStream(meter, pairs);
    meter.spend(Meter::Wait, double(pairs) * (meter.crossing() + 1));
  }
}

void library::measureMirror(Meter &meter) {
  measureSwaps(meter, mirroredPes(meter.number("sum"), lengthOfLine(meter)));
}

void library::measureFoldedMirror(Meter &meter) {
  auto [width, height] = meter.fabric;
  int64_t sum = meter.number("sum"), rest = sum % width;
  for (int64_t pes : {width, std::max(rest + 1, width - 1 - rest),
                      mirroredPes(sum / width, height), width})
    measureSwaps(meter, pes);
}

void library::measureTranspose(Meter &meter) {
  // The two halves overlap, since the longest row of one is the other's least.
  int64_t side = meter.number("last") - meter.number("first") + 1;
  measureStream(meter, side);
  meter.spend(Meter::Wait, 3 * double(side) * (meter.crossing() + 1));
}
