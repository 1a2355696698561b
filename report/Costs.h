// The cycles that single operations and library routines take on a PE.
#ifndef STENCIL_REPORT_COSTS_H
#define STENCIL_REPORT_COSTS_H

#include "dialects/csl/Csl.h"
#include "report/Report.h"

namespace stencil::report {

constexpr double kBackEdgeCycles = 10, kCallCycles = 2, kTaskCycles = 8;
/// To make a DSD whose address or length is known only at run time.
constexpr double kDescriptorCycles = 19;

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

} // namespace stencil::report

#endif // STENCIL_REPORT_COSTS_H
