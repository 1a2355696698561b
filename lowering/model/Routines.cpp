// Prices what the declaration of each routine of the CSL library says it does.
#include "dialects/csl/library/Exchanges.h"
#include "lowering/model/Costs.h"

using namespace llvm;
using namespace stencil;
using namespace stencil::model;
using namespace csl::library;
using csl::Builtin;

namespace {
class WorkMeter : public csl::Meter {
public:
  WorkMeter(const RoutineCall &call, Chip chip, Pair fabric)
      : Meter(factsOf(chip), fabric), call(call), chip(chip) {}

  int64_t number(StringRef parameter) const override {
    return call.numbers.lookup(declared(parameter));
  }
  double operate(Builtin kind, ArrayRef<StringRef> operands, int64_t wavelets,
                 double times) override;
  void spend(Overhead overhead, double times) override;
  void runCallback(double times) override { work.add(call.callback, times); }

  Work work;

private:
  /// Asserts that the routine has such a parameter.
  StringRef declared(StringRef parameter) const {
    return call.routine.parameters.begin()[call.routine.positionOf(parameter)]
        .name;
  }

  const RoutineCall &call;
  Chip chip;
};
} // namespace

double WorkMeter::operate(Builtin kind, ArrayRef<StringRef> operands,
                          int64_t wavelets, double times) {
  Work operation = workOfBuiltin(
      kind,
      map_to_vector(operands,
                    [&](StringRef name) {
                      return name == kFabric
                                 ? DsdOperand{.kind = DsdOperand::Fabric,
                                              .elements = double(wavelets)}
                                 : call.vectors.lookup(declared(name));
                    }),
      chip);
  if (is_contained(operands, kFabric))
    std::swap(operation.cycles[Transfers], operation.cycles[Vector]);
  work.add(operation, times);
  return operation.totalCycles();
}

void WorkMeter::spend(Overhead overhead, double times) {
  // In the order of the overheads.
  constexpr std::pair<Activity, double> kPrices[] = {{Scalar, 1},
                                                     {SetUp, kCallCycles},
                                                     {Scalar, kBackEdgeCycles},
                                                     {Scalar, kTaskCycles},
                                                     {SetUp, kDescriptorCycles},
                                                     {Latency, 1}};
  work.cycles[kPrices[overhead].first] += times * kPrices[overhead].second;
}

Work model::workOfRoutine(const RoutineCall &call, Chip chip, Pair fabric) {
  WorkMeter meter(call, chip, fabric);
  call.routine.measure(meter);
  return meter.work;
}

/// With a column of `elements` for each DSD.
static double cyclesOfCall(const csl::Routine &routine,
                           StringMap<int64_t> numbers, double elements,
                           Chip chip, Pair fabric = {3, 3},
                           const Work &callback = {}) {
  RoutineCall call{routine, std::move(numbers), {}, callback};
  call.numbers["count"] = int64_t(elements);
  for (const csl::Parameter &parameter : routine.parameters)
    if (parameter.kind == csl::ValueKind::Elements ||
        parameter.kind == csl::ValueKind::F32Vector)
      call.vectors[parameter.name] = {
          .kind = DsdOperand::Memory, .elements = elements, .stride = 1};
  return workOfRoutine(call, chip, fabric).totalCycles();
}

double model::cyclesToShift(double elements, Chip chip) {
  return cyclesOfCall(kShift, {}, elements, chip);
}

double model::cyclesToStream(int64_t radius, double elements, Chip chip) {
  return cyclesOfCall(kStreamArm, {{"radius", radius}}, elements, chip);
}

double model::cyclesToStreamCross(double elements, Chip chip) {
  return cyclesOfCall(kStreamCross, {}, elements, chip);
}

double model::cyclesToGatherCross(double elements, Chip chip) {
  return cyclesOfCall(kGatherCross, {}, elements, chip);
}

double model::cyclesToBuffer(int64_t rows, double elements, Chip chip,
                             bool multicasts) {
  // The rows and the accumulator are placed in opposite banks.
  DsdOperand sum{.kind = DsdOperand::Memory,
                 .elements = elements * double(rows),
                 .stride = 1,
                 .address = 0};
  DsdOperand all = sum;
  all.address = 8;
  int64_t count = std::max<int64_t>(int64_t(elements), 1);
  return cyclesOfCall(kCommunicate,
                      {{"multicasts", multicasts},
                       {"shifts", multicasts ? rows - 4 : rows},
                       {"size", count},
                       {"chunk", count}},
                      elements, chip, {},
                      workOfBuiltin(Builtin::fadds, {sum, sum, all}, chip));
}

double model::cyclesToBroadcast(int64_t owner, int64_t first, int64_t last,
                                double elements, Chip chip) {
  return cyclesOfCall(kBroadcast,
                      {{"owner", owner}, {"first", first}, {"last", last}},
                      elements, chip);
}

double model::cyclesToAllReduce(bool areFloats, int64_t elements, Pair fabric,
                                Chip chip) {
  constexpr int64_t kPieces = 3, kCyclesForPiece = 6;
  int64_t floats = areFloats ? elements : kPieces * elements;
  return cyclesOfCall(kAllReduce, {{"sum_count", floats}}, double(floats), chip,
                      fabric) +
         double(areFloats ? 0 : kCyclesForPiece * floats);
}
