// The wait for a message depends on what the PE has done since it sent its own.
// So the prediction adds that wait, and these routines leave it out.
#include "dialects/csl/library/Rounds.h"

using namespace csl;
using enum Builtin;

constexpr llvm::StringLiteral kFabric = Meter::kFabric;

/// Whether any PE has a neighbour on the call's channel.
static bool hasTraffic(Meter &meter) {
  return meter.fabric[meter.number("heading") >= South] > 1;
}

void library::measurePost(Meter &meter) {
  // Each PE is either black or white, and posts once. Count the black squares
  // only.
  if (hasTraffic(meter) && meter.number("posters") != WhiteSquares)
    meter.operate(mov32, {kFabric, "from"}, meter.number("count"));
}

void library::measureTake(Meter &meter) {
  if (hasTraffic(meter))
    meter.operate(mov32, {"into", kFabric}, meter.number("count"));
}

void library::measureTakeTerm(Meter &meter) {
  if (hasTraffic(meter))
    meter.operate(fmacs, {"sum", "sum", kFabric, "weight"},
                  meter.number("count"));
}

void library::measurePostTerm(Meter &meter) {
  if (!hasTraffic(meter) || meter.number("posters") == WhiteSquares)
    return;
  int64_t count = meter.number("count");
  if (meter.number("has_partial"))
    meter.operate(fmacs, {kFabric, "partial", "field", "weight"}, count);
  else
    meter.operate(fmuls, {kFabric, "field", "weight"}, count);
}

void library::measureTakeOnto(Meter &meter) {
  if (hasTraffic(meter))
    meter.operate(fmacs, {"into", kFabric, "other", "weight"},
                  meter.number("count"));
}

bool library::isPost(CallOp call) {
  return llvm::is_contained({&kPost, &kPostKept, &kPostTerm},
                            &call.getRoutine());
}

bool library::isTake(CallOp call) {
  return llvm::is_contained(
      {&kTake, &kTakeKept, &kTakeTerm, &kTakeTermKept, &kTakeOnto},
      &call.getRoutine());
}
