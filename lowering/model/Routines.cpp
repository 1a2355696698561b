// A model of each routine in backend/library, with its arguments in the same
// order. The constants count the scalar instructions around its transfers.
#include "lowering/model/Costs.h"

#include "llvm/ADT/StringSwitch.h"

using namespace llvm;
using namespace stencil;
using namespace stencil::model;
using csl::Builtin;

constexpr int64_t kRampCycles = 2;

namespace {
class RoutineModel {
public:
  RoutineModel(const RoutineCall &call, Chip chip, Pair fabric)
      : call(call), chip(chip), facts(factsOf(chip)), fabric(fabric) {}
  std::optional<Work> run();

private:
  void shift();
  void stream();
  void streamCross();
  void broadcast();
  void allReduce();
  void allReduceWith();
  void communicate();

  void transfer(Builtin kind, ArrayRef<Operand> operands, double times = 1);
  /// The PEs along the channel that the callee names.
  int64_t channelLength() const {
    return fabric[call.callee.starts_with("south") ||
                  call.callee.starts_with("north")];
  }
  /// From a wavelet's leaving one PE to its use on the next.
  double crossing() const { return double(2 * kRampCycles + facts.hopCycles); }
  /// From a corner to the middle PE.
  int64_t hopsToMiddle() const { return fabric[0] / 2 + fabric[1] / 2; }

  const RoutineCall &call;
  Chip chip;
  const TargetFacts &facts;
  Pair fabric;
  Work work;
};
} // namespace

static Operand wavelets(double count) {
  return {.kind = Operand::Fabric, .elements = count};
}

void RoutineModel::transfer(Builtin kind, ArrayRef<Operand> operands,
                            double times) {
  Work operation = workOfBuiltin(kind, operands, chip);
  std::swap(operation.cycles[Transfers], operation.cycles[Vector]);
  work.add(operation, times);
}

void RoutineModel::shift() {
  if (channelLength() == 1)
    return;
  Operand link = wavelets(double(call.numbers[1]));
  transfer(Builtin::mov32, {link, call.vectors[0]});
  transfer(Builtin::mov32, {call.vectors[1], link});
  work.cycles[SetUp] += kCallCycles;
  work.cycles[Latency] += 2 * crossing();
}

void RoutineModel::stream() {
  auto radius = double(call.numbers[0]);
  Operand link = wavelets(double(call.numbers[3]));
  transfer(Builtin::fmuls, {link, call.vectors[0], Operand()});
  transfer(Builtin::fmacs, {link, link, call.vectors[0], Operand()},
           radius - 1);
  transfer(Builtin::fadds, {call.vectors[1], call.vectors[1], link});
  work.cycles[SetUp] += kCallCycles;
  // Each round starts on a PE that received in the one before.
  work.cycles[Latency] += (radius + 1) * crossing();
  // A PE also waits while the one before it works out its next role.
  work.cycles[Scalar] +=
      24 + (radius > 1 ? 24 : 0) + (radius - 1) * (kBackEdgeCycles + 9);
}

void RoutineModel::streamCross() {
  const Operand &field = call.vectors[0], &sum = call.vectors[1];
  Operand link = wavelets(double(call.numbers[1]));
  if (call.numbers[0])
    work.add(workOfBuiltin(Builtin::fmuls, {sum, field, Operand()}, chip));
  transfer(Builtin::fmovs, {link, field});
  transfer(Builtin::fmacs, {sum, sum, link, Operand()}, 4);
  work.cycles[SetUp] += kCallCycles;
  work.cycles[Latency] += 5 * crossing();
}

void RoutineModel::broadcast() {
  int64_t owner = call.numbers[3], first = call.numbers[4],
          last = call.numbers[5];
  int64_t hops = std::max(std::abs(first - owner), std::abs(last - owner));
  int64_t hopsToFirst = std::abs(std::clamp(owner, first, last) - owner);
  Operand link = wavelets(double(call.numbers[2]));
  transfer(Builtin::mov32, {call.vectors[1], link});
  // A receiver passes the data on only once it has all of it. The other PEs
  // pass on each wavelet as it comes, and are ready before the first does.
  double stops =
      double(hops - std::min(hops, std::max<int64_t>(hopsToFirst, 1)));
  work.cycles[Latency] +=
      stops * work.totalCycles() + double(hops) * crossing();
  work.operations += link.elements;
  work.waveletsOut += link.elements;
  work.cycles[Scalar] += 30;
}

