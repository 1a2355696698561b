// Turns an address inside the loops of a host statement into a start, counts
// and strides that the device can compute before the statement.
#ifndef STENCIL_FRONTEND_HOST_SLICEBUILDER_H
#define STENCIL_FRONTEND_HOST_SLICEBUILDER_H

#include "frontend/host/HostEffects.h"

#include "llvm/ADT/MapVector.h"

namespace stencil::frontend {

class SliceBuilder {
public:
  /// The addresses are computed in `scratch`, and the results before it.
  SliceBuilder(const ImportParts &parts, mlir::Operation *scratch)
      : ast(parts.ast), ir(parts.ir), scratch(scratch) {}

  /// A number of which nothing is known.
  Value unknown(mlir::Type type);
  /// One that goes from `first` towards `end`, which it does not reach.
  Value counter(mlir::Type type, Value first, Value end, int64_t step);
  /// The statement changes this variable while it runs.
  void distrust(const Object &object) { changing.insert_range(object.slots); }
  /// Makes the slice the whole array where that fails.
  void settle(HostSlice &slice);

private:
  struct Counter {
    Value first, end;
    int64_t step;
  };
  /// `start`, plus each factor times the steps that its counter has taken.
  struct Form {
    Value start;
    llvm::SmallMapVector<Value, Value, 2> factors;
  };

  std::optional<Form> formOf(Value value);
  std::optional<Form> formOf(mlir::Operation *op);
  Value invariant(Value value);
  Value countOf(const Counter &counter);

  clang::ASTContext &ast;
  KernelBuilder &ir;
  mlir::Operation *scratch;
  llvm::DenseMap<Value, Counter> counters;
  llvm::DenseSet<Value> changing;
};

} // namespace stencil::frontend

#endif // STENCIL_FRONTEND_HOST_SLICEBUILDER_H
