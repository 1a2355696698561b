// The cycles that single operations and library routines take on a PE.
#ifndef STENCIL_LOWERING_MODEL_COSTS_H
#define STENCIL_LOWERING_MODEL_COSTS_H

#include "dialects/Target.h"
#include "dialects/csl/Csl.h"
#include "lowering/model/Work.h"

#include "llvm/ADT/StringMap.h"

#include <optional>

namespace stencil::model {

constexpr double kBackEdgeCycles = 10, kCallCycles = 2, kTaskCycles = 8;
/// To make a DSD whose address or length is known only at run time.
constexpr double kDescriptorCycles = 19;
constexpr double kDivideCycles = 50;
/// A load or a store in a loop, with the arithmetic of its address.
constexpr double kAccessCycles = 4;

/// An operand of a DSD operation.
struct DsdOperand {
  enum Kind { Value, Memory, Fabric } kind = Value;
  double elements = 1;
  int64_t elementBytes = 4, stride = 0;
  /// In bytes, from an aligned address.
  std::optional<int64_t> address;
  bool isMem4d = false;
};

/// `operands` start with the destination.
Work workOfBuiltin(csl::Builtin kind, llvm::ArrayRef<DsdOperand> operands,
                   Chip chip);

/// The work of `@map` over `vectors` of `elements`, apart from its callback.
Work workOfMapping(size_t vectors, double elements, Chip chip);

/// The work of an op that computes, loads or stores one value at run time.
Work workOfScalar(mlir::Operation *op);

struct RoutineCall {
  const csl::Routine &routine;
  /// The integers that are known, and the DSDs, by the names of the parameters.
  llvm::StringMap<int64_t> numbers;
  llvm::StringMap<DsdOperand> vectors;
  /// One run of the callback.
  Work callback;
};

/// How far a PE that only the run knows lies from an end of a line of `pes`, or
/// from another such PE.
inline int64_t typicalDistance(int64_t pes) { return pes / 4; }

/// The work of a call into backend/library on an inner PE, waits included.
Work workOfRoutine(const RoutineCall &call, Chip chip, Pair fabric);

// The same routines, for choices that are made before there is a call. Each
// moves `elements` floats.

double cyclesToShift(double elements, Chip chip);
/// One arm of a streamed sum.
double cyclesToStream(int64_t radius, double elements, Chip chip);
/// A streamed sum over the four adjacent PEs.
double cyclesToStreamCross(double elements, Chip chip);
/// A copy of each of their columns.
double cyclesToGatherCross(double elements, Chip chip);
/// A buffered sum of `rows` columns, in one chunk. If it `multicasts`, four of
/// them are those of the adjacent PEs.
double cyclesToBuffer(int64_t rows, double elements, Chip chip,
                      bool multicasts = false);
/// To the PEs from `first` to `last` of a line.
double cyclesToBroadcast(int64_t owner, int64_t first, int64_t last,
                         double elements, Chip chip);
/// An integer is cut into a few floats first, and put together afterwards.
double cyclesToAllReduce(bool areFloats, int64_t elements, Pair fabric,
                         Chip chip);

} // namespace stencil::model

#endif // STENCIL_LOWERING_MODEL_COSTS_H