void RoutineModel::allReduce() {
  Operand link = wavelets(double(call.numbers[1]));
  transfer(Builtin::fadds, {link, link, call.vectors[0]});
  transfer(Builtin::mov32, {call.vectors[0], link});
  work.cycles[Scalar] += 30;
  work.cycles[Latency] +=
      double(hopsToMiddle()) * (crossing() + 1 + double(facts.hopCycles));
}

void RoutineModel::allReduceWith() {
  Operand link = wavelets(double(call.numbers[0]));
  transfer(Builtin::mov32, {call.vectors[1], link});
  transfer(Builtin::mov32, {link, call.vectors[0]});
  work.add(call.callback);
  double relay = work.totalCycles() + crossing();
  transfer(Builtin::mov32, {call.vectors[0], link});
  work.cycles[Latency] +=
      double(hopsToMiddle()) * (relay + double(facts.hopCycles));
}

void RoutineModel::communicate() {
  auto chunks = double(divideCeil(call.numbers[0], call.numbers[1]));
  auto rows = double(call.numbers[3]);
  Operand link = wavelets(double(call.numbers[1]));
  transfer(Builtin::fmovs, {link, call.vectors[0]}, chunks * rows);
  transfer(Builtin::fmovs, {call.vectors[1], link}, chunks * rows);
  work.add(call.callback, chunks);
  work.cycles[SetUp] += chunks * rows * 5 * kDescriptorCycles;
  work.cycles[Scalar] += chunks * rows * 40 + 2 * kTaskCycles;
}

std::optional<Work> RoutineModel::run() {
  StringRef routine = call.callee;
  for (StringRef channel : {"east.", "west.", "south.", "north."})
    routine.consume_front(channel);
  auto model = StringSwitch<void (RoutineModel::*)()>(routine)
                   .Case("shift", &RoutineModel::shift)
                   .Case("stream", &RoutineModel::stream)
                   .Case("cross.stream", &RoutineModel::streamCross)
                   .Case("broadcast", &RoutineModel::broadcast)
                   .Case("all_reduce", &RoutineModel::allReduce)
                   .Case("all_reduce_with", &RoutineModel::allReduceWith)
                   .Case("communicate", &RoutineModel::communicate)
                   .Default(nullptr);
  if (!model)
    return std::nullopt;
  (this->*model)();
  return work;
}

std::optional<Work> model::workOfRoutine(const RoutineCall &call, Chip chip,
                                         Pair fabric) {
  return RoutineModel(call, chip, fabric).run();
}

static double cyclesOfCall(StringRef callee, ArrayRef<int64_t> numbers,
                           double elements, Chip chip, Pair fabric = {3, 3},
                           const Work &callback = {}) {
  Operand column{.kind = Operand::Memory, .elements = elements, .stride = 1};
  RoutineCall call{
      callee, SmallVector<int64_t>(numbers), {column, column}, {}, callback};
  return workOfRoutine(call, chip, fabric)->totalCycles();
}

double model::cyclesToShift(double elements, Chip chip) {
  return cyclesOfCall("shift", {32, int64_t(elements)}, elements, chip);
}

double model::cyclesToStream(int64_t radius, double elements, Chip chip) {
  return cyclesOfCall("stream", {radius, 0, 0, int64_t(elements)}, elements,
                      chip);
}

double model::cyclesToStreamCross(double elements, Chip chip) {
  return cyclesOfCall("cross.stream", {0, int64_t(elements)}, elements, chip);
}

double model::cyclesToBuffer(int64_t rows, double elements, Chip chip) {
  Operand all{
      .kind = Operand::Memory, .elements = elements * rows, .stride = 1};
  auto count = int64_t(elements);
  return cyclesOfCall("communicate", {count, count, 1, rows}, elements, chip,
                      {}, workOfBuiltin(Builtin::fadds, {all, all, all}, chip));
}

double model::cyclesToBroadcast(int64_t owner, int64_t first, int64_t last,
                                double elements, Chip chip) {
  return cyclesOfCall("broadcast",
                      {0, 32, int64_t(elements), owner, first, last}, elements,
                      chip);
}

double model::cyclesToAllReduce(bool inFabric, int64_t elements, Pair fabric,
                                Chip chip) {
  if (inFabric)
    return cyclesOfCall("all_reduce", {0, elements}, elements, chip, fabric);
  Work combining;
  combining.cycles[Scalar] = 4.0 * double(elements);
  return cyclesOfCall("all_reduce_with", {elements}, elements, chip, fabric,
                      combining);
}
