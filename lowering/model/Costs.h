// The cycles that single operations and library routines take on a PE.
#ifndef STENCIL_LOWERING_MODEL_COSTS_H
#define STENCIL_LOWERING_MODEL_COSTS_H

#include "dialects/Target.h"
#include "dialects/csl/Csl.h"
#include "lowering/model/Work.h"

#include <optional>

namespace stencil::model {

constexpr double kBackEdgeCycles = 10, kCallCycles = 2, kTaskCycles = 8;
/// To make a DSD whose address or length is known only at run time.
constexpr double kDescriptorCycles = 19;
/// A load or a store in a loop, with the arithmetic of its address.
constexpr double kAccessCycles = 2;

/// An operand of a DSD operation.
struct Operand {
  enum Kind { Value, Memory, Fabric } kind = Value;
  double elements = 1;
  int64_t elementBytes = 4, stride = 0;
  /// In bytes, from an aligned address.
  std::optional<int64_t> address;
  bool isMem4d = false;
};

/// `operands` start with the destination.
Work workOfBuiltin(csl::Builtin kind, llvm::ArrayRef<Operand> operands,
                   Chip chip);

/// The work of an op that computes, loads or stores one value at run time.
Work workOfScalar(mlir::Operation *op);

struct RoutineCall {
  llvm::StringRef callee;
  /// The integer arguments, by position, and 0 for those that are not known.
  llvm::SmallVector<int64_t> numbers;
  /// The DSD arguments, in order.
  llvm::SmallVector<Operand> vectors;
  /// The integers of the first constant table among the arguments.
  llvm::SmallVector<int64_t> table;
  /// One run of the callback.
  Work callback;
};

/// The work of a call into backend/library on an inner PE, waits included;
/// none for a routine that is not known.
std::optional<Work> workOfRoutine(const RoutineCall &call, Chip chip,
                                  Pair fabric);

// The same routines, for choices that are made before there is a call. Each
// moves `elements` floats.

double cyclesToShift(double elements, Chip chip);
/// One arm of a streamed sum.
double cyclesToStream(int64_t radius, double elements, Chip chip);
/// A streamed sum over the four adjacent PEs.
double cyclesToStreamCross(double elements, Chip chip);
/// A buffered sum of `rows` columns, in one chunk.
double cyclesToBuffer(int64_t rows, double elements, Chip chip);
/// To the PEs from `first` to `last` of a line.
double cyclesToBroadcast(int64_t owner, int64_t first, int64_t last,
                         double elements, Chip chip);
/// Unless `inFabric`, each PE on the way combines the values in scalar code.
double cyclesToAllReduce(bool inFabric, int64_t elements, Pair fabric,
                         Chip chip);

} // namespace stencil::model

#endif // STENCIL_LOWERING_MODEL_COSTS_H
