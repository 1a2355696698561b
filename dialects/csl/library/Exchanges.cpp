// The constants count the scalar instructions around each routine's transfers.
#include "dialects/csl/library/Exchanges.h"

using namespace llvm;
using namespace csl;
using enum Builtin;

constexpr StringLiteral kFabric = Meter::kFabric;

void library::measureShift(Meter &meter) {
  if (meter.fabric[meter.number("heading") >= South] == 1)
    return;
  int64_t count = meter.number("count");
  meter.operate(mov32, {kFabric, "from"}, count);
  meter.operate(mov32, {"into", kFabric}, count);
  meter.spend(Meter::Call);
  meter.spend(Meter::Wait, 2 * meter.crossing());
}

void library::measureSend(Meter &meter) {
  meter.operate(mov32, {kFabric, "from"}, meter.number("count"));
}

void library::measureReceive(Meter &meter) {
  meter.operate(mov32, {"into", kFabric}, meter.number("count"));
}

void library::measureStreamArm(Meter &meter) {
  auto radius = double(meter.number("radius"));
  int64_t count = meter.number("count");
  meter.operate(fmuls, {kFabric, "field", "centre"}, count);
  meter.operate(fmacs, {kFabric, kFabric, "field", "centre"}, count,
                radius - 1);
  meter.operate(fadds, {"sum", "sum", kFabric}, count);
  meter.spend(Meter::Call);
  // Each round starts on a PE that received in the one before.
  meter.spend(Meter::Wait, (radius + 1) * meter.crossing());
  // The instructions that test the schedule. Only an arm of radius 3 or more
  // loops over its terms.
  meter.spend(Meter::Instruction, radius > 1 ? 15 : 0);
  meter.spend(Meter::Instruction, radius > 2 ? 8 + (radius - 1) * 9 : 0);
  meter.spend(Meter::LoopTurn, radius > 2 ? radius - 1 : 0);
}

/// A PE's own turn in the multicast, and the waits of all five.
static void measureTurns(Meter &meter, StringRef from, int64_t count,
                         double times = 1) {
  meter.operate(mov32, {kFabric, from}, count, times);
  meter.spend(Meter::Wait, times * 5 * meter.crossing());
}

void library::measureStreamCross(Meter &meter) {
  int64_t count = meter.number("count");
  if (meter.number("has_centre"))
    meter.operate(fmuls, {"sum", "field", "centre"}, 0);
  measureTurns(meter, "field", count);
  meter.operate(fmacs, {"sum", "sum", kFabric, "west"}, count, 4);
  meter.spend(Meter::Call);
}

void library::measureGatherCross(Meter &meter) {
  int64_t count = meter.number("count");
  measureTurns(meter, "from", count);
  meter.operate(mov32, {"west", kFabric}, count, 4);
  meter.spend(Meter::Call);
}

void library::measureBroadcast(Meter &meter) {
  int64_t owner = meter.number("owner"), first = meter.number("first"),
          last = meter.number("last"), count = meter.number("count");
  int64_t hops = std::max(std::abs(first - owner), std::abs(last - owner));
  int64_t hopsToFirst = std::abs(std::clamp(owner, first, last) - owner);
  // A receiver passes the data on only once it has all of it. The other PEs
  // pass on each wavelet as it comes, and are ready before the first does.
  auto stops = double(hops - std::min(hops, std::max<int64_t>(hopsToFirst, 1)));
  double relay = meter.operate(mov32, {"into", kFabric}, count);
  // One of those stops is this PE's own send.
  double sends = std::min(stops, 1.0);
  meter.operate(mov32, {kFabric, "into"}, count, sends);
  meter.spend(Meter::Wait,
              (stops - sends) * relay + double(hops) * meter.crossing());
}

void library::measureAllReduce(Meter &meter) {
  unsigned groups = 0;
  // The groups follow each other down the same chains, so they share the wait.
  for (auto [size, values] :
       {std::pair("sum_count", "sums"), std::pair("maximum_count", "maxima"),
        std::pair("mask_count", "masks")}) {
    int64_t count = meter.number(size);
    if (count == 0)
      continue;
    meter.operate(fadds, {kFabric, kFabric, values}, count);
    meter.operate(mov32, {values, kFabric}, count);
    meter.spend(Meter::Instruction, 30);
    // The middle PE takes four chains, one after another.
    meter.spend(Meter::Wait, 3 * double(count - 1) + (groups++ ? 12 : 0));
  }
  int64_t hopsToMiddle = meter.fabric[0] / 2 + meter.fabric[1] / 2;
  meter.spend(Meter::Wait,
              double(hopsToMiddle) *
                  (meter.crossing() + 1 + double(meter.facts.hopCycles)));
}

void library::measureCommunicate(Meter &meter) {
  int64_t chunk = meter.number("chunk");
  auto chunks = double(divideCeil(meter.number("size"), chunk));
  if (meter.number("multicasts")) {
    measureTurns(meter, "field", chunk, chunks);
    meter.operate(fmuls, {"buffer", kFabric, "size"}, chunk, 4 * chunks);
    meter.spend(Meter::Instruction, 16 * chunks);
  }
  double shifts = chunks * double(meter.number("shifts"));
  meter.operate(fmovs, {kFabric, "field"}, chunk, shifts);
  meter.operate(fmuls, {"buffer", kFabric, "size"}, chunk, shifts);
  meter.spend(Meter::Instruction, 46 * shifts + 20 * chunks);
  meter.spend(Meter::Descriptor, shifts + chunks - 1);
  // The last is the one that takes a loop round again.
  meter.spend(Meter::Task, shifts + 2);
  meter.runCallback(chunks);
}
